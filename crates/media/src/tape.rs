//! A recording that is being made.

use std::path::Path;
use std::process::Stdio;

use mimetic_core::{Clock, Image, Result};

use crate::{Encoder, ffmpeg};

/// Matroska that keeps the skin's grain, is quick to write, and plays up to its last moments if it is never finished.
/// `Pixel` is a grey level, or red, green and blue.
pub struct Tape<Pixel>(Encoder<Pixel>);

impl<Pixel: bytemuck::Pod> Tape<Pixel> {
    /// Its pixels are so much wider than high. Pictures that were flipped back are kept mirrored again.
    pub fn create(path: &Path, (size, aspect): ([usize; 2], f64), is_mirrored: bool, clock: &Clock) -> Result<Self> {
        let (given, kept) = match (size_of::<Pixel>(), size.iter().all(|side| side.is_multiple_of(2))) {
            (1, _) => (b"Y800", "gray"),
            (_, true) => (b"RGB\x18", "yuv420p"),
            (_, false) => (b"RGB\x18", "yuv444p"),
        };
        let mut command = ffmpeg::command("ffmpeg");
        // IVF is bare pictures with their frames' numbers, so one that is missed costs nothing and shifts nothing.
        command.args(["-probesize", "32", "-f", "ivf", "-c:v", "rawvideo", "-i", "-"]).stdin(Stdio::piped());
        command.args(["-vf", &format!("setsar={aspect},{}", if is_mirrored { "hflip" } else { "null" })]);
        command.args(["-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-crf", "14", "-g", "30"]);
        command.args(["-pix_fmt", kept, "-colorspace", "smpte170m", "-metadata", &format!("timecode={}", clock.start)]);
        command.args(["-cluster_time_limit", "200", "-flush_packets", "1", "-f", "matroska"]).arg(ffmpeg::local(path));
        // Ctrl+C must not reach it before the last pictures do. On Windows it has a console of its own.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (mut encoder, sides) = (Encoder::running(command, path)?, size.map(|side| (side as u16).to_le_bytes()));
        let rate = clock.rate.ratio().map(u32::to_le_bytes);
        encoder.write_bytes(
            &[&b"DKIF\0\0\x20\0"[..], given, sides.as_flattened(), rate.as_flattened(), &[0; 8]].concat(),
        )?;
        Ok(Self(encoder))
    }

    /// Frames come in order, from 0.
    pub fn write(&mut self, frame: usize, picture: &Image<Pixel>) -> Result<()> {
        let bytes = size_of_val(&picture.pixels[..]) as u32;
        self.0.write_bytes(&[&bytes.to_le_bytes()[..], &(frame as u64).to_le_bytes()].concat())?;
        self.0.write(picture)
    }

    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}
