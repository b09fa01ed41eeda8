use super::{LANES, Wide};

/// For any CPU, as well as the compiler can do.
#[derive(Debug, Clone, Copy, Default)]
pub struct Portable([f32; LANES]);

impl Portable {
    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self(std::array::from_fn(|lane| combine(self.0[lane], other.0[lane])))
    }
}

operators! { Portable:
    Add add |a, b| a.zip(b, |a, b| a + b);
    Sub sub |a, b| a.zip(b, |a, b| a - b);
    Mul mul |a, b| a.zip(b, |a, b| a * b);
    Div div |a, b| a.zip(b, |a, b| a / b);
}

impl Wide for Portable {
    const REGISTERS: usize = 8;

    #[inline(always)]
    fn with(self, values: [f32; LANES]) -> Self {
        Self(values)
    }

    #[inline(always)]
    fn load_halves(self, low: &[f32], high: &[f32]) -> Self {
        let halves = [&low[..8], &high[..8]];
        Self(std::array::from_fn(|lane| halves[lane / 8][lane % 8]))
    }

    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        self.0
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane].mul_add(factor.0[lane], term.0[lane])))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.if_below(other, self, other)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        other.if_below(self, self, other)
    }

    #[inline(always)]
    fn floor(self) -> Self {
        Self(self.0.map(f32::floor))
    }

    #[inline(always)]
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self(std::array::from_fn(|lane| if self.0[lane] < limit.0[lane] { then.0[lane] } else { otherwise.0[lane] }))
    }

    #[inline(always)]
    fn lanes_below(self, limit: Self) -> u16 {
        (0..LANES).fold(0, |bits, lane| bits | u16::from(self.0[lane] < limit.0[lane]) << lane)
    }

    #[inline(always)]
    fn least(self) -> f32 {
        self.0.into_iter().fold(f32::INFINITY, f32::min)
    }

    #[inline(always)]
    fn sums(four: [Self; 4]) -> [f32; 4] {
        four.map(|Self(lanes)| {
            let [a, b, c, d, e, f, g, h] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
            ((a + e) + (c + g)) + ((b + f) + (d + h))
        })
    }
}
