use crate::shoot::Shoot;

const FRAMES: usize = 20;
const OUT: std::ops::Range<usize> = 9..16;

fn jaw(frame: usize) -> f64 {
    (0.14 * frame as f64).min(0.7)
}

/// The jaw opens, and then something of this many tongues' width comes out.
fn filmed(widened: f32) -> Shoot {
    let mut shoot = Shoot::new();
    shoot.studio = shoot.studio.clone().with_tongue(widened);
    shoot.write_character("rig.glb", |name| Some(name.to_owned()));
    let activation = |source: &str, frame: usize| match source {
        "jawOpen" => jaw(frame),
        "tongueOut" => f64::from(OUT.contains(&frame)),
        _ => 0.0,
    };
    shoot.film_with("take", FRAMES, |view, frame| {
        let activations: Vec<f64> =
            shoot.studio.rig.muscles().iter().map(|own| activation(&own.source, frame)).collect();
        shoot.studio.render(view, &activations, &shoot.studio.pose(frame), frame as u64)
    });
    shoot
}

#[test]
fn a_tongue_that_is_out_is_found_and_drags_no_other_muscle() {
    let shoot = filmed(1.0);
    shoot.solve("take").ok();
    let (tongue, solved) = (shoot.curve("take", "genioglossus"), shoot.solved("take"));
    assert!(tongue[OUT].iter().all(|value| *value > 0.3), "{tongue:?}");
    assert!(tongue[..OUT.start - 1].iter().chain(&tongue[OUT.end + 1..]).all(|value| *value == 0.0), "{tongue:?}");
    for (frame, activations) in solved.activations().unwrap().iter().enumerate() {
        for (name, value) in
            solved.muscle_names().into_iter().zip(activations).filter(|(name, _)| *name != "genioglossus")
        {
            let performed = if name == "mandible_depression" { jaw(frame) } else { 0.0 };
            assert!((value - performed).abs() < 0.08, "{name} is {value} in frame {frame}");
        }
    }

    let pin = "[[constraint]]\ntype = 'pin'\nmuscles = ['tongueOut']\nrange = '11..11'\nvalue = 0\nblend = 1\n";
    shoot.write("take/take.toml", &format!("{}\n{pin}", shoot.read("take/take.toml")));
    shoot.solve("take").ok();
    let pinned = shoot.curve("take", "genioglossus");
    assert!(
        pinned[11] == 0.0 && (0.1..0.9 * tongue[12]).contains(&pinned[12]) && pinned[14] == tongue[14],
        "{pinned:?}"
    );
}

#[test]
fn what_covers_the_whole_mouth_is_no_tongue() {
    let shoot = filmed(4.0);
    shoot.solve("take").ok();
    assert_eq!(shoot.curve("take", "genioglossus"), [0.0; FRAMES]);
}
