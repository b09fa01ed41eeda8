use base64::prelude::{BASE64_STANDARD, Engine};
use mimetic_rig::{Muscle, Side};
use minijinja::{Value, context};

use crate::{Frame, Quality, page, search_names};

/// The video's name, beside the page.
pub const VIDEO: &str = "review.mp4";
const NO_VIDEO: &str = r#"<main data-video="">"#;

/// The error at which the colours end, in millimetres, for points of the usual coarseness.
const HOTTEST: f64 = 0.8;
/// A muscle this high, for this many seconds in all, wanted to go further.
const PINNED_ABOVE: f64 = 0.995;
const PINNED_SECONDS: f64 = 0.05;

pub struct Report<'a> {
    pub take: &'a str,
    /// What the frames were matched against.
    pub reference: &'a str,
    pub quality: &'a Quality,
    /// How many times less exactly than usual the rig can follow these points.
    pub coarseness: f64,
    /// The fit error above which a frame is flagged, in millimetres.
    pub poor_fit: f64,
    /// How the optimiser stopped, in words, and whether its answer is usable.
    pub convergence: Option<(String, bool)>,
    /// How well any markers are followed, in words.
    pub markers: Option<String>,
    pub muscles: &'a [Muscle],
    pub frames: &'a [Frame<'a>],
    pub regions: &'a [&'a str],
    /// Each loss's cost over the take.
    pub losses: &'a [(&'a str, f64)],
    /// Each point that was seen: millimetres to the actor's left and up, and its mean miss.
    pub points: &'a [[f32; 3]],
    /// The muscles that move too little of what the cameras saw.
    pub unseen: &'a [usize],
    pub settings: &'a str,
}

/// The same page, which now plays [`VIDEO`]. Asking for a file that is not there would be an error.
pub fn with_video(page: &str) -> String {
    page.replacen(NO_VIDEO, &format!(r#"<main data-video="{VIDEO}">"#), 1)
}

/// A page on disk may import nothing, so the module that it needs takes the place of its first line.
fn script() -> String {
    [page::PLOTS, include_str!("report.js").split_once('\n').unwrap_or_default().1].concat()
}

/// Sixteen bits a value, in steps of `step`, with the highest for a gap.
fn packed(values: impl Iterator<Item = Option<f64>>, step: f64) -> Value {
    let level = |value: Option<f64>| value.map_or(u16::MAX, |value| ((value / step).round() as u16).min(u16::MAX - 1));
    let bytes: Vec<u8> = values.map(level).flat_map(u16::to_le_bytes).collect();
    context! { step, levels => BASE64_STANDARD.encode(bytes) }
}

impl Report<'_> {
    pub fn to_html(&self) -> String {
        let (clock, frames) = (self.quality.clock, self.frames);
        let series = |value: &dyn Fn(&Frame) -> Option<f64>, step: f64| packed(frames.iter().map(value), step);
        let data = context! {
            fps => clock.rate.fps(),
            timecodes => (0..frames.len()).map(|frame| clock.timecode(frame).to_string()).collect::<Vec<_>>().join(" "),
            flags => self.quality.flags,
            hottest => HOTTEST * self.coarseness,
            poor_fit => self.poor_fit,
            error => series(&|frame| frame.fit_error, 0.001),
            regions => (0..self.regions.len()).map(|at| series(&|frame| frame.region_errors[at], 0.001)).collect::<Vec<_>>(),
            slip => [0, 1].map(|kind| series(&|frame| Some(frame.slipped()[kind]), 0.002)),
            muscles => (0..self.muscles.len()).map(|at| series(&|frame| Some(frame.state.activations[at]), 0.001)).collect::<Vec<_>>(),
            points => self.points.iter().map(|point| point.map(|mm| (mm * 100.0).round() as i32)).collect::<Vec<_>>(),
        };
        let page = context! {
            take => self.take,
            index => "../".repeat(self.take.split('/').count()) + "index.html",
            linked => urlencoding::encode(self.take),
            reference => self.reference,
            convergence => self.convergence.as_ref().map(|(words, is_usable)| context! { words, is_usable }),
            markers => self.markers,
            quality => self.quality,
            fps => format!("{:.3}", clock.rate.fps()).trim_end_matches('0').trim_end_matches('.'),
            seconds => frames.len() as f64 / clock.rate.fps(),
            end => clock.timecode(frames.len() - 1).to_string(),
            ranges => self.ranges(),
            regions => self.region_errors(),
            losses => self.loss_shares(),
            pinned => self.pinned(),
            unseen => self.unseen.iter().map(|&muscle| &self.muscles[muscle].name).collect::<Vec<_>>(),
            groups => self.groups(),
            settings => self.settings,
            script => Value::from_safe_string(script()),
            data,
        };
        page::render("report.html", include_str!("report.html"), page)
    }

    /// Every flagged range, with the worst first.
    fn ranges(&self) -> Vec<Value> {
        let mut ranges: Vec<_> =
            self.quality.flags.iter().flat_map(|flag| flag.ranges.iter().map(move |range| (flag, *range))).collect();
        ranges.sort_by_key(|(flag, range)| (std::cmp::Reverse(flag.verdict), *range));
        let timecode = |frame: usize| self.quality.clock.timecode(frame).to_string();
        let range = |(flag, [first, last]): (&mimetic_core::Flag, [usize; 2])| {
            context! { label => flag.label, meaning => flag.meaning, verdict => flag.verdict, first, last, timecode => timecode(first) }
        };
        ranges.into_iter().map(range).collect()
    }

    /// Halves of the face are for losses and edits; here they would only repeat the rest.
    fn region_errors(&self) -> Vec<Value> {
        let region = |(index, name): (usize, &&str)| {
            let errors: Vec<f64> = self.frames.iter().filter_map(|frame| frame.region_errors[index]).collect();
            context! { index, name, mean => (!errors.is_empty()).then(|| errors.iter().sum::<f64>() / errors.len() as f64) }
        };
        let is_half = |name: &str| ["left", "right", "upper_face", "lower_face"].contains(&name);
        let has_parts = self.regions.iter().any(|name| !is_half(name));
        self.regions.iter().enumerate().filter(|(_, name)| !(has_parts && is_half(name))).map(region).collect()
    }

    fn loss_shares(&self) -> Vec<Value> {
        let (mut losses, total) = (self.losses.to_vec(), self.losses.iter().map(|(_, cost)| cost).sum::<f64>());
        losses.sort_by(|a, b| b.1.total_cmp(&a.1));
        losses
            .into_iter()
            .map(|(name, cost)| context! { name, percent => 100.0 * cost / total.max(f64::MIN_POSITIVE) })
            .collect()
    }

    fn pinned(&self) -> Vec<Value> {
        let held = |muscle: usize| {
            (0..self.frames.len())
                .filter(|&frame| self.frames[frame].state.activations[muscle] >= PINNED_ABOVE)
                .collect::<Vec<_>>()
        };
        let mut pinned: Vec<(usize, Vec<usize>)> =
            (0..self.muscles.len()).map(|muscle| (muscle, held(muscle))).collect();
        pinned.retain(|(_, frames)| frames.len() as f64 >= PINNED_SECONDS * self.quality.clock.rate.fps());
        pinned.sort_by_key(|(_, frames)| std::cmp::Reverse(frames.len()));
        pinned.iter().map(|(muscle, frames)| context! { name => self.muscles[*muscle].name, frames => frames.len(), first => frames[0] }).collect()
    }

    /// The muscles by region, with each left and right pair on one plot.
    fn groups(&self) -> Vec<Value> {
        let names = search_names(self.muscles);
        let curve = |index: usize| {
            let muscle = &self.muscles[index];
            context! { index, name => &muscle.name, source => &muscle.source, names => names[index].join("|"), right => muscle.side == Side::Right }
        };
        let mut groups: Vec<(&str, Vec<Vec<Value>>)> = Vec::new();
        for (index, muscle) in self.muscles.iter().enumerate() {
            let twin = muscle.mirror.filter(|&twin| self.muscles[twin].mirror == Some(index));
            if twin.is_some_and(|twin| twin < index) {
                continue;
            }
            let (name, plot) =
                (muscle.region.as_deref().unwrap_or("other"), [index].into_iter().chain(twin).map(curve).collect());
            match groups.iter_mut().find(|(other, _)| *other == name) {
                Some((_, plots)) => plots.push(plot),
                None => groups.push((name, vec![plot])),
            }
        }
        groups.into_iter().map(|(name, plots)| context! { name, plots }).collect()
    }
}
