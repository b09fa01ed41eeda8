//! Finds each recording's camera, and that camera's view in the recording.

use std::collections::HashSet;
use std::path::PathBuf;

use mimetic_core::{Camera, Error, IoContext, Lens, Pose, Result, text};
use mimetic_files::canonical;
use mimetic_media::{Clip, Half};
use mimetic_vision::calibration::{Calibration, Wanted};

use crate::{Filming, Recording};

pub struct Views {
    pub cameras: Vec<Camera>,
    pub is_calibrated: bool,
    pub names: Vec<String>,
    pub unit: f64,
}

impl Views {
    /// Leaves each clip giving its camera's view.
    pub fn find(filming: &Filming, clips: &mut [Clip], warnings: &mut Vec<String>) -> Result<Self> {
        clips.iter_mut().zip(&filming.recordings).for_each(|(clip, recording)| clip.half = recording.half);
        let calibration = choose(filming, clips, warnings)?;
        let names = names(filming, calibration.as_ref());
        let Some(calibration) = calibration else {
            return Ok(Self {
                cameras: vec![guessed_camera(clips[0].size(), clips[0].pixel_aspect)],
                is_calibrated: false,
                names,
                unit: 1.0,
            });
        };
        frame_views(filming, &calibration, clips)?;
        let sizes: Vec<_> = clips.iter().map(|clip| (clip.size(), clip.path.as_path())).collect();
        let (cameras, unit) = calibration.cameras(&sizes)?;
        if let [first, second, ..] = &cameras[..]
            && !calibration.states_its_unit()
            && unit != 1.0
        {
            warnings.push(format!(
                "{} states no unit, and was read in {}, which puts the {}cameras {:.1} mm apart. `calibration_units` states it.",
                calibration.place(),
                if unit == 10.0 { "centimetres" } else { "metres" },
                if cameras.len() > 2 { "first two " } else { "" },
                (first.position() - second.position()).norm()
            ));
        }
        Ok(Self { cameras, is_calibrated: true, names, unit })
    }
}

/// About a phone's or a webcam's.
pub fn guessed_camera(size: [usize; 2], pixel_aspect: f64) -> Camera {
    let (focal, centre) = (size[0].max(size[1]) as f64, size.map(|length| length as f64 / 2.0 - 0.5));
    Camera { lens: Lens::new([focal / pixel_aspect, focal], centre, &[], false), size, pose: Pose::identity() }
}

/// The recordings' cameras. A lone camera goes without, unless the calibration names it, or is of one camera of its size.
fn choose(filming: &Filming, clips: &[Clip], warnings: &mut Vec<String>) -> Result<Option<Calibration>> {
    match (filming.calibration, clips.len()) {
        ([], 1) => return Ok(None),
        ([], _) => {
            return Err(Error::in_file(filming.place, "several cameras need a calibration")
                .remedy("make one with `mimetic calibrate`"));
        }
        _ => {}
    }
    let calibration = Calibration::read(filming.calibration, filming.calibration_millimetres)?;
    let wanted: Vec<Wanted> = filming
        .recordings
        .iter()
        .map(|Recording { name, media, .. }| Wanted { name: name.as_deref(), media })
        .collect();
    if let [clip] = clips
        && !calibration.has(&wanted[0])
        && !(calibration.count() == 1 && forms(clip, &[clip.half]).iter().any(|form| suits(&calibration, 0, form)))
    {
        warnings.push(format!(
            "{} does not say which camera filmed {}, so its lens is found from the take. To use a calibrated camera, give its `name`.",
            calibration.place(),
            clip.path.display()
        ));
        return Ok(None);
    }
    calibration.choose(&wanted).map(Some)
}

fn names(filming: &Filming, calibration: Option<&Calibration>) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |(view, Recording { name, media, .. }): (usize, &Recording)| {
        let stem = media.file_stem().map_or("camera".into(), |stem| stem.to_string_lossy());
        text::unique(name.as_deref().or_else(|| calibration?.name(view)).unwrap_or(&stem), &mut taken)
    };
    filming.recordings.iter().enumerate().map(name).collect()
}

fn suits(calibration: &Calibration, view: usize, clip: &Clip) -> bool {
    let likely = calibration.likely_size(view);
    (0..2).all(|axis| (likely[axis] as f64 / clip.size()[axis] as f64 - 1.0).abs() < 0.15)
}

/// Each of these halves, as a player shows it and then as it is stored.
fn forms(clip: &Clip, halves: &[Option<Half>]) -> Vec<Clip> {
    let halved = |mut form: Clip, half: &Option<Half>| {
        form.half = *half;
        form
    };
    let wholes = [clip.clone()].into_iter().chain(clip.as_stored());
    wholes.flat_map(|form| halves.iter().map(move |half| halved(form.clone(), half))).collect()
}

/// Finds each view in its recording: a half of it, or a picture that was calibrated before it was turned.
fn frame_views(filming: &Filming, calibration: &Calibration, clips: &mut [Clip]) -> Result<()> {
    let files = clips.iter().map(|clip| canonical(&clip.path).reading(&clip.path));
    let files: Vec<PathBuf> = files.collect::<Result<_>>()?;
    let partner = |view: usize| (0..files.len()).find(|&other| other != view && files[other] == files[view]);
    for (view, clip) in clips.iter_mut().enumerate() {
        let rest = partner(view).and_then(|other| filming.recordings[other].half).map(Half::other);
        let halves = match (clip.half.take().or(rest), partner(view)) {
            (None, Some(other)) => [0, 2].map(|first| Some(Half::ALL[first + usize::from(view > other)])).into(),
            (half, _) => vec![half],
        };
        let (tries, is_one_view) = (forms(clip, &halves), partner(view).is_some() && suits(calibration, view, clip));
        *clip = tries.iter().find(|form| suits(calibration, view, form)).unwrap_or(&tries[0]).clone();
        clip.half = clip.half.filter(|_| !is_one_view);
    }
    let repeats = |view: usize| {
        let is_same = |other: usize| clips[other].half.zip(clips[view].half).is_none_or(|(a, b)| a == b);
        (0..view).any(|other| files[other] == files[view] && is_same(other))
    };
    if (0..clips.len()).any(repeats) {
        let cameras = if clips.len() == 2 { "both" } else { "two" };
        let cause = format!("{cameras} cameras have the same `media`, and the same picture in it");
        return Err(Error::in_file(filming.place, cause).remedy(
            "name each camera's own recording; one that holds two views is twice the calibration's width or height",
        ));
    }
    Ok(())
}
