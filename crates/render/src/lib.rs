//! A CPU rasteriser. [`project`] takes a mesh's vertices to a camera's pixels, and a [`Raster`]
//! blends the vertices' values over the nearest triangles. Shading is left to the caller.

mod facets;
mod raster;

pub use facets::Facets;
use mimetic_core::simd::LANES;
use mimetic_core::{Camera, Pose, Vec3, Vec3d, to_level, vectorised};
pub use raster::{Raster, Tile};

/// Pixels along a side of a [`Tile`].
pub const TILE: usize = 4;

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
            for (screen, vertices) in screen.chunks_mut(LANES).zip(vertices.chunks(LANES)) {
                // With an array for each coordinate, the compiler vectorises the lens.
                let (mut given, mut found) = ([[0.0; LANES]; 3], [[0.0; LANES]; 3]);
                for (lane, vertex) in vertices.iter().enumerate().take(LANES) {
                    (given[0][lane], given[1][lane], given[2][lane]) = (vertex.x, vertex.y, vertex.z);
                }
                for lane in 0..LANES {
                    let [x, y, z] = [f64::from(given[0][lane]), f64::from(given[1][lane]), f64::from(given[2][lane])];
                    let row = |k: usize| rotation[(k, 0)] * x + rotation[(k, 1)] * y + rotation[(k, 2)] * z + shift[k];
                    let local = Vec3d::new(row(0), row(1), row(2));
                    let [x, y] = camera.lens.pixel(&local);
                    let in_view = (local.z > 1.0) & (local.x * local.x + local.y * local.y < reach * local.z * local.z);
                    found[0][lane] = if in_view { to_level(x as f32, level) } else { f32::NAN };
                    (found[1][lane], found[2][lane]) = (to_level(y as f32, level), local.z as f32);
                }
                for (lane, out) in screen.iter_mut().enumerate().take(LANES) {
                    *out = Vec3::new(found[0][lane], found[1][lane], found[2][lane]);
                }
            }
        },
    );
    screen
}
