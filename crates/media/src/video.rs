use std::io::Read;
use std::ops::Range;
use std::path::Path;

use mimetic_core::{Error, Image, IoContext, Picture, Rate, Result};

use crate::clip::{Clip, Colours, MOST_PERIODS, Pictures, Source};
use crate::ffmpeg::{self, Process};
use crate::probe::{Packet, Probe, Stream};

/// A seek aims this many seconds early, since files index their frames by when they are decoded.
const RUN_UP: f64 = 1.0;

/// The furthest that a picture is stored from its place, and the longest that a last one is held, in frames.
const REORDERED: usize = 16;
const HELD: usize = 2;

/// How a video is decoded.
#[derive(Debug, Clone)]
pub struct Layout {
    /// Whether its luma is anything but a plane of bytes.
    deep: bool,
    /// Whether the metadata's turn is applied, and whether that is a quarter turn.
    turns: bool,
    on_its_side: bool,
    /// The first picture's time, if decoding from a key frame gives the same pictures as from the start.
    seekable_from: Option<f64>,
}

impl Layout {
    pub fn unturned(&self) -> Option<Self> {
        self.on_its_side.then(|| Self { turns: false, on_its_side: false, ..self.clone() })
    }
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> Error {
    let error = Error::in_file(path, format!("the video cannot be read: {why}"));
    match error.cause().contains("moov atom") {
        true => {
            error.remedy("it was cut short before its index, so no frame can be found; copy it from the recorder again")
        }
        false => error.remedy("check that it plays, and copy it from the recorder again"),
    }
}

/// Whether no picture that is stored after a key frame is shown before it, and so needs what came earlier.
fn keys_stand_alone(packets: &[&Packet], times: &[f64]) -> bool {
    let mut key = f64::NEG_INFINITY;
    packets.iter().zip(times).all(|(packet, &time)| {
        key = if packet.flags.contains('K') { time } else { key };
        time >= key
    })
}

pub fn open(path: &Path, every_frame: bool) -> Result<Clip> {
    let probe = Probe::of(path, every_frame)?.map_err(|why| unreadable(path, why))?;
    let stream = probe.stream("video").ok_or_else(|| unreadable(path, "it holds no pictures"))?;
    let rate: Rate = stream.r_frame_rate.parse().map_err(|error: Error| unreadable(path, error.cause()))?;

    // An edit list hides the packets flagged D.
    let is_shown = |packet: &&Packet| packet.stream_index == stream.index && !packet.flags.contains('D');
    let shown: Vec<&Packet> = probe.packets.iter().filter(is_shown).collect();
    let times: Option<Vec<f64>> = shown.iter().map(|packet| packet.pts_time.parse().ok()).collect();
    let first = times.iter().flatten().copied().fold(f64::INFINITY, f64::min);
    let period = |seconds: f64| (seconds * rate.fps()).round() as usize;
    let mut present: Vec<usize> = match (&times, probe.seconds(stream)) {
        (_, Some(seconds)) if !every_frame => (0..period(seconds).min(MOST_PERIODS + 1)).collect(),
        _ if !every_frame => return open(path, true),
        (Some(times), _) => times.iter().map(|time| period(time - first)).collect(),
        (None, _) => (0..shown.len()).collect(),
    };
    let promised = stream.duration.parse().map_or(0, period);
    let is_cut_short = every_frame
        && (probe.complaint.is_some()
            || probe.ends_abruptly(path.metadata().reading(path)?.len())
            || promised > present.iter().max().map_or(0, |last| last + 3) + HELD.max(promised / 50));
    // The last packet may be only a part of one, and pictures are stored a little out of order.
    let whole = if is_cut_short { present.pop().and_then(|_| present.len().checked_sub(1)) } else { None };
    present.sort_unstable();
    present.dedup();
    let first_gap = whole.and_then(|last| {
        (last.saturating_sub(REORDERED).max(1)..present.len()).find(|&at| present[at] > present[at - 1] + 1)
    });
    present.truncate(first_gap.unwrap_or(present.len()));
    if present.is_empty() {
        return Err(unreadable(path, "it holds no pictures"));
    }

    let is_indexed = ["mov", "matroska"].iter().any(|name| probe.format.format_name.starts_with(name));
    let seeks = every_frame && is_indexed && times.is_some_and(|times| keys_stand_alone(&shown, &times));
    let on_its_side = stream.side_data_list.iter().any(|data| data.rotation.rem_euclid(180.0) == 90.0);
    let plain = ["yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p", "gray"]
        .contains(&stream.pix_fmt.as_str());
    let start = |stream: &Stream| stream.start_time.parse().unwrap_or(0.0);
    Ok(Clip {
        path: path.to_owned(),
        half: None,
        is_flipped: false,
        is_cut_short,
        decoded: if on_its_side { [stream.height, stream.width] } else { [stream.width, stream.height] },
        rate: Some(rate),
        timecode: probe.tag("timecode").map(str::parse).transpose().map_err(|error: Error| error.at(path.display()))?,
        sound_at: probe.stream("audio").map(|_| start(stream) - start(&probe.format)),
        first_number: None,
        present,
        source: Source::Video(Layout { deep: !plain, turns: true, on_its_side, seekable_from: seeks.then_some(first) }),
    })
}

/// Each period's bytes, `depth` to a pixel, as the filter `pixels` leaves them.
fn raw(
    clip: &Clip,
    layout: &Layout,
    (pixels, depth): (&str, usize),
    periods: Range<usize>,
) -> Result<impl Iterator<Item = Result<(usize, Vec<u8>)>> + use<>> {
    let rate = clip.rate.expect("a video has a rate");
    let held = clip.present[clip.present.partition_point(|period| *period <= periods.start) - 1];
    let mut command = ffmpeg::command("ffmpeg");
    let zero = match (layout.seekable_from, held as f64 / rate.fps() - RUN_UP) {
        (Some(first), skipped) if skipped > 0.0 => {
            command.args(["-copyts", "-noaccurate_seek", "-seek_timestamp", "1"]);
            command.args(["-ss", &format!("{:.6}", first + skipped)]);
            format!("round({first}/TB)")
        }
        _ => "STARTPTS".to_owned(),
    };
    // `fps` repeats a picture over each gap, and stamps each picture with its period.
    let filters = format!(
        "setpts=PTS-{zero},fps={rate}:eof_action=pass,trim=start_pts={},setpts=PTS-STARTPTS,{pixels}",
        periods.start
    );
    command.args((!layout.turns).then_some("-noautorotate"));
    command.args(["-nostdin", "-threads", "1", "-protocol_whitelist", "file", "-i"]).arg(ffmpeg::local(&clip.path));
    command.args(["-map", "0:v:0", "-filter_threads", "1", "-vf", &filters, "-r", &rate.to_string()]);
    command.args(["-frames:v", &periods.len().to_string(), "-threads", "1", "-f", "rawvideo", "-"]);
    let mut process = Process::start(&mut command)?;
    let mut pipe = process.child.stdout.take().expect("stdout is piped");

    let (path, all, end, length) =
        (clip.path.clone(), clip.periods(), periods.end, clip.decoded[0] * clip.decoded[1] * depth);
    let is_cut_short = clip.is_cut_short;
    Ok(periods.map(move |period| {
        let mut bytes = Vec::with_capacity(length);
        pipe.by_ref().take(length as u64).read_to_end(&mut bytes).reading(&path)?;
        // ffmpeg reads ahead, and so complains of a cut that is known.
        if bytes.len() < length || (period + 1 == end && !is_cut_short) {
            process.finish().map_err(|why| unreadable(&path, why))?;
        }
        if bytes.len() < length {
            return Err(unreadable(&path, format!("it stops at frame {period} of {all}")));
        }
        Ok((period, bytes))
    }))
}

pub fn decode(clip: &Clip, layout: &Layout, periods: Range<usize>) -> Result<Pictures> {
    let (clip, deep, [width, height]) = (clip.clone(), layout.deep, clip.decoded);
    // Taking the luma plane as it is costs nothing; converting costs half as much as decoding.
    let pictures = raw(&clip, layout, if deep { ("format=gray16le", 2) } else { ("extractplanes=y", 1) }, periods)?;
    Ok(Box::new(pictures.map(move |picture| {
        let (period, bytes) = picture?;
        Ok(clip.has(period).then(|| {
            if deep {
                let pixels = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
                Picture::Sixteen(Image { width, height, pixels })
            } else {
                Picture::Eight(Image { width, height, pixels: bytes })
            }
        }))
    })))
}

pub fn decode_colour(clip: &Clip, layout: &Layout, periods: Range<usize>) -> Result<Colours> {
    let ([width, height], pictures) = (clip.decoded, raw(clip, layout, ("format=rgb24", 3), periods)?);
    Ok(Box::new(pictures.map(move |picture| Ok(Image { width, height, pixels: picture?.1.as_chunks().0.to_vec() }))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seek_finds_the_pictures_that_playing_through_does() {
        let folder = tempfile::tempdir().unwrap();
        for (name, codec, seeks) in [
            ("gaps.mp4", "-vf select=not(between(n\\,20\\,90)) -fps_mode passthrough -c:v libx264 -g 12", true),
            ("late.mkv", "-c:v libx264 -g 20 -output_ts_offset 7", true),
            ("intra.mov", "-c:v prores", true),
            ("open.mp4", "-c:v libx264 -x264-params open-gop=1:keyint=10:b-adapt=0:scenecut=0", false),
        ] {
            let (path, mut command) = (folder.path().join(name), ffmpeg::command("ffmpeg"));
            command
                .args("-f lavfi -i testsrc=size=64x64:rate=30000/1001:duration=5".split(' ').chain(codec.split(' ')));
            Process::start(command.arg(&path)).unwrap().finish().unwrap();
            let clip = Clip::open(&path).unwrap();
            assert!(matches!(&clip.source, Source::Video(layout) if layout.seekable_from.is_some() == seeks), "{name}");
            let pixels =
                |periods| clip.colours(periods).unwrap().map(|picture| picture.unwrap().pixels).collect::<Vec<_>>();
            let all = pixels(0..150);
            for first in [31, 88, 133] {
                assert!(pixels(first..first + 9) == all[first..first + 9], "{name} from {first}");
            }
        }
    }
}
