//! Pictures from a camera or a stream, as they arrive.

use std::fmt;
use std::process::{ChildStdout, Command};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use mimetic_core::{Error, Image, Rate, Result, vectorised};

use crate::devices::{DRIVER, Device};
use crate::ffmpeg::{self, Process};

const SCHEMES: [&str; 10] = ["rtsp", "rtsps", "rtmp", "rtmps", "srt", "rtp", "udp", "tcp", "http", "https"];
/// A feed that has no picture for so long is gone. Its first must wait for a key frame.
const PATIENCE: Duration = Duration::from_secs(2);
const FIRST_PATIENCE: Duration = Duration::from_secs(12);
/// What ffmpeg says of a stream that will never open.
const HOPELESS: [(&str, &str); 4] = [
    ("Port missing", "give it a port from 1 to 65535"),
    ("401 Unauthorized", "put its name and password in the address, as NAME:PASSWORD@HOST"),
    ("403 Forbidden", "check its name and password"),
    ("Protocol not found", "install an ffmpeg that reads this kind of stream"),
];
const MOST_PIXELS: usize = 4096 * 4096;

#[derive(Debug, Clone)]
pub enum Origin {
    Device(Device),
    Stream(String),
}

/// A stream's address goes without its password and its query, which may hold a key.
impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let address = match self {
            Self::Device(device) => return out.write_str(&device.name),
            Self::Stream(address) => address,
        };
        let (scheme, rest) = address.split_once("://").unwrap_or_default();
        let (before, after) = rest.rsplit_once('@').unwrap_or(("", rest));
        // Either mark may be part of the secret that the other sets off.
        let shown = if before.contains('?') { "…" } else { after.split('?').next().unwrap_or_default() };
        write!(out, "{scheme}://{shown}")
    }
}

impl Origin {
    /// None for what is no camera's name and no address, and so may be a file.
    pub fn named(text: &str) -> Result<Option<Self>> {
        if let Some((scheme, rest)) = text.split_once("://") {
            let scheme = scheme.to_lowercase();
            return match SCHEMES.contains(&scheme.as_str()) {
                true => Ok(Some(Self::Stream(format!("{scheme}://{rest}")))),
                false => Err(Error::new(format!("a stream cannot come by `{scheme}`"))
                    .remedy(format!("give an address that starts with one of {}", SCHEMES.join(", ")))),
            };
        }
        if text.starts_with("/dev/video") || text.starts_with("/dev/v4l/") {
            return Ok(Some(Self::Device(Device::at(text))));
        }
        let (word, name) = text.split_once(':').unwrap_or((text, "0"));
        if !word.eq_ignore_ascii_case("camera") || std::path::Path::new(text).exists() {
            return Ok(None);
        }
        let is_it = |(at, own): &(usize, Device)| name.parse() == Ok(*at) || own.name.eq_ignore_ascii_case(name);
        let found = Device::all()?.into_iter().enumerate().find(is_it).map(|(_, device)| Self::Device(device));
        found.map(Some).ok_or_else(|| {
            Error::new("there is no such camera")
                .at(text)
                .remedy("plug it in; `mimetic live --list` names those there are")
        })
    }

    fn reader(&self, size: Option<[usize; 2]>, rate: Option<Rate>) -> Command {
        let mut command = ffmpeg::command("ffmpeg");
        // More threads would each hold a frame back.
        command.args(["-nostdin", "-threads", "1", "-analyzeduration", "500000"]);
        match self {
            Self::Device(device) => {
                // macOS's input asks for 29.97 by default, which few cameras have.
                let rate = rate.map(|rate| rate.to_string()).or(cfg!(target_os = "macos").then(|| "30".to_owned()));
                command.args(rate.iter().flat_map(|rate| ["-framerate", rate]));
                command.args(
                    size.iter().flat_map(|[width, height]| ["-video_size".to_owned(), format!("{width}x{height}")]),
                );
                command.args(["-f", DRIVER, "-i", &device.input]);
            }
            Self::Stream(address) => {
                // It must end by itself, should this program be killed. RTSP has no such option, and its server ends it.
                command.args((!address.starts_with("rtsp")).then_some(["-rw_timeout", "5000000"]).iter().flatten());
                command.args(["-protocol_whitelist", &format!("{},tls,crypto", SCHEMES.join(",")), "-i", address]);
            }
        }
        command.args(["-map", "0:v:0", "-filter_threads", "1", "-vf", "scale=out_range=tv,format=yuv420p"]);
        command.args(rate.iter().flat_map(|rate| ["-r".to_owned(), rate.to_string()]));
        // That format states its size and its rate, which a feed can be asked for only once.
        command.args(["-threads", "1", "-flush_packets", "1", "-f", "yuv4mpegpipe", "-"]);
        command
    }
}

/// What a feed's pictures are like.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Form {
    pub size: [usize; 2],
    pub rate: Rate,
    /// How much wider than high each pixel is.
    pub pixel_aspect: f64,
}

pub struct Feed {
    pub form: Form,
    origin: Origin,
    process: Process,
    pictures: Receiver<Image<[u8; 3]>>,
}

impl Feed {
    /// Waits for its first picture. A camera is asked for this `size`, and anything is given this `rate`.
    pub fn open(origin: &Origin, size: Option<[usize; 2]>, rate: Option<Rate>) -> Result<Self> {
        let mut process = Process::start(&mut origin.reader(size, rate))?;
        let (pipe, (opened, header), (sender, pictures)) = (process.pictures(), sync_channel(1), sync_channel(0));
        // A read cannot be given up, so it has a thread, which ends with the process.
        std::thread::spawn(move || {
            let decoder = y4m::decode(pipe).ok()?;
            let size = [decoder.get_width(), decoder.get_height()];
            opened.send((size, decoder.get_framerate(), decoder.get_pixel_aspect())).ok()?;
            pictures_of(decoder).try_for_each(|picture| sender.send(picture).ok())
        });
        let (size, own_rate, aspect) =
            header.recv_timeout(FIRST_PATIENCE).map_err(|why| complaint(origin, &mut process, why))?;
        if size[0].min(size[1]) < 64 || size[0] * size[1] > MOST_PIXELS {
            let cause = format!("the pictures are {}x{}", size[0], size[1]);
            return Err(Error::new(cause).at(origin).remedy("use pictures from 64x64 to 4096x4096"));
        }
        let rate = Rate::from_fps(own_rate.num as f64 / own_rate.den as f64);
        let rate = rate.map_err(|error| error.at(origin).remedy("give its rate with --fps"))?;
        let pixel_aspect = if aspect.num > 0 && aspect.den > 0 { aspect.num as f64 / aspect.den as f64 } else { 1.0 };
        Ok(Self { form: Form { size, rate, pixel_aspect }, origin: origin.clone(), process, pictures })
    }

    /// Fails for good once it is gone.
    pub fn picture(&mut self) -> Result<Image<[u8; 3]>> {
        self.pictures.recv_timeout(PATIENCE).map_err(|why| complaint(&self.origin, &mut self.process, why))
    }
}

/// It has a remedy only if waiting is none.
fn complaint(origin: &Origin, process: &mut Process, why: RecvTimeoutError) -> Error {
    if why == RecvTimeoutError::Timeout {
        return Error::new("it gives no pictures").at(origin);
    }
    let said = process.all_messages();
    let last = said.lines().next_back().unwrap_or("it has ended");
    // ffmpeg repeats the address, password and all.
    let words = last.rsplit("] ").next().unwrap_or(last).split(' ').filter(|word| !word.contains("://"));
    let error = Error::new(words.collect::<Vec<_>>().join(" ")).at(origin);
    HOPELESS.iter().filter(|(sign, _)| said.contains(sign)).fold(error, |error, (_, remedy)| error.remedy(remedy))
}

fn pictures_of(mut decoder: y4m::Decoder<ChildStdout>) -> impl Iterator<Item = Image<[u8; 3]>> {
    let (width, height) = (decoder.get_width(), decoder.get_height());
    std::iter::from_fn(move || {
        let frame = decoder.read_frame().ok()?;
        Some(in_colour([frame.get_y_plane(), frame.get_u_plane(), frame.get_v_plane()], width, height))
    })
}

/// By ITU-R BT.601, which webcams use. The two planes of colour are half as wide and as high.
fn in_colour([luma, blue, red]: [&[u8]; 3], width: usize, height: usize) -> Image<[u8; 3]> {
    let (mut picture, half) = (Image::filled(width, height, [0; 3]), width.div_ceil(2));
    let mut tints = vec![[0i32; 3]; 2 * half];
    vectorised(
        #[inline(always)]
        || {
            for y in 0..height {
                let colours = blue[y / 2 * half..].iter().zip(&red[y / 2 * half..]);
                for (pair, (&blue, &red)) in tints.as_chunks_mut::<2>().0.iter_mut().zip(colours) {
                    let (blue, red) = (i32::from(blue) - 128, i32::from(red) - 128);
                    *pair = [[409 * red, -100 * blue - 208 * red, 516 * blue]; 2];
                }
                for ((pixel, &luma), tint) in picture.row_mut(y).iter_mut().zip(&luma[y * width..]).zip(&tints) {
                    for (part, tint) in pixel.iter_mut().zip(tint) {
                        *part = ((298 * (i32::from(luma) - 16) + tint + 128) >> 8).clamp(0, 255) as u8;
                    }
                }
            }
        },
    );
    picture
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;
    use crate::{Clip, Tape};

    const COLOUR: [u8; 3] = [200, 90, 40];

    fn is_that_colour(picture: &Image<[u8; 3]>) -> bool {
        picture.pixels.iter().all(|pixel| pixel.iter().zip(COLOUR).all(|(own, wanted)| own.abs_diff(wanted) < 6))
    }

    #[test]
    fn what_is_kept_opens_and_streams_in_its_own_colours_and_a_password_is_never_shown() {
        let (folder, server) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let clock = mimetic_core::Clock::new("29.97".parse().unwrap(), "01:02:03;04".parse().unwrap());
        let (file, address) = (folder.path().join("a.mkv"), server.local_addr().unwrap());
        let mut encoder = Tape::create(&file, ([97, 65], 1.0), false, &clock).unwrap();
        let is_kept = |frame: &usize| frame % 3 != 2 && !(9..14).contains(frame);
        (0..20).filter(is_kept).for_each(|frame| encoder.write(frame, &Image::filled(97, 65, COLOUR)).unwrap());
        encoder.finish().unwrap();
        let clip = Clip::open(&file).unwrap();
        assert_eq!((clip.periods(), clip.rate, clip.timecode), (20, Some(clock.rate), Some(clock.start)));
        assert!((0..20).all(|frame| clip.has(frame) == is_kept(&frame)));
        assert!(is_that_colour(&clip.colours(0..1).unwrap().next().unwrap().unwrap()));

        std::thread::spawn(move || std::io::copy(&mut std::fs::File::open(file)?, &mut server.accept()?.0));
        let origin = Origin::named(&format!("TCP://me:secret@{address}")).unwrap().unwrap();
        let mut feed = Feed::open(&origin, None, None).unwrap();
        assert_eq!((feed.form.size, feed.form.rate), ([97, 65], clock.rate));
        assert_eq!(std::iter::from_fn(|| feed.picture().ok()).filter(is_that_colour).count(), 20);
        let refusal = Feed::open(&origin, None, None).err().unwrap().to_string();
        assert!(refusal.contains(&address.to_string()) && !refusal.contains("secret"), "{refusal}");
        for address in ["rtsp://me:se?cret@host/a", "http://host/a?key=se@cret", "http://me:se@cret@host/a?key=secret"]
        {
            assert!(!Origin::Stream(address.to_owned()).to_string().contains("cret"), "{address}");
        }
    }
}
