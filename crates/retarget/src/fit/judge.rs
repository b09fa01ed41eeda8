//! Says what each of a character's shapes is, from how it moves the skin.

use std::ops::Range;

use mimetic_core::text::unqualified;
use mimetic_core::{Shape, Vec3};
use mimetic_rig::{Puppet, words_of};
use mimetic_rigging::{Face, Mask};
use nalgebra::DVector;
use rayon::prelude::*;

use super::gaze::turns_an_eye;
use super::levers::{Lever, Use};
use super::motion::{Palette, column, explained, likeness, peak, rows, wanted};

/// In an average head's millimetres: less is no motion at all, and less is none that shows.
const STILL: f32 = 0.02;
const SHOWS: f64 = 0.4;
/// An unknown shape is an expression if the actor's muscles can make the first share of its motion, or the second
/// when they may also push.
const MUSCULAR: [f64; 2] = [0.25, 0.45];
/// With so many shapes that do what they are named for, others are used only for what those lack.
const FULL_SET: usize = 30;
/// The share of some muscle that another shape must then add.
const NEEDED: f64 = 0.3;
/// What modellers call the sliders that make a face someone else's.
const FORM_WORDS: &str = "african age aged asian big body caucasian decr depth fat female gender heavy height id identity \
    incr length long male muscular old position scale size skinny spacing square thickness trans weight width young";

/// The motion of each lever on the mask, and of each of the actor's muscles.
pub struct Table {
    pub levers: Vec<DVector<f64>>,
    pub muscles: Vec<DVector<f64>>,
}

impl Table {
    pub fn palette(&self, chosen: &[usize]) -> Palette {
        Palette::new(&chosen.iter().map(|&at| self.levers[at].clone()).collect::<Vec<_>>(), self.muscles[0].len())
    }
}

fn words(name: &str) -> Vec<String> {
    let word = |word: &str| word.trim_end_matches(|c: char| c.is_ascii_digit()).to_lowercase();
    words_of(unqualified(name)).into_iter().map(word).collect()
}

/// The furthest that a shape moves anything beyond the face and the throat: the skull, the body, the clothes.
fn beyond_the_face(shape: &Shape, character: &Puppet, mask: &Mask) -> f64 {
    let is_beyond = |vertex: u32| {
        let at: Vec3 = mask.space.transform_point(&character.rig.mesh.vertices[vertex as usize].into()).coords;
        at.y < -210.0 || at.y > 125.0 || at.x.abs() > 110.0 || at.z < -150.0
    };
    let beyond = shape.offsets.iter().filter(|(vertex, _)| is_beyond(*vertex));
    beyond.map(|(_, offset)| f64::from(offset.norm() * mask.space.scaling())).fold(0.0, f64::max)
}

/// Makers name the teeth's shape after the skin's, with another first word: `t_MouthOpen` beside `MouthOpen`.
fn leader(levers: &[Lever], follower: usize) -> Option<usize> {
    let own = words(&levers[follower].name);
    let is_it = |lever: &Lever| {
        let other = words(&lever.name);
        own.len() > 1 && (own[1..] == other[..] || (own.len() > 2 && own.get(1..) == other.get(1..)))
    };
    levers.iter().position(|lever| lever.usage.is_solved() && lever.likeness.is_some() && is_it(lever))
}

/// Has each shape that moves no skin go with the one that it is named after. If nothing then opens the `teeth`, the
/// shape that does so best is solved for by itself.
fn link_companions(levers: &mut [Lever], table: &mut Table, teeth: Range<usize>) {
    for at in (0..levers.len()).filter(|&at| levers[at].usage == Use::Hidden).collect::<Vec<_>>() {
        let Some(leader) = leader(levers, at) else { continue };
        let (channels, motion) = (levers[at].channels.clone(), table.levers[at].clone());
        levers[leader].channels.extend(channels);
        table.levers[leader] += motion;
        levers[at].usage = Use::Companion;
    }
    let Some(open) = table.muscles.iter().max_by(|a, b| peak(a, &teeth).total_cmp(&peak(b, &teeth))) else { return };
    let open = open.rows_range(teeth.clone());
    let opens = |at: usize| 1.0 - (table.levers[at].rows_range(teeth.clone()) - open).norm() / open.norm().max(1e-9);
    let best = |usage: fn(Use) -> bool| {
        let fitting = (0..levers.len()).filter(|&at| usage(levers[at].usage) && !open.is_empty() && opens(at) > 0.3);
        fitting.max_by(|&a, &b| opens(a).total_cmp(&opens(b)))
    };
    if let (None, Some(at)) = (best(Use::is_solved), best(|usage| usage == Use::Hidden)) {
        levers[at].usage = Use::Learned;
    }
}

/// Keeps those unknown shapes that add much to some muscle, and makes the rest spare.
fn fill_gaps_only(levers: &mut [Lever], table: &Table) {
    let with =
        |levers: &[Lever], usage: Use| (0..levers.len()).filter(|&at| levers[at].usage == usage).collect::<Vec<_>>();
    let (mut chosen, mut waiting) =
        ([with(levers, Use::Named), with(levers, Use::Misnamed)].concat(), with(levers, Use::Learned));
    loop {
        let palette = table.palette(&chosen);
        let lacks: Vec<DVector<f64>> = table.muscles.iter().map(|muscle| palette.blend(muscle, 1.5).1).collect();
        let gain = |lever: usize| {
            let motion = &table.levers[lever];
            let added = |(lack, muscle): (&DVector<f64>, &DVector<f64>)| {
                let weight = (motion.dot(lack) / motion.norm_squared()).clamp(0.0, 1.0);
                (2.0 * weight * motion.dot(lack) - weight * weight * motion.norm_squared())
                    / (muscle.norm_squared() + 10.0)
            };
            lacks.iter().zip(&table.muscles).map(added).fold(0.0, f64::max)
        };
        let gains = waiting.iter().enumerate().map(|(at, &lever)| (at, gain(lever)));
        let Some((at, _)) = gains.filter(|(_, gain)| *gain > NEEDED).max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        chosen.push(waiting.remove(at));
    }
    waiting.into_iter().for_each(|lever| levers[lever].usage = Use::Spare);
}

pub fn judge(levers: &mut [Lever], character: &Puppet, mask: &Mask, face: &Face) -> Table {
    let ([skin, teeth], muscles) = (rows(mask), wanted(mask));
    let anatomy = Palette::new(&muscles, skin.end);
    let either_way =
        Palette::new(&muscles.iter().flat_map(|muscle| [muscle.clone(), -muscle]).collect::<Vec<_>>(), skin.end);
    let is_muscular = |motion: &DVector<f64>| {
        [&anatomy, &either_way]
            .iter()
            .zip(MUSCULAR)
            .any(|(muscles, least)| explained(motion, &muscles.blend(motion, 3.0).1) >= least)
    };
    let cosine = |a: &DVector<f64>, b: &DVector<f64>| likeness(mask, a, b);
    let judged = |lever: &mut Lever| {
        let shape = lever.shape(character);
        let motion = column(mask, &mask.moves(&shape));
        let (reach, likenesses) = (peak(&motion, &skin), muscles.iter().map(|muscle| cosine(muscle, &motion)));
        let (likeliest, best) = likenesses.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let named: DVector<f64> =
            lever.hint.iter().fold(&motion * 0.0, |sum, &(muscle, weight)| sum + &muscles[muscle] * weight);
        let is_gaze =
            lever.hint.iter().any(|&(muscle, _)| mask.rig.muscles()[muscle].region.as_deref() == Some("eyes"));
        let is_as_named = cosine(&named, &motion) > if best > 0.7 { 0.2 } else { -0.2 };
        let is_named = lever.usage == Use::Named;
        let is_form = !lever.is_known
            && (words(&lever.name).iter().any(|word| FORM_WORDS.split(' ').any(|form| form == word))
                || lever
                    .channels
                    .iter()
                    .any(|&(channel, _)| character.rest_weight(&character.rig.muscles()[channel].source).is_some()));
        let is_trusted = lever.is_declared || (lever.is_expression && is_named);
        lever.usage = match () {
            () if shape.peak() * mask.space.scaling() < STILL => Use::Empty,
            () if lever.usage == Use::Spare || lever.is_look() => Use::Spare,
            () if turns_an_eye(face.gaze(&shape)) && (is_gaze || !is_named || !is_as_named) => Use::Gaze,
            () if is_named && (is_gaze || reach < SHOWS || peak(&named, &skin) < SHOWS) => Use::ByName,
            () if is_named && (is_trusted || is_as_named) => Use::Named,
            () if beyond_the_face(&shape, character, mask) > (0.5 * reach).max(1.0) || is_form => Use::NotExpression,
            () if reach < SHOWS => Use::Hidden,
            () if !lever.is_known && !is_muscular(&motion) => Use::NotExpression,
            () if is_named => Use::Misnamed,
            () => Use::Learned,
        };
        lever.likeness = (reach >= SHOWS).then_some(likeliest);
        match lever.usage {
            Use::ByName => lever.follows = lever.hint.clone(),
            Use::Misnamed => lever.hint.clear(),
            _ => {}
        }
        motion
    };
    let mut table = Table { levers: levers.par_iter_mut().map(judged).collect(), muscles: Vec::new() };
    table.muscles = muscles;
    link_companions(levers, &mut table, teeth);
    if levers.iter().filter(|lever| lever.usage == Use::Named).count() >= FULL_SET {
        fill_gaps_only(levers, &table);
    }
    table
}
