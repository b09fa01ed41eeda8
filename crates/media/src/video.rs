use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use mimetic_core::{Error, Image, IoContext, Picture, Rate, Result};

use crate::cadence::rate_of;
use crate::clip::{Clip, Colours, MOST_PERIODS, Pictures, Source};
use crate::ffmpeg::{self, Process};
use crate::layout::Layout;
use crate::probe::{Packet, Probe, Stream};
use crate::timecode_track;
use crate::tone::{ToneMap, Transfer};

/// A seek aims this many seconds early, since files index their frames by when they are decoded.
const RUN_UP: f64 = 1.0;

/// The furthest that a picture is stored from its place, and the longest that a last one is held, in frames.
const REORDERED: usize = 16;
const HELD: usize = 2;

/// Above this, a header's rate is more often that of its timestamps' ticks.
const FASTEST: f64 = 240.0;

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

fn periods_in(seconds: f64, rate: Rate) -> usize {
    (seconds * rate.fps()).round() as usize
}

/// Whether the file ends before its header says. Its pictures span these `seconds`.
fn is_cut_short(path: &Path, probe: &Probe, stream: &Stream, seconds: f64, rate: Rate) -> Result<bool> {
    let stored = probe.packets.iter().filter(|packet| packet.stream_index == stream.index).count();
    // Where the rate varies, a last picture may be held for long.
    let has_all = stream.nb_frames.parse().is_ok_and(|listed: usize| (1..=stored).contains(&listed));
    let promised = stream.duration.parse().map_or(0, |seconds| periods_in(seconds, rate));
    Ok(probe.complaint.is_some()
        || probe.ends_abruptly(path.metadata().reading(path)?.len())
        || (!has_all && promised > periods_in(seconds, rate).saturating_add(3 + HELD.max(promised / 50))))
}

/// Pictures are stored a little out of order, so a file that is cut short may lack some before its last.
fn end_before_the_gaps(times: &mut Vec<f64>, rate: Rate) {
    let is_after_gap = |at: &usize| periods_in(times[*at] - times[at - 1], rate) > 1;
    let first_gap = (times.len().saturating_sub(REORDERED + 1).max(1)..times.len()).find(is_after_gap);
    times.truncate(first_gap.unwrap_or(times.len()));
}

pub fn open(path: &Path, every_frame: bool) -> Result<Clip> {
    let probe = Probe::of(path, every_frame)?.map_err(|why| unreadable(path, why))?;
    let no_pictures = || unreadable(path, "it holds no pictures");
    let stream = probe.stream("video").ok_or_else(no_pictures)?;
    let declared = stream.r_frame_rate.parse::<Rate>();
    // An AVI's header gives the rate of its ticks, of which any number may be empty.
    let is_avi = probe.format.format_name == "avi";
    let is_likely = declared.as_ref().is_ok_and(|rate| rate.fps() <= FASTEST) && !is_avi;
    let is_steady = is_likely && declared == stream.avg_frame_rate.parse();
    let length = probe.seconds(stream).filter(|_| is_steady && !every_frame);
    if !every_frame && length.is_none() {
        return open(path, true);
    }

    // An edit list hides the packets flagged D.
    let is_shown = |packet: &&Packet| packet.stream_index == stream.index && !packet.flags.contains('D');
    let shown: Vec<&Packet> = probe.packets.iter().filter(is_shown).collect();
    let stamps = |time: fn(&Packet) -> &str| shown.iter().map(|packet| time(packet).parse().ok()).collect();
    let (presented, decoded): (Option<Vec<f64>>, _) = (stamps(|it| &it.pts_time), stamps(|it| &it.dts_time));
    // AVI says only when each picture is decoded.
    let stamps = presented.or(decoded.filter(|_| is_avi));
    let sorted = |count: usize| {
        let mut times: Vec<f64> = stamps.iter().flatten().copied().take(count).collect();
        times.sort_by(f64::total_cmp);
        times
    };
    let mut times = sorted(shown.len());
    let rate =
        rate_of(&times, declared.clone().ok()).map_or(declared, Ok).map_err(|why| unreadable(path, why.cause()))?;
    let seconds = times.last().map_or((shown.len() as f64 - 1.0) / rate.fps(), |last| last - times[0]);
    let is_cut_short = every_frame && is_cut_short(path, &probe, stream, seconds, rate)?;
    // The last packet may be only a part of one.
    let whole = shown.len().saturating_sub(usize::from(is_cut_short));
    if is_cut_short {
        times = sorted(whole);
        end_before_the_gaps(&mut times, rate);
    }

    let is_indexed = ["mov", "matroska"].iter().any(|name| probe.format.format_name.starts_with(name));
    let seeks = every_frame && is_indexed && stamps.is_some_and(|stamps| keys_stand_alone(&shown, &stamps));
    let is_nearly_on_its_side = stream.side_data_list.iter().any(|data| data.rotation.rem_euclid(180.0) == 90.0);
    let (turn, on_its_side) = stream.turn().map_or((None, is_nearly_on_its_side), |(turn, side)| (Some(turn), side));
    let plain = ["yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p", "gray"]
        .contains(&stream.pix_fmt.as_str());
    let (hdr, times) = (Transfer::named(&stream.color_transfer), times.into());
    let has_aperture = stream.asks_for_a_crop();
    let mut layout = Layout { deep: !plain, turn, on_its_side, has_aperture, hdr, seeks, times, pictures: None };
    let present: Vec<usize> = match length {
        Some(seconds) => (0..periods_in(seconds, rate).min(MOST_PERIODS + 1)).collect(),
        None if layout.times.is_empty() => (0..whole).collect(),
        None => layout.retime(rate),
    };
    if present.is_empty() {
        return Err(no_pictures());
    }
    let timecode = timecode_track::first_label(path, rate).map(Ok).or_else(|| probe.tag("timecode").map(str::parse));
    let start = |stream: &Stream| stream.start_time.parse().unwrap_or(0.0);
    Ok(Clip {
        path: path.to_owned(),
        half: None,
        is_flipped: false,
        is_cut_short,
        decoded: if on_its_side { [stream.height, stream.width] } else { [stream.width, stream.height] },
        pixel_aspect: stream.pixel_aspect().powi(if on_its_side { -1 } else { 1 }),
        rate: Some(rate),
        timecode: timecode.transpose().map_err(|error: Error| error.at(path.display()))?,
        sound_at: probe.stream("audio").map(|_| start(stream) - start(&probe.format)),
        first_number: None,
        present,
        source: Source::Video(layout),
    })
}

/// ffmpeg, with the filters that leave it giving a picture for each period from `first`, or each of an uneven video's
/// pictures from that one.
fn reader(clip: &Clip, layout: &Layout, first: usize) -> (Command, String) {
    let (rate, start) = (clip.rate.expect("a video has a rate"), layout.times.first().copied().unwrap_or(0.0));
    let earliest = match layout.pictures {
        Some(_) => layout.times[first] - start,
        None => clip.present[clip.present.partition_point(|period| *period <= first) - 1] as f64 / rate.fps(),
    };
    let mut command = ffmpeg::command("ffmpeg");
    let zero = if layout.seeks && earliest > RUN_UP {
        command.args(["-copyts", "-noaccurate_seek", "-seek_timestamp", "1"]);
        command.args(["-ss", &format!("{:.6}", start + earliest - RUN_UP)]);
        format!("round({start}/TB)")
    } else {
        "STARTPTS".to_owned()
    };
    // `fps` repeats a picture over each gap, and stamps each picture with its period.
    let even = format!("fps={rate}:eof_action=pass");
    let chosen = match (&layout.pictures, first.checked_sub(1)) {
        (None, _) => format!("{even},trim=start_pts={first},setpts=PTS-STARTPTS"),
        (Some(_), before) => {
            let midway = before.map_or(-1.0, |before| (layout.times[before] - start + earliest) / 2.0);
            format!("select=gte(t\\,{midway:.7}),settb=1/({rate}),setpts=N,{even}")
        }
    };
    command.args(layout.turn.map(|_| "-noautorotate"));
    if layout.has_aperture {
        command.args(["-apply_cropping", "codec"]);
    }
    command
        .args(["-nostdin", "-threads", &ffmpeg::decoders(), "-protocol_whitelist", "file", "-i"])
        .arg(ffmpeg::local(&clip.path));
    command.args(["-map", "0:v:0", "-r", &rate.to_string()]);
    (command, format!("setpts=PTS-{zero},{chosen},{}", layout.turn.unwrap_or("null")))
}

/// Each period's bytes, `depth` to a pixel, as the filter `pixels` leaves them. A picture is held over each gap.
fn raw(
    clip: &Clip,
    layout: &Layout,
    (pixels, depth): (&str, usize),
    periods: Range<usize>,
) -> Result<impl Iterator<Item = Result<(usize, Vec<u8>)>> + use<>> {
    let (own, pictures) = (clip.clone(), layout.pictures.clone());
    let source = move |period: usize| {
        pictures.as_ref().map_or(period, |pictures| pictures[own.present.partition_point(|at| *at <= period) - 1])
    };
    let (wanted, end) = (source(periods.start), periods.end);
    // Pictures of one time can only be told apart by counting them.
    let mut next = match layout.pictures {
        Some(_) => layout.times.partition_point(|time| *time < layout.times[wanted]),
        None => wanted,
    };
    let (mut command, filters) = reader(clip, layout, next);
    let count = periods.clone().next_back().map_or(0, |last| source(last) + 1 - next);
    command.args(["-filter_threads", "1", "-vf", &format!("{filters},{pixels}"), "-frames:v", &count.to_string()]);
    let mut process = Process::start(command.args(ffmpeg::RAW).arg("-"))?;
    let mut pipe = process.pictures();

    let (path, all, length) = (clip.path.clone(), clip.periods(), clip.decoded[0] * clip.decoded[1] * depth);
    let (is_cut_short, mut bytes) = (clip.is_cut_short, Vec::new());
    Ok(periods.map(move |period| {
        while next <= source(period) {
            (next, bytes) = (next + 1, Vec::with_capacity(length));
            pipe.by_ref().take(length as u64).read_to_end(&mut bytes).reading(&path)?;
        }
        // ffmpeg reads ahead, and so complains of a cut that is known.
        if bytes.len() < length || (period + 1 == end && !is_cut_short) {
            process.finish().map_err(|why| unreadable(&path, why))?;
        }
        if bytes.len() < length {
            return Err(unreadable(&path, format!("it stops at frame {period} of {all}")));
        }
        Ok((period, if source(period + 1) < next { bytes.clone() } else { std::mem::take(&mut bytes) }))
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
    let ([width, height], tones) = (clip.decoded, layout.hdr.map(ToneMap::new));
    let pictures =
        raw(clip, layout, if tones.is_some() { ("format=rgb48le", 6) } else { ("format=rgb24", 3) }, periods)?;
    Ok(Box::new(pictures.map(move |picture| {
        let bytes = picture?.1;
        let pixels = match &tones {
            None => bytes.as_chunks().0.to_vec(),
            Some(tones) => {
                bytes.as_chunks().0.as_chunks().0.iter().map(|deep| tones.show(deep.map(u16::from_le_bytes))).collect()
            }
        };
        Ok(Image { width, height, pixels })
    })))
}
