//! Slurm itself is in tests/acceptance.

use crate::shoot::Shoot;

#[test]
fn the_listed_commands_give_one_machines_curves_from_any_folder() {
    let shoot = Shoot::new();
    shoot.film("s/T1", 6);
    shoot.copy("s/T1", "s/-it's $(T2) *");
    shoot.write("s/T3/take.toml", "");
    let work = "s --rig rig.glb --set loss.rest.weight=0.1 --frames 2..4";
    let commands = shoot.run(&format!("farm commands {work} -o farm")).fails(1, &["T3: error"]).stdout;
    assert_eq!(commands.lines().count(), 2);
    assert_cmd::Command::new("sh").current_dir(shoot.path("s/T3")).arg("-e").write_stdin(commands).assert().success();
    shoot.run(&format!("solve {work} -o out")).fails(1, &[]);
    for take in ["T1", "-it's $(T2) *"] {
        assert_eq!(shoot.read(&format!("farm/{take}/curves.csv")), shoot.read(&format!("out/{take}/curves.csv")));
    }
    assert_eq!(shoot.run(&format!("farm commands {work} -o farm --only T1")).ok().stdout, "");

    shoot.run("farm status farm").fails(2, &["nothing was submitted"]);
    let without_slurm = shoot.command("farm submit s/T1 --rig rig.glb -o new").env("PATH", "").assert().code(2);
    assert!(String::from_utf8_lossy(&without_slurm.get_output().stderr).contains("farm commands"));
    assert!(!shoot.path("new").exists());
}
