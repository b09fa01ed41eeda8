use std::arch::x86_64::{__m128, __m256, __m512, _CMP_LT_OQ, _MM_FROUND_FLOOR};

use pulp::cast;
use pulp::x86::{V3, V4};

use super::{LANES, Wide};

#[inline(always)]
fn first_eight(values: &[f32]) -> __m256 {
    cast::<[f32; 8], _>(*values.first_chunk().expect("half a vector is there"))
}

#[inline(always)]
fn halves_added(V3 { sse, avx, .. }: V3, eight: __m256) -> __m128 {
    sse._mm_add_ps(avx._mm256_castps256_ps128(eight), avx._mm256_extractf128_ps::<1>(eight))
}

#[inline(always)]
fn sums_of_eights(cpu: V3, [a, b, c, d]: [__m256; 4]) -> [f32; 4] {
    let (a, b, c, d) = (halves_added(cpu, a), halves_added(cpu, b), halves_added(cpu, c), halves_added(cpu, d));
    let sse = cpu.sse;
    let ab = sse._mm_add_ps(sse._mm_unpacklo_ps(a, b), sse._mm_unpackhi_ps(a, b));
    let cd = sse._mm_add_ps(sse._mm_unpacklo_ps(c, d), sse._mm_unpackhi_ps(c, d));
    cast(sse._mm_add_ps(sse._mm_movelh_ps(ab, cd), sse._mm_movehl_ps(cd, ab)))
}

#[inline(always)]
fn least_of_eight(V3 { sse, avx, .. }: V3, eight: __m256) -> f32 {
    let four = sse._mm_min_ps(avx._mm256_castps256_ps128(eight), avx._mm256_extractf128_ps::<1>(eight));
    let two = sse._mm_min_ps(four, sse._mm_movehl_ps(four, four));
    sse._mm_cvtss_f32(sse._mm_min_ss(two, sse._mm_shuffle_ps::<1>(two, two)))
}

#[derive(Debug, Clone, Copy)]
pub struct Avx2(V3, [__m256; 2]);

/// One instruction on each half.
macro_rules! halves {
    ($set:ident . $name:ident ($first:ident $(, $other:ident)*)) => {
        Avx2($first.0, [
            $first.0.$set.$name($first.1[0] $(, $other.1[0])*),
            $first.0.$set.$name($first.1[1] $(, $other.1[1])*),
        ])
    };
}

impl Avx2 {
    pub fn zero() -> Option<Self> {
        V3::try_new().map(|cpu| Self(cpu, cast([0.0f32; LANES])))
    }

    #[inline(always)]
    pub fn enabled<T>(self, work: impl FnOnce() -> T) -> T {
        self.0.vectorize(work)
    }

    #[inline(always)]
    fn below(self, limit: Self) -> Self {
        let ([low, high], avx) = (self.1, self.0.avx);
        let low = avx._mm256_cmp_ps::<_CMP_LT_OQ>(low, limit.1[0]);
        Self(self.0, [low, avx._mm256_cmp_ps::<_CMP_LT_OQ>(high, limit.1[1])])
    }

    #[inline(always)]
    fn folded(self) -> __m256 {
        self.0.avx._mm256_add_ps(self.1[0], self.1[1])
    }
}

operators! { Avx2:
    Add add |a, b| halves!(avx._mm256_add_ps(a, b));
    Sub sub |a, b| halves!(avx._mm256_sub_ps(a, b));
    Mul mul |a, b| halves!(avx._mm256_mul_ps(a, b));
    Div div |a, b| halves!(avx._mm256_div_ps(a, b));
}

impl Wide for Avx2 {
    const REGISTERS: usize = 8;

    #[inline(always)]
    fn with(self, values: [f32; LANES]) -> Self {
        Self(self.0, cast(values))
    }

    #[inline(always)]
    fn load_halves(self, low: &[f32], high: &[f32]) -> Self {
        Self(self.0, [first_eight(low), first_eight(high)])
    }

    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        cast(self.1)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        halves!(fma._mm256_fmadd_ps(self, factor, term))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        halves!(avx._mm256_min_ps(self, other))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        halves!(avx._mm256_max_ps(self, other))
    }

    #[inline(always)]
    fn floor(self) -> Self {
        halves!(avx._mm256_floor_ps(self))
    }

    #[inline(always)]
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        let below = self.below(limit);
        halves!(avx._mm256_blendv_ps(otherwise, then, below))
    }

    #[inline(always)]
    fn lanes_below(self, limit: Self) -> u16 {
        let ([low, high], avx) = (self.below(limit).1, self.0.avx);
        (avx._mm256_movemask_ps(low) | avx._mm256_movemask_ps(high) << 8) as u16
    }

    #[inline(always)]
    fn least(self) -> f32 {
        least_of_eight(self.0, self.0.avx._mm256_min_ps(self.1[0], self.1[1]))
    }

    #[inline(always)]
    fn sums([a, b, c, d]: [Self; 4]) -> [f32; 4] {
        sums_of_eights(a.0, [a.folded(), b.folded(), c.folded(), d.folded()])
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Avx512(V4, __m512);

impl Avx512 {
    pub fn zero() -> Option<Self> {
        V4::try_new().map(|cpu| Self(cpu, cast([0.0f32; LANES])))
    }

    #[inline(always)]
    pub fn enabled<T>(self, work: impl FnOnce() -> T) -> T {
        self.0.vectorize(work)
    }

    #[inline(always)]
    fn halves(self) -> [__m256; 2] {
        [self.0.avx512f._mm512_castps512_ps256(self.1), self.0.avx512dq._mm512_extractf32x8_ps::<1>(self.1)]
    }
}

operators! { Avx512:
    Add add |a, b| Avx512(a.0, a.0.avx512f._mm512_add_ps(a.1, b.1));
    Sub sub |a, b| Avx512(a.0, a.0.avx512f._mm512_sub_ps(a.1, b.1));
    Mul mul |a, b| Avx512(a.0, a.0.avx512f._mm512_mul_ps(a.1, b.1));
    Div div |a, b| Avx512(a.0, a.0.avx512f._mm512_div_ps(a.1, b.1));
}

impl Wide for Avx512 {
    const REGISTERS: usize = 32;

    #[inline(always)]
    fn with(self, values: [f32; LANES]) -> Self {
        Self(self.0, cast(values))
    }

    #[inline(always)]
    fn load_halves(self, low: &[f32], high: &[f32]) -> Self {
        let low = self.0.avx512f._mm512_castps256_ps512(first_eight(low));
        Self(self.0, self.0.avx512dq._mm512_insertf32x8::<1>(low, first_eight(high)))
    }

    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        cast(self.1)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(self.0, self.0.avx512f._mm512_fmadd_ps(self.1, factor.1, term.1))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(self.0, self.0.avx512f._mm512_min_ps(self.1, other.1))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(self.0, self.0.avx512f._mm512_max_ps(self.1, other.1))
    }

    #[inline(always)]
    fn floor(self) -> Self {
        Self(self.0, self.0.avx512f._mm512_roundscale_ps::<_MM_FROUND_FLOOR>(self.1))
    }

    #[inline(always)]
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0, self.0.avx512f._mm512_mask_blend_ps(self.lanes_below(limit), otherwise.1, then.1))
    }

    #[inline(always)]
    fn lanes_below(self, limit: Self) -> u16 {
        self.0.avx512f._mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.1, limit.1)
    }

    #[inline(always)]
    fn least(self) -> f32 {
        Avx2(*self.0, self.halves()).least()
    }

    #[inline(always)]
    fn sums([a, b, c, d]: [Self; 4]) -> [f32; 4] {
        let cpu = a.0.avx512f;
        let ab =
            cpu._mm512_add_ps(cpu._mm512_shuffle_f32x4::<0x44>(a.1, b.1), cpu._mm512_shuffle_f32x4::<0xee>(a.1, b.1));
        let cd =
            cpu._mm512_add_ps(cpu._mm512_shuffle_f32x4::<0x44>(c.1, d.1), cpu._mm512_shuffle_f32x4::<0xee>(c.1, d.1));
        let fours =
            cpu._mm512_add_ps(cpu._mm512_shuffle_f32x4::<0x88>(ab, cd), cpu._mm512_shuffle_f32x4::<0xdd>(ab, cd));
        let twos = cpu._mm512_add_ps(fours, cpu._mm512_permute_ps::<0x4e>(fours));
        let ones = cpu._mm512_add_ps(twos, cpu._mm512_permute_ps::<0xb1>(twos));
        let firsts = cast([0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
        cast(cpu._mm512_castps512_ps128(cpu._mm512_permutexvar_ps(firsts, ones)))
    }

    #[inline(always)]
    fn look_up(self, [a, b, c, d]: &[Self; 4]) -> Self {
        let (cpu, index) = (self.0.avx512f, self.0.avx512f._mm512_cvttps_epi32(self.1));
        let (low, high) = (cpu._mm512_permutex2var_ps(a.1, index, b.1), cpu._mm512_permutex2var_ps(c.1, index, d.1));
        self.if_below(self.splat(32.0), Self(self.0, low), Self(self.0, high))
    }
}
