//! Chooses what patches alone track a take against: another take's neutral frame, its own, or its best frame.

use mimetic_capture::Footage;
use mimetic_core::{Camera, Error, Result};
use mimetic_track::{Audition, Reference, Settings, Skin};

use super::brief::unusable;
use super::diagnosis::{check_turn, diagnose};
use super::{Brief, check_neutral_frame};
use crate::Misfit;

/// The search for a best frame ends once this many have shown the face.
const CANDIDATES: usize = 6;
const SECONDS_APART: f64 = 0.4;

pub struct Chosen<'a> {
    pub reference: Reference<'a>,
    pub source: String,
    pub misfit: Misfit,
    pub warnings: Vec<String>,
}

/// Fails on a face that is too far from the rig, given the reference in words.
pub type Judge<'a> = &'a dyn Fn(&str, Misfit) -> Result<Option<String>>;

/// What the calibration's fault is, if the face in this frame shows one.
fn blame(take: &Brief, skin: &Skin, frame: usize) -> Option<Error> {
    diagnose(take, skin, &take.footage.pair(frame).ok()??)
}

/// By dense stereo between the take's first two `cameras`.
pub fn choose_reference<'a>(
    take: &'a Brief,
    cameras: &'a [Camera; 2],
    skin: &'a Skin,
    settings: Settings,
    judge: Judge,
) -> Result<Chosen<'a>> {
    let footage = &take.footage;
    let (frame, mut reference, mut source) = match take.neutral_frame {
        Some(frame) => (frame, neutral_reference(take, frame, skin, settings)?, format!("neutral frame {frame}")),
        None => {
            let (frame, reference) = audition(footage, cameras, skin, settings)?
                .ok_or_else(|| blame(take, skin, footage.frames / 2).unwrap_or_else(|| take.no_face("the take")))?;
            (
                frame,
                widened(reference, footage, frame, false)?,
                format!("frame {frame}, whose expression was estimated"),
            )
        }
    };
    let (mut warnings, mut expression_is_estimated) = (Vec::new(), take.neutral_frame.is_none());
    if let Some(other @ Brief { neutral_frame: Some(frame), name, .. }) = take.neutral_take.as_deref() {
        if reference.borrow_from(neutral_reference(other, *frame, skin, settings)?) {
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
    let misfit = Misfit { millimetres: reference.misfit(), expression_is_estimated, noise: 0.0 };
    judge(&source, misfit).map_err(|error| blame(take, skin, frame).unwrap_or(error))?;
    warnings.extend(check_turn(take, reference.cameras())?);
    Ok(Chosen { misfit, reference, source, warnings })
}

fn neutral_reference<'a>(take: &Brief, frame: usize, skin: &'a Skin, settings: Settings) -> Result<Reference<'a>> {
    check_neutral_frame(&take.file, Some(frame), take.footage.frames)?;
    let (cameras, pictures) = (take.footage.stereo().zip(take.footage.pair(frame)?))
        .ok_or_else(|| unusable(&take.file, format!("a camera dropped frame {frame}")))?;
    let found = Reference::at_rest(skin, cameras, &pictures, &settings).ok_or_else(|| {
        diagnose(take, skin, &pictures).unwrap_or_else(|| take.no_face(&format!("neutral frame {frame}")))
    })?;
    widened(found, &take.footage, frame, true)
}

fn widened<'a>(reference: Reference<'a>, footage: &Footage, frame: usize, is_at_rest: bool) -> Result<Reference<'a>> {
    Ok(match footage.cameras.len() {
        2 => reference,
        _ => reference.widened(&footage.cameras, &footage.moment(frame)?, is_at_rest),
    })
}

fn audition<'a>(
    footage: &Footage,
    cameras: &'a [Camera; 2],
    skin: &'a Skin,
    settings: Settings,
) -> Result<Option<(usize, Reference<'a>)>> {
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
