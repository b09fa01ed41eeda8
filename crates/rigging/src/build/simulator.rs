//! Poses a head by contracting its muscles.

use mimetic_core::{Result, Vec3, Vec3d, ease};
use mimetic_learn::sparse::Factor;
use mimetic_rig::{Hold, Place};
use nalgebra::UnitQuaternion;

use super::Material;
use super::flesh::{Blend, Flesh, Moves, edgeness};
use super::settle::{Load, Pull};
use crate::body::{Body, Bones};
use crate::carry::gaze;
use crate::fibres::{Fibre, Knot, Placed, knot, length, outward};
use crate::field::{Field, HELD};
use crate::head::Head;
use crate::lids::Lids;
use crate::rigid::{self, offset};

/// The middle of the cheek that air fills, and how far the air reaches.
const POUCH: (Place, f32) = (Place { landmarks: [54; 2], offset: [10.0, 0.0], depth: 30.0 }, 42.0);

/// Some muscles, each with its activation.
pub type Effort<'a> = &'a [(usize, f32)];

#[derive(Clone)]
pub struct Posed {
    pub tissue: Moves,
    /// Of every point of the head.
    pub moves: Vec<Vec3>,
}

pub struct Simulator<'a> {
    head: &'a Head,
    muscles: &'a [Placed<'a>],
    pub flesh: Flesh,
    stiffness: Factor,
    muscle_stiffness: f32,
    /// For each muscle, fibre and knot.
    blends: Vec<Vec<Vec<Blend>>>,
    lips: Vec<[(Vec3d, Blend); 2]>,
    pouches: [Blend; 2],
    skin: Field,
    node_at: Vec<Option<usize>>,
    /// How much of the tissue's motion each point shows. The lids' edges are stiff plates, and show little.
    freedom: Vec<f32>,
    body: Body<'a>,
    lids: [Lids<'a>; 2],
}

fn is_active(fibre: &Fibre) -> bool {
    fibre.contraction > 0.0 && fibre.knots.iter().any(|knot| knot.hold == Hold::Flesh)
}

impl<'a> Simulator<'a> {
    pub fn new(head: &'a Head, muscles: &'a [Placed<'a>], material: &Material) -> Result<Self> {
        let (flesh, at) = (Flesh::new(head, material)?, &head.graph.points);
        let blends_of = |fibre: &Fibre| {
            let blend = |knot: &Knot| {
                (knot.hold == Hold::Flesh).then(|| flesh.around(head, &knot.under, knot.depth, fibre.spread))
            };
            fibre.knots.iter().map(|knot| blend(knot).unwrap_or_default()).collect()
        };
        let blends = muscles.iter().map(|muscle| muscle.fibres.iter().map(blends_of).collect());
        let edges = head.outline.lips.upper.iter().zip(&head.outline.lips.lower).filter(|_| head.outline.lips_part);
        let lips = edges.map(|(upper, lower)| {
            [upper, lower].map(|edge| (edge.blend(at).cast(), flesh.around(head, edge, 1.0, 3.5)))
        });
        let surface = head.surface(at);
        let pouch = |side: f32| {
            flesh.around(head, &knot(head, &surface, POUCH.0, side, Hold::Flesh).under, POUCH.0.depth, POUCH.1)
        };
        let mut node_at = vec![None; at.len()];
        flesh.nodes.iter().enumerate().for_each(|(node, &point)| node_at[point] = Some(node));
        let weight = |point: usize| match node_at[point] {
            Some(_) => 6.0,
            None => HELD * f32::from(head.is_skin(point) && edgeness(head, at[point]) >= 1.0),
        };
        Ok(Self {
            stiffness: flesh.stiffness()?,
            blends: blends.collect(),
            lips: lips.collect(),
            pouches: [-1.0, 1.0].map(pouch),
            skin: Field::new(&head.graph.laplacian, (0..at.len()).map(weight).collect(), 12.0)?,
            freedom: head.to_lids(15.0).iter().map(|distance| 0.1 + 0.9 * ease(1.0, 13.0, *distance)).collect(),
            body: Body::new(head)?,
            lids: [0, 1].map(|side| Lids::new(head, side)),
            muscle_stiffness: material.muscle,
            head,
            muscles,
            flesh,
            node_at,
        })
    }

    /// Each muscle of an effort on one side of the head, whose right is 0.
    fn on_side(&self, effort: Effort<'_>, side: usize) -> Vec<(&Placed<'_>, f32)> {
        let muscles = effort.iter().map(|&(muscle, activation)| (&self.muscles[muscle], activation));
        muscles.filter(|(muscle, _)| muscle.sides.contains(&[-1.0, 1.0][side])).collect()
    }

    fn bones(&self, effort: Effort) -> Bones {
        let (mut turn, mut shift) = (Vec3::zeros(), Vec3::zeros());
        for &(muscle, activation) in effort {
            let Placed { physique, sides, .. } = &self.muscles[muscle];
            turn +=
                Vec3::new(physique.jaw_turn[0], physique.jaw_turn[1] * sides[0], 0.0).map(f32::to_radians) * activation;
            shift += physique.jaw_shift.component_mul(&Vec3::new(sides[0], 1.0, 1.0)) * activation;
        }
        // The condyles lie just in front of the ears.
        let hinge = (self.head.mark(1) + self.head.mark(15)) / 2.0 - Vec3::z() * 12.0;
        let eye = |side: usize| {
            let turn = self
                .on_side(effort, side)
                .iter()
                .map(|(muscle, activation)| gaze(muscle.physique, side, *activation))
                .fold(UnitQuaternion::identity(), |sum, turn| sum * turn);
            rigid::about(self.head.balls[side].centre, turn, Vec3::zeros())
        };
        Bones { jaw: rigid::about(hinge, UnitQuaternion::from_scaled_axis(turn), shift), eyes: [0, 1].map(eye) }
    }

    fn load(&self, effort: Effort, bones: &Bones) -> Load<'_> {
        let lips = self.lips.iter().map(|edges| edges.each_ref().map(|(rest, blend)| (*rest, blend))).collect();
        let mut load = Load { jaw: bones.jaw, lips, ..Load::default() };
        for &(muscle, activation) in effort {
            for (fibre, blends) in
                self.muscles[muscle].fibres.iter().zip(&self.blends[muscle]).filter(|(fibre, _)| is_active(fibre))
            {
                let place =
                    |knot: &Knot| (knot.at + offset(&bones.jaw, knot.at) * f32::from(knot.hold == Hold::Jaw)).cast();
                let along = |share: usize| fibre.knots[(fibre.knots.len() - 1 + share) / 2].at;
                load.lifts.extend(self.flesh.hill(
                    along(0).lerp(&along(1), 0.6),
                    2.0 * fibre.spread,
                    activation * fibre.bulge,
                ));
                load.pulls.push(Pull {
                    knots: fibre.knots.iter().map(place).zip(blends).collect(),
                    length: (length(fibre.knots.iter().map(|knot| knot.at)) * (1.0 - activation * fibre.contraction))
                        .into(),
                    stiffness: (self.muscle_stiffness * fibre.strength).into(),
                });
            }
        }
        for (side, pouch) in self.pouches.iter().enumerate() {
            let pressure: f32 = self
                .on_side(effort, side)
                .iter()
                .map(|(muscle, activation)| muscle.physique.pressure * activation)
                .sum();
            // The blend's weights add up to 1 over a third of its circle.
            let force = pressure * std::f32::consts::PI * POUCH.1.powi(2) / 3.0;
            let push = |&(point, weight): &(usize, f64)| {
                (point, (outward(self.flesh.rest[point].cast()) * force).cast() * weight)
            };
            load.pushes.extend(pouch.iter().filter(|_| pressure != 0.0).map(push));
        }
        load
    }

    /// `start` is a guess at the tissue's moves. `seal` closes the lips by a share of their gap in another pose.
    pub fn pose(&self, effort: Effort, start: Option<Moves>, seal: Option<(f64, &Moves)>) -> Posed {
        let bones = self.bones(effort);
        let load = Load { seal, ..self.load(effort, &bones) };
        let mut tissue = self.flesh.carried(&bones.jaw);
        if !load.pulls.is_empty() || !load.pushes.is_empty() || tissue.iter().any(|moved| moved.norm() > 0.0) {
            tissue = load.settle(&self.flesh, &self.stiffness, start.unwrap_or(tissue));
        }
        let mut moves =
            self.skin.vectors(|point| self.node_at[point].map_or(Vec3::zeros(), |node| tissue[2 * node].cast()));
        moves.iter_mut().zip(&self.freedom).for_each(|(moved, freedom)| *moved *= *freedom);
        moves = self.body.follow(&moves, &bones);
        for (side, lids) in self.lids.iter().enumerate() {
            let shares = self
                .on_side(effort, side)
                .into_iter()
                .map(|(muscle, activation)| muscle.physique.lids.map(|share| share * activation));
            let shares: Vec<[f32; 2]> = shares.collect();
            let mut sum = [0, 1].map(|lid| shares.iter().map(|share| share[lid]).sum::<f32>());
            // A blink wins over whatever else moves the lids, and the upper lid stops where it meets the lower.
            let is_shut = sum[0] + sum[1] > 0.99 || shares.iter().any(|share| share[0] + share[1] > 0.99);
            sum[0] = if is_shut { 1.0 - sum[1] } else { sum[0] };
            if sum != [0.0; 2] {
                lids.slide(&mut moves, sum);
            }
            if is_shut { lids.settle(&mut moves, 0.0) } else { lids.keep_clear(&mut moves) }
        }
        self.body.place_loose_parts(&mut moves, &bones);
        Posed { tissue, moves }
    }
}
