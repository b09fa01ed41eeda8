//! The atlas's muscles, placed on one head.

use mimetic_core::{Anchor, Surface, Vec3};
use mimetic_rig::{Atlas, Bundle, Hold, Physique, Place, Rig, Side};
use nalgebra::Matrix4;

use crate::head::{Head, Tissue, mirrored};

/// A point of a fibre.
#[derive(Debug, Clone, Copy)]
pub struct Knot {
    pub at: Vec3,
    /// The skin above it.
    pub under: Anchor,
    pub depth: f32,
    pub hold: Hold,
}

#[derive(Debug, Clone)]
pub struct Fibre {
    /// From origin to insertion, in face space.
    pub knots: Vec<Knot>,
    pub contraction: f32,
    /// Its share of its bundle's.
    pub strength: f32,
    pub spread: f32,
    /// Its share of its bundle's.
    pub bulge: f32,
}

/// One channel of the atlas.
#[derive(Debug, Clone)]
pub struct Placed<'a> {
    pub name: String,
    pub shape: String,
    pub physique: &'a Physique,
    /// -1 for the head's right and 1 for its left, or both.
    pub sides: Vec<f32>,
    pub fibres: Vec<Fibre>,
}

/// Away from the skull's core, as the skin would face without its features.
pub(crate) fn outward(point: Vec3) -> Vec3 {
    (point - Vec3::new(0.0, point.y.clamp(-85.0, 30.0), -50.0)).normalize()
}

pub(crate) fn knot(head: &Head, surface: &Surface, place: Place, side: f32, hold: Hold) -> Knot {
    let marks = place.landmarks.map(|mark| if side < 0.0 { mirrored(mark) } else { mark });
    let start = (head.mark(marks[0]) + head.mark(marks[1])) / 2.0;
    let across = Vec3::y().cross(&outward(start)).normalize();
    let aim = start + across * (side * place.offset[0]) + outward(start).cross(&across) * place.offset[1];
    // Where the lips touch, the nearest skin may be the wrong one's.
    let is_lower = match place.landmarks[0] {
        55..=59 | 65..=67 => Some(true),
        49..=53 | 61..=63 => Some(false),
        _ => None,
    };
    let (mut probe, mut under) = (aim + outward(aim) * 2.0, head.outline.marks[marks[0]]);
    for _ in 0..4 {
        let on_its_lip =
            |anchor: &Anchor| is_lower.is_none_or(|is_lower| (anchor.blend_scalar(&head.jaw) > 0.45) == is_lower);
        under = surface.around(probe, 60.0).take(300).map(|found| found.anchor).find(on_its_lip).unwrap_or(under);
        probe = aim + outward(aim) * (outward(aim).dot(&(under.blend(&head.graph.points) - aim)) + 1.0);
    }
    let skin = under.blend(&head.graph.points);
    Knot { at: skin - outward(skin) * place.depth, under, depth: place.depth, hold }
}

fn fibres_of(head: &Head, surface: &Surface, bundle: &Bundle, side: f32) -> Vec<Fibre> {
    let fibre = |index: usize| {
        let share = if bundle.count == 1 { 0.5 } else { index as f32 / (bundle.count - 1) as f32 };
        let place = |(step, edge): (usize, &[Place; 2])| {
            let hold = if step == 0 {
                bundle.holds[0]
            } else if step + 1 == bundle.course.len() {
                bundle.holds[1]
            } else {
                Hold::Flesh
            };
            let [first, last] = edge.map(|place| knot(head, surface, place, side, hold));
            // Between two landmarks, it is the nearer one that the place is measured from.
            let (nearer, wanted) = (edge[usize::from(share > 0.5)], first.at.lerp(&last.at, share));
            let (off, from) = (wanted - [first, last][usize::from(share > 0.5)].at, outward(wanted));
            let across = Vec3::y().cross(&from).normalize();
            let offset = [nearer.offset[0] + side * across.dot(&off), nearer.offset[1] + from.cross(&across).dot(&off)];
            knot(
                head,
                surface,
                Place { offset, depth: first.depth + (last.depth - first.depth) * share, ..nearer },
                side,
                hold,
            )
        };
        let knots = bundle.course.iter().enumerate().map(place).collect();
        Fibre {
            knots,
            spread: bundle.spread,
            bulge: bundle.bulge / bundle.count as f32,
            contraction: bundle.contraction,
            strength: bundle.strength / bundle.count as f32,
        }
    };
    (0..bundle.count).map(fibre).collect()
}

/// Every channel of the atlas, with both of a pair.
pub fn place_muscles<'a>(head: &Head, atlas: &'a Atlas) -> Vec<Placed<'a>> {
    let (surface, mut placed) = (head.surface(&head.graph.points), Vec::new());
    for entry in &atlas.entries {
        let channels = match entry.muscle.side {
            Side::Both => vec![("_L", "Left", vec![1.0]), ("_R", "Right", vec![-1.0])],
            Side::Centre => vec![("", "", vec![1.0, -1.0])],
            Side::Left => vec![("", "", vec![1.0])],
            Side::Right => vec![("", "", vec![-1.0])],
        };
        for (suffix, word, sides) in channels {
            let bundles =
                sides.iter().flat_map(|side| entry.physique.bundles.iter().map(move |bundle| (bundle, *side)));
            let fibres = bundles.flat_map(|(bundle, side)| fibres_of(head, &surface, bundle, side)).collect();
            let (name, shape) = (entry.muscle.name.clone() + suffix, entry.shape.clone() + word);
            placed.push(Placed { name, shape, physique: &entry.physique, sides, fibres });
        }
    }
    placed
}

impl Placed<'_> {
    /// Each fibre as a line on the skin, in the mesh's space. Those that lie deep inside are left out.
    pub fn outlines(&self, head: &Head) -> Vec<Vec<Vec3>> {
        const STEPS: usize = 8;
        let (surface, skin) = (head.surface(&head.graph.points), |knot: &Knot| knot.under.blend(&head.graph.points));
        let line = |fibre: &Fibre| {
            // A Catmull-Rom spline, since a fibre does not turn corners.
            let points: Vec<Vec3> = fibre.knots.iter().map(skin).collect();
            let along = |step: usize| {
                let (leg, t) = (step / STEPS, (step % STEPS) as f32 / STEPS as f32);
                let [a, b, c, d] = [0, 1, 2, 3].map(|near| points[(leg + near).clamp(1, points.len()) - 1]);
                b + ((c - a) + ((a * 2.0 - b * 5.0 + c * 4.0 - d) + ((b - c) * 3.0 + d - a) * t) * t) * (t / 2.0)
            };
            let lift = |point: Vec3| {
                let height = surface
                    .around(point, 20.0)
                    .next()
                    .map_or(0.0, |found| outward(point).dot(&(found.position - point)));
                head.space.inverse_transform_point(&(point + outward(point) * height.max(0.0)).into()).coords
            };
            (0..=STEPS * (points.len() - 1)).map(along).map(lift).collect()
        };
        self.fibres.iter().filter(|fibre| fibre.knots.iter().all(|knot| knot.depth < 11.0)).map(line).collect()
    }
}

/// Weights that give a point from a bone's, wherever the bone goes.
fn carried_by(head: &Head, bone: &[usize], point: Vec3) -> Vec<(usize, f32)> {
    let row = |member: usize| (head.graph.points[member] - point).cast::<f64>().push(1.0);
    let gram = bone.iter().map(|&member| row(member) * row(member).transpose()).sum::<Matrix4<f64>>();
    let dual = (gram + Matrix4::identity() * 1e-6).try_inverse().unwrap_or_default().column(3).into_owned();
    bone.iter().map(|&member| (member, row(member).dot(&dual) as f32)).collect()
}

/// Where a knot rests, and what each shape adds.
type Moving = (Vec3, Vec<(usize, Vec3)>);

/// Measures a rig's fibres as its shapes move them.
pub struct Gauge {
    pub names: Vec<String>,
    /// For each fibre.
    knots: Vec<Vec<Moving>>,
}

impl Gauge {
    pub fn new(rig: &Rig, head: &Head, atlas: &Atlas) -> Self {
        let moves: Vec<Vec<Vec3>> = rig.mesh.shapes.iter().map(|shape| head.moves(shape)).collect();
        let mut jaw: Vec<usize> = head.points_of(Tissue::LowerTeeth).collect();
        if jaw.is_empty() {
            jaw.extend(head.points_of(Tissue::Skin).filter(|&point| head.jaw[point] > 0.99));
        }
        let follow = |knot: &Knot| {
            let weights = match knot.hold {
                Hold::Flesh => {
                    knot.under.vertices.iter().map(|&point| point as usize).zip(knot.under.weights).collect()
                }
                Hold::Skull => Vec::new(),
                Hold::Jaw => carried_by(head, &jaw, knot.at),
                Hold::Eyeball => carried_by(
                    head,
                    &head.points_of(Tissue::Eyeball(usize::from(knot.at.x > 0.0))).collect::<Vec<_>>(),
                    knot.at,
                ),
            };
            let by_shape =
                moves.iter().map(|moves| weights.iter().map(|&(point, weight)| moves[point] * weight).sum::<Vec3>());
            (knot.at, by_shape.enumerate().filter(|(_, moved)| moved.norm() > 1e-3).collect())
        };
        let mut gauge = Self { names: Vec::new(), knots: Vec::new() };
        for muscle in place_muscles(head, atlas) {
            gauge.names.extend((1..=muscle.fibres.len()).map(|number| format!("{}_fibre_{number}", muscle.name)));
            gauge.knots.extend(muscle.fibres.iter().map(|fibre| fibre.knots.iter().map(follow).collect()));
        }
        gauge
    }

    /// Each fibre's (length - rest) / rest, given each shape's weight.
    pub fn strains(&self, weights: &[f32]) -> Vec<f64> {
        let strain = |knots: &Vec<Moving>| {
            let posed = knots.iter().map(|(rest, by_shape)| {
                rest + by_shape.iter().map(|(shape, moved)| moved * weights[*shape]).sum::<Vec3>()
            });
            let [now, rest] = [length(posed), length(knots.iter().map(|(rest, _)| *rest))];
            f64::from((now - rest) / rest.max(1e-3))
        };
        self.knots.iter().map(strain).collect()
    }
}

pub(crate) fn length(points: impl Iterator<Item = Vec3> + Clone) -> f32 {
    points.clone().zip(points.skip(1)).map(|(from, to)| (to - from).norm()).sum()
}
