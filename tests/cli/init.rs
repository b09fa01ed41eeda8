use crate::shoot::Shoot;

fn footage(shoot: &Shoot, takes: &[&str]) {
    for (take, (camera, file)) in
        takes.iter().flat_map(|take| [("Brow", "first"), ("Chin", "second")].map(|camera| (take, camera)))
    {
        shoot.copy(&format!("filmed/{file}.mp4"), &format!("s/{take}_{camera}.MP4"));
    }
}

#[test]
fn a_shot_log_as_a_spreadsheet_saves_it_makes_a_session_and_nothing_is_replaced() {
    let shoot = Shoot::new();
    shoot.film("filmed", 2);
    footage(&shoot, &["day1/T001", "day1/T002", "day2/T001"]);
    ["s/day1/stereo.yml", "s/day2/calibration/stereo.yml"]
        .iter()
        .for_each(|to| shoot.copy("filmed/calibration.yml", to));
    ["s/rigs/Zoe\u{308}.glb", "s/rigs/ben_v2.glb"].iter().for_each(|to| shoot.copy("rig.glb", to));
    shoot.write("s/log.csv", "Take,Actor\nT001,ben");
    shoot.run("init s").fails(2, &["no take's recordings", "--cameras"]);
    shoot.run("init s --cameras brow,chin").fails(2, &["log.csv:2", "could be any of day1/T001, day2/T001"]);
    assert!(!shoot.path("s/session.toml").exists());

    let log = "\u{feff}Shot log;;;\r\n\r\nDay;TAKE;Actor;Neutral frame;Neutral take;Notes\r\n1;1;Zoë;0;;\"a\nrig = 'x'\"\r\n\
        1;2;zoë;;1;\r\n2;T001;Ben;1;;\r\n2;T009;Ben;;;\r\n";
    shoot.write("s/log.csv", log);
    assert!(shoot.run("init s --cameras brow,chin").ok().stderr.contains("no footage was found for `T009`"));
    let session = shoot.read("s/session.toml");
    assert!(
        session.contains("[actors.Ben]\nrig = \"rigs/ben_v2.glb\"")
            && session.contains("[days.day1]\ncalibration = \"day1/stereo.yml\""),
        "{session}"
    );
    assert!(shoot.read("s/day1/T002/take.toml").contains("neutral_take = \"../T001\""));
    assert_eq!(shoot.run("check s --json").ok().takes("actor"), "day1/T001 zoë; day1/T002 zoë; day2/T001 ben");

    shoot.write("s/session.toml", &format!("rig = 'rigs/ben_v2.glb'\n{session}"));
    footage(&shoot, &["day2/T002"]);
    let before = shoot.snapshot("s");
    assert!(shoot.run("init s --cameras brow,chin").ok().stderr.contains("no row for: day2/T002"));
    assert!(before.iter().all(|(path, bytes)| std::fs::read(path).unwrap_or_default() == *bytes));
    shoot.run("check s --only day2/T002").ok();

    // A new actor, a day whose cards are still to come, and a note that comes too late.
    footage(&shoot, &["day3/SC12A_T01"]);
    shoot.copy("rig.glb", "s/rigs/cy.glb");
    shoot.write("s/log.csv", "day,scene,take,actor\n3,12A,1,Cy\n4,12A,1,Ben\n1,,T001,Ben");
    let said = shoot.run("init s --cameras brow,chin").ok().stderr;
    assert!(
        said.contains("log.csv:3: no footage") && said.contains("kept until you remove it, in: day1/T001"),
        "{said}"
    );
    assert!(shoot.read("s/session.toml").ends_with("[actors.Cy]\nrig = \"rigs/cy.glb\"\n"));
}

#[test]
fn videos_with_no_partner_and_no_calibration_are_takes_of_one_camera() {
    let shoot = Shoot::new();
    ["s/monday.MOV", "s/tuesday.webm", "s/anna/IMG_1.m4v"].iter().for_each(|file| shoot.write(file, ""));
    shoot.write("s/wednesday.mp4", "");
    let said = shoot.run("init s --rig rig.glb").ok().stderr;
    assert!(said.contains("each video is a take of one camera") && !said.contains("`calibration`"), "{said}");
    assert!(shoot.read("s/tuesday/take.toml").ends_with("[[camera]]\nmedia = \"../tuesday.webm\"\n"));
    assert!(shoot.read("s/anna/take.toml").ends_with("media = \"IMG_1.m4v\"\n"));
}

#[test]
fn two_videos_that_only_share_a_folder_are_no_pair() {
    let shoot = Shoot::new();
    let files = ["a/anna.mp4", "a/ben.mp4", "b/anna/T1.mp4", "b/anna/T2.MOV", "b/ben/T1.mp4"];
    files.iter().for_each(|file| shoot.write(file, ""));
    for (folder, takes) in [("a", 2), ("b", 3)] {
        let run = shoot.run(&format!("init {folder}")).ok();
        assert!(run.stdout.contains(&format!("{takes} take files")) && !run.stderr.contains("`rig`"), "{}", run.stdout);
        assert!(run.stderr.contains("give each an `actor`"), "{}", run.stderr);
    }
}

#[test]
fn each_file_of_markers_becomes_a_take() {
    let shoot = Shoot::new();
    ["s/day1/T1.c3d", "s/day1/T2.TRC"].iter().for_each(|file| shoot.write(file, ""));
    assert!(!shoot.run("init s --rig rig.glb").ok().stderr.contains("warning"));
    assert!(shoot.read("s/day1/T2/take.toml").ends_with("points = \"../T2.TRC\"\n"));
    shoot.run("check s").fails(1, &["T1.c3d: not a whole C3D file"]);
}
