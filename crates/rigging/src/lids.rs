//! Lids, which slide over the eyeball as plates.

use mimetic_core::{Vec3, ease};
use nalgebra::Vector2;

use crate::head::{Head, STATIONS, Tissue};

/// A lid stays this far off the eyeball, in millimetres, unless it is nearer at rest.
const CLEARANCE: f32 = 1.0;

/// A point that follows a lid.
struct Member {
    point: usize,
    is_upper: bool,
    weight: f32,
    /// Where along the lid's edge it takes its motion from.
    across: f32,
    /// From 1 for skin that lies on the eyeball to 0 for the brow, which hangs over it.
    on_ball: f32,
}

pub struct Lids<'a> {
    head: &'a Head,
    side: usize,
    members: Vec<Member>,
}

impl<'a> Lids<'a> {
    pub fn new(head: &'a Head, side: usize) -> Self {
        let (at, eye) = (&head.graph.points, &head.outline.eyes[side]);
        let width = eye.width(at);
        let [upper, lower] = [&eye.upper, &eye.lower].map(|edge| head.graph.distances(edge, 2.0 * width));
        let (middle, centre) = (eye.middle(STATIONS / 2, at), head.balls[side].centre);
        let edge_radius =
            eye.upper[4..STATIONS - 4].iter().map(|edge| (edge.blend(at) - centre).norm()).fold(0.0, f32::max);
        let member = |point: usize| {
            let is_upper = at[point].y > eye.across(at, at[point].x, |station| eye.middle(station, at).y);
            let distance =
                Some(if is_upper { upper[point] } else { lower[point] }).filter(|distance| *distance < 0.9 * width)?;
            let on_ball = ease(0.2 * width, 0.07 * width, (at[point] - centre).norm() - edge_radius).max(ease(
                0.2 * width,
                0.08 * width,
                distance,
            ));
            let weight = ease(if is_upper { 0.3 } else { 0.45 } * width, 0.05 * width, distance) * on_ball;
            Some(Member {
                point,
                is_upper,
                weight,
                across: middle.x + (at[point].x - middle.x) / (1.0 + distance / width),
                on_ball,
            })
        };
        let mut all: Vec<Option<Member>> = (0..at.len()).map(member).collect();
        // Distances along edges are jagged, and a lid would show it.
        for _ in 0..3 {
            let weight = |point: u32| all[point as usize].as_ref().map_or(0.0, |member| member.weight);
            let mean = |row: &Vec<(u32, f32)>| {
                row.iter().map(|(other, share)| weight(*other) * share).sum::<f32>()
                    / row.iter().map(|(_, share)| share).sum::<f32>()
            };
            let means: Vec<f32> =
                all.iter().flatten().map(|member| mean(&head.graph.laplacian.rows[member.point])).collect();
            all.iter_mut()
                .flatten()
                .zip(means)
                .filter(|(member, _)| member.weight < 0.95)
                .for_each(|(member, mean)| member.weight = (member.weight + mean) / 2.0);
        }
        Self { head, side, members: all.into_iter().flatten().collect() }
    }

    /// The angle above the eye's axis, and the distance from the line that the lids turn about.
    fn polar(&self, point: Vec3) -> Vector2<f32> {
        let arm = point - self.head.balls[self.side].centre;
        Vector2::new(arm.y.atan2(arm.z), arm.yz().norm())
    }

    /// At each station, from the lower edge to the upper.
    fn gaps(&self, moves: Option<&[Vec3]>) -> Vec<Vector2<f32>> {
        let (at, eye) = (&self.head.graph.points, &self.head.outline.eyes[self.side]);
        let place = |edge: &mimetic_core::Anchor| {
            self.polar(edge.blend(at) + moves.map_or(Vec3::zeros(), |moves| edge.blend(moves)))
        };
        eye.upper.iter().zip(&eye.lower).map(|(upper, lower)| place(upper) - place(lower)).collect()
    }

    /// Takes the upper lid and the lower each over their share of `gaps`.
    fn cover(&self, moves: &mut [Vec3], gaps: &[Vector2<f32>], shares: [f32; 2]) {
        let (at, eye, centre) =
            (&self.head.graph.points, &self.head.outline.eyes[self.side], self.head.balls[self.side].centre);
        for &Member { point, is_upper, weight, across, .. } in &self.members {
            let gap = eye.across(at, across, |station| gaps[station]);
            // Neither lid may sink into the eyeball, so the one that lies deeper comes out.
            let (turn, lift) = if is_upper { (-gap.x * shares[0], -gap.y) } else { (gap.x * shares[1], gap.y) };
            let polar = self.polar(at[point] + moves[point])
                + Vector2::new(turn, lift.max(0.0) * (shares[0] + shares[1]).max(0.0)) * weight;
            moves[point].y = centre.y + polar.y * polar.x.sin() - at[point].y;
            moves[point].z = centre.z + polar.y * polar.x.cos() - at[point].z;
        }
    }

    /// The share of the opening that is left in the middle of the eye.
    pub fn openness(&self, moves: &[Vec3]) -> f32 {
        let [now, rest] =
            [Some(moves), None].map(|moves| self.gaps(moves)[5..STATIONS - 5].iter().map(|gap| gap.x).sum::<f32>());
        now / rest.max(1e-3)
    }

    /// Slides the lids over these shares of their opening at rest.
    pub fn slide(&self, moves: &mut [Vec3], shares: [f32; 2]) {
        self.cover(moves, &self.gaps(None), shares);
    }

    /// Corrects a pose so that just this share of the opening is left, all along the lids.
    pub fn settle(&self, moves: &mut [Vec3], openness: f32) {
        let rest = self.gaps(None);
        for _ in 0..4 {
            let mut excess: Vec<_> =
                self.gaps(Some(moves)).iter().zip(&rest).map(|(now, rest)| now - rest * openness).collect();
            // A step in the edge, from one station to the next, is the mesh's and not the lid's.
            excess = (0..STATIONS)
                .map(|at| (excess[at.max(1) - 1] + excess[at] * 2.0 + excess[(at + 1).min(STATIONS - 1)]) / 4.0)
                .collect();
            (excess[0], excess[STATIONS - 1]) = Default::default();
            self.cover(moves, &excess, [0.85, 0.15]);
        }
        self.keep_clear(moves);
    }

    /// Keeps the skin above the upper lid's crease from coming down with it. Another head's crease may be elsewhere.
    pub fn confine(&self, moves: &mut [Vec3]) {
        self.members
            .iter()
            .filter(|member| member.is_upper)
            .for_each(|member| moves[member.point] *= 0.15 + 0.85 * member.on_ball * member.weight.sqrt());
    }

    /// Lifts whatever skin a pose sank into the eyeball.
    pub fn keep_clear(&self, moves: &mut [Vec3]) {
        let (at, ball) = (&self.head.graph.points, self.head.balls[self.side]);
        for point in
            self.members.iter().map(|member| member.point).filter(|&point| self.head.tissue[point] == Tissue::Skin)
        {
            let (arm, least) =
                (at[point] + moves[point] - ball.centre, (at[point] - ball.centre).norm().min(ball.radius + CLEARANCE));
            moves[point] += arm * (least / arm.norm().max(1e-3) - 1.0).max(0.0);
        }
    }
}
