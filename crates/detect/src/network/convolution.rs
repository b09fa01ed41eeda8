//! A convolution, with the depthwise filter before it and the sum and activation after it, in one pass.

use mimetic_core::simd::{LANES, Wide};
use mimetic_core::with_wide;

use super::depthwise::Depthwise;
use super::tensor::{Buffer, Shape, Tensor, Vector, fused};

/// The depthwise filter runs on strips of about this many values, which stay in the nearest cache.
const STRIP: usize = 4608;

/// A convolution as a file gives it.
pub struct Filter<'a> {
    pub size: usize,
    pub stride: usize,
    /// Whether the input has a border of zeros, so that the output's size is the input's over the stride.
    pub is_bordered: bool,
    /// By output channel, row, column and input channel.
    pub weights: &'a [f32],
    pub bias: &'a [f32],
    /// What each channel is multiplied by where it is negative.
    pub slopes: &'a [f32],
}

pub struct Convolution {
    depthwise: Option<Depthwise>,
    size: usize,
    stride: usize,
    /// What the filter reads: the input, with any border.
    source: Shape,
    /// The border's rows above the input and columns to its left.
    border: (usize, usize),
    /// The values that one row of the filter covers.
    span: usize,
    /// By pair of output vectors, row of the filter, place in the span, and vector of the pair.
    weights: Vec<Vector>,
    bias: Vec<Vector>,
    slopes: Vec<Vector>,
    pub output: Shape,
}

impl Convolution {
    /// After a depthwise filter, `filter` must be of one pixel, with a stride of one.
    pub fn new(input: Shape, depthwise: Option<Depthwise>, filter: &Filter) -> Self {
        let input = depthwise.as_ref().map_or(input, |depthwise| depthwise.output);
        let &Filter { size, stride, .. } = filter;
        let bordered = |side: usize| match filter.is_bordered {
            true => side.max((side.div_ceil(stride) - 1) * stride + size),
            false => side,
        };
        let source = Shape { height: bordered(input.height), width: bordered(input.width), ..input };
        let channels = filter.bias.len();
        let output = Shape::padded((source.height - size) / stride + 1, (source.width - size) / stride + 1, channels);
        let (span, vectors) = ((size - 1) * input.pitch + input.channels, output.pitch / LANES);

        let mut weights = Vec::with_capacity(vectors * size * span);
        for first in (0..vectors).step_by(2) {
            for (y, at) in (0..size).flat_map(|y| (0..span).map(move |at| (y, at))) {
                let (x, from) = (at / input.pitch, at % input.pitch);
                let weight = |to: usize| match from < input.channels {
                    true => filter.weights[((to * size + y) * size + x) * input.channels + from],
                    false => 0.0,
                };
                weights.extend((first..vectors.min(first + 2)).map(|at| Vector::of_channels(at, channels, weight)));
            }
        }
        let packed =
            |values: &[f32]| (0..vectors).map(|at| Vector::of_channels(at, channels, |to| values[to])).collect();
        let border = ((source.height - input.height) / 2, (source.width - input.width) / 2);
        let (bias, slopes) = (packed(filter.bias), packed(filter.slopes));
        Self { depthwise, size, stride, source, border, span, weights, bias, slopes, output }
    }

    /// `added` has the output's pixels, and may have fewer channels.
    pub fn run(&self, input: Tensor, added: Option<Tensor>, output: &mut [f32], scratch: &mut Buffer) {
        with_wide!(|zero| self.run_with(zero, input, added, output, scratch));
    }

    #[inline(always)]
    fn run_with<V: Wide>(
        &self,
        zero: V,
        input: Tensor,
        added: Option<Tensor>,
        output: &mut [f32],
        scratch: &mut Buffer,
    ) {
        let Shape { height, width, .. } = self.output;
        let strip = if self.depthwise.is_some() { (STRIP / self.source.row()).max(1) } else { height };
        for (top, output) in (0..).step_by(strip).zip(output.chunks_mut(strip * self.output.row())) {
            let rows = top..height.min(top + strip);
            let source = if let Some(depthwise) = &self.depthwise {
                let filtered = scratch.holding(rows.len() * self.source.row());
                depthwise.run(zero, input, rows.clone(), filtered);
                filtered
            } else if self.source == input.shape {
                input.values
            } else {
                self.bordered(input, scratch)
            };
            let (added, added_pitch) =
                added.map_or((&[][..], 0), |added| (&added.values[top * added.shape.row()..], added.shape.pitch));
            let mut pass = Pass { source, added, added_pitch, output, done: 0, x: 0, row_start: 0 };
            // Six pixels by two vectors fill the registers.
            let pixels = rows.len() * width;
            while pass.done < pixels {
                match pixels - pass.done {
                    6.. => self.pixels::<V, 6>(zero, &mut pass),
                    4.. => self.pixels::<V, 4>(zero, &mut pass),
                    _ => self.pixels::<V, 1>(zero, &mut pass),
                }
            }
        }
    }

    fn bordered<'a>(&self, input: Tensor, scratch: &'a mut Buffer) -> &'a [f32] {
        let (bordered, (above, left)) = (scratch.holding(self.source.len()), self.border);
        bordered.fill(0.0);
        let rows = bordered.chunks_exact_mut(self.source.row()).skip(above);
        for (to, from) in rows.zip(input.values.chunks_exact(input.shape.row())) {
            to[left * input.shape.pitch..][..from.len()].copy_from_slice(from);
        }
        bordered
    }

    /// Writes the pass's next pixels.
    #[inline(always)]
    fn pixels<V: Wide, const PIXELS: usize>(&self, zero: V, pass: &mut Pass) {
        let mut starts = [0; PIXELS];
        for start in &mut starts {
            *start = pass.row_start + pass.x * self.stride * self.source.pitch;
            pass.x += 1;
            if pass.x == self.output.width {
                (pass.x, pass.row_start) = (0, pass.row_start + self.stride * self.source.row());
            }
        }
        let vectors = self.bias.len();
        for pair in 0..vectors / 2 {
            self.tile::<V, PIXELS, 2>(zero, pass, &starts, pair * 2);
        }
        if vectors % 2 == 1 {
            self.tile::<V, PIXELS, 1>(zero, pass, &starts, vectors - 1);
        }
        pass.done += PIXELS;
    }

    /// Writes those pixels' vectors from the `first`.
    #[inline(always)]
    #[expect(
        clippy::needless_range_loop,
        reason = "indices of a fixed count unroll, which keeps the sums in registers"
    )]
    fn tile<V: Wide, const PIXELS: usize, const VECTORS: usize>(
        &self,
        zero: V,
        pass: &mut Pass,
        starts: &[usize; PIXELS],
        first: usize,
    ) {
        let mut sums = [[zero; PIXELS]; VECTORS];
        for vector in 0..VECTORS {
            sums[vector] = [zero.with(self.bias[first + vector].0); PIXELS];
        }
        let span = self.span;
        for y in 0..self.size {
            let weights = &self.weights[(first * self.size + y * VECTORS) * span..].as_chunks::<VECTORS>().0[..span];
            let mut spans = [&[][..]; PIXELS];
            for pixel in 0..PIXELS {
                spans[pixel] = &pass.source[starts[pixel] + y * self.source.row()..][..span];
            }
            for at in 0..span {
                for pixel in 0..PIXELS {
                    let value = zero.splat(spans[pixel][at]);
                    for vector in 0..VECTORS {
                        sums[vector][pixel] = fused(value, zero.with(weights[at][vector].0), sums[vector][pixel]);
                    }
                }
            }
        }
        for vector in 0..VECTORS {
            let (channel, slope) = ((first + vector) * LANES, zero.with(self.slopes[first + vector].0));
            for pixel in 0..PIXELS {
                let (mut sum, at) = (sums[vector][pixel], pass.done + pixel);
                if channel < pass.added_pitch {
                    sum = sum + zero.load(&pass.added[at * pass.added_pitch + channel..]);
                }
                fused(sum.min(zero), slope, sum.max(zero)).store(&mut pass.output[at * self.output.pitch + channel..]);
            }
        }
    }
}

/// Some rows of the output, and how far they are written.
struct Pass<'a> {
    source: &'a [f32],
    added: &'a [f32],
    added_pitch: usize,
    output: &'a mut [f32],
    done: usize,
    /// The next pixel's column, and where its row's windows begin in the source.
    x: usize,
    row_start: usize,
}
