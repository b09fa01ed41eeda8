use std::io::Write;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mimetic_core::{Clock, Image, IoContext, Result};

use crate::ffmpeg::{self, Process};
use crate::{Clip, Sound};

/// Writes H.264 with a timecode. `Pixel` is a grey level, or red, green and blue.
pub struct Encoder<Pixel = u8> {
    path: PathBuf,
    process: Process,
    pixel: PhantomData<Pixel>,
}

fn piped(pixels: &str, [width, height]: [usize; 2], clock: &Clock) -> Command {
    let mut command = ffmpeg::command("ffmpeg");
    command.args(["-y", "-f", "rawvideo", "-pix_fmt", pixels, "-s", &format!("{width}x{height}")]);
    command.args(["-r", &clock.rate.to_string(), "-i", "-"]).stdin(Stdio::piped());
    command
}

impl Encoder {
    /// As a camera would record.
    pub fn create(path: &Path, size: [usize; 2], clock: &Clock) -> Result<Self> {
        let mut command = piped("gray", size, clock);
        command.args(["-crf", "14", "-threads", "1", "-timecode", &clock.start.to_string()]);
        Self::start(command, path)
    }
}

impl Encoder<[u8; 3]> {
    /// An MP4 for any player, which is quick to scrub.
    pub fn for_viewing(path: &Path, size: [usize; 2], clock: &Clock, sound: Option<&Sound>) -> Result<Self> {
        let mut command = in_colour(size, clock, sound)?;
        command.args(["-crf", "23", "-f", "mp4"]);
        Self::start(command, path)
    }

    /// A QuickTime for an animator's viewport, turned so many degrees clockwise.
    pub fn for_plate(path: &Path, clip: &Clip, clock: &Clock, sound: Option<&Sound>, turn: i32) -> Result<Self> {
        let turned = match turn.rem_euclid(360) {
            0 => "null".to_owned(),
            90 => "transpose=clock".to_owned(),
            180 => "hflip,vflip".to_owned(),
            270 => "transpose=cclock".to_owned(),
            degrees => format!("rotate={0}:ow=rotw({0}):oh=roth({0})", f64::from(degrees).to_radians()),
        };
        let mut command = in_colour(clip.size(), clock, sound)?;
        // Viewports take every pixel for a square.
        let squared = format!("scale=round(iw*{}):ih,setsar=1", clip.pixel_aspect);
        command.args(["-vf", &format!("{squared},{turned},pad=ceil(iw/2)*2:ceil(ih/2)*2"), "-crf", "18"]);
        command.args(["-c:a", "pcm_s16le", "-metadata", "comment=Mimetic", "-f", "mov"]);
        Self::start(command, path)
    }
}

fn in_colour(size: [usize; 2], clock: &Clock, sound: Option<&Sound>) -> Result<Command> {
    let mut command = piped("rgb24", size, clock);
    if let Some(sound) = sound {
        sound.feed_in_stereo(&mut command)?;
    }
    // ffmpeg refuses a timecode at some other rates.
    if [24, 25, 30, 48, 50, 60].contains(&clock.rate.nominal()) {
        command.args(["-timecode", &clock.start.to_string()]);
    }
    command.args(["-g", "12", "-bf", "0", "-colorspace", "smpte170m", "-movflags", "+faststart"]);
    Ok(command)
}

impl<Pixel: bytemuck::Pod> Encoder<Pixel> {
    fn start(mut command: Command, path: &Path) -> Result<Self> {
        command.args(["-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p"]).arg(ffmpeg::local(path));
        Self::running(command, path)
    }

    pub(crate) fn running(mut command: Command, path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), process: Process::start(&mut command)?, pixel: PhantomData })
    }

    pub fn write(&mut self, picture: &Image<Pixel>) -> Result<()> {
        self.write_bytes(bytemuck::cast_slice(&picture.pixels))
    }

    pub(crate) fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let written = self.process.child.stdin.as_mut().expect("stdin is piped").write_all(bytes);
        // A broken pipe only means that ffmpeg has stopped; it knows why.
        written.map_err(|error| self.process.finish().err().map_or(error, std::io::Error::other)).writing(&self.path)
    }

    pub fn finish(mut self) -> Result<()> {
        self.process.finish().map_err(std::io::Error::other).writing(&self.path)
    }
}
