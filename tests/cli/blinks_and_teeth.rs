use mimetic_authoring::Output;
use mimetic_rig::Rig;
use mimetic_sample::{Mount, Person, Room, Studio};
use mimetic_shoot::{built_in_head, load_atlas};

use crate::shoot::Shoot;

fn person(seed: u32) -> Person {
    let atlas = load_atlas(None).unwrap();
    Person::new(&built_in_head(&atlas).unwrap(), &atlas, seed).unwrap()
}

/// With the shapes whose names start so at these levels.
fn posed(rig: &Rig, levels: &[(&str, f64)]) -> Vec<f64> {
    let level =
        |source: &str| levels.iter().find(|(name, _)| source.starts_with(name)).map_or(0.0, |(_, level)| *level);
    rig.muscles().iter().map(|muscle| level(&muscle.source)).collect()
}

#[test]
fn blinks_are_followed_on_any_head_from_any_mount() {
    const BLINK: [f64; 14] = [0.0, 0.0, 0.2, 0.2, 0.6, 1.0, 1.0, 0.7, 0.3, 0.0, 0.0, 1.0, 0.4, 0.0];
    for (seed, side_by_side, from_below) in [(2, true, 22.0), (6, false, 15.0), (9, true, -10.0)] {
        let (mut shoot, person) = (Shoot::new(), person(seed));
        let output = Output { path: &shoot.path("own.glb"), gate: &Default::default() };
        output.write_rig(&person.rig, &load_atlas(None).unwrap(), &person.scene, None).unwrap();
        shoot.studio = Studio::new(Mount { side_by_side, from_below, ..Mount::default() }).with_person(person);
        shoot.film_with("take", BLINK.len(), |view, frame| {
            let levels = [("eyeBlink", BLINK[frame]), ("eyeSquint", if (4..9).contains(&frame) { 0.5 } else { 0.0 })];
            shoot.studio.render(view, &posed(&shoot.studio.rig, &levels), &shoot.studio.pose(frame), frame as u64)
        });
        shoot.run("solve take --rig own.glb -o out").ok();
        for side in ["L", "R"] {
            let found = shoot.curve("take", &format!("orbicularis_oculi_palpebralis_{side}"));
            assert!(found.iter().zip(BLINK).all(|(found, wanted)| (found - wanted).abs() < 0.1), "{seed}: {found:.2?}");
        }
    }
}

#[test]
fn bared_teeth_are_no_open_jaw_and_shut_lips_are_no_shut_one() {
    let (shoot, room) = (Shoot::new(), Room::new(person(4), &[0.0]));
    let bared = [("mouthUpperUp", 0.8), ("mouthLowerDown", 1.0), ("mouthStretch", 0.4)];
    let poses =
        [&[][..], &bared, &[], &[("jawOpen", 0.4), ("mouthClose", 0.4)], &[], &[bared[0], bared[1], ("jawOpen", 0.3)]];
    let picture = |frame: usize| {
        let activations = posed(&room.person.rig, poses[frame / 3]);
        room.person.render(&room.cameras[0], &activations, &room.pose(0), frame as u64)
    };
    room.write_video(&shoot.path("me.mp4"), 3 * poses.len(), picture).unwrap();
    let jaws = |flags: &str| {
        shoot.run(&format!("solve me.mp4 -o out{flags}")).ok();
        let jaw = shoot.curve("me", "mandible_depression");
        [jaw[4], jaw[10], jaw[16]]
    };
    let ([bared, sealed, apart], without) = (jaws(""), jaws(" --set loss.teeth.weight=0"));
    println!("{bared} {sealed} {apart}, and without the teeth {without:?}");
    assert!(bared < 0.06 && bared < without[0] / 2.0 && sealed > 0.25 && (apart - 0.3).abs() < 0.08);
}
