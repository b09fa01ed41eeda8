//! HDR as ordinary video, after ITU-R BT.2100 and BT.2408.

/// The brightness of white paper in HDR, in candelas a square metre.
const WHITE: f32 = 203.0;
/// Light above this share of white is eased, so that highlights keep their detail.
const KNEE: f32 = 0.6;
const LEVELS: usize = 4096;
/// From BT.2020's primaries to BT.709's.
const GAMUT: [[f32; 3]; 3] = [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]];
/// Light beyond this many whites is shown as white.
const BRIGHTEST: f32 = 4.0;

#[derive(Debug, Clone, Copy)]
pub enum Transfer {
    Hlg,
    Pq,
}

impl Transfer {
    /// By ffprobe's name, if that is one of HDR's.
    pub fn named(name: &str) -> Option<Self> {
        [("arib-std-b67", Self::Hlg), ("smpte2084", Self::Pq)].into_iter().find(|(own, _)| *own == name).map(|it| it.1)
    }

    /// Candelas a square metre, for a grey. HLG is as a display of 1000 shows it.
    fn light(self, signal: f32) -> f32 {
        match self {
            Self::Hlg if signal <= 0.5 => 1000.0 * (signal * signal / 3.0).powf(1.2),
            Self::Hlg => 1000.0 * ((((signal - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0).powf(1.2),
            Self::Pq => {
                let root = signal.powf(1.0 / 78.84375);
                10_000.0 * ((root - 0.835_937_5).max(0.0) / (18.851_562 - 18.6875 * root)).powf(1.0 / 0.159_301_76)
            }
        }
    }
}

pub struct ToneMap {
    /// For each level of the signal, in whites.
    light: Vec<f32>,
    /// By the root of the light, which keeps the shadows' steps fine.
    shown: Vec<u8>,
}

impl ToneMap {
    pub fn new(transfer: Transfer) -> Self {
        let shares = || (0..LEVELS).map(|level| level as f32 / (LEVELS - 1) as f32);
        let shown = |share: f32| {
            let light = share * share * BRIGHTEST;
            let eased = light.min(KNEE) + (1.0 - KNEE) * ((light - KNEE).max(0.0) / (1.0 - KNEE)).tanh();
            (255.0 * eased.powf(1.0 / 2.4)).round() as u8
        };
        Self {
            light: shares().map(|signal| transfer.light(signal) / WHITE).collect(),
            shown: shares().map(shown).collect(),
        }
    }

    pub fn show(&self, signal: [u16; 3]) -> [u8; 3] {
        let [red, green, blue] = signal.map(|level| self.light[usize::from(level) * LEVELS / 65536]);
        GAMUT.map(|row| {
            let share = ((row[0] * red + row[1] * green + row[2] * blue) / BRIGHTEST).clamp(0.0, 1.0).sqrt();
            self.shown[(share * (LEVELS - 1) as f32 + 0.5) as usize]
        })
    }
}
