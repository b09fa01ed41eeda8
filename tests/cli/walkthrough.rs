//! Runs docs/shoot.md as it is written, on a small rendered shoot.

use crate::shoot::Shoot;

#[test]
fn the_manuals_two_day_job_runs() {
    let mut shoot = Shoot::new();
    let takes = [
        ("day1/T001", "10:00:00:00", 1),
        ("day1/T002", "11:00:00:00", 2),
        ("day2/T001", "10:00:00:00", 1),
        ("day2/T002", "12:00:00:00", 2),
    ];
    for (take, start, actor) in takes {
        shoot.studio = shoot.studio.clone().with_complexion(actor);
        shoot.set_clock("59.94", start);
        shoot.film("filmed", 15);
        shoot.ffmpeg("-y -i filmed/first.mp4 -f lavfi -i sine=d=1 -c:v copy filmed/top.mov");
        shoot.copy("filmed/top.mov", &format!("shoot/{take}/top.mov"));
        shoot.copy("filmed/second.mp4", &format!("shoot/{take}/bottom.mp4"));
        shoot.copy("filmed/calibration.yml", &format!("shoot/{}/calibration.yml", &take[..4]));
    }
    ["anna", "ben", "elf", "ogre"].iter().for_each(|rig| shoot.copy("rig.glb", &format!("shoot/rigs/{rig}.glb")));

    // A block is a file if the text before it ends with the file's name and a colon.
    let parts: Vec<&str> = include_str!("../../docs/shoot.md").split("```").collect();
    let mut said = String::new();
    for pair in parts.chunks_exact(2) {
        let (kind, body) = pair[1].split_once('\n').unwrap();
        let file = pair[0].trim_end().strip_suffix("`:").and_then(|text| text.rsplit('`').next());
        match (kind, file) {
            ("sh", _) => {
                for line in body.lines().map(|line| line.split('#').next().unwrap().trim()) {
                    let run = shoot.run(line.strip_prefix("mimetic ").unwrap()).ok();
                    said += &format!("$ {line}\n{}{}", run.stdout, run.stderr);
                }
            }
            (_, Some(file)) => shoot.write(file, body),
            _ => panic!("a block is neither run nor written: {body}"),
        }
    }
    for wanted in [
        "not found: cut.edl",
        "sh030",
        "locked (changed: settings)",
        "solved from stored points",
        "has changed under the edits",
    ] {
        assert!(said.contains(wanted), "no `{wanted}` in:\n{said}");
    }
    for (shot, take, character, version) in [("sh010", "day2/T001", "elf", 2), ("sh020", "day1/T002", "ogre", 1)] {
        assert!(["fbx", "wav", "mov"].iter().all(|ending| shoot.path(&format!("deliver/{shot}.{ending}")).exists()));
        assert!(
            shoot.column(&format!("deliver/{shot}.csv"), "frame").iter().all(|frame| (1001.0..1021.0).contains(frame))
        );
        let origin = shoot.read(&format!("deliver/{shot}.csv.origin.toml"));
        let wanted = [format!("take = \"{take}\""), format!("{character}.glb"), format!("version = \"{version}\"")];
        assert!(wanted.iter().all(|line| origin.contains(line)), "{origin}");
    }
    takes.iter().for_each(|(take, ..)| shoot.assert_accurate(take, 15));
}
