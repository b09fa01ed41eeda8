use std::ops::Range;

use mimetic_core::{Camera, Clock, Error, Picture, Rate, Result};
use mimetic_media::{Clip, Half, Pictures, Sound};
use mimetic_vision::calibration::{Calibration, Wanted};

use crate::sync::delay;
use crate::take::Take;

/// A take's two recordings, calibrated and in step.
#[derive(Debug, Clone)]
pub struct Footage {
    pub cameras: [Camera; 2],
    /// The millimetres in the calibration's unit, as it was read.
    pub unit: f64,
    pub clock: Clock,
    /// The frame periods that both recordings span.
    pub frames: usize,
    pub warnings: Vec<String>,
    pub clips: [Clip; 2],
    /// Where frame 0 is in each recording.
    pub starts: [usize; 2],
}

impl Footage {
    pub fn open(take: &Take) -> Result<Self> {
        Self::with(take, true)
    }

    /// From the recordings' headers: enough to tell when they are, but not to track them.
    pub fn glance(take: &Take) -> Result<Self> {
        Self::with(take, false)
    }

    fn with(take: &Take, is_thorough: bool) -> Result<Self> {
        let [first, second] = take.pair()?;
        let open = if is_thorough { Clip::open } else { Clip::glance };
        let (first, second) = rayon::join(|| open(&first.media), || open(&second.media));
        let (mut clips, mut warnings) = ([first?, second?], Vec::new());
        let wanted =
            take.pair()?.each_ref().map(|camera| Wanted { name: camera.name.as_deref(), media: &camera.media });
        let calibration =
            Calibration::read(&take.setup.calibration, take.setup.calibration_millimetres)?.choose(wanted)?;
        frame_views(take, &calibration, &mut clips)?;
        let (cameras, unit) = calibration.cameras(clips.each_ref().map(|clip| (clip.size(), clip.path.as_path())))?;
        if !calibration.states_its_unit() && unit != 1.0 {
            warnings.push(format!(
                "{} states no unit, and was read in {}, which puts the cameras {:.1} mm apart. `calibration_units` states it.",
                take.calibration_name(),
                if unit == 10.0 { "centimetres" } else { "metres" },
                (cameras[0].position() - cameras[1].position()).norm()
            ));
        }
        warnings.extend(clips.iter().filter_map(cut_short));
        warnings.dedup();
        let rate = shared_rate(take, &clips)?;
        let delay = match take.pair()?.each_ref().map(|camera| camera.offset) {
            [None, None] => delay(&clips, is_thorough, &mut warnings)?,
            [first, second] => first.unwrap_or(0) - second.unwrap_or(0),
        };
        let [first, second] = &clips;
        let starts = [delay.max(0) as usize, delay.min(0).unsigned_abs() as usize];
        let frames = first.periods().saturating_sub(starts[0]).min(second.periods().saturating_sub(starts[1]));
        if frames == 0 {
            let cause = format!("the recordings do not overlap: they start {} frames apart", delay.unsigned_abs());
            return Err(Error::in_file(&take.file, cause)
                .remedy("if their timecodes or numbers are not in step, give each camera an `offset`"));
        }
        let start = (0..2).find_map(|view| Some(clips[view].timecode?.plus(starts[view] as i64, rate)));
        Ok(Self { cameras, unit, clock: Clock::new(rate, start.unwrap_or_default()), frames, warnings, clips, starts })
    }

    /// One camera's pictures for these frames.
    pub fn pictures(&self, view: usize, frames: Range<usize>) -> Result<Pictures> {
        self.clips[view].pictures(self.starts[view] + frames.start..self.starts[view] + frames.end)
    }

    /// From the first camera that recorded any, between these seconds after frame 0.
    pub fn sound(&self, seconds: Range<f64>) -> Option<Sound> {
        let fps = self.clock.rate.fps();
        self.clips.iter().zip(self.starts).find_map(|(clip, first)| {
            let start = clip.sound_at? + first as f64 / fps;
            Some(Sound { file: clip.path.clone(), seconds: start + seconds.start..start + seconds.end })
        })
    }

    /// Both pictures of a frame, unless a camera dropped it.
    pub fn pair(&self, frame: usize) -> Result<Option<[Picture; 2]>> {
        let picture = |view: usize| self.pictures(view, frame..frame + 1)?.next().unwrap_or(Ok(None));
        let (first, second) = rayon::join(|| picture(0), || picture(1));
        Ok(first?.zip(second?).map(Into::into))
    }
}

pub fn cut_short(clip: &Clip) -> Option<String> {
    let warning = || {
        format!(
            "{} is cut short or damaged, so only its first {} frames are used. Copy it from the recorder again.",
            clip.path.display(),
            clip.periods()
        )
    };
    clip.is_cut_short.then(warning)
}

/// Finds each view in its recording: a half of it, or a picture that was calibrated before it was turned.
fn frame_views(take: &Take, calibration: &Calibration, clips: &mut [Clip; 2]) -> Result<()> {
    let is_shared = crate::session::resolved(&clips[0].path)? == crate::session::resolved(&clips[1].path)?;
    for (view, clip) in clips.iter_mut().enumerate() {
        let likely = calibration.likely_size(view);
        let suits =
            |clip: &Clip| (0..2).all(|axis| (likely[axis] as f64 / clip.size()[axis] as f64 - 1.0).abs() < 0.15);
        let other = take.cameras[1 - view].half.map(|half| Half::ALL[half as usize ^ 1]);
        let halves = match take.cameras[view].half.or(other.filter(|_| is_shared)) {
            None if is_shared => vec![Some(Half::ALL[view]), Some(Half::ALL[view + 2])],
            half => vec![half],
        };
        let mut unturned = clip.clone();
        let forms = [clip.clone()].into_iter().chain(unturned.ignore_turn().then_some(unturned));
        let halved = |mut form: Clip, half: &Option<Half>| {
            form.half = *half;
            form
        };
        let tries: Vec<Clip> =
            forms.flat_map(|form| halves.iter().map(move |half| halved(form.clone(), half))).collect();
        let is_one_view = is_shared && suits(clip);
        *clip = tries.iter().find(|form| suits(form)).unwrap_or(&tries[0]).clone();
        clip.half = clip.half.filter(|_| !is_one_view);
    }
    if is_shared && (clips[0].half == clips[1].half || clips[0].half.is_none()) {
        return Err(Error::in_file(&take.file, "both cameras have the same `media`, and the same picture in it")
            .remedy(
                "name each camera's own recording; one that holds both is twice the calibration's width or height",
            ));
    }
    Ok(())
}

fn shared_rate(take: &Take, clips: &[Clip; 2]) -> Result<Rate> {
    let filmed = clips.iter().map(|clip| (clip.rate, clip.path.display().to_string()));
    let mut stated =
        filmed.chain([(take.setup.rate, "`fps`".to_owned())]).filter_map(|(rate, source)| Some((rate?, source)));
    let Some((rate, source)) = stated.next() else {
        return Err(Error::in_file(&take.file, "numbered images have no frame rate")
            .remedy("add a line such as `fps = 60` at the top of this file"));
    };
    match stated.find(|(other, _)| *other != rate) {
        None => Ok(rate),
        Some((other, other_source)) => Err(Error::in_file(
            &take.file,
            format!("{source} has {rate} frames a second, but {other_source} has {other}"),
        )
        .remedy("record both cameras at one rate; a video needs no `fps`")),
    }
}
