use assert_cmd::Command;

use crate::shoot::Shoot;

/// The second at which a video's sound first rises.
fn first_sound(shoot: &Shoot, video: &str) -> f64 {
    shoot.ffmpeg(&format!("-y -i {video} -ac 1 -ar 8000 -f s16le sound.raw"));
    let bytes = std::fs::read(shoot.path("sound.raw")).unwrap();
    bytes.as_chunks().0.iter().position(|sample| i16::from_le_bytes(*sample).unsigned_abs() > 8000).unwrap() as f64
        / 8000.0
}

#[test]
fn the_video_has_every_frame_with_its_sound_and_goes_when_the_take_is_solved_again() {
    let shoot = Shoot::new();
    shoot.film("take", 15);
    // The first camera ran three frames early, and recorded a tone from 0.3 s.
    shoot.ffmpeg("-i take/first.mp4 -f lavfi -i aevalsrc=gte(t\\,0.3)*sin(3000*t):d=0.5 -c:v copy -c:a pcm_s16le -map 0:v -map 1 take/first.mov");
    shoot.edit("take/take.toml", "\"first.mp4\"", "\"first.mov\"\noffset = 3");
    shoot.solve("take").ok();
    assert!(shoot.read("out/take/report.html").contains("data-video=\"\""));

    std::fs::rename(shoot.path("take"), shoot.path("moved")).unwrap();
    shoot.run("review out").fails(1, &["its take was not found", "--footage"]);
    shoot.film("other", 4);
    shoot.run("review out --footage other").fails(1, &["it has 4 frames"]);
    shoot.run("review out --footage moved --character rig.glb").ok();
    assert!(shoot.read("out/take/report.html").contains("data-video=\"review.mp4\""));
    assert!(shoot.read("out/index.html").contains("./take/review.mp4"));
    let entries = "-v error -select_streams v -show_entries stream=width,nb_frames:stream_tags=timecode -of csv=p=0";
    let probe = Command::new("ffprobe").args(entries.split(' ')).arg(shoot.path("out/take/review.mp4")).assert();
    probe.stdout(format!("1680,12,{}\n", shoot.solved("take").tracking().clock.start));
    assert!((first_sound(&shoot, "out/take/review.mp4") - 0.2).abs() < 0.01);

    let (report_video, part) = (shoot.snapshot("out"), "review out --footage moved --frames 4..6");
    let first_frame = |more: &str| {
        shoot.run(&format!("{part} -o part.mp4{more}")).ok();
        shoot.decode("part.mp4", "-frames:v 1 -pix_fmt gray -f rawvideo")
    };
    let plain = first_frame("");
    let probe = Command::new("ffprobe").args(entries.split(' ')).arg(shoot.path("part.mp4")).assert();
    probe.stdout(format!("1120,3,{}\n", shoot.solved("take").tracking().clock.timecode(4)));
    assert!(first_frame(" --no-grid") != plain && first_frame(" --camera first") != first_frame(" --camera second"));
    assert_eq!(first_frame(" --side").len(), plain.len() / 2 * 3);
    shoot.run(&format!("{part} --camera third -o part.mp4")).fails(1, &["first", "second"]);
    assert!(shoot.snapshot("out") == report_video);

    shoot.run("solve moved --rig rig.glb -o again").ok();
    shoot.run("review again").ok();
    shoot.run("solve moved --rig rig.glb -o again --set loss.sparsity.weight=0.01").ok();
    assert!(!shoot.path("again/moved/review.mp4").exists());
}

#[test]
fn the_report_names_a_muscle_that_no_camera_sees_and_a_users_index_is_kept() {
    let shoot = Shoot::new();
    shoot.film("take", 3);
    let mut mesh = shoot.studio.rig.mesh.clone();
    let back = (0..mesh.vertices.len()).min_by(|&a, &b| mesh.vertices[a].z.total_cmp(&mesh.vertices[b].z)).unwrap();
    mesh.shapes
        .push(mimetic_core::Shape { name: "nape".into(), offsets: vec![(back as u32, mimetic_core::Vec3::y() * 5.0)] });
    std::fs::write(shoot.path("rig.glb"), mimetic_formats::gltf::to_glb(&mesh).unwrap()).unwrap();
    shoot.write("out/index.html", "mine");
    assert!(shoot.solve("take").ok().stderr.contains("index.html: this"));
    assert_eq!(shoot.read("out/index.html"), "mine");
    let report = shoot.read("out/take/report.html");
    let unseen = report.split("Could not be seen").nth(1).unwrap().split("Activations").next().unwrap();
    assert!(unseen.contains("nape") && !unseen.contains("mandible"), "{unseen}");
}
