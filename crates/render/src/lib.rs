//! A CPU rasteriser. [`project`] takes a mesh's vertices to a camera's pixels, and a [`Raster`]
//! blends the vertices' values over the nearest triangles. Shading is left to the caller.

mod facets;
mod raster;

pub use facets::Facets;
use mimetic_core::simd::LANES;
use mimetic_core::{Camera, Pose, Vec3, to_level, vectorised};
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
                let (mut given, mut local, mut found) = ([[0.0; LANES]; 3], [[0.0; LANES]; 3], [[0.0; LANES]; 3]);
                for (lane, vertex) in vertices.iter().enumerate().take(LANES) {
                    (given[0][lane], given[1][lane], given[2][lane]) = (vertex.x, vertex.y, vertex.z);
                }
                for (k, local) in local.iter_mut().enumerate() {
                    let (row, shift) = ([rotation[(k, 0)], rotation[(k, 1)], rotation[(k, 2)]], shift[k]);
                    for lane in 0..LANES {
                        let [x, y, z] =
                            [f64::from(given[0][lane]), f64::from(given[1][lane]), f64::from(given[2][lane])];
                        local[lane] = row[0] * x + row[1] * y + row[2] * z + shift;
                    }
                }
                let [across, down] = camera.lens.pixels(&local);
                for lane in 0..LANES {
                    let [x, y, z] = [local[0][lane], local[1][lane], local[2][lane]];
                    let (column, in_view) =
                        (to_level(across[lane] as f32, level), (z > 1.0) & (x * x + y * y < reach * z * z));
                    found[0][lane] = if in_view { column } else { f32::NAN };
                    (found[1][lane], found[2][lane]) = (to_level(down[lane] as f32, level), z as f32);
                }
                for (lane, out) in screen.iter_mut().enumerate().take(LANES) {
                    *out = Vec3::new(found[0][lane], found[1][lane], found[2][lane]);
                }
            }
        },
    );
    screen
}
