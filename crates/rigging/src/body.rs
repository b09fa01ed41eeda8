//! Moves the rest of a head with its skin and its bones.

use mimetic_core::{Anchor, Result, Vec3, ease};

use crate::field::{Field, HELD};
use crate::head::{Head, Tissue};
use crate::rigid::{Rigid, offset};

/// Hidden skin is smoothed over this many millimetres.
const HIDDEN_BLUR: f32 = 3.0;

#[derive(Debug, Clone, Copy, Default)]
pub struct Bones {
    pub jaw: Rigid,
    pub eyes: [Rigid; 2],
}

pub struct Body<'a> {
    head: &'a Head,
    hidden: Field,
    /// The skin that a point lies under or on, and how closely it follows that.
    hosts: Vec<Option<(Anchor, f32)>>,
}

impl<'a> Body<'a> {
    pub fn new(head: &'a Head) -> Result<Self> {
        let at = &head.graph.points;
        let surface = head.surface(at);
        let host = |point: usize| match head.tissue[point] {
            Tissue::Worn => surface
                .around(at[point], 30.0)
                .next()
                .map(|found| (found.anchor, ease(30.0, 15.0, (found.position - at[point]).norm()))),
            Tissue::Lining => {
                let mut near = surface.around(at[point], 24.0).take(400);
                let found = near.find(|found| (found.anchor.blend_scalar(&head.jaw) - head.jaw[point]).abs() < 0.3)?;
                Some((found.anchor, ease(24.0, 10.0, (found.position - at[point]).norm())))
            }
            _ => None,
        };
        let weight = |point: usize| match head.tissue[point] {
            Tissue::Lining | Tissue::Socket => head.graph.laplacian.areas[point] / HIDDEN_BLUR.powi(2),
            _ => HELD,
        };
        let hidden = Field::new(&head.graph.laplacian, (0..at.len()).map(weight).collect(), 0.0)?;
        Ok(Self { head, hidden, hosts: (0..at.len()).map(host).collect() })
    }

    /// Every point's motion, given the outer skin's.
    pub fn follow(&self, skin: &[Vec3], bones: &Bones) -> Vec<Vec3> {
        let head = self.head;
        let by_jaw = |point: usize| offset(&bones.jaw, head.graph.points[point]) * head.jaw[point];
        let target = |point: usize| match (head.tissue[point], self.hosts[point]) {
            (Tissue::Skin, _) => skin[point],
            (Tissue::Lining, Some((host, share))) => by_jaw(point).lerp(&host.blend(skin), share),
            _ => by_jaw(point),
        };
        let mut moves = self.hidden.vectors(target);
        self.place_loose_parts(&mut moves, bones);
        moves
    }

    /// Eyeballs and teeth go with their bones, and what is worn goes with the skin.
    pub fn place_loose_parts(&self, moves: &mut [Vec3], bones: &Bones) {
        let head = self.head;
        for (point, at) in head.graph.points.iter().enumerate() {
            moves[point] = match (head.tissue[point], self.hosts[point]) {
                (Tissue::Eyeball(side), _) => offset(&bones.eyes[side], *at),
                (Tissue::UpperTeeth, _) => Vec3::zeros(),
                (Tissue::LowerTeeth | Tissue::Tongue, _) => offset(&bones.jaw, *at),
                (Tissue::Gums, _) => offset(&bones.jaw, *at) * head.jaw[point],
                (Tissue::Worn, host) => host.map_or(Vec3::zeros(), |(host, share)| host.blend(moves) * share),
                _ => moves[point],
            };
        }
    }
}

/// The skin's triangles that a pose turns over, with their share of its area.
pub fn flipped(head: &Head, moves: &[Vec3]) -> (Vec<[u32; 3]>, f32) {
    let normal = |[a, b, c]: [Vec3; 3]| (b - a).cross(&(c - a));
    let (mut found, mut area, mut total) = (Vec::new(), 0.0, 0.0);
    for triangle in &head.graph.triangles {
        let corners = triangle.map(|point| point as usize);
        if matches!(head.tissue[corners[0]], Tissue::Skin | Tissue::Lining | Tissue::Socket) {
            let rest = normal(corners.map(|point| head.graph.points[point]));
            total += rest.norm();
            if rest.dot(&normal(corners.map(|point| head.graph.points[point] + moves[point]))) < 0.0 {
                found.push(*triangle);
                area += rest.norm();
            }
        }
    }
    (found, area / total)
}

/// Evens out the motion of triangles that are turned over, until at most the `allowed` share of the skin is.
/// Points that are `held` keep theirs.
pub fn unfold(head: &Head, moves: &mut [Vec3], allowed: f32, held: &[bool]) {
    for _ in 0..60 {
        let (triangles, share) = flipped(head, moves);
        if share <= allowed {
            return;
        }
        for corners in triangles.iter().map(|triangle| triangle.map(|point| point as usize)) {
            let pull = |point: usize| if held[point] { 100.0 } else { 1.0 };
            let mean = corners.iter().map(|&point| moves[point] * pull(point)).sum::<Vec3>()
                / corners.map(pull).iter().sum::<f32>();
            corners
                .iter()
                .filter(|&&point| !held[point])
                .for_each(|&point| moves[point] = moves[point].lerp(&mean, 0.2));
        }
    }
}
