//! Takes a reference from the frames that were scouted, and says whether it shows the rig's face.

use mimetic_core::Result;
use mimetic_track::{Reference, Seated, Settings, Sitting, Skin, Spotter};

use super::diagnosis::{blame_compression, check_turn, compression};
use super::reference::{Chosen, Judge};
use super::{Scout, is_film};
use crate::Misfit;

/// On faint skin one frame places an actor's own rig only to a fifth of a degree, so this many are asked.
const OPINIONS: usize = 8;
/// Marks that are this many millimetres from where a made rig has them are on another face. Stereo tells better.
const MOST_STRAY: f32 = 1.6;
/// Nearly every adult's pupils are this many millimetres apart.
const EYES_APART: std::ops::Range<f32> = 54.0..76.0;
/// A head whose size is further than this share from the rig's casts doubt on the calibration too.
const MOST_RESIZED: f32 = 0.08;

/// A rig, placed before a take's cameras.
pub struct Staged {
    pub(super) sitting: Sitting,
    pub(super) seated: Seated,
    /// The take that its zero is from, if that is another.
    pub(super) lender: Option<String>,
    /// The warning, if the neutral frame that would have set the zero is not at rest.
    pub(super) unrest: Option<String>,
}

impl Staged {
    /// What each camera knew of the face shortly before a frame, or failing that when it first showed.
    pub(super) fn spotters(&self, frame: usize) -> Vec<Spotter> {
        let glimpses = &self.sitting.glimpses;
        glimpses[glimpses.partition_point(|seen| seen.frame <= frame).saturating_sub(1)].spotters.clone()
    }

    fn source(&self, is_made: bool) -> String {
        let best = &self.sitting.glimpses[self.seated.best];
        match &self.lender {
            Some(name) => format!("frame {}, with the zero of {name}", best.frame),
            None if is_made => format!("frame {}, with the rig's own zero", best.frame),
            None if best.is_neutral && self.seated.unrest.is_empty() => format!("neutral frame {}", best.frame),
            None => format!("frame {}, whose expression was estimated", best.frame),
        }
    }

    /// What concerns a rig that was made from footage.
    fn doubts(&self, skin: &Skin, calibration: &str) -> Vec<String> {
        let (stray, is_guessed) = (self.seated.stray, skin.rig.reading.depth_is_guessed);
        let (has_stereo, eyes) = (self.sitting.cameras.len() > 1, self.seated.marks.eyes_apart(skin.rig));
        let doubts = [
            (!has_stereo && stray > MOST_STRAY).then(|| format!("The curves may be wrong: the features are {stray:.1} mm from where the rig has them, so this may be another person. Give each take its `actor`, or its own rig.")),
            (has_stereo && is_guessed).then(|| "The rig was made from one camera, so its depth and size are guesses. With no rig, a better one is made from this take.".to_owned()),
            (has_stereo && !is_guessed && !EYES_APART.contains(&eyes)).then(|| format!("By {calibration} the eyes are {eyes:.0} mm apart, which is rare in an adult. A camera may have turned since, so check that it is this day's calibration.")),
        ];
        doubts.into_iter().flatten().collect()
    }

    pub(super) fn reference<'a>(
        &mut self,
        scout: &Scout,
        skin: &'a Skin<'a>,
        settings: Settings,
    ) -> Result<Reference<'a>> {
        let pictures = scout.pictures(&self.sitting.glimpses[self.seated.best])?;
        Ok(Reference::guided(skin, &mut self.seated, &pictures, &settings))
    }

    /// Fails if that reference is not of the rig's face.
    pub(super) fn choose<'a>(
        &mut self,
        mut reference: Reference<'a>,
        scout: Scout,
        skin: &Skin,
        judge: Judge,
    ) -> Result<Chosen<'a>> {
        let (glimpses, brief, is_made) = (&self.sitting.glimpses, scout.brief, !skin.rig.reading.marks.is_empty());
        let source = self.source(is_made);
        let mut warnings = if is_made { self.doubts(skin, &brief.calibration) } else { Vec::new() };
        let size = self.sitting.size(skin, &self.seated.marks).filter(|size| (size - 1.0).abs() > MOST_RESIZED);
        warnings.extend(self.unrest.clone());
        let misfit = Misfit::by_marks(skin, &reference);
        let resized = size.map(|size| {
            format!(
                ". By {} the head is {size:.2} times the rig's size, which a stale calibration gives too",
                brief.calibration
            )
        });
        judge(&(source.clone() + &resized.unwrap_or_default()), misfit)
            .map_err(|error| blame_compression(brief, error))?;
        warnings.extend(check_turn(brief, &reference)?);
        if let Some(cause) = compression(brief).filter(|_| reference.cameras().len() > 1 && !reference.is_clear()) {
            warnings.push(format!(
                "The curves are rough, since {cause}, and has lost the skin's grain. Solve the camera's own recording."
            ));
        }
        if !is_made && !reference.is_clear() && is_film(&brief.footage) && reference.cameras().len() > 1 {
            let mut opinions = Vec::new();
            for seen in glimpses.iter().step_by(glimpses.len().div_ceil(OPINIONS)) {
                opinions.extend(reference.second_opinions(&self.seated.marks, &scout.pictures(seen)?, &seen.faces));
            }
            reference = reference.corrected(&mut self.seated.marks, &opinions);
        }
        Ok(Chosen { reference, source, misfit, warnings })
    }
}
