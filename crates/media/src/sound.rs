//! Stretches of sound, from a video or a sound recorder's files.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use mimetic_core::{Error, IoContext, Result};

use crate::ffmpeg::{self, Process};
use crate::probe::Probe;

const SAMPLES_PER_SECOND: f64 = 48_000.0;

/// A stretch of a file's sound.
#[derive(Debug, Clone)]
pub struct Sound {
    pub file: PathBuf,
    /// In that file. Whatever lies beyond its ends is silence.
    pub seconds: Range<f64>,
}

fn samples(seconds: f64) -> u64 {
    (seconds * SAMPLES_PER_SECOND).round() as u64
}

impl Sound {
    /// Adds it as the next input, cut to length. Only output options may follow.
    pub(crate) fn feed(&self, command: &mut Command) {
        // Compressed sound needs a run-up before its first sample is right.
        let (Range { start, end }, sought) = (&self.seconds, (self.seconds.start - 1.0).floor());
        if sought > 0.0 {
            command.args(["-ss", &sought.to_string()]);
        }
        command.args(["-protocol_whitelist", "file", "-i"]).arg(ffmpeg::local(&self.file));
        let filters = format!(
            "aresample={SAMPLES_PER_SECOND}:first_pts=0,atrim=start_sample={},asetpts=N/SR/TB,adelay={}S:all=1,apad,atrim=end_sample={}",
            samples(start - sought.max(0.0)),
            samples(-start),
            samples(end - start)
        );
        command.args(["-af", &filters, "-map_metadata", "-1"]);
    }

    /// As 24-bit Broadcast Wave, stamped with the seconds since midnight at which it starts.
    pub fn write_wave(&self, path: &Path, starts_at: f64) -> Result<()> {
        let mut command = ffmpeg::command("ffmpeg");
        self.feed(command.args(["-nostdin", "-y"]));
        command.args(["-map", "0:a:0", "-c:a", "pcm_s24le", "-write_bext", "1", "-rf64", "auto", "-f", "wav"]);
        command.args([
            "-metadata",
            &format!("time_reference={}", samples(starts_at)),
            "-metadata",
            "originator=Mimetic",
        ]);
        Process::start(command.arg(ffmpeg::local(path)))?.finish().map_err(std::io::Error::other).writing(path)
    }
}

/// The seconds since midnight that a Broadcast Wave file spans.
pub fn recorded_span(path: &Path) -> Result<Range<f64>> {
    let probe = Probe::of(path, false)?.map_err(|why| {
        Error::in_file(path, format!("the sound cannot be read: {why}")).remedy("copy it from the recorder again")
    })?;
    let span = || {
        let stream = probe.stream("audio")?;
        let start = probe.tag("time_reference")?.parse::<f64>().ok()? / stream.sample_rate.parse::<f64>().ok()?;
        Some(start..start + probe.seconds(stream)?)
    };
    span().ok_or_else(|| Error::in_file(path, "it has no timecode").remedy("give the recorder's Broadcast Wave files"))
}
