//! The schema of an artist's edits, and what they do to curves.

mod names;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::path::Path;

use mimetic_core::document::Node;
use mimetic_core::{Clock, Control, Curve, Result, through};
use mimetic_rig::{Atlas, Muscle, Puppet};
use wildmatch::WildMatch;

use self::names::{controls_named, in_region, named, new_control, unknown};
use crate::Timing;
use crate::response::response;

const ACTIONS: [&str; 8] = ["smooth", "gain", "offset", "curve", "add", "set", "mute", "limits"];
const DEFAULT_BLEND_SECONDS: f64 = 0.1;

/// No key or offset goes further, in degrees, millimetres or weight.
const FURTHEST: f64 = 360.0;

/// The whole take, whose frames edits count, and where a curve's frames lie among those.
#[derive(Clone, Copy)]
pub struct Ruler {
    pub clock: Clock,
    pub frames: usize,
    pub timing: Timing,
}

impl Ruler {
    /// For curves that are of all of it.
    pub fn whole(clock: Clock, frames: usize) -> Self {
        Self { clock, frames, timing: Timing::whole(clock, frames, clock.rate) }
    }
}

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
        self.all_for(names).map(|edit| &edit.table)
    }

    fn all_for<'a>(&'a self, names: &'a [String]) -> impl Iterator<Item = &'a Edit> {
        self.0.iter().filter(|edit| edit.is_for(names))
    }

    /// The muscles that an edit gives values to, and that a take with these `names` and `muscles` lacks.
    pub fn additions(&self, names: &[String], muscles: &[Muscle], atlas: &Atlas) -> Vec<Muscle> {
        let mut all = muscles.to_vec();
        for item in self.all_for(names).filter(|edit| edit.makes_values()).flat_map(|edit| edit.listed("muscles")) {
            let name = item.text().ok().filter(|name| named(&all, name, atlas).is_err());
            all.extend(name.and_then(|name| Some(Muscle { source: name.to_owned(), ..atlas.identify(name)? })));
        }
        all.split_off(muscles.len())
    }

    /// In the file's order. `names` are the take's, and `curves` has one for each of `muscles`. If it `has_controls`
    /// of a character or a map, a name that is no muscle's is left for [`Self::apply_to_controls`].
    pub fn apply(
        &self,
        (names, muscles): (&[String], &[Muscle]),
        curves: &mut [Curve],
        ruler: Ruler,
        has_controls: bool,
        atlas: &Atlas,
    ) -> Result<()> {
        let chosen = self.all_for(names).map(|edit| Ok((edit, edit.muscles(muscles, has_controls, atlas)?)));
        run(chosen.collect::<Result<_>>()?, curves, ruler)
    }

    /// Edits the `controls` that the take's `muscles` drive, and adds any that are missing. Gives whether any edit did.
    pub fn apply_to_controls(
        &self,
        (names, muscles): (&[String], &[Muscle]),
        controls: &mut Vec<Curve>,
        character: Option<&Puppet>,
        ruler: Ruler,
        atlas: &Atlas,
    ) -> Result<bool> {
        let mut chosen = Vec::new();
        for edit in self.all_for(names) {
            let is_no_muscle = |item: &&Node| item.text().is_ok_and(|name| named(muscles, name, atlas).is_err());
            let mut found = Vec::new();
            for item in edit.listed("controls").iter().chain(edit.listed("muscles").iter().filter(is_no_muscle)) {
                let name = item.text()?;
                let fitting = controls_named(controls, name, character, atlas);
                if fitting.is_empty() {
                    let may_add = character.is_some()
                        || (edit.makes_values() && edit.listed("controls").iter().any(|own| std::ptr::eq(own, item)));
                    let added = may_add.then(|| new_control(name, character, ruler.timing.frames)).flatten();
                    controls.push(added.ok_or_else(|| unknown(name, muscles, controls).at(&item.place))?);
                    found.push(controls.len() - 1);
                }
                found.extend(fitting);
            }
            found.sort_unstable();
            found.dedup();
            chosen.extend((!found.is_empty()).then_some((edit, found)));
        }
        let is_any = !chosen.is_empty();
        run(chosen, controls, ruler).map(|()| is_any)
    }
}

/// Applies each edit to its curves.
fn run(edits: Vec<(&Edit, Vec<usize>)>, curves: &mut [Curve], ruler: Ruler) -> Result<()> {
    // Held only at the end, so that a gain of 2 and then of 0.5 loses nothing.
    let mut limits: Vec<Option<[f64; 2]>> = vec![None; curves.len()];
    let solved: Vec<Vec<f64>> = curves.iter().map(|curve| curve.values.clone()).collect();
    for (edit, chosen) in edits {
        edit.apply(&chosen, curves, ruler)?;
        for at in chosen.into_iter().filter(|&at| curves[at].control == Control::Shape) {
            let [least, most] = limits[at].unwrap_or([0.0, 1.0]);
            limits[at] = Some(edit.limits.map_or([least, most], |own| [own[0].min(least), own[1].max(most)]));
        }
    }
    for ((curve, solved), limits) in curves.iter_mut().zip(solved).zip(limits) {
        let Some([least, most]) = limits else { continue };
        curve
            .values
            .iter_mut()
            .zip(solved)
            .for_each(|(value, was)| *value = value.clamp(least.min(was), most.max(was)));
    }
    Ok(())
}

impl Edit {
    fn parse(table: &Node) -> Result<Self> {
        table.allow(&[&["muscles", "region", "controls", "takes", "range", "blend"][..], &ACTIONS].concat())?;
        if ["muscles", "region", "controls"].iter().all(|key| table.get(key).is_none()) {
            return Err(table
                .error("the edit names no `muscles`, `region` or `controls`")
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
            offset: number("offset", -FURTHEST, FURTHEST)?.unwrap_or(0.0),
            curve: table.optional("curve", response)?,
            mute: table.optional("mute", Node::flag)?.unwrap_or(false),
            limits: table.optional("limits", Node::limits)?,
            table: table.clone(),
        })
    }

    fn is_for(&self, names: &[String]) -> bool {
        self.takes.as_ref().is_none_or(|patterns| patterns.iter().any(|pattern| fits_any(pattern, names)))
    }

    fn listed(&self, key: &str) -> &[Node] {
        self.table.get(key).map_or(&[], Node::items)
    }

    /// Whether it moves a curve that is at rest.
    fn makes_values(&self) -> bool {
        ["add", "set", "offset"].iter().any(|key| self.table.get(key).is_some())
    }

    fn muscles(&self, muscles: &[Muscle], has_controls: bool, atlas: &Atlas) -> Result<Vec<usize>> {
        if self.table.get("region").is_none() {
            let find = |item: &Node| match named(muscles, item.text()?, atlas) {
                Err(_) if has_controls => Ok(Vec::new()),
                found => found.map_err(|error| error.at(&item.place)),
            };
            let found = self.listed("muscles").iter().map(find).collect::<Result<Vec<_>>>()?.concat();
            if !self.listed("muscles").is_empty() || !self.listed("controls").is_empty() {
                return Ok((0..muscles.len()).filter(|muscle| found.contains(muscle)).collect());
            }
        }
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

    fn keys(&self, key: &str, take: Ruler) -> Result<Option<Vec<[f64; 2]>>> {
        let Some(list) = self.table.get(key) else { return Ok(None) };
        let wrong = || {
            list.error(format!("`{key}` needs pairs of a frame and a value, in order of time"))
                .remedy("write it like [[10, 0], [14, 0.5], [20, 0]]")
        };
        let pair = |pair: &Node| match pair.items() {
            [frame, value] => {
                Ok([take.clock.read_frame(frame, take.frames)? as f64, value.number_within(-FURTHEST, FURTHEST)?])
            }
            _ => Err(wrong()),
        };
        let keys: Vec<[f64; 2]> = list.items().iter().map(pair).collect::<Result<_>>()?;
        if keys.is_empty() || !keys.is_sorted_by(|a, b| a[0] < b[0]) {
            return Err(wrong());
        }
        Ok(Some(keys))
    }

    fn apply(&self, chosen: &[usize], curves: &mut [Curve], take: Ruler) -> Result<()> {
        let (add, set) = (self.keys("add", take)?, self.keys("set", take)?);
        let keyed = || add.iter().chain(&set).flatten().map(|[frame, _]| *frame as usize);
        let stated = self.table.optional("range", |node| take.clock.read_range(node, take.frames))?;
        if let Some(frame) = keyed().find(|frame| stated.as_ref().is_some_and(|range| !range.contains(frame))) {
            return Err(self
                .table
                .error(format!("the key at frame {frame} is outside the edit's `range`"))
                .remedy("count keys from the take's start, or leave `range` out"));
        }
        let range = stated.unwrap_or(keyed().min().unwrap_or(0)..=keyed().max().unwrap_or(take.frames - 1));
        let blend = self.blend.unwrap_or((DEFAULT_BLEND_SECONDS * take.clock.rate.fps()).round() as usize);
        let place = |frame: usize| take.timing.place(frame).clamp(0.0, (take.frames - 1) as f64);
        for &curve in chosen {
            let before = curves[curve].values.clone();
            for frame in (0..before.len()).filter(|&frame| strength(place(frame), &range, blend) > 0.0) {
                let value = smoothed(&before, frame, self.smooth / take.timing.step) * self.gain + self.offset;
                let value = self.curve.as_ref().map_or(value, |curve| through(curve, value));
                let value = value + add.as_ref().map_or(0.0, |keys| through(keys, place(frame)));
                let value =
                    if self.mute { 0.0 } else { set.as_ref().map_or(value, |keys| through(keys, place(frame))) };
                let value = self.limits.map_or(value, |[least, most]| value.clamp(least, most));
                let share = strength(place(frame), &range, blend);
                curves[curve].values[frame] = value * share + before[frame] * (1.0 - share);
            }
        }
        Ok(())
    }
}

fn fits_any(pattern: &str, names: &[String]) -> bool {
    let matcher = WildMatch::new_case_insensitive(&pattern.replace('\\', "/"));
    names.iter().any(|name| matcher.matches(name))
}

/// Whole within the range, and easing away over `blend` frames on either side.
fn strength(frame: f64, range: &RangeInclusive<usize>, blend: usize) -> f64 {
    let outside = (*range.start() as f64 - frame).max(frame - *range.end() as f64);
    let share = (1.0 - outside / (blend + 1) as f64).clamp(0.0, 1.0);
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
