use std::ops::Range;
use std::path::Path;

use mimetic_core::{Camera, Clock, Error, Picture, Rate, Result};
use mimetic_media::{Clip, Pictures, Sound};
use mimetic_vision::calibration;

use crate::take::Take;

/// A take's two recordings, calibrated and in step.
#[derive(Debug, Clone)]
pub struct Footage {
    pub cameras: [Camera; 2],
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
        Self::with(take, Clip::open)
    }

    /// From the recordings' headers: enough to tell when they are, but not to track them.
    pub fn glance(take: &Take) -> Result<Self> {
        Self::with(take, Clip::glance)
    }

    fn with(take: &Take, open: fn(&Path) -> Result<Clip>) -> Result<Self> {
        let (first, second) = rayon::join(|| open(&take.cameras[0].media), || open(&take.cameras[1].media));
        let clips = [first?, second?];
        let cameras =
            calibration::read(&take.calibration, clips.each_ref().map(|clip| (clip.size, clip.path.as_path())))?;
        let rate = shared_rate(take, &clips)?;

        let mut warnings = Vec::new();
        let [first, second] = &clips;
        // How many periods after the first recording the second begins.
        let delay = match (take.cameras.each_ref().map(|camera| camera.offset), first.timecode.zip(second.timecode)) {
            ([None, None], Some((first, second))) => second.since(first, rate),
            ([None, None], None) => match first.first_number.zip(second.first_number) {
                Some((first, second)) => second.wrapping_sub(first) as i64,
                None => {
                    if first.periods() != second.periods() {
                        warnings.push("The recordings differ in length and share no timecode; they were taken to start together. If they do not, give a camera an `offset`.".to_owned());
                    }
                    0
                }
            },
            ([first, second], _) => first.unwrap_or(0) - second.unwrap_or(0),
        };
        let starts = [delay.max(0) as usize, delay.min(0).unsigned_abs() as usize];
        let frames = first.periods().saturating_sub(starts[0]).min(second.periods().saturating_sub(starts[1]));
        if frames == 0 {
            let cause = format!("the recordings do not overlap: they start {} frames apart", delay.unsigned_abs());
            return Err(Error::in_file(&take.file, cause)
                .remedy("if their timecodes or numbers are not in step, give each camera an `offset`"));
        }
        let start = (0..2).find_map(|view| Some(clips[view].timecode?.plus(starts[view] as i64, rate)));
        Ok(Self { cameras, clock: Clock::new(rate, start.unwrap_or_default()), frames, warnings, clips, starts })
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

fn shared_rate(take: &Take, clips: &[Clip; 2]) -> Result<Rate> {
    let filmed = clips.iter().map(|clip| (clip.rate, clip.path.display().to_string()));
    let mut stated =
        filmed.chain([(take.setup.rate, "`fps`".to_owned())]).filter_map(|(rate, source)| Some((rate?, source)));
    let Some((rate, source)) = stated.next() else {
        return Err(Error::in_file(&take.file, "numbered images have no frame rate")
            .remedy("add a line such as `fps = 60` at the top"));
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
