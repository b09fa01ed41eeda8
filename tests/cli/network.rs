use crate::shoot::{Run, Shoot};

const BY_NETWORK: &str = "--set solver.method=network";

/// Only the jaw and the mouth's corners move, so that a network trains in a moment.
fn small_shoot() -> Shoot {
    let mut shoot = Shoot::new();
    let mut mesh = shoot.studio.rig.mesh.clone();
    let is_kept = |name: &str| name.starts_with("jawOpen") || name.starts_with("mouthSmile");
    mesh.shapes.iter_mut().filter(|shape| !is_kept(&shape.name)).for_each(|shape| shape.offsets.clear());
    shoot.studio.rig.mesh = mesh;
    shoot.write_character("rig.glb", |name| is_kept(name).then(|| name.to_owned()));
    shoot.film_with("take", 12, |view, frame| shoot.studio.film(view, 3 * frame));
    shoot
}

#[track_caller]
fn assert_follows(shoot: &Shoot) {
    for (muscle, shape) in [("mandible_depression", "jawOpen"), ("zygomaticus_major_L", "mouthSmileLeft")] {
        let column = shoot.studio.rig.muscles().iter().position(|muscle| muscle.source == shape).unwrap();
        let (curve, performed) = (shoot.curve("take", muscle), |at: usize| shoot.studio.activations(3 * at)[column]);
        assert!((0..12).any(|frame| performed(frame) > 0.5));
        assert!((0..12).all(|frame| (curve[frame] - performed(frame)).abs() < 0.04), "{muscle}: {curve:?}");
    }
}

#[test]
fn a_solve_trains_a_network_once_and_only_when_asked() {
    let shoot = small_shoot();
    let cached = || Vec::from_iter(std::fs::read_dir(shoot.cache.path()).unwrap().map(|entry| entry.unwrap().path()));
    shoot.solve("take").ok();
    assert!(cached().is_empty());

    let run = shoot.solve(&format!("take {BY_NETWORK} --json")).ok();
    assert!(run.events("progress").iter().any(|event| event["stage"] == "training the network"));
    assert_eq!(run.takes("convergence"), "take null");
    assert!(shoot.read("out/take/report.html").contains("Solved by the network"));
    assert_follows(&shoot);
    let curves = shoot.read("out/take/curves.csv");

    let again = |out: &str| shoot.run(&format!("solve take --rig rig.glb -o {out} {BY_NETWORK}")).ok();
    again("cached");
    assert!(shoot.read("cached/take/solve.log").contains("trained from this rig before"));
    std::fs::write(&cached()[0], "cut short").unwrap();
    again("mended");
    assert_eq!([shoot.read("cached/take/curves.csv"), shoot.read("mended/take/curves.csv")], [&curves[..]; 2]);

    let held = "[[constraint]]\ntype = 'pin'\nmuscles = ['jawOpen']\nrange = '5..6'\nvalue = 0.1\n";
    shoot.write("take/take.toml", &format!("{}\n{held}", shoot.read("take/take.toml")));
    shoot.solve(&format!("take {BY_NETWORK}")).ok();
    assert!((shoot.curve("take", "mandible_depression")[5] - 0.1).abs() < 0.01);
}

#[test]
fn a_named_network_is_repeatable_learns_from_takes_and_knows_its_rig() {
    let shoot = small_shoot();
    let train = |arguments: &str, threads: &str| {
        let mut command = shoot.command(&format!("network train {arguments} --rig rig.glb -o nets/n.safetensors"));
        let printed = Run::of(command.env("RAYON_NUM_THREADS", threads)).ok().stdout;
        (std::fs::read(shoot.path("nets/n.safetensors")).unwrap(), printed)
    };
    let first = train("--seed 1", "1").0;
    assert!(train("--seed 1", "3").0 == first && train("--seed 2", "2").0 != first);

    shoot.write("nets/guess.toml", "solver.network = 'n.safetensors'");
    shoot.solve("take --config nets/guess.toml").ok();
    assert!(shoot.read("out/take/solve.log").contains("for the first guess"));
    assert_follows(&shoot);
    let (taught, printed) = train("out --seed 1", "2");
    assert!(taught != first && printed.contains("and 12 solved ones"), "{printed}");
    // The network has changed, so the result is out of date.
    let run = shoot.solve("take --config nets/guess.toml --json").ok();
    assert_eq!(run.takes("status"), "take solved");
    shoot.solve(&format!("take --config nets/guess.toml {BY_NETWORK}")).ok();
    assert_follows(&shoot);
    assert_eq!(std::fs::read_dir(shoot.cache.path()).unwrap().count(), 0);

    let mut mesh = shoot.mesh("rig.glb");
    let [left, right] =
        ["mouthSmileLeft", "mouthSmileRight"].map(|name| mesh.shapes.iter().position(|own| own.name == name).unwrap());
    mesh.shapes[left].offsets = mesh.shapes[right].offsets.clone();
    shoot.run("network train --rig rig.glb -o other.glb").fails(2, &["other.glb", ".safetensors"]);
    std::fs::write(shoot.path("rig.glb"), mimetic_formats::gltf::to_glb(&mesh).unwrap()).unwrap();
    shoot.solve("take --config nets/guess.toml").fails(2, &["n.safetensors", "another rig", "mimetic network train"]);
    shoot.solve("take --set solver.network=rig.glb").fails(2, &["rig.glb", "mimetic network train"]);
    shoot.solve("take --set solver.method=neural").fails(2, &["optimiser", "network"]);
}

#[test]
fn a_muscle_whose_markers_are_hidden_is_bridged() {
    let shoot = Shoot::new();
    let is_kept =
        |name: &str| ["jawOpen", "mouthSmile", "browInnerUp", "eyeBlink"].iter().any(|stem| name.starts_with(stem));
    shoot.write_character("rig.glb", |name| (is_kept(name) && !name.contains('_')).then(|| name.to_owned()));
    let (rig, mut table) = (&shoot.studio.rig, "frame".to_owned());
    let (marked, rest) = (crate::imported::marked(&shoot), &rig.mesh.vertices);
    (0..marked.len()).for_each(|at| table += &format!(",m{at}_x,m{at}_y,m{at}_z"));
    for frame in 0..24 {
        let open = |source: &str| if source == "jawOpen" { (0.1 * frame as f64).min(0.6) } else { 0.0 };
        let posed = rig.posed(&Vec::from_iter(rig.muscles().iter().map(|muscle| open(&muscle.source))));
        table += &format!("\n{frame}");
        for (at, rest) in marked.iter().map(|&vertex| (posed[vertex], rest[vertex])) {
            let is_hidden = (12..18).contains(&frame) && rest.y < -40.0;
            table += &if is_hidden { ",,,".to_owned() } else { format!(",{},{},{}", at.x, at.y, at.z) };
        }
    }
    shoot.write("marked/face.csv", &table);
    shoot.write("marked/take.toml", "points = 'face.csv'\nfps = 30\nneutral_frame = 0\n");
    shoot.solve(&format!("marked {BY_NETWORK}")).ok();
    let jaw = shoot.curve("marked", "mandible_depression");
    assert!(jaw[8..].iter().all(|value| (value - 0.6).abs() < 0.08), "{jaw:?}");
}
