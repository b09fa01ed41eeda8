//! What of a mesh shows from the front.

use mimetic_core::{Anchor, Vec3};
use mimetic_render::Raster;

#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub anchor: Anchor,
    pub at: Vec3,
}

pub struct View<'a> {
    points: &'a [Vec3],
    triangles: Vec<[u32; 3]>,
    raster: Raster<3>,
    corner: [f32; 2],
    /// The size of a pixel.
    pub pitch: f32,
}

impl<'a> View<'a> {
    /// Of the box between two corners. Triangles show from both sides.
    pub fn new(points: &'a [Vec3], mut triangles: Vec<[u32; 3]>, [least, most]: [[f32; 2]; 2], pitch: f32) -> Self {
        let (mut screen, mut values) = (Vec::new(), Vec::new());
        for (index, triangle) in triangles.iter_mut().enumerate() {
            let [a, b, c] = triangle.map(|point| points[point as usize]);
            if (b - a).cross(&(c - a)).z < 0.0 {
                triangle.swap(1, 2);
            }
            let corners = triangle.map(|point| points[point as usize]);
            screen.extend(corners.map(|at| Vec3::new((at.x - least[0]) / pitch, (most[1] - at.y) / pitch, -at.z)));
            values.extend([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(|[second, third]| [index as f32, second, third]));
        }
        let apart: Vec<[u32; 3]> = (0..triangles.len() as u32).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect();
        let [width, height] = [0, 1].map(|axis| ((most[axis] - least[axis]) / pitch) as usize + 1);
        let raster = Raster::draw(&screen, &values, &apart, width, height);
        Self { points, triangles, raster, corner: [least[0], most[1]], pitch }
    }

    pub fn at(&self, x: f32, y: f32) -> Option<Hit> {
        let [column, row] = [x - self.corner[0], self.corner[1] - y].map(|at| at / self.pitch + 0.5);
        if !(column >= 0.0 && row >= 0.0 && column < self.raster.width as f32 && row < self.raster.height as f32) {
            return None;
        }
        let [index, second, third] = self.raster.values(column as usize, row as usize)?;
        let anchor = Anchor {
            vertices: *self.triangles.get(index.round() as usize)?,
            weights: [1.0 - second - third, second, third],
        };
        Some(Hit { anchor, at: anchor.blend(self.points) })
    }

    /// Of the triangle that was hit.
    pub fn corners(&self, hit: &Hit) -> [Vec3; 3] {
        hit.anchor.vertices.map(|point| self.points[point as usize])
    }

    /// How far forward the surface is.
    pub fn height(&self, x: f32, y: f32) -> f32 {
        self.at(x, y).map_or(f32::NEG_INFINITY, |hit| hit.at.z)
    }

    /// A value for each pixel, either way round.
    pub fn steps(&self, from: f32, to: f32) -> impl Iterator<Item = f32> + Clone + use<> {
        let step = self.pitch.copysign(to - from);
        (0..=((to - from) / step) as usize).map(move |count| from + step * count as f32)
    }

    pub fn column(&self, x: f32, from: f32, to: f32) -> impl Iterator<Item = Hit> + Clone + '_ {
        self.steps(from, to).filter_map(move |y| self.at(x, y))
    }
}
