//! Drives one set of muscles from another, by what they share.

use mimetic_core::text::{plain, unqualified};
use mimetic_core::{Control, Curve};
use mimetic_rig::{Muscle, Side};

/// For each driven muscle, its drivers with their weights.
#[derive(Debug, Clone, PartialEq)]
pub struct Match(pub Vec<Vec<(usize, f64)>>);

/// A share of a jaw that is less open than this would be noise.
const AJAR: f64 = 0.05;

/// MetaHuman's closed lips are a share of the jaw's opening, where other rigs' undo so much of it.
fn is_share_of_jaw(name: &str) -> bool {
    plain(name).contains("mouthlipstogether")
}

impl Match {
    pub fn new(from: &[Muscle], onto: &[Muscle]) -> Self {
        let same = |a: &str, b: &str| unqualified(a).eq_ignore_ascii_case(unqualified(b));
        // Two rigs may both have a `brow` and declare it differently.
        let same_shape = |a: &Muscle, b: &Muscle| {
            same(&a.source, &b.source) && (a.anatomy.is_none() || b.anatomy.is_none() || a.name == b.name)
        };
        let same_muscle = |a: &Muscle, b: &Muscle| same(&a.name, &b.name);
        let (mut drivers, mut used) = (vec![Vec::new(); onto.len()], vec![false; from.len()]);
        let same_channel = |a: &Muscle, b: &Muscle| a.source == b.source && a.name == b.name;
        for fits in [&same_channel as &dyn Fn(&Muscle, &Muscle) -> bool, &same_shape, &same_muscle] {
            for (driven, drivers) in onto.iter().zip(&mut drivers).filter(|(_, drivers)| drivers.is_empty()) {
                if let Some(driver) = (0..from.len()).find(|&driver| !used[driver] && fits(&from[driver], driven)) {
                    drivers.push((driver, 1.0));
                    used[driver] = true;
                }
            }
        }
        let is_whole = |muscle: &Muscle| matches!(muscle.side, Side::Both | Side::Centre);
        // Only what is left over is merged or split, so a rig with both kinds is not driven twice.
        for (driver, muscle) in
            from.iter().enumerate().filter(|(driver, muscle)| !used[*driver] && muscle.anatomy.is_some())
        {
            for (driven, drivers) in
                onto.iter().zip(&mut drivers).filter(|(driven, _)| driven.anatomy == muscle.anatomy)
            {
                match (is_whole(muscle), is_whole(driven)) {
                    (true, false) => drivers.push((driver, 1.0)),
                    (false, true) => drivers.push((driver, 0.5)),
                    _ => {}
                }
            }
        }
        // A muscle is the mean of its parts, and drives each of them.
        let is_part = |part: &Muscle, of: &Muscle| {
            part.part_of.is_some()
                && part.part_of == of.anatomy
                && (part.side == of.side || is_whole(part) || is_whole(of))
        };
        for (driven, drivers) in onto.iter().zip(&mut drivers).filter(|(_, drivers)| drivers.is_empty()) {
            let kin: Vec<usize> =
                (0..from.len()).filter(|&at| is_part(&from[at], driven) || is_part(driven, &from[at])).collect();
            drivers.extend(kin.iter().map(|&driver| (driver, 1.0 / kin.len() as f64)));
        }
        Self(drivers)
    }

    pub fn uses(&self, driver: usize) -> bool {
        self.0.iter().flatten().any(|(other, _)| *other == driver)
    }

    /// A curve for each of `onto`, given one for each driver.
    pub fn apply(&self, curves: &[Curve], frames: usize, onto: &[Muscle]) -> Vec<Curve> {
        let jaw = |frame: usize| {
            curves.iter().find(|curve| curve.name == "mandible_depression").map_or(0.0, |curve| curve.values[frame])
        };
        let curve = |(muscle, drivers): (&Muscle, &Vec<(usize, f64)>)| {
            let from_share = drivers.iter().any(|&(driver, _)| is_share_of_jaw(&curves[driver].name));
            let to_share = is_share_of_jaw(&muscle.name);
            let value = |frame: usize| {
                let values = drivers.iter().map(|&(driver, weight)| (curves[driver].values[frame], weight));
                // A sum stops at 1, but what was overdriven on purpose stays so.
                let most = values.clone().fold(1.0, |most, (value, _)| value.max(most));
                let value = values.map(|(value, weight)| value * weight).sum::<f64>().min(most);
                match (from_share, to_share) {
                    (true, false) => value * jaw(frame),
                    (false, true) => (value / jaw(frame).max(AJAR)).min(1.0),
                    _ => value,
                }
            };
            Curve {
                source: muscle.source.clone(),
                ..Curve::new(&muscle.name, Control::Shape, (0..frames).map(value).collect())
            }
        };
        onto.iter().zip(&self.0).map(curve).collect()
    }
}

#[cfg(test)]
mod tests {
    use mimetic_rig::{Atlas, name_muscles};

    use super::*;

    fn matched(from: &[&str], onto: &[&str]) -> Vec<Vec<(usize, f64)>> {
        Match::new(&name_muscles(from, &Atlas::built_in()), &name_muscles(onto, &Atlas::built_in())).0
    }

    #[test]
    fn sides_are_merged_and_split() {
        let found = matched(
            &["browInnerUp_L", "browInnerUp_R", "cheekPuff", "AU12_L"],
            &["browInnerUp", "cheekPuff_L", "cheekPuff_R", "mouthSmileLeft", "mouthSmileRight"],
        );
        assert_eq!(found, [&[(0, 0.5), (1, 0.5)][..], &[(2, 1.0)], &[(2, 1.0)], &[(3, 1.0)], &[]]);
    }

    #[test]
    fn a_rig_with_whole_and_sided_shapes_is_driven_once() {
        let found = matched(&["eyeBlinkLeft", "eyeBlinkRight", "ear"], &["eyesClosed", "blink_L", "blink_R", "ns:EAR"]);
        assert_eq!(found, [&[][..], &[(0, 1.0)], &[(1, 1.0)], &[(2, 1.0)]]);
    }

    #[test]
    fn a_metahumans_closed_lips_are_a_share_of_its_jaw() {
        let [own, theirs] =
            [["jawOpen", "mouthClose"], ["CTRL_expressions_jawOpen", "CTRL_expressions_mouthLipsTogetherUL"]]
                .map(|names| name_muscles(&names, &Atlas::built_in()));
        let curves = [0.4, 0.1]
            .into_iter()
            .zip(&own)
            .map(|(value, muscle)| Curve::new(&muscle.name, Control::Shape, vec![value]));
        let there = Match::new(&own, &theirs).apply(&curves.collect::<Vec<_>>(), 1, &theirs);
        assert_eq!(there[1].values, [0.25]);
        assert_eq!(Match::new(&theirs, &own).apply(&there, 1, &own)[1].values, [0.1]);
    }

    #[test]
    fn a_muscle_is_the_mean_of_its_parts_and_drives_each() {
        let parts = ["mouthPressUL", "mouthPressUR", "mouthPressDL", "mouthPressDR"];
        assert_eq!(matched(&parts, &["mouthPressRight"]), [[(1, 0.5), (3, 0.5)]]);
        assert_eq!(matched(&parts, &["mouthPress"]), [[0, 1, 2, 3].map(|part| (part, 0.25))]);
        assert_eq!(matched(&["mouthPressLeft"], &parts), [&[(0, 1.0)][..], &[], &[(0, 1.0)], &[]]);
    }
}
