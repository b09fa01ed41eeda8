//! What each muscle does to the average head, but for the eyes. `sculpts.toml` has the numbers.

use std::collections::BTreeMap;

use mimetic_core::document::Node;
use mimetic_core::{Result, Vec3, ease};
use rayon::prelude::*;

use super::clay::Clay;
use super::cut::Piece;
use super::layout::{LOWER_TEETH, Layout, TONGUE};
use super::people::ENLARGED;
use super::source::Source;
use super::{add, scaled};
use crate::rigid;

/// A shape's name, with every vertex's motion.
pub type Motion = (String, Vec<Vec3>);

/// These move the lids and the eyeballs alone.
const EYES: [&str; 6] = ["eyeBlink", "eyeWide", "eyeLookUp", "eyeLookDown", "eyeLookIn", "eyeLookOut"];
const SIDES: [(&str, f32); 2] = [("Left", 1.0), ("Right", -1.0)];
const SETTINGS: [&str; 4] = ["split", "aside", "unit", "parts"];

struct Sculptor<'a> {
    source: &'a Source,
    layout: &'a Layout,
    /// The average body that the units are made for, and the whole head that was cut from it.
    body: &'a [Vec3],
    head: &'a [Vec3],
    clay: Clay,
    /// Each place's name and vertex, and whether it is still unless it is named.
    places: Vec<(&'a str, usize, bool)>,
}

impl Sculptor<'_> {
    /// So much of a face unit. Our teeth go as MakeHuman's stand-in for them does.
    fn unit(&self, name: &str, share: f32) -> Result<Vec<Vec3>> {
        let Self { source, layout, body, head, .. } = self;
        let (unit, teeth) = (scaled(&source.unit(name)?, ENLARGED * share), source.quads("helper-lower-teeth")?);
        let teeth = Piece::new(teeth, &source.vertices);
        let rest = teeth.gather(body).into_iter().map(|point| point * ENLARGED + layout.shift);
        let jaw = rigid::fit(rest.zip(teeth.gather(&unit)).map(|(at, moved)| (at, at + moved))).0;
        let mut moves = layout.cut.skin.gather(&unit);
        moves.resize(layout.range(LOWER_TEETH).start, Vec3::zeros());
        moves.extend(head[moves.len()..].iter().map(|at| rigid::offset(&jaw, *at)));
        if name.starts_with("tongue") {
            moves[layout.range(TONGUE)].copy_from_slice(&layout.tongue.gather(&unit));
        }
        Ok(moves)
    }

    /// Bends `moves` through a table's places, which move by these factors on the left and on the right.
    fn bend(&self, moves: &mut [Vec3], table: &Node, factors: [Vec3; 2]) -> Result<()> {
        let names = self.places.iter().map(|(name, ..)| *name);
        table.allow(&names.chain(SETTINGS).collect::<Vec<_>>())?;
        let mut handles = BTreeMap::new();
        for &(name, point, is_still) in &self.places {
            let given = table.optional(name, Node::numbers::<3>)?.or(is_still.then_some([0.0; 3]));
            let Some(given) = given.map(|numbers| Vec3::from(numbers.map(|number| number as f32))) else { continue };
            for (point, factor) in [point, self.layout.cut.mirror[point]].into_iter().zip(factors) {
                handles.insert(point, given.component_mul(&factor) - moves[point]);
            }
        }
        add(moves, 1.0, &self.clay.pulled(&handles));
        Ok(())
    }

    /// `sign` is 1 for a left muscle and -1 for a right.
    fn motion(&self, name: &str, table: &Node, sign: f32) -> Result<Vec<Vec3>> {
        let number = |key: &str| table.optional(key, |node| Ok(node.number_within(0.0, 50.0)? as f32));
        let still = vec![Vec3::zeros(); self.head.len()];
        let mut moves = number("unit")?.map_or(Ok(still.clone()), |share| self.unit(name, share))?;
        if let Some(aside) = table.get("aside") {
            self.bend(&mut moves, aside, [Vec3::repeat(sign), Vec3::new(sign, -sign, -sign)])?;
        }
        let mut even = if table.get("aside").is_some() { still } else { std::mem::replace(&mut moves, still) };
        self.bend(&mut even, table, [Vec3::repeat(1.0), Vec3::new(-1.0, 1.0, 1.0)])?;
        let split = number("split")?;
        for ((moved, even), at) in moves.iter_mut().zip(even).zip(self.head) {
            *moved += even * split.map_or(1.0, |reach| ease(-reach, reach, sign * at.x));
        }
        for lids in &self.layout.lids {
            let edge: Vec<_> = lids.pairs.as_flattened().iter().map(|&point| (point, moves[point])).collect();
            add(&mut moves, -1.0, &lids.rim.spread(&edge));
            moves.iter_mut().zip(&lids.rim.ring).filter(|(_, ring)| **ring < 0).for_each(|(moved, _)| moved.fill(0.0));
        }
        Ok(moves)
    }
}

fn camel_case(key: &str) -> String {
    let mut words = key.split('_');
    words.next().unwrap_or_default().to_owned()
        + &words.map(|word| word[..1].to_uppercase() + &word[1..]).collect::<String>()
}

pub fn motions(source: &Source, layout: &Layout, body: &[Vec3], head: &[Vec3]) -> Result<Vec<Motion>> {
    let root = Node::parse(include_str!("sculpts.toml"), "sculpts.toml")?;
    let (mut places, mut wanted) = (Vec::new(), Vec::new());
    for table @ Node { key, .. } in root.entries()? {
        if ["places", "still"].contains(&key.as_str()) {
            for number in table.entries()? {
                let point = layout.cut.skin.own(number.whole_within(0, usize::MAX)?).ok_or_else(|| source.unknown())?;
                places.push((number.key.as_str(), point, key == "still"));
            }
        } else {
            let is_paired = table.get("split").or(table.get("aside")).is_some();
            let sides = if is_paired { &SIDES[..] } else { &[("", 1.0)] };
            wanted.extend(sides.iter().map(|(side, sign)| (camel_case(key) + side, table, *sign)));
        }
    }
    let sculptor = Sculptor { source, layout, body, head, clay: Clay::new(layout)?, places };
    let sculpt = |(name, table, sign): (String, &Node, f32)| {
        let mut moves = sculptor.motion(&name, table, sign)?;
        if table.get("parts").is_none() {
            layout.lips.join(&mut moves, Vec3::zeros(), 0.5);
        }
        Ok((name, moves))
    };
    let mut all: BTreeMap<String, Vec<Vec3>> = wanted.into_par_iter().map(sculpt).collect::<Result<_>>()?;

    let open = all["jawOpen"].clone();
    all.entry("mouthClose".to_owned()).and_modify(|close| {
        add(close, 1.0, &open);
        layout.lips.join(close, Vec3::zeros(), 0.5);
        add(close, -1.0, &open);
    });
    let eyes = EYES.iter().flat_map(|stem| SIDES.map(|(side, _)| format!("{stem}{side}")));
    all.extend(eyes.map(|name| (name, vec![Vec3::zeros(); head.len()])));
    Ok(all.into_iter().collect())
}
