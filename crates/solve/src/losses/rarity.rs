use mimetic_core::Vec3;
use mimetic_rig::Rig;

use crate::loss::pairs;
use crate::{Frame, Loss, LossType, Residuals, Subject, Variable};

/// Costs are in square millimetres of the skin's mean motion. A muscle counts as moving it by at least this.
const LEAST_MOTION: f64 = 1.0;
/// Two rivals cost about this times the square of the weaker, unless both are fainter than the second.
const RIVALRY: f64 = 60.0;
const FAINTEST: f64 = 0.1;
/// One side working and the other at rest: for the skin, for the eyes, and for eyes that cross.
const LOPSIDED: f64 = 1.0;
const ASTRAY: f64 = 4.0;
const CROSSED: f64 = 0.3;
/// The cost of that grows more slowly beyond this, where it is no longer noise.
const PLAINLY_LOPSIDED: f64 = 0.2;

/// A muscle's motion counts in all directions, so one that mostly moves the skin towards an only camera is held back most.
#[derive(Clone)]
pub struct Rarity {
    /// Each muscle, and the root of its cost at full activation.
    gains: Vec<(usize, f64)>,
    rivals: Vec<[usize; 2]>,
    /// Muscles that usually work alike, and the root of the cost of each one alone.
    partners: Vec<([usize; 2], [f64; 2])>,
    /// Some of the network's points, which show whether it measured a frame.
    marks: Vec<usize>,
}

pub fn loss_type() -> LossType {
    let about = "Cost of rare muscles, of rivals together and of one side alone, in frames that the network measured.";
    let kind = LossType::new("rarity", about, |setup| {
        let (mut loss, is_chosen) = (Rarity::new(&setup.subject), |muscle: &usize| setup.muscles().contains(muscle));
        loss.gains.retain(|(muscle, _)| is_chosen(muscle));
        loss.rivals.retain(|pair| pair.iter().any(is_chosen));
        loss.partners.retain(|(pair, _)| pair.iter().any(is_chosen));
        Ok(Box::new(loss))
    });
    LossType { is_for_marks: true, ..kind.on_muscles() }
}

/// An eye that looks in goes with the other looking out.
fn partner(rig: &Rig, ways: &[Vec3], muscle: usize) -> Option<([usize; 2], [f64; 2])> {
    let (own, mirror) = (&rig.muscles()[muscle], rig.muscles()[muscle].mirror?);
    let is_gaze = own.region.as_deref() == Some("eyes");
    let is_sideways = is_gaze && ways[muscle].dot(&ways[mirror]) < 0.0;
    let other = if is_sideways { *rig.muscles()[mirror].antagonists.first()? } else { mirror };
    let alone = |muscle: usize| match rig.muscles()[muscle].anatomy.as_deref() {
        Some("rectus_medialis") => CROSSED,
        _ if is_gaze => ASTRAY,
        _ => LOPSIDED,
    };
    (muscle < other).then(|| ([muscle, other], [muscle, other].map(|muscle| alone(muscle).sqrt())))
}

impl Rarity {
    pub fn new(subject @ Subject { rig, openings, .. }: &Subject) -> Self {
        let gain =
            |(muscle, motion): (usize, f64)| (muscle, (rig.muscles()[muscle].rarity * (motion + LEAST_MOTION)).sqrt());
        let ways: Vec<Vec3> = subject.moves().iter().map(|moves| moves.iter().sum()).collect();
        Self {
            gains: subject.motions().into_iter().enumerate().map(gain).collect(),
            rivals: pairs(rig.muscles(), |muscle| [&muscle.rivals[..], &muscle.antagonists].concat()).collect(),
            partners: (0..ways.len()).filter_map(|muscle| partner(rig, &ways, muscle)).collect(),
            marks: openings.concat(),
        }
    }
}

impl Loss for Rarity {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        if self.marks.iter().all(|&mark| frames[0].tracked(mark).is_none()) {
            return;
        }
        let (levels, rivalry) = (frames[0].activations(), RIVALRY.sqrt());
        for &(muscle, gain) in &self.gains {
            out.squared(gain * levels[muscle], &[(Variable::muscle(muscle), gain)]);
        }
        for &[a, b] in &self.rivals {
            // About the weaker of the two, but smooth.
            let (x, y, size) =
                (levels[a], levels[b], (levels[a].powi(2) + levels[b].powi(2) + FAINTEST.powi(2)).sqrt());
            let slope = |own: f64, other: f64| rivalry * other / size * (1.0 - (own / size).powi(2));
            out.squared(
                rivalry * x * y / size,
                &[(Variable::muscle(a), slope(x, y)), (Variable::muscle(b), slope(y, x))],
            );
        }
        for &([a, b], gains) in &self.partners {
            let lead = levels[a] - levels[b];
            let (gain, spread) = (gains[usize::from(lead < 0.0)], 1.0 + (lead / PLAINLY_LOPSIDED).powi(2));
            let slope = gain * (spread + 1.0) / (2.0 * spread.powf(1.25));
            out.squared(
                gain * lead / spread.powf(0.25),
                &[(Variable::muscle(a), slope), (Variable::muscle(b), -slope)],
            );
        }
    }
}
