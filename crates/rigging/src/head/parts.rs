//! What each piece of a head is, and which of its skin is outside.

use std::f32::consts::PI;

use mimetic_core::{Result, Vec3, ease};
use mimetic_render::Raster;
use nalgebra::{Matrix4, Rotation3, Vector4};
use rayon::prelude::*;

use super::Outline;
use super::guess::round_piece;
use super::openings::STATIONS;
use crate::field::Field;
use crate::graph::{Graph, best_by, bounds, corner};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tissue {
    Skin,
    /// The skin's own lining of the mouth.
    Lining,
    Socket,
    /// The right one is 0.
    Eyeball(usize),
    UpperTeeth,
    LowerTeeth,
    Tongue,
    /// One piece that reaches both jaws.
    Gums,
    /// Lashes, brows, hair: whatever rides on the skin.
    Worn,
}

impl Tissue {
    pub fn name(self) -> &'static str {
        match self {
            Self::Skin => "skin",
            Self::Lining => "the mouth's lining",
            Self::Socket => "the eyes' sockets",
            Self::Eyeball(_) => "eyeballs",
            Self::UpperTeeth => "upper teeth",
            Self::LowerTeeth => "lower teeth",
            Self::Tongue => "tongue",
            Self::Gums => "gums",
            Self::Worn => "parts that ride on the skin",
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Ball {
    pub centre: Vec3,
    pub radius: f32,
}

/// The share of directions from which each point shows. Open skin has nearly a half.
fn exposure(points: &[Vec3], triangles: &[[u32; 3]]) -> Vec<f32> {
    const DIRECTIONS: usize = 64;
    const REACH: f32 = 130.0;
    const PITCH: f32 = 0.6;
    let both_sides: Vec<[u32; 3]> = triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [a, c, b]]).collect();
    let shown = |step: usize| {
        let (tilt, spin) =
            ((1.0 - (2 * step + 1) as f32 / DIRECTIONS as f32).acos(), step as f32 * PI * (3.0 - 5f32.sqrt()));
        let turn = Rotation3::from_euler_angles(tilt, 0.0, 0.0) * Rotation3::from_euler_angles(0.0, 0.0, spin);
        let to_screen = |point: &Vec3| {
            let at = turn * (point + Vec3::y() * 45.0);
            Vec3::new((at.x + REACH) / PITCH, (REACH - at.y) / PITCH, -at.z)
        };
        let (screen, side): (Vec<Vec3>, _) = (points.iter().map(to_screen).collect(), (2.0 * REACH / PITCH) as usize);
        let raster = Raster::depth_only(&screen, &both_sides, side, side);
        let is_beside = |at: &Vec3| at.xy().min() < 0.0 || at.xy().max() >= side as f32 - 1.0;
        screen.iter().map(|at| is_beside(at) || raster.shows(at, 0.1)).collect::<Vec<bool>>()
    };
    let views: Vec<Vec<bool>> = (0..DIRECTIONS).into_par_iter().map(shown).collect();
    (0..points.len()).map(|point| views.iter().filter(|view| view[point]).count() as f32 / DIRECTIONS as f32).collect()
}

fn sphere(points: impl Iterator<Item = Vec3>) -> Option<Ball> {
    let (mut curvature, mut pull) = (Matrix4::<f64>::zeros(), Vector4::zeros());
    for point in points.map(|point| point.cast::<f64>()) {
        let row = (point * 2.0).push(1.0);
        curvature += row * row.transpose();
        pull += row * point.norm_squared();
    }
    let fit = curvature.cholesky()?.solve(&pull).cast::<f32>();
    Some(Ball { centre: fit.xyz(), radius: (fit.w + fit.xyz().norm_squared()).sqrt() })
}

/// Each point's tissue, and the balls that the lids slide on.
pub fn classify<'a>(
    graph: &Graph,
    pieces: &'a [Vec<usize>],
    skin: &[bool],
    outline: &Outline,
) -> (Vec<Tissue>, [Ball; 2]) {
    let at = &graph.points;
    let mut tissue: Vec<Tissue> = skin.iter().map(|&is| if is { Tissue::Skin } else { Tissue::Worn }).collect();
    let loose: Vec<&Vec<usize>> = pieces.iter().filter(|piece| !skin[piece[0]]).collect();
    let places = |piece: &Vec<usize>| piece.iter().map(|&point| at[point]).collect::<Vec<_>>().into_iter();
    let balls = [0, 1].map(|side| {
        let (middle, width) = (outline.eyes[side].middle(STATIONS / 2, at), outline.eyes[side].width(at));
        let fits = |ball: &Ball| {
            (ball.centre - middle).xy().norm() < 0.5 * width
                && (0.3..1.5).contains(&(ball.radius / width))
                && ball.centre.z < middle.z
        };
        let is_large = |piece: &&&Vec<usize>| {
            round_piece(places(piece)).is_some_and(|(centre, _)| centre.z < middle.z - 0.1 * width)
        };
        let found = loose
            .iter()
            .filter(is_large)
            .filter_map(|piece| Some((sphere(places(piece)).filter(fits)?, bounds(places(piece)))));
        let Some((ball, (low, high))) = best_by(found, |(_, (low, high))| (high - low).product()) else {
            return Ball { centre: middle - Vec3::z() * 0.56 * width, radius: 0.52 * width };
        };
        // An iris or a cornea may be a piece of its own. Lashes are not round.
        let is_within = |piece: &&&Vec<usize>| {
            let ((least, most), whole) = (bounds(places(piece)), high - low);
            let is_inside = (least - low).min() > -0.3 * ball.radius && (high - most).min() > -0.3 * ball.radius;
            is_inside && (most.y - least.y) / whole.y > 0.75 * (most.x - least.x) / whole.x
        };
        loose
            .iter()
            .filter(is_within)
            .flat_map(|piece| piece.iter())
            .for_each(|&point| tissue[point] = Tissue::Eyeball(side));
        ball
    });

    let exposure = exposure(at, &graph.triangles_within(|point| tissue[point] != Tissue::Worn));
    let (mouth, width) = (outline.lips.middle(STATIONS / 2, at), outline.lips.width(at));
    let in_mouth = |piece: &&'a Vec<usize>| {
        let (least, most) = bounds(places(piece));
        let (middle, size) = ((least + most) / 2.0 - mouth, most - least);
        let shown = piece.iter().map(|&point| exposure[point]).sum::<f32>() / piece.len() as f32;
        let is_inside =
            shown < 0.15 && middle.x.abs() < width && middle.y.abs() < 35.0 && (-90.0..0.0).contains(&middle.z);
        // A row of teeth is hollow in the middle.
        let is_solid = places(piece).any(|point| (point - mouth - middle).component_div(&size).xz().norm() < 0.15);
        let kind = match () {
            () if is_solid && size.z > 0.8 * size.x && size.z > 30.0 && middle.y < -0.15 * size.y => Tissue::Tongue,
            () if size.y > 36.0 && middle.y.abs() < 0.25 * size.y => Tissue::Gums,
            () => Tissue::UpperTeeth,
        };
        (is_inside && tissue[piece[0]] == Tissue::Worn).then_some((*piece, middle.y, kind))
    };
    let inside: Vec<_> = loose.iter().filter_map(in_mouth).collect();
    // The two rows meet between their own heights, which need not be where the lips do.
    let (low, high) = bounds(
        inside.iter().filter(|(.., kind)| *kind == Tissue::UpperTeeth).map(|(_, height, _)| Vec3::y() * *height),
    );
    let bite = if high.y - low.y > 7.0 { (low.y + high.y) / 2.0 } else { 0.0 };
    for (piece, height, kind) in inside {
        piece.iter().for_each(|&point| {
            tissue[point] = if kind == Tissue::UpperTeeth && height < bite { Tissue::LowerTeeth } else { kind }
        });
    }

    let [to_lips, to_lids] = [outline.lips.both(), [outline.eyes[0].both(), outline.eyes[1].both()].concat()]
        .map(|edges| graph.distances(&edges, 8.0));
    // Creases, nostrils and ears are hidden too, and are skin all the same.
    for piece in graph.pieces(|point| skin[point] && exposure[point] < 0.07).iter().filter(|piece| piece.len() > 12) {
        let reaches = |distances: &[f32]| piece.iter().any(|&point| distances[point].is_finite());
        let goes_behind = |ball: &Ball| piece.iter().any(|&point| (at[point] - ball.centre).norm() < ball.radius + 1.0);
        let kind = match () {
            () if outline.lips_part && reaches(&to_lips) => Tissue::Lining,
            () if reaches(&to_lids) && balls.iter().any(goes_behind) => Tissue::Socket,
            () => Tissue::Skin,
        };
        piece.iter().for_each(|&point| tissue[point] = kind);
    }
    (tissue, balls)
}

/// How much of the jaw's motion each point follows: all or none at the lips, and a blend in the cheeks and the neck.
pub fn jaw_weights(graph: &Graph, tissue: &[Tissue], outline: &Outline) -> Result<Vec<f32>> {
    let (at, marks) = (&graph.points, &outline.marks);
    let [nose, chin, ear] = [33, 8, 15].map(|mark| marks[mark].blend(at));
    let mouth = outline.lips.middle(STATIONS / 2, at);
    let [to_bone, to_lips] = [&marks[6..11], &outline.lips.both()[..]].map(|from| graph.distances(from, 60.0));
    // Only the chin is fixed to the bone. Further back, the jaw slides under skin that hangs from the cheekbone.
    let to_angle = graph.distances(&[marks[3], marks[13]], 10.0);
    let teeth = |kind: Tissue| {
        let points = (0..at.len()).filter(|&point| tissue[point] == kind).map(|point| at[point].into());
        rstar::RTree::<[f32; 3]>::bulk_load(points.collect())
    };
    let teeth = [Tissue::UpperTeeth, Tissue::LowerTeeth].map(teeth);
    let by_height = |point: usize| ease(8.0, -8.0, at[point].y - mouth.y);
    let given = |point: usize| match tissue[point] {
        Tissue::Skin if at[point].y > nose.y || at[point].z < ear.z - 15.0 || at[point].y < chin.y - 65.0 => Some(0.0),
        Tissue::Skin => (to_bone[point] < 7.0).then_some(1.0).or((to_angle[point] < 8.0).then_some(0.12)),
        Tissue::Lining => (to_lips[point] > 14.0 && (at[point].y - mouth.y).abs() > 9.0).then(|| by_height(point)),
        Tissue::Gums if teeth.iter().any(|teeth| teeth.size() == 0) => Some(by_height(point)),
        Tissue::Gums => teeth
            .iter()
            .position(|teeth| teeth.locate_within_distance(at[point].into(), 4.0).next().is_some())
            .map(|jaw| jaw as f32),
        Tissue::LowerTeeth | Tissue::Tongue => Some(1.0),
        _ => Some(0.0),
    };
    let mut values: Vec<Option<f32>> = (0..at.len()).map(given).collect();
    for (station, (upper, lower)) in
        outline.lips.upper.iter().zip(&outline.lips.lower).enumerate().filter(|_| outline.lips_part)
    {
        // The edges part in an oval, and no further than that towards the corners.
        let parting = (1.0 - (2.0 * station as f32 / (STATIONS - 1) as f32 - 1.0).powi(2)).powf(0.7);
        if corner(upper) != corner(lower) {
            values[corner(upper)] = Some(0.36 * (1.0 - parting));
            values[corner(lower)] = Some(0.36 + 0.64 * parting);
        }
    }
    Field::through(&graph.laplacian, &values)
}
