use bytemuck::{Pod, Zeroable};
use mimetic_core::simd::LANES;
use mimetic_core::vectorised;

/// Rows of pixels of channels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shape {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
    /// The values that a pixel takes up. Those beyond its channels are zero.
    pub pitch: usize,
}

impl Shape {
    pub fn tight(height: usize, width: usize, channels: usize) -> Self {
        Self { height, width, channels, pitch: channels }
    }

    /// With whole vectors in each pixel.
    pub fn padded(height: usize, width: usize, channels: usize) -> Self {
        Self { height, width, channels, pitch: channels.next_multiple_of(LANES) }
    }

    pub fn row(self) -> usize {
        self.width * self.pitch
    }

    pub fn len(self) -> usize {
        self.height * self.row()
    }

    /// How many values it has, padding aside.
    pub fn count(self) -> usize {
        self.height * self.width * self.channels
    }
}

#[derive(Clone, Copy)]
pub struct Tensor<'a> {
    pub shape: Shape,
    pub values: &'a [f32],
}

impl Tensor<'_> {
    /// Its values, padding aside.
    pub fn to_vec(self) -> Vec<f32> {
        self.values.chunks_exact(self.shape.pitch).flat_map(|pixel| &pixel[..self.shape.channels]).copied().collect()
    }

    /// The greatest of each two by two pixels.
    pub fn pool(&self, output: &mut [f32]) {
        let (row, pitch) = (self.shape.row(), self.shape.pitch);
        let greater = |a: f32, b: f32| if a > b { a } else { b };
        vectorised(
            #[inline(always)]
            || {
                for (pooled, rows) in output.chunks_exact_mut(row / 2).zip(self.values.chunks_exact(row * 2)) {
                    let squares = rows[..row].chunks_exact(pitch * 2).zip(rows[row..].chunks_exact(pitch * 2));
                    for (pixel, (upper, lower)) in pooled.chunks_exact_mut(pitch).zip(squares) {
                        for (at, vector) in pixel.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                            let (left, right) = (at * LANES, at * LANES + pitch);
                            let (a, b) = (&upper[left..][..LANES], &upper[right..][..LANES]);
                            let (c, d) = (&lower[left..][..LANES], &lower[right..][..LANES]);
                            *vector = std::array::from_fn(|at| greater(greater(a[at], b[at]), greater(c[at], d[at])));
                        }
                    }
                }
            },
        );
    }
}

/// One line of the cache.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Vector(pub [f32; LANES]);

impl Vector {
    /// The `index`th vector of `count` channels, with zero beyond the last.
    pub fn of_channels(index: usize, count: usize, value: impl Fn(usize) -> f32) -> Self {
        Self(std::array::from_fn(|lane| Some(index * LANES + lane).filter(|&at| at < count).map_or(0.0, &value)))
    }
}

#[derive(Default)]
pub struct Buffer(Vec<Vector>);

impl Buffer {
    /// Its first `len` values, whatever they are.
    pub fn holding(&mut self, len: usize) -> &mut [f32] {
        self.0.resize(self.0.len().max(len.div_ceil(LANES)), Vector::zeroed());
        &mut bytemuck::cast_slice_mut(&mut self.0)[..len]
    }

    pub fn tensor(&self, shape: Shape) -> Tensor<'_> {
        Tensor { shape, values: &bytemuck::cast_slice(&self.0)[..shape.len()] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pooling_keeps_the_greatest_of_each_square() {
        let shape = Shape::padded(4, 6, 16);
        let value = |y: usize, x: usize, channel: usize| (((y * 6 + x) * 16 + channel) as f32 * 1.7).sin();
        let values: Vec<f32> = (0..shape.len()).map(|at| value(0, 0, at)).collect();
        let mut pooled = vec![f32::NAN; shape.len() / 4];
        Tensor { shape, values: &values }.pool(&mut pooled);
        for (at, found) in pooled.into_iter().enumerate() {
            let square = (0..4).map(|corner| value(at / 48 * 2 + corner / 2, at / 16 % 3 * 2 + corner % 2, at % 16));
            assert_eq!(found, square.fold(f32::MIN, f32::max));
        }
    }
}
