//! Carries a rig's shapes to a head of other proportions, so that bones stay rigid and lids still close.

use mimetic_core::{Result, Shape, Vec3};
use mimetic_rig::{Atlas, Factor, Physique, Rig, Role, Side};
use nalgebra::{Matrix3, UnitQuaternion};
use rayon::prelude::*;

use crate::body::{Body, Bones, flipped, unfold};
use crate::head::{Head, Tissue};
use crate::lids::Lids;
use crate::rigid::{self, Rigid};

/// Proportions are judged over this many millimetres.
const NEIGHBOURHOOD: f32 = 28.0;
/// The share of the skin that a shape may turn over, beyond what its source does.
const MOST_FLIPPED: f32 = 0.0003;

/// The turn of an eyeball that the atlas gives a muscle. The right eye is 0.
pub fn gaze(physique: &Physique, side: usize, activation: f32) -> UnitQuaternion<f32> {
    let [out, up] = physique.eye_turn.map(|degrees| degrees.to_radians() * activation);
    UnitQuaternion::from_scaled_axis(Vec3::new(-up, if side == 0 { -out } else { out }, 0.0))
}

/// How the source is stretched and turned around each of its points.
fn stretches(source: &Head, moved: &[Vec3]) -> Vec<Matrix3<f32>> {
    let at = &source.graph.points;
    let face = source.points_of(Tissue::Skin).filter(|&point| (at[point] + Vec3::y() * 40.0).norm() < 105.0);
    let samples = source.graph.nodes(face, |_| 12.0).0;
    let stretch = |point: &Vec3| {
        let weights: Vec<f32> = samples
            .iter()
            .map(|&sample| (-0.5 * (at[sample] - point).norm_squared() / NEIGHBOURHOOD.powi(2)).exp() + 1e-4)
            .collect();
        let mean = |of: &[Vec3]| {
            samples.iter().zip(&weights).map(|(&sample, weight)| of[sample] * *weight).sum::<Vec3>()
                / weights.iter().sum::<f32>()
        };
        let (from, to, mut own, mut shared, mut spread) =
            (mean(at), mean(moved), Matrix3::zeros(), Matrix3::zeros(), 0.0);
        for (&sample, &weight) in samples.iter().zip(&weights) {
            let (before, after) = (at[sample] - from, moved[sample] - to);
            own.ger(weight, &before, &before, 1.0);
            shared.ger(weight, &after, &before, 1.0);
            spread += weight * after.norm_squared();
        }
        // Skin says little of the direction through it, which grows as the others do.
        let (even, scale) = (Matrix3::identity() * 0.2 * own.trace(), (spread / own.trace()).sqrt());
        (shared + even * scale) * (own + even).try_inverse().unwrap_or_default()
    };
    at.par_iter().map(stretch).collect()
}

pub struct Carrier<'a> {
    pub source: &'a Head,
    pub target: &'a Head,
    /// The source's points, on the target.
    pub moved: &'a [Vec3],
    pub body: &'a Body<'a>,
    /// Whether the target has a mesh of its own.
    pub is_remeshed: bool,
}

impl Carrier<'_> {
    fn bones(&self, moves: &[Vec3], own: Option<(&Physique, Side, f32)>, moves_jaw: bool) -> Bones {
        let motion = |points: &[usize], at: &[Vec3], moves: &[Vec3]| {
            let is_moved = points.iter().any(|&point| moves[point].norm() > 0.05);
            is_moved.then(|| rigid::fit(points.iter().map(|&point| (at[point], at[point] + moves[point]))).0)
        };
        let (source, at) = (self.source, &self.source.graph.points);
        let teeth: Vec<usize> = source.points_of(Tissue::LowerTeeth).collect();
        let chin: Vec<usize> =
            source.points_of(Tissue::Skin).filter(|&point| moves_jaw && source.jaw[point] > 0.99).collect();
        let eye = |side: usize| {
            let ball: Vec<usize> = source.points_of(Tissue::Eyeball(side)).collect();
            let by_atlas = own
                .filter(|(_, own, _)| *own != [Side::Left, Side::Right][side])
                .map(|(physique, _, at)| gaze(physique, side, at));
            let turn =
                motion(&ball, at, moves).map(|motion| motion.rotation).filter(|turn| turn.angle() > 0.005).or(by_atlas);
            turn.map_or(Rigid::identity(), |turn| rigid::about(self.target.balls[side].centre, turn, Vec3::zeros()))
        };
        Bones {
            jaw: motion(&teeth, self.moved, moves).or_else(|| motion(&chin, self.moved, moves)).unwrap_or_default(),
            eyes: [0, 1].map(eye),
        }
    }

    /// `to_target` gives every point of the target its motion, from the source's and the bones'.
    pub fn shapes(
        &self,
        rig: &Rig,
        atlas: &Atlas,
        to_target: impl Fn(&[Vec3], &Bones) -> Vec<Vec3> + Sync,
    ) -> Result<Vec<Shape>> {
        let (source, target) = (self.source, self.target);
        let stretches = stretches(source, self.moved);
        let lids = [source, target].map(|head| [0, 1].map(|side| Lids::new(head, side)));
        let mut edges = vec![false; target.graph.len()];
        target
            .outline
            .eyes
            .iter()
            .flat_map(|eye| eye.both())
            .flat_map(|anchor| anchor.vertices)
            .for_each(|point| edges[point as usize] = true);
        let carry = |(shape, role): (&Shape, &Role)| {
            let own = match *role {
                Role::Primary(muscle) => Some((&rig.muscles()[muscle], 1.0)),
                Role::InBetween(Factor { muscle, at }) => Some((&rig.muscles()[muscle], at as f32)),
                Role::Corrective(_) => None,
            };
            let physique = own.and_then(|(muscle, at)| Some((atlas.physique(muscle)?, muscle.side, at)));
            let original = source.moves(shape);
            let stretched: Vec<Vec3> =
                original.iter().zip(&stretches).map(|(moved, stretch)| stretch * moved).collect();
            let bones = self.bones(&stretched, physique, own.is_some_and(|(muscle, _)| muscle.joint.is_some()));
            let mut moves = to_target(&stretched, &bones);
            let blink = physique.filter(|(physique, ..)| physique.lids.iter().sum::<f32>() > 0.99);
            for side in 0..2 {
                if let Some((.., at)) = blink.filter(|(_, own, _)| *own != [Side::Left, Side::Right][side]) {
                    if self.is_remeshed {
                        lids[1][side].confine(&mut moves);
                    }
                    lids[1][side]
                        .settle(&mut moves, if at < 1.0 { lids[0][side].openness(&original).max(0.0) } else { 0.0 });
                }
            }
            unfold(
                target,
                &mut moves,
                flipped(source, &original).1 + MOST_FLIPPED,
                &edges.iter().map(|edge| *edge && blink.is_some()).collect::<Vec<_>>(),
            );
            let tongue: Vec<(usize, Vec3)> =
                target.points_of(Tissue::Tongue).map(|point| (point, moves[point])).collect();
            self.body.place_loose_parts(&mut moves, &bones);
            tongue.into_iter().for_each(|(point, moved)| moves[point] = moved);
            target.shape(&shape.name, &moves)
        };
        Ok(rig.mesh.shapes.par_iter().zip(&rig.reading.roles).map(carry).collect())
    }
}
