//! A rig for a neutral of any topology, from another rig.

use mimetic_core::{Anchor, Error, MorphMesh, Result, Shape, Vec3, ease, text, vertex_normals};
use mimetic_rig::{Atlas, Factor, Reading, Rig, Role};
use mimetic_solve::LossSpec;
use rayon::prelude::*;

use crate::body::{Body, Bones};
use crate::carry::Carrier;
use crate::field::Field;
use crate::graph::best_by;
use crate::head::{Head, Tissue};
use crate::register::register;
use crate::rigid::offset;

/// Skin further than this from the source's, in millimetres, is a horn or an ear that the source lacks.
const REACH: f32 = 12.0;
/// Motion is smoothed over this many millimetres, or over this many of the edges of a source that is coarser.
const BLUR: f32 = 1.0;
const FACETS: f32 = 2.6;

/// What tells one lip or lid from the other, where they touch.
fn sides(head: &Head) -> Result<Vec<Vec3>> {
    let mut lids = vec![None; head.graph.len()];
    for (edge, value) in head.outline.eyes.iter().flat_map(|eye| [(&eye.upper, 0.0), (&eye.lower, 1.0)]) {
        edge[2..edge.len() - 2].iter().for_each(|anchor| lids[crate::graph::corner(anchor)] = Some(value));
    }
    Ok(Field::through(&head.graph.laplacian, &lids)?
        .iter()
        .zip(&head.jaw)
        .map(|(lid, jaw)| Vec3::new(*lid, *jaw, 0.0))
        .collect())
}

/// The place on the source that each point of the target's skin stands for.
fn correspond(source: &Head, moved: &[Vec3], target: &Head) -> Result<Vec<Option<Anchor>>> {
    let (surface, at) = (source.surface(moved), &target.graph.points);
    let (source_sides, sides, normals) = (sides(source)?, sides(target)?, vertex_normals(at, &target.graph.triangles));
    let find = |point: usize| {
        let normal = normals[point].try_normalize(0.0).filter(|_| target.is_skin(point))?;
        let unlikeness = |found: &mimetic_core::Nearest| {
            let other_side = ease(0.3, 0.6, (found.anchor.blend(&source_sides) - sides[point]).amax());
            (found.position - at[point]).norm() + 3.0 * ease(0.3, -0.5, found.normal.dot(&normal)) + 8.0 * other_side
        };
        let mut best: Option<(f32, Anchor)> = None;
        for found in surface.around(at[point], REACH) {
            if best.is_some_and(|(least, _)| least <= (found.position - at[point]).norm() + 1e-4) {
                break;
            }
            best = best_by(best.into_iter().chain([(unlikeness(&found), found.anchor)]), |(cost, _)| -cost);
        }
        best.map(|(_, anchor)| anchor)
    };
    Ok((0..at.len()).into_par_iter().map(find).collect())
}

/// The rig on `neutral`, and the mean distance between the two faces once one was laid on the other.
pub fn transfer(
    rig: &Rig,
    source: &Head,
    neutral: &MorphMesh,
    target: &Head,
    losses: &[LossSpec],
    atlas: &Atlas,
) -> Result<(Rig, f32)> {
    let (moved, miss) = register(source, target, losses)?;
    let (matches, body, at) = (correspond(source, &moved, target)?, Body::new(target)?, &target.graph.points);
    // What has no match follows its neighbours, less and less: a body must not move with the chin.
    let (to_lips, to_lids) = (target.graph.distances(&target.outline.lips.both(), 40.0), target.to_lids(40.0));
    let weight = |point: usize| {
        let area = target.graph.laplacian.areas[point];
        let coarseness = |anchor: Anchor| (anchor.blend_scalar(&source.graph.laplacian.areas) - area).max(0.0).sqrt();
        // Lips and lids must meet as they did, so their edges are copied as they are.
        let facets = FACETS * ease(0.0, 24.0, to_lips[point].min(to_lids[point]));
        area / matches[point].map_or(40.0, |anchor| BLUR.hypot(facets * coarseness(anchor))).powi(2)
    };
    let skin = Field::new(&target.graph.laplacian, (0..at.len()).map(weight).collect(), 0.0)?;
    let on_tongue = |point: usize| {
        Some((point, best_by(source.points_of(Tissue::Tongue), |&other| -(moved[other] - at[point]).norm())?))
    };
    let tongue: Vec<(usize, usize)> = target.points_of(Tissue::Tongue).filter_map(on_tongue).collect();
    let to_target = |moves: &[Vec3], bones: &Bones| {
        let mut all = body
            .follow(&skin.vectors(|point| matches[point].map_or(Vec3::zeros(), |anchor| anchor.blend(moves))), bones);
        let own = |&(_, other): &(usize, usize)| moves[other] - offset(&bones.jaw, moved[other]);
        if tongue.iter().any(|pair| own(pair).norm() > 5.0) {
            tongue.iter().for_each(|pair| all[pair.0] += own(pair));
        }
        all
    };
    let shapes =
        Carrier { source, target, moved: &moved, body: &body, is_remeshed: source.graph.len() != target.graph.len() }
            .shapes(rig, atlas, to_target)?;
    let mut reading =
        Reading { muscles: rig.reading.muscles.clone(), roles: rig.reading.roles.clone(), ..Reading::default() };
    reading.muscles.iter_mut().for_each(|muscle| (muscle.controls, muscle.clusters) = Default::default());
    Ok((Rig::with_reading(MorphMesh { shapes, ..neutral.clone() }, reading)?, miss * target.size()))
}

/// The shape that a sculpt's name stands for: its own, or its muscle's in any spelling.
pub fn shape_named(rig: &Rig, name: &str, atlas: &Atlas) -> Result<usize> {
    let names: Vec<&str> = rig.mesh.shapes.iter().map(|shape| shape.name.as_str()).collect();
    text::choose("shape", name, &names).or_else(|error: Error| {
        let muscle =
            atlas.identify(name).and_then(|wanted| rig.muscles().iter().position(|muscle| muscle.name == wanted.name));
        rig.reading.roles.iter().position(|role| Some(role) == muscle.map(Role::Primary).as_ref()).ok_or(error)
    })
}

/// Puts sculpts in place of some shapes. Each shows the whole face, as it should look where its shape is whole.
pub fn replace_shapes(rig: &mut Rig, mut sculpts: Vec<(usize, Vec<Vec3>)>) {
    let factors = |rig: &Rig, shape: usize| match &rig.reading.roles[shape] {
        Role::Primary(muscle) => vec![Factor { muscle: *muscle, at: 1.0 }],
        Role::InBetween(factor) => vec![*factor],
        Role::Corrective(factors) => factors.clone(),
    };
    // A shape is settled before any that builds on it.
    sculpts
        .sort_by_key(|(shape, _)| (factors(rig, *shape).len(), !matches!(rig.reading.roles[*shape], Role::Primary(_))));
    for (shape, sculpt) in sculpts {
        let mut activations = vec![0.0; rig.muscles().len()];
        factors(rig, shape).iter().for_each(|factor| activations[factor.muscle] = factor.at);
        let change =
            Shape::from_dense("", sculpt.iter().zip(rig.posed(&activations)).map(|(wanted, now)| wanted - now));
        for (index, other) in rig.mesh.shapes.iter_mut().enumerate() {
            let share = match (&rig.reading.roles[shape], &rig.reading.roles[index]) {
                _ if index == shape => 1.0,
                (Role::Primary(muscle), Role::InBetween(factor)) if factor.muscle == *muscle => factor.at,
                _ => continue,
            };
            *other = Shape::blend(&other.name, [(&other.offsets[..], 1.0), (&change.offsets[..], share)]);
            other.offsets.retain(|(_, offset)| offset.norm() > 1e-3);
        }
    }
}
