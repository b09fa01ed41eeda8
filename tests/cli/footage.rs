use mimetic_core::Image;
use mimetic_sample::Mount;

use crate::shoot::Shoot;

#[test]
fn the_head_is_found_side_by_side_and_at_any_roll() {
    for (side_by_side, roll) in [(true, 0.0), (false, 90.0), (true, 197.0)] {
        let shoot = Shoot::mounted(Mount { side_by_side, roll, ..Mount::default() });
        shoot.film("take", 10);
        shoot.solve("take").ok();
        shoot.assert_accurate("take", 10);
    }
}

#[test]
fn numbered_images_pair_by_number_and_gaps_keep_their_rows() {
    let shoot = Shoot::new();
    shoot.film("take", 1);
    for (view, name) in ["first", "second"].into_iter().enumerate() {
        std::fs::create_dir(shoot.path(&format!("take/{name}"))).unwrap();
        for frame in (0..12).filter(|&frame| frame != 7 && (frame, view) != (5, 1)) {
            let path = shoot.path(&format!("take/{name}/cam2_{}.png", frame + 3));
            crate::shoot::write_png(&path, &shoot.studio.film(view, frame)).unwrap();
        }
    }
    crate::shoot::write_png(&shoot.path("take/first/cam2_2.png"), &Image::filled(576, 720, 0)).unwrap();
    shoot.edit("take/take.toml", ".mp4", "");
    shoot.solve("take").fails(1, &["fps = 60"]);
    shoot.edit("take/take.toml", "neutral_frame", "fps = 30\nneutral_frame");
    let warnings = shoot.solve("take").ok().stderr;
    assert!(warnings.contains("used alone: 5.") && warnings.contains("bridged: 7."), "{warnings}");
    shoot.assert_accurate("take", 12);
}

#[test]
fn videos_pair_by_timecode_and_timestamp_or_by_offset() {
    let shoot = Shoot::new();
    shoot.film("raw", 10);
    shoot.film("take", 1);
    // The first camera starts two frames early, before a minute that skips labels; the second drops frame 6.
    let retime = "settb=1001/30000,setpts=N";
    let rate = "-r 30000/1001 -crf 12 -y -timecode";
    shoot.ffmpeg(&format!("-i raw/first.mp4 -vf tpad=start=2,{retime} {rate} 01:00:59;28 take/first.mp4"));
    shoot.ffmpeg(&format!(
        "-i raw/second.mp4 -vf {retime},select=n-6 -vsync passthrough {rate} 01:01:00;02 take/second.mp4"
    ));
    assert!(shoot.solve("take").ok().stderr.contains("used alone: 6."));
    shoot.assert_accurate("take", 10);
    assert!(shoot.read("out/take/curves.csv").contains("\n0,01:01:00;02,"));

    shoot.ffmpeg(&format!("-i take/second.mp4 -vsync passthrough {rate} 05:00:00;00 take/-odd%d:name.mov"));
    shoot.edit("take/take.toml", "second.mp4", "-odd%d:name.mov");
    shoot.solve("take").fails(1, &["do not overlap", "offset"]);
    shoot.edit("take/take.toml", "name = \"first\"", "offset = 2");
    shoot.solve("take").ok();
    shoot.assert_accurate("take", 10);
}

#[test]
fn the_neutral_frame_may_come_late() {
    let shoot = Shoot::new();
    shoot.film_with("take", 9, |view, frame| shoot.studio.film(view, 8 - frame));
    shoot.edit("take/take.toml", "neutral_frame = 0", "neutral_frame = 8");
    shoot.solve("take").ok();
    let (mut activations, mut poses) =
        (shoot.solved("take").activations().unwrap(), shoot.solved("take").poses().unwrap());
    activations.reverse();
    poses.reverse();
    let [skin, curves] = shoot.studio.errors(&activations, &poses);
    assert!(skin < 0.1 && curves < 0.02, "{skin} mm, {curves}");
}

#[test]
fn swapped_cameras_give_no_curves() {
    let shoot = Shoot::new();
    shoot.film_with("take", 2, |view, frame| shoot.studio.film(1 - view, frame));
    shoot.solve("take").fails(1, &["the cameras are swapped"]);
}

#[test]
fn a_dead_camera_and_a_shut_eyed_neutral_are_reported() {
    let shoot = Shoot::new();
    shoot.film_with("dead", 6, |view, frame| match (view, frame) {
        (1, 3..) => Image::filled(576, 720, 10 * frame as u8),
        _ => shoot.studio.film(view, frame),
    });
    assert!(shoot.solve("dead").ok().stderr.contains("used alone: 3..5."));
    shoot.assert_accurate("dead", 6);
    shoot.film_with("blink", 1, |view, _| shoot.studio.film(view, 24));
    assert!(shoot.solve("blink").ok().stderr.contains("No iris shows in neutral frame 0"));
}

#[test]
fn codecs_depths_turns_and_shared_files_give_the_same_curves() {
    let shoot = Shoot::new();
    shoot.film("take", 6);
    let solve = |media: [&str; 2]| {
        let cameras = media.map(|media| format!("[[camera]]\nmedia = '{media}'\n")).concat();
        shoot.write("take/take.toml", &format!("calibration = 'calibration.yml'\nneutral_frame = 0\n{cameras}"));
        shoot.solve("take").ok();
        shoot.assert_accurate("take", 6);
    };
    shoot.ffmpeg("-i take/first.mp4 -c:v prores_ks -profile:v 3 -pix_fmt yuv422p10le take/a.mov");
    shoot.ffmpeg("-i take/second.mp4 -c:v libx265 -x265-params log-level=0 -crf 10 -pix_fmt yuv420p10le take/b.mp4");
    shoot.ffmpeg("-i take/first.mp4 -c:v mjpeg -q:v 2 take/c.avi");
    shoot.ffmpeg("-i take/second.mp4 -c:v ffv1 -pix_fmt gray16le take/d.mkv");
    shoot.ffmpeg("-i take/first.mp4 -vf transpose=clock -crf 10 take/lying.mp4");
    shoot.ffmpeg("-i take/lying.mp4 -c copy -metadata:s:v rotate=90 take/stood.mp4");
    shoot.ffmpeg("-i take/second.mp4 -c copy -metadata:s:v rotate=270 take/tagged.mp4");
    shoot.ffmpeg("-i take/first.mp4 -i take/second.mp4 -filter_complex hstack -crf 10 take/both.mp4");
    std::fs::rename(shoot.path("take/both.mp4"), shoot.path("take/-两个 views %03d:1.mp4")).unwrap();
    for media in [["a.mov", "b.mp4"], ["c.avi", "d.mkv"], ["stood.mp4", "tagged.mp4"], ["-两个 views %03d:1.mp4"; 2]]
    {
        solve(media);
    }
    shoot.write("take/list.mp4", "ffconcat version 1.0\nfile first.mp4\n");
    shoot.write(
        "take/take.toml",
        "calibration = 'calibration.yml'\n[[camera]]\nmedia = 'list.mp4'\n[[camera]]\nmedia = 'second.mp4'",
    );
    shoot.solve("take").fails(1, &["list.mp4: the video cannot be read"]);
}

#[test]
fn the_pictures_give_the_offset_and_a_truncated_video_its_good_part() {
    let shoot = Shoot::new();
    shoot.film("raw", 48);
    shoot.film("take", 1);
    let bare = "-map 0:v -map_metadata -1 -crf 12 -movflags faststart -y";
    shoot.ffmpeg(&format!("-i raw/first.mp4 -vf tpad=start=5:start_mode=clone {bare} take/first.mp4"));
    shoot.ffmpeg(&format!("-i raw/second.mp4 {bare} take/second.mp4"));
    let warnings = shoot.solve("take").ok().stderr;
    assert!(warnings.contains("second.mp4 starts 5 frames later"), "{warnings}");
    shoot.assert_accurate("take", 48);

    shoot.ffmpeg("-i take/second.mp4 -c:v mjpeg -q:v 2 take/second.avi");
    shoot.ffmpeg("-i take/second.mp4 -c copy take/second.ts");
    for (last, file) in [("second.mp4", "second.mp4"), ("second.mp4", "second.avi"), ("second.avi", "second.ts")] {
        let whole = std::fs::read(shoot.path(&format!("take/{file}"))).unwrap();
        std::fs::write(shoot.path(&format!("take/{file}")), &whole[..(whole.len() * 2 / 3) | 1]).unwrap();
        shoot.edit("take/take.toml", last, file);
        assert!(shoot.solve("take").ok().stderr.contains(&format!("{file} is cut short")));
        let frames = shoot.solved("take").activations().unwrap().len();
        assert!((22..40).contains(&frames), "{file}: {frames}");
        shoot.assert_accurate("take", frames);
    }
}
