use crate::shoot::Shoot;

#[test]
fn the_demo_solves_its_own_capture_and_blinks() {
    let shoot = Shoot::new();
    let printed = shoot.run("demo -o out").ok().stdout;
    assert!(printed.contains("Error against the known performance: 0.0"), "{printed}");
    assert!(printed.contains("Report: out/solved/demo/report.html"), "{printed}");
    assert!(printed.contains("PCA") && shoot.read("out/solved/demo/settings.toml").contains("prior.safetensors"));
    assert!(shoot.curve("solved/demo", "orbicularis_oculi_palpebralis_L")[24] > 0.95);
    assert!(printed.contains("The animated character") && shoot.path("out/solved/character.glb").exists());
    let report = shoot.read("out/solved/demo/report.html");
    assert!(report.contains("zygomaticus_major_L") && report.contains("Fit error") && !report.contains("http"));
}

#[test]
fn the_demo_leaves_a_users_folder_alone() {
    let shoot = Shoot::new();
    shoot.write("capture/actor.glb", "mine");
    shoot.run("demo -o .").fails(2, &["the demo did not make it"]);
    assert_eq!(shoot.read("capture/actor.glb"), "mine");
}
