use mimetic_rig::{Atlas, name_muscles};

use super::*;

/// A steady jaw, and one blink at frame 4.
fn edited(edits: &str) -> Result<[Vec<f64>; 2]> {
    let muscles = name_muscles(&["jawOpen", "eyeBlinkLeft"], &Atlas::built_in());
    let values = [vec![0.5; 9], (0..9).map(|frame| f64::from(frame == 4)).collect()];
    let clock = Clock::new("30".parse()?, "01:00:00:00".parse()?);
    let mut curves = values.map(|values| Curve::new("", Control::Shape, values));
    let (edits, take) =
        (Edits::parse(&Node::parse(&format!("edit = [{edits}]"), "edits.toml")?)?, ["day1/T1".to_owned()]);
    edits.apply((&take, &muscles), &mut curves, Ruler::whole(clock, 9), false, &Atlas::built_in())?;
    Ok(curves.map(|curve| curve.values))
}

#[test]
fn each_action_does_what_it_says() {
    for (edits, expected) in [
        ("{muscles = 'jaw*', gain = 0.5, offset = 0.125}", 0.375),
        ("{region = 'jaw', curve = [[0, 0], [1, 0.5]]}", 0.25),
        ("{region = 'lower_face', mute = true}", 0.0),
        ("{region = 'left', mute = true}", 0.5),
        ("{muscles = '*', takes = 'day2/*', mute = true}", 0.5),
        ("{muscles = '*', gain = 3}", 1.0),
        ("{muscles = '*', gain = 3, limits = [0, 1.25]}", 1.25),
        ("{muscles = '*', gain = 4}, {muscles = '*', gain = 0.25}", 0.5),
    ] {
        assert_eq!(edited(edits).unwrap()[0], [expected; 9], "{edits}");
    }
}

#[test]
fn a_range_blends_in_and_out_and_leaves_the_rest() {
    let [jaw, _] = edited("{muscles = 'jawOpen', range = '01:00:00:03..01:00:00:04', blend = 1, mute = true}").unwrap();
    assert_eq!(jaw, [0.5, 0.5, 0.25, 0.0, 0.0, 0.25, 0.5, 0.5, 0.5]);
    let [jaw, _] = edited("{muscles = 'jawOpen', add = [[2, 0], [4, 0.5], [5, 0.25]], blend = 0}").unwrap();
    assert_eq!(jaw, [0.5, 0.5, 0.5, 0.75, 1.0, 0.75, 0.5, 0.5, 0.5]);
    assert_eq!(edited("{muscles = 'jawOpen', set = [[8, 1]], blend = 1}").unwrap()[0][6..], [0.5, 0.75, 1.0]);
}

#[test]
fn smoothing_has_no_lag() {
    let [jaw, blink] = edited("{muscles = '*', smooth = 1}").unwrap();
    assert!((blink[4] - 0.399).abs() < 1e-3 && (blink[3] - blink[5]).abs() < 1e-12 && (jaw[0] - 0.5).abs() < 1e-12);
}

#[test]
fn any_name_that_the_atlas_knows_chooses_a_muscle() {
    for name in ["eyeBlink", "eyeBlink_L", "AU45"] {
        assert_eq!(edited(&format!("{{muscles = '{name}', gain = 0.5}}")).unwrap()[1][4], 0.5, "{name}");
    }
}

#[test]
fn mistakes_are_refused() {
    for (edits, said) in [
        ("{muscles = 'jawOpn', gain = 2}", "did you mean `jawOpen`"),
        ("{muscles = '*', gian = 2}", "did you mean `gain`"),
        ("{muscles = '*', range = '5..9', gain = 2}", "outside the take"),
        ("{muscles = 'jawOpen', region = 'lids', gain = 2}", "no muscle of this take"),
        ("{muscles = '*', add = [[5, 1], [2, 0]]}", "in order of time"),
        ("{muscles = '*', range = '5..', add = [[1, 1], [2, 0]]}", "outside the edit's `range`"),
        ("{muscles = 'AU45_R', gain = 2}", "unknown muscle"),
        ("{gain = 2}", "names no `muscles`"),
    ] {
        assert!(edited(edits).unwrap_err().to_string().contains(said), "{edits}");
    }
}
