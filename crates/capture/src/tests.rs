use std::path::{Path, PathBuf};

use mimetic_core::{Camera, Image, Lens, Picture, Pose};
use mimetic_vision::calibration::to_toml;

use crate::*;

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn ffmpeg(&self, arguments: &str) {
        let mut command = std::process::Command::new("ffmpeg");
        command.current_dir(self.0.path()).args("-v error -y".split(' ').chain(arguments.split(' ')));
        assert!(command.status().unwrap().success(), "{arguments}");
    }

    /// Grey pictures, each four levels brighter than the last.
    fn count_into(&self, name: &str, frames: usize, more: &str) {
        let source = "color=size=64x64:rate=30,format=yuv420p,geq=20+4*N:128:128";
        self.ffmpeg(&format!("-f lavfi -i {source} -frames:v {frames} -crf 4 {more} {name}"));
    }

    fn calibrate(&self, names: &[&str], size: [usize; 2]) {
        let lens = Lens::new([90.0; 2], size.map(|length| length as f64 / 2.0), &[], false);
        let camera =
            |at: usize| Camera { lens: lens.clone(), size, pose: Pose::translation(80.0 * at as f64, 0.0, 0.0) };
        let (cameras, names): (Vec<_>, Vec<_>) = (0..names.len()).map(|at| (camera(at), names[at].to_owned())).unzip();
        std::fs::write(self.path("rig.toml"), to_toml(&cameras, &names, "")).unwrap();
    }

    fn open_with(&self, media: &[&str], change: impl Fn(&mut [Recording])) -> mimetic_core::Result<Footage> {
        let mut recordings: Vec<Recording> =
            media.iter().map(|name| Recording { media: self.path(name), ..Recording::default() }).collect();
        change(&mut recordings);
        let calibration = Vec::from_iter(Some(self.path("rig.toml")).filter(|file| file.exists()));
        let (place, calibration) = (Path::new("take.toml"), &calibration[..]);
        let filming = Filming { place, recordings, calibration, calibration_millimetres: None, rate: None };
        let footage = Footage::open(&filming)?;
        assert_eq!(Footage::glance(&filming)?.clock.rate, footage.clock.rate);
        Ok(footage)
    }

    fn open(&self, media: &[&str]) -> Footage {
        self.open_with(media, |_| ()).unwrap()
    }
}

fn number(picture: Option<Picture>) -> Option<usize> {
    Some(((picture?.level(0).at(9, 9) * 255.0 - 20.0) / 4.0).round() as usize)
}

fn numbers(footage: &Footage, frames: std::ops::Range<usize>) -> Vec<Option<usize>> {
    footage.pictures(0, frames).unwrap().map(|picture| number(picture.unwrap())).collect()
}

fn first_colours(footage: &Footage) -> Image<[u8; 3]> {
    footage.colours(0, 0..1).unwrap().next().unwrap().unwrap().unwrap()
}

#[test]
fn three_cameras_are_put_in_step_by_timecode_and_offset() {
    let folder = Folder::new();
    folder.calibrate(&["c", "a", "b"], [64; 2]);
    folder.count_into("a.mov", 20, "-timecode 10:00:00:00");
    folder.count_into("b.mov", 12, "-timecode 10:00:00:03");
    folder.count_into("c.mov", 20, "-timecode 23:00:00:00");
    let media = ["a.mov", "b.mov", "c.mov"];
    assert!(folder.open_with(&media, |_| ()).unwrap_err().cause().contains("do not overlap"));
    let footage = folder.open_with(&media, |recordings| recordings[2].offset = Some(2)).unwrap();
    assert_eq!((footage.frames, footage.clock.start.to_string()), (12, "10:00:00:03".to_owned()));
    assert!(footage.moment(4).unwrap().into_iter().map(number).eq([7, 4, 9].map(Some)));
    assert!(footage.cameras.iter().map(|camera| camera.position().x).eq([-80.0, -160.0, 0.0]));
    assert!(folder.open_with(&["a.mov"; 17], |_| ()).unwrap_err().to_string().contains("1 to 16"));
}

#[test]
fn one_camera_takes_a_calibration_only_if_that_is_its_own() {
    let folder = Folder::new();
    folder.count_into("T1_top.mp4", 2, "-vf scale=96:64,setsar=2/3");
    let alone = folder.open(&["T1_top.mp4"]);
    assert!(!alone.is_calibrated && alone.warnings.is_empty() && alone.pair(0).unwrap().is_none());
    assert_eq!((&alone.names[0][..], alone.cameras[0].lens.centre), ("T1_top", [47.5, 31.5]));
    assert_eq!(alone.cameras[0].lens.focal, [144.0, 96.0]);
    for (names, size, wanted) in [
        (&["left", "right"][..], [96, 64], None),
        (&["bottom", "top"], [96, 64], Some("top")),
        (&["board"], [96, 64], Some("board")),
        (&["board"], [640, 480], None),
    ] {
        folder.calibrate(names, size);
        let footage = folder.open(&["T1_top.mp4"]);
        assert_eq!(footage.is_calibrated.then_some(&footage.names[0][..]), wanted);
        assert_eq!(footage.warnings.is_empty(), wanted.is_some());
    }
}

#[test]
fn every_turn_and_flip_of_an_odd_picture_comes_as_a_player_shows_it() {
    let folder = Folder::new();
    let marked = "color=size=98x66,format=yuv444p,geq=16+219*lt(X\\,8)*lt(Y\\,8):128:128,crop=97:65:0:0";
    folder.ffmpeg(&format!("-f lavfi -i {marked} -frames:v 1 -c:v libvpx-vp9 -pix_fmt yuv420p -lossless 1 a.mp4"));
    let stored = std::fs::read(folder.path("a.mp4")).unwrap();
    let matrix = stored.windows(4).position(|name| name == b"tkhd").unwrap() + 44;
    for [a, b, c, d] in
        [1, -1].into_iter().flat_map(|p| [1, -1].into_iter().flat_map(move |q| [[p, 0, 0, q], [0, p, q, 0]]))
    {
        let mut file = stored.clone();
        for (at, value) in [(0, a), (4, b), (12, c), (16, d)] {
            file[matrix + at..][..4].copy_from_slice(&(value * 65536i32).to_be_bytes());
        }
        std::fs::write(folder.path("b.mp4"), file).unwrap();
        for is_mirrored in [false, true] {
            let footage = folder.open_with(&["b.mp4"], |recordings| recordings[0].is_mirrored = is_mirrored).unwrap();
            let [width, height] = footage.cameras[0].size;
            assert_eq!([width, height], if a == 0 { [65, 97] } else { [97, 65] });
            // The matrix takes (x, y) to (a x + c y, b x + d y).
            let (x, y) =
                (if (a + c < 0) != is_mirrored { width - 3 } else { 2 }, if b + d < 0 { height - 3 } else { 2 });
            let grey = footage.moment(0).unwrap().remove(0).unwrap().level(0).at(x, y);
            assert!(grey > 0.8 && first_colours(&footage).at(x, y)[1] > 200, "{:?} {is_mirrored}", [a, b, c, d]);
        }
    }
}

#[test]
fn uneven_stamps_lose_no_picture() {
    let folder = Folder::new();
    let stamped = |time: &str| format!("-vf settb=1/1000,setpts={time} -vsync passthrough -enc_time_base 1/1000 -g 10");
    for (name, codec) in [("a.mp4", "libx264"), ("a.webm", "libvpx-vp9"), ("a.mts", "libx264")] {
        folder.count_into(name, 50, &format!("-c:v {codec} {}", stamped("(N+0.4*sin(2.3*N+1)+0.4)*1000/30")));
        let footage = folder.open(&[name]);
        assert_eq!((footage.clock.rate.fps(), footage.frames, footage.warnings.len()), (30.0, 50, 0), "{name}");
        assert!(numbers(&footage, 0..50).into_iter().eq((0..50).map(Some)), "{name}");
        assert!(numbers(&footage, 41..50).into_iter().eq((41..50).map(Some)), "{name}");
    }
    folder.count_into("sags.mov", 51, &stamped("(N+max(N-30\\,0)/2)*1000/30"));
    let footage = folder.open(&["sags.mov"]);
    assert_eq!((footage.clock.rate.fps(), footage.frames), (30.0, 61));
    let all = numbers(&footage, 0..61);
    assert!(all.iter().flatten().copied().eq(0..51));
    assert!((44..48).all(|first| numbers(&footage, first..first + 2) == all[first..first + 2]));
    assert!(footage.colours(0, 0..61).unwrap().map(|it| it.unwrap().is_some()).eq(all.iter().map(Option::is_some)));
}

#[test]
fn hdr_comes_as_ordinary_video() {
    let folder = Folder::new();
    let skin = [190, 140, 115];
    // That colour's light in BT.2020, with white at 203 candelas, as the 10-bit luma and chroma that zimg gives.
    for (transfer, signal) in [("arib-std-b67", "520:462:554"), ("smpte2084", "460:488:533")] {
        folder.ffmpeg(&format!(
            "-f lavfi -i color=size=64x64,format=yuv420p10le,geq={signal} -frames:v 1 -c:v libx265 \
             -x265-params log-level=0:lossless=1 -color_trc {transfer} -colorspace bt2020nc -color_primaries bt2020 a.mov"
        ));
        let shown = first_colours(&folder.open(&["a.mov"])).at(30, 30);
        assert!(shown.iter().zip(skin).all(|(own, wanted)| own.abs_diff(wanted) < 7), "{transfer}: {shown:?}");
    }
}
