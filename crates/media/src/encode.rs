use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use mimetic_core::{Clock, Image, IoContext, Result};

use crate::ffmpeg::{self, Process};

/// Writes grey pictures as H.264 with a timecode.
pub struct Encoder {
    path: PathBuf,
    process: Process,
}

impl Encoder {
    pub fn create(path: &Path, [width, height]: [usize; 2], clock: &Clock) -> Result<Self> {
        let mut command = ffmpeg::command("ffmpeg");
        command.args(["-y", "-f", "rawvideo", "-pix_fmt", "gray", "-s", &format!("{width}x{height}")]);
        command.args([
            "-r",
            &clock.rate.to_string(),
            "-i",
            "-",
            "-c:v",
            "libx264",
            "-preset",
            "veryfast",
            "-crf",
            "14",
        ]);
        command.args(["-threads", "1", "-pix_fmt", "yuv420p", "-timecode", &clock.start.to_string()]);
        command.arg(ffmpeg::local(path)).stdin(Stdio::piped());
        Ok(Self { path: path.to_owned(), process: Process::start(&mut command)? })
    }

    pub fn write(&mut self, picture: &Image<u8>) -> Result<()> {
        let written = self.process.child.stdin.as_mut().expect("stdin is piped").write_all(&picture.pixels);
        // A broken pipe only means that ffmpeg has stopped; it knows why.
        written.map_err(|error| self.process.finish().err().map_or(error, std::io::Error::other)).writing(&self.path)
    }

    pub fn finish(mut self) -> Result<()> {
        self.process.finish().map_err(std::io::Error::other).writing(&self.path)
    }
}
