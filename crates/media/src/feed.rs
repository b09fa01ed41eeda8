//! Pictures from a camera or a stream, as they arrive.

use std::fmt;
use std::process::{ChildStdout, Command};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use mimetic_core::{Error, Image, Rate, Result};

use crate::devices::{DRIVER, Device};
use crate::ffmpeg::{self, Process};

const SCHEMES: [&str; 10] = ["rtsp", "rtsps", "rtmp", "rtmps", "srt", "rtp", "udp", "tcp", "http", "https"];
/// A feed that has no picture for so long is gone.
const PATIENCE: Duration = Duration::from_secs(2);
const MOST_PIXELS: usize = 4096 * 4096;
/// That format states its size and its rate, but has no RGB, so red, green and blue go as its three planes.
const AS_PLANES: &str = "format=gbrp,mergeplanes=0x020001:yuv444p";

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
            Self::Stream(address) => address.split('?').next().unwrap_or_default(),
        };
        let (scheme, rest) = address.split_once("://").unwrap_or_default();
        write!(out, "{scheme}://{}", rest.rsplit('@').next().unwrap_or_default())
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
        command.args(["-map", "0:v:0", "-filter_threads", "1", "-vf", AS_PLANES]);
        command.args(rate.iter().flat_map(|rate| ["-r".to_owned(), rate.to_string()]));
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
        let decoder = y4m::decode(process.pictures()).map_err(|_| complaint(origin, &mut process))?;
        let (size, [own_rate, aspect]) =
            ([decoder.get_width(), decoder.get_height()], [decoder.get_framerate(), decoder.get_pixel_aspect()]);
        if size[0].min(size[1]) < 64 || size[0] * size[1] > MOST_PIXELS {
            let cause = format!("the pictures are {}x{}", size[0], size[1]);
            return Err(Error::new(cause).at(origin).remedy("use pictures from 64x64 to 4096x4096"));
        }
        let rate = Rate::from_fps(own_rate.num as f64 / own_rate.den as f64);
        let rate = rate.map_err(|error| error.at(origin).remedy("give its rate with --fps"))?;
        let pixel_aspect = if aspect.num > 0 && aspect.den > 0 { aspect.num as f64 / aspect.den as f64 } else { 1.0 };
        let (sender, pictures) = sync_channel(0);
        // A read cannot be given up, so it has a thread, which ends with the process.
        std::thread::spawn(move || pictures_of(decoder).all(|picture| sender.send(picture).is_ok()));
        Ok(Self { form: Form { size, rate, pixel_aspect }, origin: origin.clone(), process, pictures })
    }

    /// Fails for good once it is gone.
    pub fn picture(&mut self) -> Result<Image<[u8; 3]>> {
        self.pictures.recv_timeout(PATIENCE).map_err(|why| match why {
            RecvTimeoutError::Timeout => Error::new("its pictures have stopped").at(&self.origin),
            RecvTimeoutError::Disconnected => complaint(&self.origin, &mut self.process),
        })
    }
}

fn complaint(origin: &Origin, process: &mut Process) -> Error {
    let said = process.finish().err().unwrap_or_else(|| "it has ended".to_owned());
    // ffmpeg repeats the address, password and all.
    let words = said.split(' ').filter(|word| !word.contains("://"));
    Error::new(words.collect::<Vec<_>>().join(" ")).at(origin)
}

fn pictures_of(mut decoder: y4m::Decoder<ChildStdout>) -> impl Iterator<Item = Image<[u8; 3]>> {
    let (width, height) = (decoder.get_width(), decoder.get_height());
    std::iter::from_fn(move || {
        let frame = decoder.read_frame().ok()?;
        let planes = frame.get_y_plane().iter().zip(frame.get_u_plane()).zip(frame.get_v_plane());
        Some(Image { width, height, pixels: planes.map(|((red, green), blue)| [*red, *green, *blue]).collect() })
    })
}
