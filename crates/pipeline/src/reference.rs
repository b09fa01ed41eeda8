//! Chooses what a take is tracked against: another take's neutral frame, its own, or its best frame.

use std::path::Path;

use mimetic_capture::Footage;
use mimetic_core::{Error, Result};
use mimetic_track::{Audition, Reference, Settings, Skin};
use mimetic_vision::MOST_TURN;
use serde::{Deserialize, Serialize};

use crate::diagnosis::{bump, diagnose};
use crate::take::Take;

/// The search for a best frame ends once this many have shown the face.
const CANDIDATES: usize = 6;
const SECONDS_APART: f64 = 0.4;

pub struct Chosen<'a> {
    pub reference: Reference<'a>,
    pub source: String,
    pub misfit: Misfit,
    pub warnings: Vec<String>,
}

/// Above this share of the misfit that is allowed, the user is warned.
const DOUBTFUL: f64 = 0.7;
/// Muscles that are fitted to a stranger's face leave about this share of its misfit.
const LEFT_BY_MUSCLES: f64 = 0.55;

/// How far the face in the reference frame is from the rig.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Misfit {
    pub millimetres: f32,
    pub expression_is_estimated: bool,
}

impl Misfit {
    /// Fails on a face that is not the rig's, and gives a warning for one that may not be.
    pub fn judge(self, take: &Take, rig: &Path, source: &str, most: f64) -> Result<Option<String>> {
        let found =
            format!("a quarter of the face is over {:.2} mm from {} in {source}", self.millimetres, rig.display());
        let at_rest = f64::from(self.millimetres) / if self.expression_is_estimated { LEFT_BY_MUSCLES } else { 1.0 };
        if at_rest > most {
            return Err(Error::in_file(&take.file, format!("this is not the rig's face: {found}")).remedy(format!(
                "give this actor's rig, or make one with `mimetic rig fit`; check the calibration, and that a neutral frame is at rest; to solve it anyway, --set solver.most_misfit_mm={:.1}",
                at_rest + 0.2
            )));
        }
        let doubt = format!(
            "The curves may be wrong: {found}. Check that the rig is this actor's, and that a neutral frame is at rest."
        );
        Ok((at_rest > DOUBTFUL * most.min(1.0)).then_some(doubt))
    }
}

/// What the calibration's fault is, if the face in this frame shows one.
fn blame(take: &Take, footage: &Footage, skin: &Skin, frame: usize) -> Option<Error> {
    diagnose(take, footage, skin, &footage.pair(frame).ok()??)
}

fn no_face(take: &Take, place: &str) -> Error {
    Error::in_file(&take.file, format!("no face that fits the rig was found in {place}")).remedy(format!(
        "check that both cameras see the face, that {} is their calibration and not another helmet's, that no stray tag turns a video, and that the rig is this actor's",
        take.calibration_name()
    ))
}

/// `judge` fails on a face that is too far from the rig.
pub fn choose_reference<'a>(
    take: &Take,
    footage: &'a Footage,
    skin: &'a Skin,
    settings: Settings,
    judge: impl FnOnce(&str, Misfit) -> Result<Option<String>>,
) -> Result<Chosen<'a>> {
    take.stereo(footage)?;
    let (frame, mut reference, mut source) = match take.neutral_frame {
        Some(frame) => {
            (frame, neutral_reference(take, footage, frame, skin, settings)?, format!("neutral frame {frame}"))
        }
        None => {
            let (frame, reference) = audition(footage, skin, settings)?.ok_or_else(|| {
                blame(take, footage, skin, footage.frames / 2).unwrap_or_else(|| no_face(take, "the take"))
            })?;
            (frame, reference, format!("frame {frame}, whose expression was estimated"))
        }
    };
    let (mut warnings, mut expression_is_estimated) = (Vec::new(), take.neutral_frame.is_none());
    if let Some(other @ Take { neutral_frame: Some(frame), .. }) = &take.neutral_source()? {
        let name = other.name();
        if reference.borrow_from(neutral_reference(other, &other.footage()?, *frame, skin, settings)?) {
            (source, expression_is_estimated) = (format!("neutral frame {frame} of {name}"), false);
        } else {
            warnings.push(format!(
                "The neutral frame of {name} no longer matches the face, so the reference is this take's own: {source}."
            ));
        }
    }
    if !reference.eyes_are_open() {
        warnings.push(format!(
            "No iris shows in {source}, so blinks and gaze may be wrong. Choose a neutral frame with the eyes open."
        ));
    }
    let misfit = Misfit { millimetres: reference.misfit(), expression_is_estimated };
    judge(&source, misfit).map_err(|error| blame(take, footage, skin, frame).unwrap_or(error))?;
    let turn = reference.cameras()[1].pose.rotation.angle_to(&footage.cameras[1].pose.rotation).to_degrees();
    if turn > MOST_TURN {
        let cause = format!(
            "the face fits only with a camera turned by {turn:.1} degrees from {}, which is too far for a bump",
            take.calibration_name()
        );
        return Err(Error::in_file(&take.file, cause).remedy(
            "give the calibration of this helmet on this day; check too that the rig is this actor's, at life size",
        ));
    }
    warnings.extend(bump(take, turn));
    Ok(Chosen { misfit, reference, source, warnings })
}

fn unusable(take: &Take, cause: String) -> Error {
    Error::in_file(&take.file, cause)
        .remedy("set `neutral_frame` to a frame that shows the whole face at rest, or remove it")
}

pub fn check_neutral_frame(take: &Take, frames: usize) -> Result<()> {
    take.neutral_frame.filter(|frame| *frame >= frames).map_or(Ok(()), |frame| {
        Err(unusable(take, format!("`neutral_frame` is {frame}, but the last frame is {}", frames - 1)))
    })
}

fn neutral_reference<'a>(
    take: &Take,
    footage: &Footage,
    frame: usize,
    skin: &'a Skin,
    settings: Settings,
) -> Result<Reference<'a>> {
    check_neutral_frame(take, footage.frames)?;
    let pictures = footage.pair(frame)?.ok_or_else(|| unusable(take, format!("a camera dropped frame {frame}")))?;
    Reference::at_rest(skin, take.stereo(footage)?, &pictures, &settings).ok_or_else(|| {
        diagnose(take, footage, skin, &pictures).unwrap_or_else(|| no_face(take, &format!("neutral frame {frame}")))
    })
}

fn audition<'a>(footage: &'a Footage, skin: &'a Skin, settings: Settings) -> Result<Option<(usize, Reference<'a>)>> {
    let Some(cameras) = footage.stereo() else { return Ok(None) };
    let mut audition = Audition::new(skin, cameras, settings);
    let usual = ((SECONDS_APART * footage.clock.rate.fps()) as usize).min(footage.frames / CANDIDATES).max(1);
    let (mut next, mut faces, mut misses) = (0, 0, 0);
    let pairs = footage.pictures(0, 0..footage.frames)?.zip(footage.pictures(1, 0..footage.frames)?);
    for (frame, (first, second)) in pairs.enumerate() {
        let Some(pair) = first?.zip(second?).filter(|_| frame >= next) else { continue };
        // Searching for a face is slow, so the longer none shows, the fewer frames are tried.
        let found = audition.consider(frame, pair.into());
        (faces, misses) = if found { (faces + 1, 0) } else { (faces, misses + 1) };
        next = frame + usual * (1 + misses / 2);
        if faces == CANDIDATES {
            break;
        }
    }
    Ok(audition.finish())
}
