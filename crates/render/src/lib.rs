//! A CPU rasteriser. [`project`] takes a mesh's vertices to a camera's pixels, and a [`Raster`]
//! blends the vertices' values over the nearest triangles. Shading is left to the caller.

mod raster;

use mimetic_core::{Camera, Pose, Vec3, to_level, vectorised};
pub use raster::{Raster, Span};

/// Each vertex as pixel x, y and depth, in the camera's picture halved `level` times.
/// Vertices behind the camera, or too far aside for its lens model, are NaN and are not drawn.
pub fn project(vertices: &[Vec3], pose: &Pose, camera: &Camera, level: usize) -> Vec<Vec3> {
    let placed = camera.pose * pose;
    let (rotation, shift) = (placed.rotation.to_rotation_matrix().into_inner(), placed.translation.vector);
    let reach = camera.lens.reach().powi(2);
    let mut screen = vec![Vec3::zeros(); vertices.len()];
    vectorised(
        #[inline(always)]
        || {
            for (out, vertex) in screen.iter_mut().zip(vertices) {
                let [x, y, z] = [f64::from(vertex.x), f64::from(vertex.y), f64::from(vertex.z)];
                let row = |k: usize| rotation[(k, 0)] * x + rotation[(k, 1)] * y + rotation[(k, 2)] * z + shift[k];
                let local = mimetic_core::Vec3d::new(row(0), row(1), row(2));
                let [x, y] = camera.lens.pixel(&local);
                let in_view = (local.z > 1.0) & (local.x * local.x + local.y * local.y < reach * local.z * local.z);
                let x = if in_view { to_level(x as f32, level) } else { f32::NAN };
                *out = Vec3::new(x, to_level(y as f32, level), local.z as f32);
            }
        },
    );
    screen
}
