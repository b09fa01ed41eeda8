use std::collections::HashMap;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::path::Path;

use mimetic_core::{Error, Image, IoContext, Picture, Rate, Result};
use serde::Deserialize;

use crate::clip::{Clip, Pictures, Source};
use crate::ffmpeg::{self, Process};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Probe {
    streams: Vec<Stream>,
    packets: Vec<Packet>,
    format: Stream,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stream {
    index: usize,
    codec_type: String,
    width: usize,
    height: usize,
    pix_fmt: String,
    r_frame_rate: String,
    start_time: String,
    tags: HashMap<String, String>,
    side_data_list: Vec<SideData>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SideData {
    rotation: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Packet {
    stream_index: usize,
    pts_time: String,
    flags: String,
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::in_file(path, format!("the video cannot be read: {why}"))
        .remedy("check that it plays, and copy it from the recorder again")
}

fn probe(path: &Path) -> Result<Probe> {
    const ENTRIES: &str = "stream=index,codec_type,width,height,pix_fmt,r_frame_rate,start_time:format=start_time:stream_tags=timecode:\
        stream_side_data=rotation:format_tags=timecode:packet=stream_index,pts_time,flags";
    let mut command = ffmpeg::command("ffprobe");
    command.args(["-protocol_whitelist", "file", "-of", "json=c=1", "-show_entries", ENTRIES]).arg(ffmpeg::local(path));
    let mut process = Process::start(&mut command)?;
    let probe = serde_json::from_reader(BufReader::new(process.child.stdout.take().expect("stdout is piped")));
    process.finish().map_err(|why| unreadable(path, why))?;
    probe.map_err(|why| unreadable(path, why))
}

pub fn open(path: &Path) -> Result<Clip> {
    std::fs::File::open(path).reading(path)?;
    let probe = probe(path)?;
    let stream = probe.streams.iter().find(|stream| stream.codec_type == "video");
    let stream = stream.ok_or_else(|| unreadable(path, "it holds no pictures"))?;
    let rate: Rate = stream.r_frame_rate.parse().map_err(|error: Error| unreadable(path, error.cause()))?;

    // An edit list hides the packets flagged D.
    let shown =
        || probe.packets.iter().filter(|packet| packet.stream_index == stream.index && !packet.flags.contains('D'));
    let mut present: Vec<usize> = match shown().map(|packet| packet.pts_time.parse().ok()).collect::<Option<Vec<f64>>>()
    {
        Some(times) => {
            let first = times.iter().copied().fold(f64::INFINITY, f64::min);
            times.iter().map(|time| ((time - first) * rate.fps()).round() as usize).collect()
        }
        None => (0..shown().count()).collect(),
    };
    present.sort_unstable();
    present.dedup();
    if present.is_empty() {
        return Err(unreadable(path, "it holds no pictures"));
    }

    let mut tags = probe.streams.iter().chain([&probe.format]).flat_map(|stream| &stream.tags);
    let timecode = tags.find(|(key, _)| key.eq_ignore_ascii_case("timecode")).map(|(_, text)| text.parse());
    let on_its_side = stream.side_data_list.iter().any(|data| data.rotation.rem_euclid(180.0) == 90.0);
    // Taking the luma plane as it is costs nothing; converting costs half as much as decoding.
    let plain = ["yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p", "gray"]
        .contains(&stream.pix_fmt.as_str());
    let start = |stream: &Stream| stream.start_time.parse().unwrap_or(0.0);
    let has_sound = probe.streams.iter().any(|stream| stream.codec_type == "audio");
    Ok(Clip {
        path: path.to_owned(),
        size: if on_its_side { [stream.height, stream.width] } else { [stream.width, stream.height] },
        rate: Some(rate),
        timecode: timecode.transpose().map_err(|error: Error| error.at(path.display()))?,
        sound_at: has_sound.then(|| start(stream) - start(&probe.format)),
        first_number: None,
        present,
        source: Source::Video { filter: if plain { "extractplanes=y" } else { "format=gray16le" }, deep: !plain },
    })
}

pub fn decode(clip: &Clip, to_grey: &str, deep: bool, periods: Range<usize>) -> Result<Pictures> {
    let rate = clip.rate.expect("a video has a rate");
    // `fps` repeats a picture over each gap, so that the nth picture out is always period n.
    let filters = format!(
        "setpts=PTS-STARTPTS,fps={rate}:eof_action=pass,trim=start_frame={},setpts=PTS-STARTPTS,{to_grey}",
        periods.start
    );
    let mut command = ffmpeg::command("ffmpeg");
    command.args(["-nostdin", "-threads", "1", "-protocol_whitelist", "file", "-i"]).arg(ffmpeg::local(&clip.path));
    command.args(["-map", "0:v:0", "-filter_threads", "1", "-vf", &filters, "-r", &rate.to_string()]);
    command.args(["-frames:v", &periods.len().to_string(), "-threads", "1", "-f", "rawvideo", "-"]);
    let mut process = Process::start(&mut command)?;
    let mut pipe = process.child.stdout.take().expect("stdout is piped");

    let (clip, end) = (clip.clone(), periods.end);
    let [width, height] = clip.size;
    Ok(Box::new(periods.map(move |period| {
        let length = width * height * if deep { 2 } else { 1 };
        let mut bytes = Vec::with_capacity(length);
        pipe.by_ref().take(length as u64).read_to_end(&mut bytes).reading(&clip.path)?;
        if bytes.len() < length || period + 1 == end {
            process.finish().map_err(|why| unreadable(&clip.path, why))?;
        }
        if bytes.len() < length {
            return Err(unreadable(&clip.path, format!("it stops at frame {period} of {}", clip.periods())));
        }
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
