//! The schema of an artist's edits, and what they do to the muscles' curves.

use std::ops::RangeInclusive;
use std::path::Path;

use mimetic_core::document::Node;
use mimetic_core::{Curves, Result, text, through};
use mimetic_rig::{Atlas, Muscle, Side, select};
use wildmatch::WildMatch;

use crate::response::response;

const ACTIONS: [&str; 8] = ["smooth", "gain", "offset", "curve", "add", "set", "mute", "limits"];
const DEFAULT_BLEND_SECONDS: f64 = 0.1;
const UPPER_FACE: [&str; 3] = ["brows", "lids", "eyes"];

#[derive(Debug, Clone, Default)]
pub struct Edits(Vec<Edit>);

#[derive(Debug, Clone)]
struct Edit {
    /// Muscles and frames can only be looked up in a take.
    table: Node,
    takes: Option<Vec<String>>,
    blend: Option<usize>,
    smooth: f64,
    gain: f64,
    offset: f64,
    curve: Option<Vec<[f64; 2]>>,
    mute: bool,
    limits: Option<[f64; 2]>,
}

impl Edits {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&Node::read(path)?)
    }

    fn parse(root: &Node) -> Result<Self> {
        root.allow(&["edit"])?;
        root.tables("edit")?.iter().map(Edit::parse).collect::<Result<_>>().map(Self)
    }

    /// Each entry of a `takes` that fits none of these names, with its place.
    pub fn idle(&self, names: &[String]) -> Vec<(&str, &str)> {
        let entries = self
            .0
            .iter()
            .flat_map(|edit| edit.takes.iter().flatten().map(|pattern| (edit.table.place.as_str(), pattern.as_str())));
        entries.filter(|(_, pattern)| !fits_any(pattern, names)).collect()
    }

    /// The tables that apply to a take with these names.
    pub fn tables_for<'a>(&'a self, names: &'a [String]) -> impl Iterator<Item = &'a Node> {
        self.0.iter().filter(|edit| edit.is_for(names)).map(|edit| &edit.table)
    }

    /// In the file's order. `names` are the take's, and `curves` has one for each of `muscles`.
    pub fn apply(&self, names: &[String], muscles: &[Muscle], curves: &mut Curves, atlas: &Atlas) -> Result<()> {
        // Held only at the end, so that a gain of 2 and then of 0.5 loses nothing.
        let mut limits: Vec<Option<[f64; 2]>> = vec![None; muscles.len()];
        let solved: Vec<Vec<f64>> = curves.curves.iter().map(|curve| curve.values.clone()).collect();
        for edit in self.0.iter().filter(|edit| edit.is_for(names)) {
            let chosen = edit.muscles(muscles, atlas)?;
            edit.apply(&chosen, curves)?;
            for muscle in chosen {
                let [least, most] = limits[muscle].unwrap_or([0.0, 1.0]);
                limits[muscle] = Some(edit.limits.map_or([least, most], |own| [own[0].min(least), own[1].max(most)]));
            }
        }
        for ((curve, solved), limits) in curves.curves.iter_mut().zip(solved).zip(limits) {
            let Some([least, most]) = limits else { continue };
            curve
                .values
                .iter_mut()
                .zip(solved)
                .for_each(|(value, was)| *value = value.clamp(least.min(was), most.max(was)));
        }
        Ok(())
    }
}

impl Edit {
    fn parse(table: &Node) -> Result<Self> {
        table.allow(&[&["muscles", "region", "takes", "range", "blend"][..], &ACTIONS].concat())?;
        if table.get("muscles").or(table.get("region")).is_none() {
            return Err(table
                .error("the edit names no `muscles` and no `region`")
                .remedy("for every muscle, write muscles = \"*\""));
        }
        if ACTIONS.iter().all(|key| table.get(key).is_none()) {
            return Err(table.error("the edit does nothing").remedy(format!("give one of {}", ACTIONS.join(", "))));
        }
        let number = |key: &str, least: f64, most: f64| table.optional(key, |node| node.number_within(least, most));
        Ok(Self {
            takes: table.optional("takes", Node::texts)?,
            blend: table.optional("blend", |node| node.whole_within(0, 1000))?,
            smooth: number("smooth", 0.0, 100.0)?.unwrap_or(0.0),
            gain: number("gain", -10.0, 10.0)?.unwrap_or(1.0),
            offset: number("offset", -10.0, 10.0)?.unwrap_or(0.0),
            curve: table.optional("curve", response)?,
            mute: table.optional("mute", Node::flag)?.unwrap_or(false),
            limits: table.optional("limits", Node::limits)?,
            table: table.clone(),
        })
    }

    fn is_for(&self, names: &[String]) -> bool {
        self.takes.as_ref().is_none_or(|patterns| patterns.iter().any(|pattern| fits_any(pattern, names)))
    }

    fn muscles(&self, muscles: &[Muscle], atlas: &Atlas) -> Result<Vec<usize>> {
        let mut chosen: Vec<usize> = (0..muscles.len()).collect();
        for key in ["muscles", "region"] {
            let find =
                |muscles, name| if key == "region" { in_region(muscles, name) } else { named(muscles, name, atlas) };
            let Some(list) = self.table.get(key) else { continue };
            let found =
                list.items().iter().map(|item| find(muscles, item.text()?).map_err(|error| error.at(&item.place)));
            let found = found.collect::<Result<Vec<Vec<usize>>>>()?.concat();
            chosen.retain(|muscle| found.contains(muscle));
        }
        if chosen.is_empty() {
            return Err(self
                .table
                .error("no muscle of this take fits the edit")
                .remedy("check its `muscles` and `region`"));
        }
        Ok(chosen)
    }

    fn keys(&self, key: &str, curves: &Curves) -> Result<Option<Vec<[f64; 2]>>> {
        let Some(list) = self.table.get(key) else { return Ok(None) };
        let wrong = || {
            list.error(format!("`{key}` needs pairs of a frame and a value, in order of time"))
                .remedy("write it like [[10, 0], [14, 0.5], [20, 0]]")
        };
        let pair = |pair: &Node| match pair.items() {
            [frame, value] => {
                Ok([curves.clock.read_frame(frame, curves.frames)? as f64, value.number_within(-10.0, 10.0)?])
            }
            _ => Err(wrong()),
        };
        let keys: Vec<[f64; 2]> = list.items().iter().map(pair).collect::<Result<_>>()?;
        if keys.is_empty() || !keys.is_sorted_by(|a, b| a[0] < b[0]) {
            return Err(wrong());
        }
        Ok(Some(keys))
    }

    fn apply(&self, muscles: &[usize], curves: &mut Curves) -> Result<()> {
        let (add, set) = (self.keys("add", curves)?, self.keys("set", curves)?);
        let keyed = || add.iter().chain(&set).flatten().map(|[frame, _]| *frame as usize);
        let stated = self.table.optional("range", |node| curves.clock.read_range(node, curves.frames))?;
        if let Some(frame) = keyed().find(|frame| stated.as_ref().is_some_and(|range| !range.contains(frame))) {
            return Err(self
                .table
                .error(format!("the key at frame {frame} is outside the edit's `range`"))
                .remedy("count keys from the take's start, or leave `range` out"));
        }
        let range = stated.unwrap_or(keyed().min().unwrap_or(0)..=keyed().max().unwrap_or(curves.frames - 1));
        let blend = self.blend.unwrap_or((DEFAULT_BLEND_SECONDS * curves.clock.rate.fps()).round() as usize);
        let frames = range.start().saturating_sub(blend)..curves.frames.min(range.end() + blend + 1);
        for &muscle in muscles {
            let before = curves.curves[muscle].values.clone();
            for frame in frames.clone() {
                let value = smoothed(&before, frame, self.smooth) * self.gain + self.offset;
                let value = self.curve.as_ref().map_or(value, |curve| through(curve, value));
                let value = value + add.as_ref().map_or(0.0, |keys| through(keys, frame as f64));
                let value =
                    if self.mute { 0.0 } else { set.as_ref().map_or(value, |keys| through(keys, frame as f64)) };
                let value = self.limits.map_or(value, |[least, most]| value.clamp(least, most));
                let share = strength(frame, &range, blend);
                curves.curves[muscle].values[frame] = value * share + before[frame] * (1.0 - share);
            }
        }
        Ok(())
    }
}

fn fits_any(pattern: &str, names: &[String]) -> bool {
    let matcher = WildMatch::new_case_insensitive(&pattern.replace('\\', "/"));
    names.iter().any(|name| matcher.matches(name))
}

/// By a pattern, or else by any name that the atlas knows.
fn named(muscles: &[Muscle], name: &str, atlas: &Atlas) -> Result<Vec<usize>> {
    select(muscles, name).or_else(|error| {
        let Some(known) = atlas.identify(name) else { return Err(error) };
        let fits = |muscle: &Muscle| muscle.anatomy == known.anatomy && [muscle.side, Side::Both].contains(&known.side);
        Some((0..muscles.len()).filter(|&muscle| fits(&muscles[muscle])).collect::<Vec<_>>())
            .filter(|found| !found.is_empty())
            .ok_or(error)
    })
}

fn in_region(muscles: &[Muscle], name: &str) -> Result<Vec<usize>> {
    let mut valid = vec!["left", "right", "upper_face", "lower_face"];
    valid.extend(
        muscles
            .iter()
            .flat_map(|muscle| muscle.region.iter().chain(&muscle.clusters))
            .map(String::as_str)
            .collect::<std::collections::BTreeSet<_>>(),
    );
    let name = valid[text::choose("region", name, &valid)?];
    let holds = |muscle: &Muscle| match (name, muscle.region.as_deref()) {
        ("left", _) => muscle.side == Side::Left,
        ("right", _) => muscle.side == Side::Right,
        ("upper_face", Some(region)) => UPPER_FACE.contains(&region),
        ("lower_face", Some(region)) => !UPPER_FACE.contains(&region),
        (_, region) => region == Some(name) || muscle.clusters.iter().any(|cluster| cluster == name),
    };
    Ok((0..muscles.len()).filter(|&muscle| holds(&muscles[muscle])).collect())
}

/// Whole within the range, and easing away over `blend` frames on either side.
fn strength(frame: usize, range: &RangeInclusive<usize>, blend: usize) -> f64 {
    let outside = range.start().saturating_sub(frame).max(frame.saturating_sub(*range.end()));
    let share = 1.0 - outside as f64 / (blend + 1) as f64;
    share * share * (3.0 - 2.0 * share)
}

/// A Gaussian mean about the frame, which has no lag.
fn smoothed(values: &[f64], frame: usize, sigma: f64) -> f64 {
    let reach = (3.0 * sigma).ceil() as usize;
    let weight =
        |other: usize| if other == frame { 1.0 } else { (-0.5 * (other.abs_diff(frame) as f64 / sigma).powi(2)).exp() };
    let around =
        (frame.saturating_sub(reach)..values.len().min(frame + reach + 1)).map(|other| (weight(other), values[other]));
    let (sum, total) = around.fold((0.0, 0.0), |(sum, total), (weight, value)| (sum + weight * value, total + weight));
    sum / total
}

#[cfg(test)]
mod tests {
    use mimetic_core::{Clock, Control, Curve};
    use mimetic_rig::{Atlas, name_muscles};

    use super::*;

    /// A steady jaw, and one blink at frame 4.
    fn edited(edits: &str) -> Result<[Vec<f64>; 2]> {
        let muscles = name_muscles(&["jawOpen", "eyeBlinkLeft"], &Atlas::built_in());
        let values = [vec![0.5; 9], (0..9).map(|frame| f64::from(frame == 4)).collect()];
        let clock = Clock::new("30".parse()?, "01:00:00:00".parse()?);
        let mut curves =
            Curves { clock, frames: 9, curves: values.map(|values| Curve::new("", Control::Shape, values)).to_vec() };
        Edits::parse(&Node::parse(&format!("edit = [{edits}]"), "edits.toml")?)?.apply(
            &["day1/T1".to_owned()],
            &muscles,
            &mut curves,
            &Atlas::built_in(),
        )?;
        Ok([0, 1].map(|muscle| curves.curves[muscle].values.clone()))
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
        let [jaw, _] =
            edited("{muscles = 'jawOpen', range = '01:00:00:03..01:00:00:04', blend = 1, mute = true}").unwrap();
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
}
