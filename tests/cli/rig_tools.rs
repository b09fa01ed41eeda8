use mimetic_core::{MorphMesh, Pose, Surface, Vec3, Vec3d};

use crate::shoot::{Shoot, furthest, moves};

#[test]
fn a_model_is_learned_from_heads_and_gives_new_ones() {
    let shoot = Shoot::new();
    for (at, width) in [0.9, 0.95, 1.0, 1.05, 1.1].into_iter().enumerate() {
        shoot.write_mesh(
            &format!("heads/{at}.obj"),
            &shoot.reshaped(|point| Vec3::new(point.x * width, point.y + 30.0 * at as f32, point.z)),
        );
    }
    assert!(shoot.run("rig identities learn heads -o model.glb").ok().stdout.contains("of 5 heads, 1 components"));
    shoot.run("rig identities sample model.glb --count 2 -o faces").ok();
    let [first, second] = ["faces/face000.obj", "faces/face001.obj"].map(|file| shoot.mesh(file).vertices);
    assert!(furthest(&first, &second) > 0.5 && first.iter().zip(&second).all(|(a, b)| (a.y - b.y).abs() < 0.05));
    shoot.write("heads/9.obj", "v 0 0 0");
    shoot.run("rig identities learn heads -o model.glb").fails(2, &["9.obj: it has 1 vertices"]);
    shoot.run("rig identities sample rig.glb -o other").fails(2, &["no shapes that are modes"]);
}

#[test]
fn compression_reports_the_error_that_it_makes() {
    let shoot = Shoot::new();
    let printed = shoot.run("rig compress rig.glb --variance 0.98 -o small.glb --basis basis.glb").ok().stdout;
    let (original, small) = (&shoot.studio.rig.mesh, shoot.mesh("small.glb"));
    let worst = original
        .shapes
        .iter()
        .map(|shape| furthest(&moves(original, &shape.name), &moves(&small, &shape.name)))
        .fold(0.0, f32::max);
    assert!(worst > 0.1 && printed.contains(&format!("and {}", &format!("{worst:.3}")[..3])), "{worst}: {printed}");
    assert!(shoot.mesh("basis.glb").shapes.len() < original.shapes.len() / 2);
    assert_eq!(shoot.column("basis.weights.csv", "component000").len(), original.shapes.len());
}

#[test]
fn losses_edits_and_the_report_can_name_a_cluster() {
    let shoot = Shoot::new();
    shoot.film("take", 14);
    shoot.run("rig segment rig.glb --count 8 --picture regions.png").ok();
    shoot.run("rig segment rig.glb").fails(2, &["regions already"]);
    shoot.edit("rig.rig.toml", "\"patch_8\"", "\"low\"");
    shoot.solve("take --set loss.point_to_surface.region=low").ok();
    assert!(shoot.read("out/take/report.html").contains("patch_2") && shoot.confidence("take", "low").len() == 14);
    shoot.write("edits.toml", "[[edit]]\nregion = 'low'\nmute = true");
    shoot.run("export out/take --edits edits.toml -o muted.csv").ok();
    assert!(
        shoot.column("muted.csv", "mandible_depression")[13] == 0.0
            && shoot.column("muted.csv", "frontalis_medialis_L")[13] > 0.7
    );
}

#[test]
fn a_mesh_is_fitted_rigidly_to_a_cloud_and_freely_to_a_head() {
    let shoot = Shoot::new();
    let pose = Pose::new(Vec3d::new(300.0, -40.0, 90.0), Vec3d::new(0.2, 1.3, 0.1)).cast::<f32>();
    let moved = shoot.reshaped(|at| pose.transform_point(&at.into()).coords);
    shoot.write_mesh("scan.obj", &MorphMesh { triangles: Vec::new(), ..moved.clone() });
    shoot.run("rig align rig.glb --to scan.obj --rigid -o placed.glb").ok();
    let placed = shoot.mesh("placed.glb");
    assert!(furthest(&placed.vertices, &moved.vertices) < 1.0);
    assert!((placed.shapes[0].peak() - shoot.studio.rig.mesh.shapes[0].peak()).abs() < 1e-3);

    let elf = mimetic_sample::character();
    shoot.write_mesh("elf.glb", &elf);
    shoot.run("rig align rig.glb --to elf.glb -o wrapped.obj").ok();
    let (wrapped, surface) = (shoot.mesh("wrapped.obj"), Surface::new(&elf.vertices, &elf.triangles));
    let face: Vec<&Vec3> = wrapped.vertices[..14_000].iter().filter(|at| at.z > 40.0).collect();
    let miss = face.iter().map(|at| (surface.around(**at, 50.0).next().unwrap().position - *at).norm()).sum::<f32>()
        / face.len() as f32;
    assert!(miss < 0.5, "{miss} mm");

    shoot.write("far.obj", "v 0 0 0\nv 900 0 0\nv 0 900 0\nv 0 0 900\nf 1 2 3\nf 1 3 4");
    shoot.run("rig align rig.glb --to far.obj --target-units mm --rigid -o lost.glb").fails(2, &["the fit failed"]);
}
