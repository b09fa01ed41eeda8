//! A convolution, with the depthwise filter before it and the sum and activation after it, in one pass.

use mimetic_core::simd::{LANES, Wide};
use mimetic_core::with_wide;

use super::depthwise::Depthwise;
use super::tensor::{Buffer, Shape, Tensor, Vector};

/// The depthwise filter runs on strips of about this many values, which stay in the nearest cache.
const STRIP: usize = 4608;

/// A loop of up to eight turns, written out. The compiler keeps an array in registers only if every index is fixed.
macro_rules! unrolled {
    ($outer:ident < $outers:ident, $inner:ident < $inners:ident => $body:expr) => {
        unrolled!($outer < $outers => unrolled!($inner < $inners => $body))
    };
    ($index:ident < $count:ident => $body:expr) => {
        unrolled!(@ $index $count $body, 0 1 2 3 4 5 6 7)
    };
    (@ $index:ident $count:ident $body:expr, $($turn:literal)*) => {{$(
        let $index: usize = $turn;
        if $index < $count {
            $body;
        }
    )*}};
}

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
    /// By output vector, row of the filter, and place in the span.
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
        for vector in 0..vectors {
            for (y, at) in (0..size).flat_map(|y| (0..span).map(move |at| (y, at))) {
                let (x, from) = (at / input.pitch, at % input.pitch);
                let weight = |to: usize| match from < input.channels {
                    true => filter.weights[((to * size + y) * size + x) * input.channels + from],
                    false => 0.0,
                };
                weights.push(Vector::of_channels(vector, channels, weight));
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
            let pixels = rows.len() * width;
            while pass.done < pixels {
                match pixels - pass.done {
                    8.. if V::REGISTERS > 16 => self.pixels::<V, 8>(zero, &mut pass),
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
        // The sums take up half of the registers at most.
        let (mut done, vectors) = (0, self.bias.len());
        while 8 * PIXELS <= V::REGISTERS && done + 4 <= vectors {
            self.tile::<V, PIXELS, 4>(zero, pass, &starts, done);
            done += 4;
        }
        while 4 * PIXELS <= V::REGISTERS && done + 2 <= vectors {
            self.tile::<V, PIXELS, 2>(zero, pass, &starts, done);
            done += 2;
        }
        for vector in done..vectors {
            self.tile::<V, PIXELS, 1>(zero, pass, &starts, vector);
        }
        pass.done += PIXELS;
    }

    /// Writes those pixels' vectors from the `first`.
    #[inline(always)]
    fn tile<V: Wide, const PIXELS: usize, const VECTORS: usize>(
        &self,
        zero: V,
        pass: &mut Pass,
        starts: &[usize; PIXELS],
        first: usize,
    ) {
        let (span, pitch) = (self.span, self.output.pitch);
        let mut sums = [[zero; VECTORS]; PIXELS];
        unrolled!(pixel < PIXELS, vector < VECTORS => sums[pixel][vector] = zero.with(self.bias[first + vector].0));
        for y in 0..self.size {
            let mut weights = [&[][..]; VECTORS];
            unrolled!(vector < VECTORS => weights[vector] = &self.weights[((first + vector) * self.size + y) * span..][..span]);
            let mut spans = [&[][..]; PIXELS];
            unrolled!(pixel < PIXELS => spans[pixel] = &pass.source[starts[pixel] + y * self.source.row()..][..span]);
            for at in 0..span {
                unrolled!(pixel < PIXELS, vector < VECTORS => {
                    let (value, weight) = (zero.splat(spans[pixel][at]), zero.with(weights[vector][at].0));
                    sums[pixel][vector] = value.mul_add(weight, sums[pixel][vector]);
                });
            }
        }
        let output = &mut pass.output[pass.done * pitch..][..PIXELS * pitch];
        let (added, added_pitch) = (&pass.added[pass.done * pass.added_pitch..], pass.added_pitch);
        unrolled!(vector < VECTORS => {
            let (channel, slope) = ((first + vector) * LANES, zero.with(self.slopes[first + vector].0));
            if channel < added_pitch {
                unrolled!(pixel < PIXELS => {
                    sums[pixel][vector] = sums[pixel][vector] + zero.load(&added[pixel * added_pitch + channel..]);
                });
            }
            unrolled!(pixel < PIXELS => {
                let sum = sums[pixel][vector];
                sum.min(zero).mul_add(slope, sum.max(zero)).store(&mut output[pixel * pitch + channel..]);
            });
        });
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

#[cfg(test)]
mod tests {
    use mimetic_core::simd::Portable;
    use rand::{Rng, SeedableRng};
    use rand_pcg::Pcg32;

    use super::*;

    /// Values by row, column and channel.
    struct Plain(Shape, Vec<f32>);

    impl Plain {
        fn at(&self, y: isize, x: isize, channel: usize) -> f32 {
            let Shape { height, width, channels, pitch } = self.0;
            let is_inside = (0..height as isize).contains(&y) && (0..width as isize).contains(&x) && channel < channels;
            if is_inside { self.1[(y as usize * width + x as usize) * pitch + channel] } else { 0.0 }
        }

        fn from_fn(shape: Shape, mut value: impl FnMut(isize, isize, usize) -> f32) -> Self {
            let places =
                (0..shape.len()).map(|at| (at / shape.row(), at / shape.pitch % shape.width, at % shape.pitch));
            let values =
                places.map(|(y, x, to)| if to < shape.channels { value(y as isize, x as isize, to) } else { 0.0 });
            Self(shape, values.collect())
        }

        /// The sum over each window of `term(value of a channel, tap, output channel)`, as TensorFlow places windows.
        fn windows(
            &self,
            (size, stride, is_bordered, channels): (usize, usize, bool, usize),
            term: impl Fn(&dyn Fn(usize) -> f32, usize, usize) -> f32,
        ) -> Self {
            let side = |from: usize| if is_bordered { from.div_ceil(stride) } else { (from - size) / stride + 1 };
            let before = |from: usize| (((side(from) - 1) * stride + size).saturating_sub(from) / 2) as isize;
            let Shape { height, width, .. } = self.0;
            Self::from_fn(Shape::padded(side(height), side(width), channels), |y, x, to| {
                let (top, left) = (y * stride as isize - before(height), x * stride as isize - before(width));
                let value = |tap: usize, from| self.at(top + (tap / size) as isize, left + (tap % size) as isize, from);
                (0..size * size).map(|tap| term(&|from| value(tap, from), tap, to)).sum()
            })
        }
    }

    #[test]
    fn every_kind_of_convolution_matches_plain_loops_with_the_same_bits_on_any_cpu() {
        let mut random = Pcg32::seed_from_u64(1);
        let mut noise = |count: usize| -> Vec<f32> { (0..count).map(|_| random.random_range(-1.0..1.0)).collect() };
        // The input; the depthwise stride; size, stride, border and channels; the channels added.
        for (input, depthwise_stride, window, added) in [
            (Shape::tight(12, 10, 3), None, (3, 2, true, 16), None),
            (Shape::tight(9, 12, 3), None, (5, 2, true, 24), None),
            (Shape::padded(3, 3, 28), None, (3, 3, false, 45), None),
            (Shape::padded(5, 3, 42), None, (1, 1, true, 2), None),
            (Shape::padded(23, 17, 28), Some(1), (1, 1, false, 36), Some(28)),
            (Shape::padded(44, 30, 16), Some(2), (1, 1, false, 32), Some(16)),
            (Shape::padded(2, 2, 8), Some(2), (1, 1, false, 8), Some(8)),
            (Shape::padded(1, 1, 8), Some(1), (1, 1, false, 8), None),
        ] {
            let ((size, stride, is_bordered, channels), from) = (window, input.channels);
            let (taps, offsets) = (noise(9 * from), noise(from));
            let (weights, bias, slopes) = (noise(channels * size * size * from), noise(channels), noise(channels));
            let input = Plain::from_fn(input, |_, _, _| noise(1)[0]);
            let filtered = depthwise_stride.map(|stride| {
                input.windows((3, stride, true, from), |value, tap, to| {
                    value(to) * taps[tap * from + to] + offsets[to] / 9.0
                })
            });
            let sums = filtered.as_ref().unwrap_or(&input).windows(window, |value, tap, to| {
                (0..from).map(|channel| value(channel) * weights[(to * size * size + tap) * from + channel]).sum()
            });
            let added = added
                .map(|count| Plain::from_fn(Shape::padded(sums.0.height, sums.0.width, count), |_, _, _| noise(1)[0]));
            let wanted = Plain::from_fn(sums.0, |y, x, to| {
                let sum = sums.at(y, x, to) + bias[to] + added.as_ref().map_or(0.0, |added| added.at(y, x, to));
                if sum < 0.0 { sum * slopes[to] } else { sum }
            });

            let depthwise = depthwise_stride.map(|stride| Depthwise::new(input.0, stride, &taps, &offsets));
            let filter = Filter { size, stride, is_bordered, weights: &weights, bias: &bias, slopes: &slopes };
            let convolution = Convolution::new(input.0, depthwise, &filter);
            assert_eq!(convolution.output, wanted.0);
            let input = Tensor { shape: input.0, values: &input.1 };
            let added = added.as_ref().map(|added| Tensor { shape: added.0, values: &added.1 });
            let (mut found, mut portable) = (vec![f32::NAN; wanted.1.len()], vec![f32::NAN; wanted.1.len()]);
            let mut scratch = Buffer::default();
            scratch.holding(2 * STRIP).fill(f32::NAN);
            convolution.run(input, added, &mut found, &mut scratch);
            convolution.run_with(Portable::default(), input, added, &mut portable, &mut scratch);
            assert!(found.iter().zip(&wanted.1).all(|(found, wanted)| (found - wanted).abs() < 1e-4), "{window:?}");
            assert_eq!(found, portable);
        }
    }
}
