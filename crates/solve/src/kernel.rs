/// Limits the pull of a large residual. Each behaves as the plain square well below its scale.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    None,
    Huber,
    SoftL1,
    Cauchy,
    GemanMcClure,
    Tukey,
}

impl Kernel {
    pub(crate) const ALL: [Self; 6] =
        [Self::None, Self::Huber, Self::SoftL1, Self::Cauchy, Self::GemanMcClure, Self::Tukey];

    pub(crate) fn name(self) -> &'static str {
        ["none", "huber", "soft_l1", "cauchy", "geman_mcclure", "tukey"][self as usize]
    }

    /// The cost of a squared residual, and its derivative by that square.
    #[inline]
    pub(crate) fn apply(self, squared: f64, scale: f64) -> (f64, f64) {
        let unit = scale * scale;
        let ratio = squared / unit;
        let (cost, slope) = match self {
            Self::Huber if ratio > 1.0 => (2.0 * ratio.sqrt() - 1.0, 1.0 / ratio.sqrt()),
            Self::None | Self::Huber => (ratio, 1.0),
            Self::SoftL1 => (2.0 * ((1.0 + ratio).sqrt() - 1.0), 1.0 / (1.0 + ratio).sqrt()),
            Self::Cauchy => ((1.0 + ratio).ln(), 1.0 / (1.0 + ratio)),
            Self::GemanMcClure => (ratio / (1.0 + ratio), (1.0 + ratio).powi(-2)),
            Self::Tukey => {
                let left = (1.0 - ratio).max(0.0);
                ((1.0 - left.powi(3)) / 3.0, left * left)
            }
        };
        (cost * unit, slope)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_starts_as_the_square_and_knows_its_slope() {
        for kernel in Kernel::ALL {
            let cost = |squared: f64| kernel.apply(squared, 0.5).0;
            assert!((cost(1e-6) / 1e-6 - 1.0).abs() < 1e-4, "{kernel:?}");
            for squared in [0.1, 0.3, 4.0] {
                let slope = (cost(squared + 1e-6) - cost(squared - 1e-6)) / 2e-6;
                assert!((slope - kernel.apply(squared, 0.5).1).abs() < 1e-6, "{kernel:?}");
            }
        }
    }
}
