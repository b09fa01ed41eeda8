use std::io::Write;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mimetic_core::{Clock, Image, IoContext, Result};

use crate::ffmpeg::{self, Process};

/// Writes H.264 with a timecode. `Pixel` is a grey level, or red, green and blue.
pub struct Encoder<Pixel = u8> {
    path: PathBuf,
    process: Process,
    pixel: PhantomData<Pixel>,
}

/// Where a video takes its sound from.
#[derive(Debug, Clone)]
pub struct Sound {
    pub file: PathBuf,
    /// In that file.
    pub seconds: Range<f64>,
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
        let mut command = piped("rgb24", size, clock);
        if let Some(Sound { file, seconds }) = sound {
            command.args([
                "-ss",
                &format!("{:.6}", seconds.start),
                "-t",
                &format!("{:.6}", seconds.end - seconds.start),
            ]);
            command.args(["-protocol_whitelist", "file", "-i"]).arg(ffmpeg::local(file));
            command.args([
                "-map",
                "0:v",
                "-map",
                "1:a:0",
                "-map_metadata",
                "-1",
                "-c:a",
                "aac",
                "-ac",
                "2",
                "-ar",
                "48000",
            ]);
        }
        // ffmpeg refuses a timecode at some other rates, and it is burnt in anyway.
        if [24, 25, 30, 48, 50, 60].contains(&clock.rate.nominal()) {
            command.args(["-timecode", &clock.start.to_string()]);
        }
        command.args([
            "-crf",
            "23",
            "-g",
            "12",
            "-bf",
            "0",
            "-colorspace",
            "smpte170m",
            "-movflags",
            "+faststart",
            "-f",
            "mp4",
        ]);
        Self::start(command, path)
    }
}

impl<Pixel: bytemuck::Pod> Encoder<Pixel> {
    fn start(mut command: Command, path: &Path) -> Result<Self> {
        command.args(["-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p"]).arg(ffmpeg::local(path));
        Ok(Self { path: path.to_owned(), process: Process::start(&mut command)?, pixel: PhantomData })
    }

    pub fn write(&mut self, picture: &Image<Pixel>) -> Result<()> {
        let written =
            self.process.child.stdin.as_mut().expect("stdin is piped").write_all(bytemuck::cast_slice(&picture.pixels));
        // A broken pipe only means that ffmpeg has stopped; it knows why.
        written.map_err(|error| self.process.finish().err().map_or(error, std::io::Error::other)).writing(&self.path)
    }

    pub fn finish(mut self) -> Result<()> {
        self.process.finish().map_err(std::io::Error::other).writing(&self.path)
    }
}
