//! Poses that are taught by example.

use crate::matching::{FRAMES, frame_of, posed};
use crate::shoot::{Shoot, assert_near, furthest, moves};

const SMILE: &str = "mouthSmileRight";

fn add(shoot: &Shoot, more: &str) -> crate::shoot::Run {
    shoot.run(&format!("pose add taught.toml --take out/take --character rig.glb {more}"))
}

#[test]
fn a_taught_frame_is_met_and_nothing_else_changes() {
    let (shoot, frame) = (posed(), frame_of(SMILE));
    shoot.write("taught.toml", "# Mine.\n");
    add(&shoot, &format!("--frame {frame} --set {SMILE}=0.3 --set cheekSquintRight=0.6")).ok();
    assert!(shoot.read("taught.toml").starts_with("# Mine.\n"));
    for by in ["performance", "names"] {
        let export = format!("export out/take --character rig.glb --names source --match {by}");
        shoot.run(&format!("{export} -o plain.csv")).ok();
        shoot.run(&format!("{export} --poses taught.toml -o taught.csv")).ok();
        for name in shoot.read("plain.csv").lines().next().unwrap().split(',').skip(2) {
            let [mut wanted, found] = ["plain.csv", "taught.csv"].map(|file| shoot.column(file, name));
            if let Some((_, value)) = [(SMILE, 0.3), ("cheekSquintRight", 0.6)].iter().find(|(own, _)| *own == name) {
                assert_near(&found[frame..=frame], &[*value], 0.02);
                wanted[frame - 1..=frame + 1].copy_from_slice(&found[frame - 1..=frame + 1]);
            }
            assert_near(&found, &wanted, 0.01);
        }
    }

    shoot.write("session.toml", "character = 'rig.glb'\nposes = 'taught.toml'");
    shoot.run("export out/take --session --names source --match names -o session.csv").ok();
    assert_eq!(shoot.read("session.csv"), shoot.read("taught.csv"));
}

#[test]
fn a_sculpt_is_met_where_no_control_reaches() {
    let (shoot, frame) = (posed(), frame_of(SMILE));
    let (mut sculpt, smile) = (shoot.studio.neutral(), moves(&shoot.studio.rig.mesh, SMILE));
    for (vertex, offset) in sculpt.vertices.iter_mut().zip(smile) {
        *vertex += offset * 0.5 + mimetic_core::Vec3::z() * 0.4 * offset.norm();
    }
    shoot.write_mesh("sculpt.glb", &sculpt);
    add(&shoot, &format!("--frame {frame} --sculpt sculpt.glb")).ok();
    shoot.run("export out/take --character rig.glb --still-head -o plain.pc2").ok();
    shoot.run("export out/take --character rig.glb --still-head --poses taught.toml -o taught.pc2").ok();
    let said = shoot.run("export out/take --character rig.glb --names arkit --poses taught.toml -o a.csv").ok().stderr;
    assert!(said.contains("left out: pose_take_"), "{said}");
    let [plain, taught] = ["plain.pc2", "taught.pc2"].map(|file| shoot.cache(file));
    let scale = shoot.studio.rig.mesh.vertices[0].norm() / plain[0][0].norm();
    let in_mm = |places: &[mimetic_core::Vec3]| places.iter().map(|place| place * scale).collect::<Vec<_>>();
    assert!(furthest(&in_mm(&plain[frame]), &sculpt.vertices) > 2.0);
    assert!(furthest(&in_mm(&taught[frame]), &sculpt.vertices) < 0.15);
    for other in (0..FRAMES).filter(|other| other.abs_diff(frame) > 1) {
        assert!(furthest(&in_mm(&taught[other]), &in_mm(&plain[other])) < 0.15, "{other}");
    }
}

#[test]
fn another_actors_pose_is_skipped_even_if_its_sculpt_is_gone() {
    let shoot = Shoot::new();
    shoot.film("take", 3);
    shoot.write("session.toml", "actor = 'anna'");
    shoot.solve("take").ok();
    shoot.write("taught.toml", "[[pose]]\nactor = 'bob'\nsculpt = 'gone.obj'\nmuscles.jawOpen = 0.5");
    let export = "export out/take --character rig.glb --poses taught.toml -o a.csv";
    assert!(shoot.run(export).ok().stderr.contains("another actor's"));
    shoot.edit("taught.toml", "bob", "anna");
    shoot.run(export).fails(2, &["gone.obj"]);
}

#[test]
fn poses_are_listed_and_pruned_and_mistakes_change_nothing() {
    let (shoot, frame) = (posed(), frame_of(SMILE));
    add(&shoot, &format!("--frame {frame} --set {SMILE}=0.3 --name shy")).ok();
    let one = shoot.read("taught.toml");
    add(&shoot, "--frame 0 --set jawOpen=1").fails(2, &["at rest"]);
    add(&shoot, &format!("--frame {frame} --set jawOpn=1")).fails(2, &["jawOpen"]);
    add(&shoot, &format!("--frame {frame} --set jawOpen=80")).fails(2, &["from 0 to 1"]);
    add(&shoot, "--frame 99 --set jawOpen=1").fails(2, &["99"]);
    shoot.write("edits.toml", "edit = [{muscles = 'grin', gain = 0.5}]");
    shoot.write_character("odd.glb", |name| Some(name.replace(SMILE, "grin")));
    let on_odd = format!("--take out/take --character odd.glb --edits edits.toml --frame {frame} --set grin=0.8");
    shoot.run(&format!("pose add odd.toml {on_odd}")).fails(2, &["an edit would then take `grin` to 0.40"]);
    assert_eq!(shoot.read("taught.toml"), one);

    let said = add(&shoot, &format!("--frame {frame} --set {SMILE}=1 --name broad")).ok().stderr;
    assert!(said.contains("`shy` and `broad` contradict"), "{said}");
    let listed = shoot.run("pose list taught.toml").ok().stdout;
    assert!(listed.contains("shy") && listed.contains("broad"));
    shoot.run("pose remove taught.toml broad").ok();
    assert_eq!(shoot.read("taught.toml").trim_end(), one.trim_end());
}
