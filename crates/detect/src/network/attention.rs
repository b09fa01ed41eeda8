//! MediaPipe's own three operators, by which the mesh looks closely at the lips and the eyes.
//!
//! They pass a four by four matrix, row by row, from a region's pixels to the whole tensor's. Both are
//! measured from the outer corner.

use nalgebra::Rotation2;

use super::tensor::{Shape, Tensor};
use crate::crop::{Point, turned_box};

/// A box around some landmarks.
pub struct Region {
    pub landmarks: Vec<usize>,
    /// The line from the first of these landmarks to the second lies at `angle` in the region.
    pub level: [usize; 2],
    pub angle: f32,
    /// How much larger than the landmarks' box it is.
    pub margin: Point,
    /// In its own pixels.
    pub size: Point,
}

impl Region {
    /// `points` has three values for each landmark.
    pub fn matrix(&self, points: &[f32]) -> [f32; 16] {
        let point = |landmark: usize| Point::new(points[landmark * 3], points[landmark * 3 + 1]);
        let line = point(self.level[1]) - point(self.level[0]);
        let roll = line.y.atan2(line.x) - self.angle;
        let (centre, extent) = turned_box(self.landmarks.iter().map(|&landmark| point(landmark)), roll);
        let pixel = extent.component_mul(&self.margin).component_div(&self.size);
        let turn = Rotation2::new(roll);
        let (across, down) = (turn * Point::new(pixel.x, 0.0), turn * Point::new(0.0, pixel.y));
        let corner = centre - (across * self.size.x + down * self.size.y) / 2.0;
        let rows = [[across.x, down.x, 0.0, corner.x], [across.y, down.y, 0.0, corner.y]];
        bytemuck::cast([rows, [[0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]]])
    }
}

fn through(matrix: &[f32], x: f32, y: f32) -> [f32; 2] {
    [0, 4].map(|row| matrix[row] * x + matrix[row + 1] * y + matrix[row + 3])
}

/// A region of `input`, bilinearly. It is zero beyond the centres of the input's outer pixels.
pub fn resample(input: Tensor, matrix: &[f32], shape: Shape, output: &mut [f32]) {
    let Shape { height, width, pitch, .. } = input.shape;
    for (at, pixel) in output.chunks_exact_mut(pitch).enumerate() {
        let [x, y] =
            through(matrix, (at % shape.width) as f32 + 0.5, (at / shape.width) as f32 + 0.5).map(|at| at - 0.5);
        pixel.fill(0.0);
        if !(0.0..=(width - 1) as f32).contains(&x) || !(0.0..=(height - 1) as f32).contains(&y) {
            continue;
        }
        let neighbours = |at: f32, side: usize| {
            let (before, share) = (at as usize, at - at as usize as f32);
            [(before, 1.0 - share), ((before + 1).min(side - 1), share)]
        };
        for (row, down) in neighbours(y, height) {
            for (column, across) in neighbours(x, width) {
                let neighbour = &input.values[(row * width + column) * pitch..];
                pixel.iter_mut().zip(neighbour).for_each(|(sum, value)| *sum += down * across * value);
            }
        }
    }
}

/// Points of two values each, from a region into the whole.
pub fn transform(points: &[f32], matrix: &[f32], output: &mut [f32]) {
    for (moved, point) in output.chunks_exact_mut(2).zip(points.chunks_exact(2)) {
        moved.copy_from_slice(&through(matrix, point[0], point[1]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_frames_its_landmarks_and_shows_what_lies_under_them() {
        // A box of 4 by 2 around (5, 3), whose level line points down.
        let landmarks = [6.0, 1.0, 9.0, 6.0, 5.0, 9.0, 4.0, 2.0, 9.0];
        let (margin, size) = (Point::new(2.0, 1.0), Point::new(4.0, 2.0));
        let matrix = Region { landmarks: vec![0, 1, 2], level: [0, 1], angle: 0.0, margin, size }.matrix(&landmarks);
        let is_near = |found: &[f32], wanted: [f32; 4]| found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-4);
        let mut corners = [0.0; 4];
        transform(&[0.0, 0.0, 4.0, 2.0], &matrix, &mut corners);
        assert!(is_near(&corners, [6.0, -1.0, 4.0, 7.0]), "{corners:?}");

        // Each pixel holds its own centre's place.
        let values: Vec<f32> = (0..64).flat_map(|at| [(at % 8) as f32 + 0.5, (at / 8) as f32 + 0.5]).collect();
        let mut region = [f32::NAN; 16];
        resample(Tensor { shape: Shape::tight(8, 8, 2), values: &values }, &matrix, Shape::tight(2, 4, 2), &mut region);
        assert!(
            is_near(&region[..4], [0.0, 0.0, 5.5, 2.0]) && is_near(&region[12..], [4.5, 4.0, 4.5, 6.0]),
            "{region:?}"
        );
    }
}
