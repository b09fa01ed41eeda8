//! The skin laid flat in one piece: the face in the middle of the picture, and the neck round its edge.

use std::f32::consts::TAU;

use mimetic_core::{Result, Vec3, ease, vertex_normals};

use super::layout::Layout;
use crate::field::{Field, HELD};
use crate::graph::{Graph, bounds};

/// The face is seen from this point inside the head.
const VIEWPOINT: Vec3 = Vec3::new(0.0, -30.0, -75.0);
/// The angle from straight ahead that the picture's edge stands for, in radians.
const EDGE: f32 = 1.65;

/// `posed` has the lids and the lips a little apart, so that what is behind them has room too.
pub fn uvs(layout: &Layout, posed: &[Vec3]) -> Result<Vec<[f32; 2]>> {
    let skin = Graph::new(posed[..layout.skin.len()].to_vec(), layout.skin.triangles.clone());
    let (at, laplacian, normals) = (&skin.points, &skin.laplacian, vertex_normals(&skin.points, &skin.triangles));
    let (least, most) = bounds((0..at.len()).filter(|&point| laplacian.on_border[point]).map(|point| at[point]));
    let weight = |point: usize| {
        let way = at[point] - VIEWPOINT;
        let is_seen = ease(0.3, 0.7, way.angle(&normals[point]).cos()) * ease(1.2, 0.9, way.angle(&Vec3::z()));
        match laplacian.on_border[point] {
            true => HELD,
            false => f32::from(!layout.is_lining(point)) * is_seen * laplacian.areas[point] / 25.0,
        }
    };
    let place = |point: usize| match laplacian.on_border[point] {
        true => {
            let arm = (at[point] - (least + most) / 2.0).component_div(&(most - least));
            // The throat gets more of the edge than the nape, as it is nearer the face.
            let turn = arm.x.atan2(arm.z).rem_euclid(TAU);
            let turn = turn + 0.3 * turn.sin();
            Vec3::new(turn.sin(), -turn.cos(), 1.0) * 0.495
        }
        false => {
            let way = at[point] - VIEWPOINT;
            way.xy().try_normalize(1e-6).unwrap_or_default().push(1.0) * 0.5 * way.angle(&Vec3::z()) / EDGE
        }
    };
    let flat = Field::new(laplacian, (0..at.len()).map(weight).collect(), 0.0)?.vectors(place);
    // Left to itself the scalp would shrink over the face, so the distance from the middle is spread on its own.
    let uv = |place: &Vec3| {
        let stretch = 1.0 + ease(0.2, 0.27, place.z) * (place.z / place.xy().norm().max(1e-6) - 1.0);
        [0.5 + place.x * stretch, 0.5 + place.y * stretch]
    };
    Ok(flat.iter().map(uv).collect())
}
