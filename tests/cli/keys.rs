//! Curves with fewer keys, and files with fewer curves.

use crate::shoot::{Shoot, assert_near};

fn waved() -> Shoot {
    let shoot = Shoot::new();
    let row =
        |frame: i32| format!("{},{:.6},0\n", f64::from(frame) / 50.0, (f64::from(frame) / 9.0).sin().max(0.0).powi(2));
    shoot.write("a.csv", &format!("time,jawOpen,eyeBlinkLeft\n{}", (0..150).map(row).collect::<String>()));
    shoot
}

#[test]
fn splines_take_fewer_keys_than_lines_and_read_back_within_the_tolerance() {
    let shoot = waved();
    let count = |keys: &str| {
        shoot
            .run(&format!("export a.csv --reduce 0.005 --keys {keys} --animation-only -o {keys} --format json,fbx"))
            .ok();
        for format in ["json", "fbx"] {
            shoot.run(&format!("export {keys}/a.{format} -o back.csv")).ok();
            assert_near(&shoot.column("back.csv", "mandible_depression"), &shoot.column("a.csv", "jawOpen"), 0.005_01);
        }
        let file: serde_json::Value = serde_json::from_str(&shoot.read(&format!("{keys}/a.json"))).unwrap();
        (file["curves"][0]["keys"].as_array().unwrap().len(), file["version"].as_u64().unwrap())
    };
    let (spline, linear) = (count("spline"), count("linear"));
    assert!(2 * spline.0 < linear.0 && (spline.1, linear.1) == (2, 1), "{spline:?} against {linear:?}");
}

#[test]
fn curves_that_stay_at_rest_can_be_left_out() {
    let shoot = waved();
    shoot.run("export a.csv --skip-still -o b.csv").ok();
    assert!(shoot.read("b.csv").starts_with("frame,timecode,mandible_depression\n"));
    let curves = |flags: &str| {
        shoot.run(&format!("export a.csv --character rig.glb -o b.fbx{flags}")).ok();
        std::fs::read(shoot.path("b.fbx")).unwrap().windows(7).filter(|word| word == b"KeyTime").count()
    };
    assert!(curves(" --skip-still") == 2 && curves("") > 10, "the jaw and its in-between move");
}
