//! Eight floats at a time, for the few loops that the compiler does not vectorise by itself.
//!
//! Write such a loop once, generic over [`Wide`] and `#[inline(always)]`, and call it through
//! [`with_wide!`](crate::with_wide). Every [`Wide`] gives the same bits.

use std::ops::{Add, Div, Mul, Sub};

pub const LANES: usize = 8;

pub trait Wide: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// Other values. `self` is the proof that the CPU can hold them.
    fn with(self, values: [f32; LANES]) -> Self;
    fn to_array(self) -> [f32; LANES];
    /// `other` where either is NaN.
    fn min(self, other: Self) -> Self;
    /// `other` where either is NaN.
    fn max(self, other: Self) -> Self;
    fn floor(self) -> Self;
    fn sqrt(self) -> Self;
    /// `then` where this is less than `limit`, and `otherwise` elsewhere.
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self;
    fn any_below(self, limit: Self) -> bool;
    fn sum(self) -> f32;

    #[inline(always)]
    fn splat(self, value: f32) -> Self {
        self.with([value; LANES])
    }

    /// The first eight of `values`.
    #[inline(always)]
    fn load(self, values: &[f32]) -> Self {
        self.with(*values.first_chunk().expect("a whole vector is there"))
    }

    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        values[..LANES].copy_from_slice(&self.to_array());
    }
}

/// Evaluates an expression with `$zero` bound to the zero of the best [`Wide`] for this CPU.
#[macro_export]
macro_rules! with_wide {
    (|$zero:ident| $body:expr) => {
        match $crate::simd::Native::zero() {
            Some($zero) => $zero.enabled(
                #[inline(always)]
                || $body,
            ),
            None => {
                let $zero = $crate::simd::Portable::default();
                $body
            }
        }
    };
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Portable([f32; LANES]);

impl Portable {
    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self(std::array::from_fn(|lane| combine(self.0[lane], other.0[lane])))
    }
}

macro_rules! operators {
    ($kind:ty: $($name:ident $method:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl $name for $kind {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self, other);
                $body
            }
        }
    )*};
}

operators! { Portable:
    Add add |a, b| a.zip(b, f32::add);
    Sub sub |a, b| a.zip(b, f32::sub);
    Mul mul |a, b| a.zip(b, f32::mul);
    Div div |a, b| a.zip(b, f32::div);
}

impl Wide for Portable {
    #[inline(always)]
    fn with(self, values: [f32; LANES]) -> Self {
        Self(values)
    }

    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        self.0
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
    fn sqrt(self) -> Self {
        Self(self.0.map(f32::sqrt))
    }

    #[inline(always)]
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self(std::array::from_fn(|lane| if self.0[lane] < limit.0[lane] { then.0[lane] } else { otherwise.0[lane] }))
    }

    #[inline(always)]
    fn any_below(self, limit: Self) -> bool {
        self.0.iter().zip(limit.0).any(|(value, limit)| *value < limit)
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub use Portable as Native;
#[cfg(target_arch = "x86_64")]
pub use avx::Avx as Native;

#[cfg(not(target_arch = "x86_64"))]
impl Portable {
    pub fn zero() -> Option<Self> {
        Some(Self::default())
    }

    #[inline(always)]
    pub fn enabled<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
}

#[cfg(target_arch = "x86_64")]
mod avx {
    use std::arch::x86_64::{__m256, _CMP_LT_OQ};

    use pulp::cast;
    use pulp::x86::V3;

    use super::{Add, Div, LANES, Mul, Sub, Wide};

    #[derive(Debug, Clone, Copy)]
    pub struct Avx(V3, __m256);

    impl Avx {
        pub fn zero() -> Option<Self> {
            V3::try_new().map(|cpu| Self(cpu, cast([0.0f32; LANES])))
        }

        #[inline(always)]
        pub fn enabled<T>(self, work: impl FnOnce() -> T) -> T {
            self.0.vectorize(work)
        }

        #[inline(always)]
        fn below(self, limit: Self) -> __m256 {
            self.0.avx._mm256_cmp_ps::<_CMP_LT_OQ>(self.1, limit.1)
        }
    }

    operators! { Avx:
        Add add |a, b| Avx(a.0, a.0.avx._mm256_add_ps(a.1, b.1));
        Sub sub |a, b| Avx(a.0, a.0.avx._mm256_sub_ps(a.1, b.1));
        Mul mul |a, b| Avx(a.0, a.0.avx._mm256_mul_ps(a.1, b.1));
        Div div |a, b| Avx(a.0, a.0.avx._mm256_div_ps(a.1, b.1));
    }

    impl Wide for Avx {
        #[inline(always)]
        fn with(self, values: [f32; LANES]) -> Self {
            Self(self.0, cast(values))
        }

        #[inline(always)]
        fn to_array(self) -> [f32; LANES] {
            cast(self.1)
        }

        #[inline(always)]
        fn min(self, other: Self) -> Self {
            Self(self.0, self.0.avx._mm256_min_ps(self.1, other.1))
        }

        #[inline(always)]
        fn max(self, other: Self) -> Self {
            Self(self.0, self.0.avx._mm256_max_ps(self.1, other.1))
        }

        #[inline(always)]
        fn floor(self) -> Self {
            Self(self.0, self.0.avx._mm256_floor_ps(self.1))
        }

        #[inline(always)]
        fn sqrt(self) -> Self {
            Self(self.0, self.0.avx._mm256_sqrt_ps(self.1))
        }

        #[inline(always)]
        fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
            Self(self.0, self.0.avx._mm256_blendv_ps(otherwise.1, then.1, self.below(limit)))
        }

        #[inline(always)]
        fn any_below(self, limit: Self) -> bool {
            self.0.avx._mm256_movemask_ps(self.below(limit)) != 0
        }

        #[inline(always)]
        fn sum(self) -> f32 {
            let V3 { sse, avx, .. } = self.0;
            let four = sse._mm_add_ps(avx._mm256_castps256_ps128(self.1), avx._mm256_extractf128_ps::<1>(self.1));
            let two = sse._mm_add_ps(four, sse._mm_movehl_ps(four, four));
            sse._mm_cvtss_f32(sse._mm_add_ss(two, sse._mm_shuffle_ps::<1>(two, two)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exercise<V: Wide>(zero: V) -> ([f32; LANES], f32, bool) {
        let a = zero.with([1.5, -2.25, f32::NAN, 7.1, 0.3, -0.7, 9.9, 4.0]).max(zero.splat(-1.0));
        let b = zero.with([0.1, 3.0, 2.0, 7.7, 5.5, 1.0, 2.0, 4.0]);
        let mixed = a.if_below(b, (a * b).floor() - b.sqrt(), a.min(b) / b + a);
        (mixed.to_array(), mixed.sum(), b.any_below(zero))
    }

    #[test]
    fn every_cpu_gives_the_same_bits() {
        let portable = exercise(Portable::default());
        assert_eq!(with_wide!(|zero| exercise(zero)), portable);
        assert_eq!((portable.0[1], portable.0[7], portable.2), (-3.0 - 3f32.sqrt(), 5.0, false));
    }
}
