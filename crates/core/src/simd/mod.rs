//! Sixteen floats at a time, for the few loops that the compiler does not vectorise by itself.
//!
//! Write such a loop once, generic over [`Wide`] and `#[inline(always)]`, and call it through
//! [`with_wide!`](crate::with_wide). Every [`Wide`] gives the same bits.

use std::ops::{Add, Div, Mul, Sub};

macro_rules! operators {
    ($kind:ty: $($name:ident $method:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl std::ops::$name for $kind {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self, other);
                $body
            }
        }
    )*};
}

mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use portable::Portable;
#[cfg(target_arch = "x86_64")]
pub use x86::{Avx2, Avx512};

pub const LANES: usize = 16;

pub trait Wide: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// How many of these the CPU's registers hold.
    const REGISTERS: usize;

    /// Other values. `self` is the proof that the CPU can hold them.
    fn with(self, values: [f32; LANES]) -> Self;
    /// The first eight of `low`, and then those of `high`.
    fn load_halves(self, low: &[f32], high: &[f32]) -> Self;
    fn to_array(self) -> [f32; LANES];
    /// `self * factor + term`, rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// `other` where either is NaN.
    fn min(self, other: Self) -> Self;
    /// `other` where either is NaN.
    fn max(self, other: Self) -> Self;
    fn floor(self) -> Self;
    /// `then` where this is less than `limit`, and `otherwise` elsewhere.
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self;
    /// A bit for each lane that is less than `limit`, the first lowest.
    fn lanes_below(self, limit: Self) -> u16;
    /// The least lane, of which none is NaN.
    fn least(self) -> f32;
    /// Each one's lanes, added up.
    fn sums(four: [Self; 4]) -> [f32; 4];

    #[inline(always)]
    fn splat(self, value: f32) -> Self {
        self.with([value; LANES])
    }

    /// The first sixteen of `values`.
    #[inline(always)]
    fn load(self, values: &[f32]) -> Self {
        self.with(*values.first_chunk().expect("a whole vector is there"))
    }

    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        values[..LANES].copy_from_slice(&self.to_array());
    }

    #[inline(always)]
    fn towards(self, other: Self, share: Self) -> Self {
        share.mul_add(other - self, self)
    }

    /// Of whole numbers from 0 to 65,535.
    #[inline(always)]
    fn to_indices(self) -> [u32; LANES] {
        // Adding this leaves a small whole number in a float's low bits: far cheaper than `as`.
        let mut bits: [u32; LANES] = bytemuck::cast((self + self.splat((1 << 23) as f32)).to_array());
        for bits in &mut bits {
            *bits &= 0xffff;
        }
        bits
    }

    /// The entries of a table at these whole numbers, which are below 64.
    #[inline(always)]
    fn look_up(self, table: &[Self; 4]) -> Self {
        let table = [table[0].to_array(), table[1].to_array(), table[2].to_array(), table[3].to_array()];
        let mut found = [0.0; LANES];
        for (found, index) in found.iter_mut().zip(self.to_indices()) {
            *found = table.as_flattened()[index as usize % 64];
        }
        self.with(found)
    }
}

/// Asks for a value to be brought near, if it is there, since it will be read soon.
#[inline(always)]
pub fn prefetch(values: &[f32], at: usize) {
    let place = values.as_ptr().wrapping_add(at);
    #[cfg(target_arch = "x86_64")]
    #[allow(unused_unsafe, reason = "later compilers know that it is safe")]
    // SAFETY: every x86-64 has this instruction, which reads nothing and never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(place.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = place;
}

/// Evaluates an expression with `$zero` bound to the zero of the best [`Wide`] for this CPU.
#[macro_export]
macro_rules! with_wide {
    (|$zero:ident| $body:expr) => {
        'chosen: {
            #[cfg(target_arch = "x86_64")]
            if let Some($zero) = $crate::simd::Avx512::zero() {
                break 'chosen $zero.enabled(
                    #[inline(always)]
                    || $body,
                );
            } else if let Some($zero) = $crate::simd::Avx2::zero() {
                break 'chosen $zero.enabled(
                    #[inline(always)]
                    || $body,
                );
            }
            let $zero = $crate::simd::Portable::default();
            break 'chosen $body;
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exercise<V: Wide>(zero: V) -> ([[f32; LANES]; 2], [f32; 4], f32, u16) {
        let waves: [f32; 40] = std::array::from_fn(|at| 9.0 * (1.7 * at as f32).sin());
        let a = zero.load_halves(&[1.5, -2.25, f32::NAN, 7.1, 0.3, -0.7, 9.9, 4.0], &waves).max(zero.splat(-1.0));
        let b = zero.load(&waves[21..]);
        let mixed = a.if_below(b, (a * b).floor() - b, a.min(b) / b + a.towards(b, a));
        let indices = zero.with(std::array::from_fn(|lane| (lane * 13 % 64) as f32));
        let found = indices.look_up(&[a, b, mixed, indices]);
        ([mixed.to_array(), found.to_array()], V::sums([mixed, a, indices, b]), a.least(), a.lanes_below(zero))
    }

    #[test]
    fn every_cpu_gives_the_same_bits() {
        let portable = exercise(Portable::default());
        assert_eq!(with_wide!(|zero| exercise(zero)), portable);
        #[cfg(target_arch = "x86_64")]
        Avx2::zero().inspect(|zero| assert_eq!(exercise(*zero), portable));
        let ([mixed, found], sums, least, below) = portable;
        assert_eq!((found[3], sums[2], least, below & 0xff), (mixed[7], 408.0, -1.0, 0b10_0110));
    }
}
