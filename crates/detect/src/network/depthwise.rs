//! A three by three filter on each channel alone.

use std::ops::Range;

use mimetic_core::simd::{LANES, Wide};

use super::tensor::{Shape, Tensor, Vector};

pub struct Depthwise {
    /// For each vector of channels: the taps by column and row, and the bias.
    filters: Vec<([[Vector; 3]; 3], Vector)>,
    /// 1, with a border of zeros all round; or 2, on even sides, with one only below and to the right.
    stride: usize,
    blank_row: Vec<f32>,
    pub output: Shape,
}

impl Depthwise {
    /// `weights` are by row, column and channel.
    pub fn new(input: Shape, stride: usize, weights: &[f32], bias: &[f32]) -> Self {
        let channels = input.channels;
        let filter = |index| {
            let tap = |x, y| Vector::of_channels(index, channels, |channel| weights[(y * 3 + x) * channels + channel]);
            let taps = std::array::from_fn(|x| std::array::from_fn(|y| tap(x, y)));
            (taps, Vector::of_channels(index, channels, |channel| bias[channel]))
        };
        Self {
            filters: (0..input.pitch / LANES).map(filter).collect(),
            stride,
            blank_row: vec![0.0; input.row()],
            output: Shape::padded(input.height / stride, input.width / stride, channels),
        }
    }

    /// Writes some rows of the output.
    #[inline(always)]
    pub fn run<V: Wide>(&self, zero: V, input: Tensor, rows: Range<usize>, output: &mut [f32]) {
        let (width, vectors, length) = (input.shape.width, self.filters.len(), input.shape.row());
        let row = |y: usize| {
            let values = if y < input.shape.height { &input.values[y * length..] } else { &self.blank_row };
            &values.as_chunks::<LANES>().0[..width * vectors]
        };
        for (y, output) in rows.zip(output.chunks_exact_mut(self.output.row())) {
            let output = output.as_chunks_mut::<LANES>().0;
            let middle = if self.stride == 1 { y } else { 2 * y + 1 };
            let rows = [row(middle.wrapping_sub(1)), row(middle), row(middle + 1)];
            for (index, (taps, bias)) in self.filters.iter().enumerate() {
                let ([left, centre, right], bias) = (taps, zero.with(bias.0));
                let (left, centre, right) = (Column::of(zero, left), Column::of(zero, centre), Column::of(zero, right));
                // Each column of the input is read once, and goes into every sum that is open.
                let first = Column::at(zero, rows, index);
                if self.stride == 1 {
                    let (mut this, mut next) = (first.weighed(centre, bias), first.weighed(left, bias));
                    for x in 1..width {
                        let column = Column::at(zero, rows, x * vectors + index);
                        output[(x - 1) * vectors + index] = column.weighed(right, this).to_array();
                        (this, next) = (column.weighed(centre, next), column.weighed(left, bias));
                    }
                    output[(width - 1) * vectors + index] = this.to_array();
                } else {
                    let mut sum = first.weighed(left, bias);
                    for x in 0..width / 2 {
                        sum = Column::at(zero, rows, (2 * x + 1) * vectors + index).weighed(centre, sum);
                        let is_last = 2 * x + 2 == width;
                        let column = if is_last {
                            Column([zero; 3])
                        } else {
                            Column::at(zero, rows, (2 * x + 2) * vectors + index)
                        };
                        output[x * vectors + index] = column.weighed(right, sum).to_array();
                        sum = column.weighed(left, bias);
                    }
                }
            }
        }
    }
}

/// Three vectors, one above the other.
#[derive(Clone, Copy)]
struct Column<V>([V; 3]);

impl<V: Wide> Column<V> {
    #[inline(always)]
    fn of(zero: V, taps: &[Vector; 3]) -> Self {
        Self([zero.with(taps[0].0), zero.with(taps[1].0), zero.with(taps[2].0)])
    }

    #[inline(always)]
    fn at(zero: V, rows: [&[[f32; LANES]]; 3], at: usize) -> Self {
        Self([zero.with(rows[0][at]), zero.with(rows[1][at]), zero.with(rows[2][at])])
    }

    #[inline(always)]
    fn weighed(self, Self(taps): Self, onto: V) -> V {
        self.0[2].mul_add(taps[2], self.0[1].mul_add(taps[1], self.0[0].mul_add(taps[0], onto)))
    }
}
