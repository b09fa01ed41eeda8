//! The cameras that are plugged in, through ffmpeg's input for each system.

use mimetic_core::Result;

use crate::ffmpeg::{self, Process};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Device {
    pub name: String,
    /// What ffmpeg knows it by.
    pub(crate) input: String,
}

pub(crate) const DRIVER: &str = match (cfg!(windows), cfg!(target_os = "macos")) {
    (true, _) => "dshow",
    (_, true) => "avfoundation",
    _ => "v4l2",
};

impl Device {
    pub fn all() -> Result<Vec<Self>> {
        let mut command = ffmpeg::command("ffmpeg");
        match DRIVER {
            "v4l2" => command.args(["-sources", DRIVER]),
            _ => command.args(["-v", "info", "-hide_banner", "-list_devices", "true", "-f", DRIVER, "-i", "none"]),
        };
        let listing = Process::start(&mut command)?.all_output();
        Ok(listed(DRIVER, &listing))
    }

    /// One that Linux gives a file, whether or not it is there now.
    pub fn at(path: &str) -> Self {
        Self { name: path.to_owned(), input: path.to_owned() }
    }
}

fn listed(driver: &str, listing: &str) -> Vec<Device> {
    let (mut devices, mut is_video) = (Vec::<Device>::new(), true);
    for line in listing.lines() {
        let line = line.split_once("] ").filter(|_| line.starts_with('[')).map_or(line, |(_, rest)| rest).trim();
        let device = |name: &str, input: String| Device { name: name.to_owned(), input };
        // Older releases give a heading to each kind, and newer ones put the kind after the name.
        is_video = line.contains("video devices") || (is_video && !line.contains("audio devices"));
        match (driver, line.split('"').nth(1)) {
            ("v4l2", _) => {
                let parts =
                    line.trim_start_matches(['*', ' ']).split_once(" [").filter(|(file, _)| file.starts_with('/'));
                devices.extend(parts.and_then(|(file, rest)| Some(device(rest.rsplit_once(']')?.0, file.to_owned()))));
            }
            ("dshow", Some(name)) if line.starts_with('"') => {
                let is_camera = is_video && !line.ends_with("(audio)") && !line.ends_with("(none)");
                devices.push(device(if is_camera { name } else { "" }, format!("video={name}")));
            }
            // Two cameras of one make differ only in this.
            ("dshow", Some(name)) if line.starts_with("Alternative name") => {
                devices.last_mut().into_iter().for_each(|last| last.input = format!("video={name}"));
            }
            ("avfoundation", _) if is_video => {
                let parts = line.strip_prefix('[').and_then(|rest| rest.split_once("] "));
                let cameras = parts.filter(|(_, name)| !name.starts_with("Capture screen"));
                devices.extend(cameras.map(|(number, name)| device(name, format!("{number}:none"))));
            }
            _ => {}
        }
    }
    devices.retain(|device| !device.name.is_empty());
    devices
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_systems_listing_gives_its_cameras_alone() {
        let inputs = |driver, listing| -> Vec<_> {
            listed(driver, listing).into_iter().map(|own| format!("{} at {}", own.name, own.input)).collect()
        };
        let linux =
            "Auto-detected sources for video4linux2,v4l2:\n* /dev/video0 [Cam [HD]: Cam] (none)\n  /dev/video2 [B]";
        assert_eq!(inputs("v4l2", linux), ["Cam [HD]: Cam at /dev/video0", "B at /dev/video2"]);
        let new = "[dshow @ 01] \"Cam\" (video)\n[dshow @ 01]   Alternative name \"@pnp_1\"\n\
            [dshow @ 01] \"Mic\" (audio)\n[dshow @ 01]   Alternative name \"@cm_2\"\nnone: Immediate exit requested";
        let old = "[dshow @ 01] DirectShow video devices (some may be both video and audio devices)\n[dshow @ 01]  \"Cam\"\n\
            [dshow @ 01]     Alternative name \"@pnp_1\"\n[dshow @ 01] DirectShow audio devices\n[dshow @ 01]  \"Mic\"";
        assert_eq!([inputs("dshow", new), inputs("dshow", old)], [["Cam at video=@pnp_1"]; 2]);
        let mac = "[AVFoundation indev @ 0x1] AVFoundation video devices:\n[AVFoundation indev @ 0x1] [0] FaceTime HD\n\
            [AVFoundation indev @ 0x1] [1] Capture screen 0\n[AVFoundation indev @ 0x1] AVFoundation audio devices:\n\
            [AVFoundation indev @ 0x1] [0] Microphone";
        assert_eq!(inputs("avfoundation", mac), ["FaceTime HD at 0:none"]);
    }
}
