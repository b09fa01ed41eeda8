use mimetic_core::Vec3;

use crate::shoot::Shoot;

fn last_frame(shoot: &Shoot, name: &str, frames: usize) -> Vec<Vec3> {
    let (bytes, vertices) = (std::fs::read(shoot.path(name)).unwrap(), shoot.studio.rig.mesh.vertices.len());
    let words = bytes.as_chunks::<4>().0;
    assert_eq!(&bytes[..12], b"POINTCACHE2\0");
    assert_eq!([3, 4, 7].map(|word| u32::from_le_bytes(words[word]) as usize), [1, vertices, frames]);
    assert_eq!(words.len(), 8 + 3 * vertices * frames);
    words[words.len() - 3 * vertices..]
        .as_chunks::<3>()
        .0
        .iter()
        .map(|xyz| xyz.map(f32::from_le_bytes).into())
        .collect()
}

#[test]
fn a_result_exports_by_itself_under_either_names_and_in_either_space() {
    let shoot = Shoot::new();
    shoot.film("take", 10);
    shoot.solve("take").ok();
    std::fs::remove_dir_all(shoot.path("take")).unwrap();
    std::fs::remove_file(shoot.path("rig.glb")).unwrap();
    for arguments in ["muscles.csv", "source.CSV --names source", "head.pc2", "capture.pc2 --space capture"] {
        shoot.run(&format!("export out/take -o {arguments}")).ok();
    }

    let (muscles, source) = (shoot.read("muscles.csv"), shoot.read("source.CSV"));
    assert_eq!(muscles, shoot.read("out/take/curves.csv"));
    assert!(
        muscles.starts_with("frame,timecode,frontalis_medialis_L,")
            && source.starts_with("frame,timecode,browInnerUpLeft,")
    );
    assert!(muscles.lines().skip(1).eq(source.lines().skip(1)));

    let (truth, pose) = (shoot.studio.rig.posed(&shoot.studio.activations(9)), shoot.studio.pose(9).cast::<f32>());
    for ((truth, head), capture) in
        truth.iter().zip(last_frame(&shoot, "head.pc2", 10)).zip(last_frame(&shoot, "capture.pc2", 10))
    {
        assert!((head * 1000.0 - truth).norm() < 0.5);
        assert!((capture - pose.rotation * truth - pose.translation.vector).norm() < 0.5);
    }
}

#[test]
fn a_changed_result_is_read_rightly_or_refused() {
    let shoot = Shoot::new();
    shoot.film("take", 2);
    shoot.solve("take").ok();
    shoot.run("export out/take -o face.abc").fails(2, &["unknown export format `.abc`"]);
    shoot.run("export out/take -o out/take/curves.csv --names source").fails(1, &["part of the result"]);
    shoot.run("export out -o face.csv").fails(1, &["not a solved take"]);

    let clean = shoot.read("out/take/curves.csv");
    shoot.write("out/take/curves.csv", &clean.replace(',', ";").replace('.', ",").replace('\n', "\r\n"));
    shoot.run("export out/take -o face.csv").ok();
    assert_eq!(shoot.read("face.csv"), clean);
    shoot.write("out/take/curves.csv", clean.trim_end().rsplit_once('\n').unwrap().0);
    shoot.run("export out/take -o face.csv").fails(1, &["the take has 2 frames"]);

    shoot.edit("out/take/result.json", "\"format_version\":1", "\"format_version\":99");
    shoot.run("export out/take -o face.csv").fails(1, &["format version is 99", "upgrade"]);
}
