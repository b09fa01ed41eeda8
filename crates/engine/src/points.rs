//! `points.bin`: what tracking measured, as one record of fixed size for each frame.
//! docs/results.md gives the layout.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use mimetic_core::{Camera, FrameState, IoContext, Observation, PixelMatch, Result, SurfacePoint, Vec3};
use mimetic_files::{read_at, sync};
use mimetic_solve::Measured;
use mimetic_track::Tracked;

/// Gives back the frames of a range, counted from the first that was tracked.
pub type ReadFrames<'a> = &'a (dyn Fn(Range<usize>) -> Result<Vec<Measured>> + Sync);

const STEPS_PER_PIXEL: f32 = 256.0;
const STEPS_PER_MM: f32 = 1000.0;

/// An observation. Pixels and depth are kept as small differences from the position.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Packed {
    position: [f32; 3],
    pixels: [[i16; 2]; 2],
    height: i16,
    certainty: [i8; 6],
    normal: [i8; 3],
    /// Each view's, then the surface's.
    confidences: [u8; 3],
    /// Each view's camera, exclusive-or its place here.
    cameras: [u8; 2],
}

fn pack(seen: &Observation, cameras: &[Camera]) -> Packed {
    let position = if seen.confidence() > 0.0 { seen.position } else { seen.surface.position };
    let pixel = |view: usize| {
        let expected = cameras[usize::from(seen.views[view].camera)].project(&position.cast());
        [0, 1].map(|axis| ((seen.views[view].pixel[axis] - expected[axis] as f32) * STEPS_PER_PIXEL).round() as i16)
    };
    let signed = |value: f32| (value * 127.0).round() as i8;
    Packed {
        position: position.into(),
        pixels: [0, 1].map(|view| if seen.views[view].confidence > 0.0 { pixel(view) } else { [0; 2] }),
        height: (seen.surface.normal.dot(&(seen.surface.position - position)) * STEPS_PER_MM).round() as i16,
        certainty: seen.certainty.map(signed),
        normal: seen.surface.normal.map(signed).into(),
        confidences: [seen.views[0].confidence, seen.views[1].confidence, seen.surface.confidence]
            .map(|c| (c * 255.0).round() as u8),
        cameras: [0, 1]
            .map(|view| if seen.views[view].confidence > 0.0 { seen.views[view].camera ^ view as u8 } else { 0 }),
    }
}

#[inline(always)]
fn unpack(packed: &Packed, cameras: &[Camera]) -> Observation {
    let position = Vec3::from(packed.position);
    let confidences = packed.confidences.map(|byte| f32::from(byte) / 255.0);
    let mut views = [PixelMatch::default(); 2];
    for view in (0..2).filter(|&view| confidences[view] > 0.0) {
        let camera = packed.cameras[view] ^ view as u8;
        let Some(seen_by) = cameras.get(usize::from(camera)) else { continue };
        let expected = seen_by.project(&position.cast());
        let pixel = [0, 1].map(|axis| expected[axis] as f32 + f32::from(packed.pixels[view][axis]) / STEPS_PER_PIXEL);
        views[view] = PixelMatch { pixel, confidence: confidences[view], camera };
    }
    let normal = Vec3::from(packed.normal.map(f32::from)).try_normalize(0.5).unwrap_or_default();
    Observation {
        position,
        certainty: packed.certainty.map(|entry| f32::from(entry) / 127.0),
        views,
        surface: SurfacePoint {
            position: position + normal * (f32::from(packed.height) / STEPS_PER_MM),
            normal,
            confidence: confidences[2],
        },
    }
}

pub struct PointWriter<'a> {
    path: &'a Path,
    file: BufWriter<File>,
    cameras: &'a [Camera],
}

impl<'a> PointWriter<'a> {
    /// Adds to the end of `file`, which is at `path`.
    pub fn new(file: File, path: &'a Path, cameras: &'a [Camera]) -> Self {
        Self { path, file: BufWriter::new(file), cameras }
    }

    pub fn push(&mut self, frame: &Tracked) -> Result<()> {
        let state: Vec<f32> = frame.state.values().map(|value| value as f32).collect();
        let points: Vec<Packed> = frame.observations.iter().map(|seen| pack(seen, self.cameras)).collect();
        self.file.write_all(bytemuck::cast_slice(&state)).writing(self.path)?;
        self.file.write_all(bytemuck::cast_slice(&points)).writing(self.path)
    }

    /// Gives the bytes that are now safely on the disk.
    pub fn save(&mut self) -> Result<u64> {
        self.file.flush().and_then(|()| sync(self.file.get_ref())).writing(self.path)?;
        Ok(self.file.get_ref().metadata().writing(self.path)?.len())
    }
}

pub struct PointReader<'a> {
    path: PathBuf,
    file: File,
    cameras: &'a [Camera],
    muscles: usize,
    anchors: usize,
}

impl<'a> PointReader<'a> {
    /// `file` is at `path`, or was.
    pub fn new(file: File, path: &Path, cameras: &'a [Camera], muscles: usize, anchors: usize) -> Self {
        Self { path: path.to_owned(), file, cameras, muscles, anchors }
    }

    /// Writes these many frames as they are stored.
    pub fn copy(&self, frames: usize, out: &mut dyn Write) -> std::io::Result<()> {
        let mut record = vec![0; 4 * self.record_words()];
        (0..frames).try_for_each(|frame| {
            let start = frame * record.len();
            read_at(&self.file, &mut record, start as u64)?;
            out.write_all(&record)
        })
    }

    /// Whether the file is as long as a take of this many frames makes it.
    pub fn holds(&self, frames: usize) -> bool {
        self.file.metadata().is_ok_and(|file| file.len() == (4 * self.record_words() * frames) as u64)
    }

    fn record_words(&self) -> usize {
        self.muscles + 6 + self.anchors * size_of::<Packed>() / 4
    }

    pub fn read(&self, frames: Range<usize>) -> Result<Vec<Measured>> {
        self.unpacked(frames, self.cameras)
    }

    /// Quicker, since it leaves out where each camera saw each point.
    pub fn read_without_pixels(&self, frames: Range<usize>) -> Result<Vec<Measured>> {
        self.unpacked(frames, &[])
    }

    fn unpacked(&self, frames: Range<usize>, cameras: &[Camera]) -> Result<Vec<Measured>> {
        let mut record = vec![0.0f32; self.record_words()];
        let frame = |frame: usize| {
            let start = frame * size_of_val(&record[..]);
            read_at(&self.file, bytemuck::cast_slice_mut(&mut record), start as u64).reading(&self.path)?;
            let (values, points) = record.split_at(self.muscles + 6);
            let mut start = FrameState::neutral(self.muscles);
            start.values_mut().zip(values).for_each(|(value, stored)| *value = f64::from(*stored));
            let observations = bytemuck::cast_slice(points).iter().map(|packed| unpack(packed, cameras)).collect();
            Ok(Measured { start, observations })
        };
        frames.map(frame).collect()
    }
}
