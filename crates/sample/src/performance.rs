use crate::sculpt::ease;

pub const SECONDS: f64 = 3.0;

/// The shapes whose names start so, their strength, and when they start, peak, let go and end.
const BEATS: [(&str, f32, [f32; 4]); 20] = [
    ("jawOpen", 0.75, [0.1, 0.4, 0.45, 0.75]),
    ("browInnerUp", 0.8, [0.15, 0.4, 0.55, 0.85]),
    ("browOuterUp", 0.6, [0.2, 0.45, 0.55, 0.85]),
    ("eyeBlink", 1.0, [0.7, 0.8, 0.84, 0.98]),
    ("mouthSmileLeft", 0.9, [0.7, 1.05, 1.35, 1.65]),
    ("mouthSmileRight", 0.75, [0.75, 1.1, 1.35, 1.65]),
    ("cheekSquint", 0.6, [0.8, 1.1, 1.35, 1.65]),
    ("jawOpen", 0.35, [0.95, 1.15, 1.25, 1.5]),
    ("eyeLookOutLeft", 0.7, [1.1, 1.2, 1.55, 1.65]),
    ("eyeLookInRight", 0.7, [1.1, 1.2, 1.55, 1.65]),
    ("mouthPucker", 0.85, [1.55, 1.8, 1.9, 2.15]),
    ("jawLeft", 0.6, [1.7, 1.9, 1.95, 2.15]),
    ("browOuterUpRight", 0.9, [1.6, 1.8, 1.95, 2.15]),
    ("eyeLookInLeft", 0.6, [1.75, 1.85, 2.1, 2.2]),
    ("eyeLookOutRight", 0.6, [1.75, 1.85, 2.1, 2.2]),
    ("browDown", 0.8, [2.05, 2.3, 2.5, 2.8]),
    ("mouthFrown", 0.7, [2.1, 2.35, 2.5, 2.8]),
    ("noseSneerLeft", 0.7, [2.15, 2.35, 2.5, 2.75]),
    ("jawRight", 0.4, [2.3, 2.5, 2.55, 2.8]),
    ("eyeBlink", 1.0, [2.62, 2.72, 2.76, 2.9]),
];

/// A primary shape's activation at a time. The performance starts and ends neutral, and repeats.
pub fn performance(shape: &str, seconds: f64) -> f64 {
    let time = seconds.rem_euclid(SECONDS) as f32;
    let beats = BEATS.iter().filter(|(name, ..)| shape.starts_with(name));
    beats
        .map(|(_, strength, [start, peak, release, end])| {
            f64::from(strength * ease(*start, *peak, time) * ease(*end, *release, time))
        })
        .sum()
}
