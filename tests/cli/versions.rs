use crate::shoot::Shoot;

const PIN: &str = "\n[[constraint]]\ntype = 'pin'\nmuscles = 'jawOpen'\nvalue = 0.5\nrange = '3..5'\nblend = 0\n";

#[test]
fn a_new_solve_keeps_the_last_and_a_lock_holds() {
    let shoot = Shoot::new();
    shoot.film("T1", 8);
    shoot.solve("T1").ok();
    let (first, take) = (shoot.read("out/T1/curves.csv"), shoot.read("T1/take.toml"));
    assert_eq!(shoot.solve("T1 --force --json").ok().takes("version"), "T1 1", "the same curves are no new version");
    shoot.write("T1/take.toml", &(take + PIN));
    assert_eq!(shoot.solve("T1 --json").ok().takes("version"), "T1 2");
    assert_eq!(shoot.read("out/T1/versions/v001/curves.csv"), first);

    let compared = &shoot.run("compare out/T1 --json").ok().events("take")[0];
    assert_eq!(
        (compared["changed"][0].as_str(), compared["muscles"][0]["muscle"].as_str()),
        (Some("constraints"), Some("mandible_depression"))
    );
    assert_eq!(
        compared["muscles"][0]["ranges"].to_string(),
        r#"[{"frames":[3,5],"timecodes":["10:00:00:03","10:00:00:05"]}]"#
    );
    assert!(shoot.run("compare out/T1/versions/v001 out/T1").ok().stdout.contains("3..5"));
    assert!(shoot.run("compare out v2 v2").ok().stdout.contains("no muscle differs"));
    shoot.run("compare out/T1 v7").fails(1, &["no version 7", "1, 2"]);
    assert_eq!(shoot.run("export out -o all --format csv").ok().stdout, "all/T1.csv\n", "a version is no take");

    shoot.run("lock out").ok();
    let locked = shoot.snapshot("out/T1");
    assert_eq!(
        shoot.solve("T1 --force --set loss.rest.weight=0.1 --json").ok().takes("status changed"),
        "T1 locked [settings]"
    );
    shoot.run("versions out/T1 --restore v1").fails(1, &["it is locked"]);
    assert!(shoot.snapshot("out/T1") == locked);

    shoot.run("unlock out/T1").ok();
    let second = shoot.read("out/T1/curves.csv");
    assert!(shoot.run("versions out/T1 --restore 1").ok().stdout.contains("current, locked"));
    assert_eq!((shoot.read("out/T1/curves.csv"), shoot.read("out/T1/versions/v002/curves.csv")), (first, second));
    shoot.run("unlock out").ok();
    assert_eq!(shoot.solve("T1 --set loss.rest.weight=0.1 --json").ok().takes("version"), "T1 3");
    assert_eq!(shoot.run("versions out --json").ok().events("version").len(), 3);
}

#[test]
fn exports_say_what_they_came_from_and_edits_notice_a_new_solve() {
    let shoot = Shoot::new();
    shoot.film("T1", 6);
    let solve = |flags: &str| {
        shoot.solve(&format!("T1 --json{flags}")).ok().events("take")[0]["solve"].as_str().unwrap().to_owned()
    };
    let id = solve("");
    let edit = "[[edit]]\nmuscles = 'jawOpen'\nrange = '1..3'\noffset = 0.1\n";
    shoot.write("edits.toml", edit);
    shoot.write("unused.toml", &edit.replace("0.1", "0.3"));
    shoot.run("retarget match --rig rig.glb --character rig.glb -o map.toml").ok();
    shoot.run("export out -o x --format csv,json,anim,usda,fbx,glb,pc2 --character rig.glb --map map.toml --edits edits.toml").ok();
    for ending in ["csv.origin.toml", "json", "anim", "usda", "fbx", "glb", "pc2.origin.toml"] {
        let file = String::from_utf8_lossy(&std::fs::read(shoot.path(&format!("x/T1.{ending}"))).unwrap()).into_owned();
        assert!(
            [&id, "rig.glb", "rig_digest", "map.toml", "edits.toml", "edits_digest"]
                .iter()
                .all(|name| file.contains(name)),
            "{ending}"
        );
    }

    let warns = |flags: &str| {
        shoot
            .run(&format!("export out/T1 -o T1.csv --edits {flags}"))
            .ok()
            .stderr
            .contains("has changed under the edits")
    };
    assert!(!warns("edits.toml"));
    assert_ne!(solve(" --set loss.rest.weight=0.1"), id);
    assert!(warns("unused.toml"), "it was saved before this solve");
    shoot.write("edits.toml", &format!("# saved again\n{edit}"));
    assert!(warns("edits.toml") && warns("edits.toml"));
    assert!(!warns("edits.toml --accept-edits") && !warns("edits.toml"));
    solve("");
    shoot.write("edits.toml", &edit.replace("0.1", "0.2"));
    assert!(!warns("edits.toml"), "it was changed for this solve");
}
