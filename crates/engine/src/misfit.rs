use std::path::Path;

use mimetic_core::{Error, Result};
use mimetic_track::{Reference, Skin};
use serde::{Deserialize, Serialize};

/// Above this share of the misfit that is allowed, the user is warned.
const DOUBTFUL: f64 = 0.7;
/// Muscles that are fitted to a stranger's face leave about this share of its misfit.
const LEFT_BY_MUSCLES: f64 = 0.55;

/// How far the face in the reference frame is from the rig.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Misfit {
    pub millimetres: f32,
    pub expression_is_estimated: bool,
    /// How many millimetres of that the footage's own noise would give. Format version 1 has none.
    #[serde(default)]
    pub noise: f32,
}

impl Misfit {
    /// Marks give no depth, so the muscles have taken up none of a stranger's form.
    pub(crate) fn by_marks(skin: &Skin, reference: &Reference) -> Self {
        let noise = if skin.rig.reading.depth_is_guessed { reference.misfit() } else { reference.noise() };
        Self { millimetres: reference.misfit(), expression_is_estimated: false, noise }
    }

    /// Fails on a face that is not the rig's, and gives a warning for one that may not be.
    pub fn judge(self, take: &Path, rig: &Path, source: &str, most: f64) -> Result<Option<String>> {
        let found =
            format!("a quarter of the face is over {:.2} mm from {} in {source}", self.millimetres, rig.display());
        let beyond_noise = f64::from(self.millimetres - self.noise);
        let at_rest = beyond_noise / if self.expression_is_estimated { LEFT_BY_MUSCLES } else { 1.0 };
        if at_rest > most {
            return Err(Error::in_file(take, format!("this is not the rig's face: {found}")).remedy(format!(
                "give this actor's rig, or none to have one made; check the calibration, and that a neutral frame is at rest; to solve it anyway, --set solver.most_misfit_mm={:.1}",
                at_rest + 0.2
            )));
        }
        let doubt = format!(
            "The curves may be wrong: {found}. Check that the rig is this actor's, and that a neutral frame is at rest."
        );
        // A rig that was fitted to such footage is no better than it.
        Ok((at_rest > DOUBTFUL * most.min(1.0) + f64::from(self.noise) / 3.0).then_some(doubt))
    }
}
