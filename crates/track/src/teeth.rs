//! Measures the gap between the rows of teeth, where both show. Lips part in many ways, but teeth only by the jaw.

use mimetic_core::{Anchor, Image, Observation, SurfacePoint, Vec3, ease, median};
use mimetic_detect::Face;
use mimetic_detect::topology::{INNER_LIPS, LEFT_LIDS, OUTER_LIPS, RIGHT_LIDS};

use crate::options::TeethOptions;
use crate::skin::Incisor;
use crate::{Reference, Tracked};

/// The lips' points that lie over the incisors.
const MIDDLE: std::ops::RangeInclusive<usize> = 3..=7;
/// Between an adult's eyes' outer corners, which gives pixels a size.
const EYE_CORNERS_MM: f32 = 90.0;
const STEP_MM: f32 = 0.25;

/// What one picture shows of the teeth.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Bite {
    gap_mm: f32,
    /// From 0, where they do not show, to 1.
    sureness: f32,
}

impl Bite {
    pub fn of(picture: &Image<[u8; 3]>, face: &Face, options: &TeethOptions) -> Self {
        let point = |at: usize| face.points[at];
        let step = STEP_MM * (point(LEFT_LIDS.upper[0]) - point(RIGHT_LIDS.upper[0])).norm() / EYE_CORNERS_MM;
        // Blue tells a tooth from a lip no better than green does, and is noisier.
        let colour = |at: Vec3| {
            picture.nearest(at.x, at.y).map(|[red, green, _]| [red, green].map(|part| 1.0 + f32::from(part)))
        };
        let rows = [(INNER_LIPS.upper, OUTER_LIPS.upper), (INNER_LIPS.lower, OUTER_LIPS.lower)];
        let on_lips =
            rows.iter().flat_map(|(inner, outer)| MIDDLE.map(|at| point(inner[at]).lerp(&point(outer[at]), 0.5)));
        let lips: Vec<[f32; 2]> = on_lips.filter_map(colour).collect();
        let (Some(green), Some(hue)) =
            (median(lips.iter().map(|[_, green]| *green)), median(lips.iter().map(|[red, green]| green / red)))
        else {
            return Self::default();
        };
        let (least_green, least_hue) = match hue > options.grey {
            true => (options.brightness_in_grey * green, 0.0),
            false => (green, hue + options.paler * (1.0 - hue)),
        };
        let is_enamel = |[red, green]: [f32; 2]| green > least_green && green / red > least_hue;
        let column = |at: usize| {
            let (upper, lower) = (point(INNER_LIPS.upper[at]), point(INNER_LIPS.lower[at]));
            let steps = ((lower - upper).xy().norm() / step).min(400.0) as usize;
            let places = (0..steps).map(|at| upper.lerp(&lower, (at as f32 + 0.5) / steps as f32));
            places.map(|at| colour(at).is_some_and(is_enamel)).collect()
        };
        Self::across(&MIDDLE.map(column).collect::<Vec<_>>(), options)
    }

    /// On a turned head, a line may run along the molars and see a wall of enamel. The others then see the open mouth.
    fn across(lines: &[Vec<bool>], options: &TeethOptions) -> Self {
        let bite = Self::agreed(&lines.iter().map(|line| Self::along(line, options)).collect::<Vec<_>>(), options);
        let hollow_mm = |line: &Vec<bool>| {
            line.split(|is_enamel| *is_enamel).map(<[bool]>::len).max().unwrap_or(0) as f32 * STEP_MM
        };
        let (unexplained, [gum, too_much]) =
            (median(lines.iter().map(hollow_mm)).unwrap_or(0.0) - bite.gap_mm, options.gum_mm);
        Self { sureness: bite.sureness * ease(too_much, gum, unexplained), ..bite }
    }

    /// From what is enamel, step by step from the upper lip to the lower.
    fn along(enamel: &[bool], options: &TeethOptions) -> Self {
        let runs: Vec<(bool, f32)> =
            enamel.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as f32 * STEP_MM)).collect();
        let amount = |runs: &[(bool, f32)]| runs.iter().filter(|(is, _)| *is).map(|(_, length)| length).sum::<f32>();
        let between = (1..runs.len().saturating_sub(1)).filter(|&at| !runs[at].0);
        let [thin, plain] = options.rows_mm;
        let parted = between.max_by(|&a, &b| runs[a].1.total_cmp(&runs[b].1)).map(|at| Self {
            gap_mm: runs[at].1,
            sureness: ease(thin, plain, amount(&runs[..at]).min(amount(&runs[at..]))),
        });
        let ([one, both], all) = (options.wall_mm, amount(&runs));
        let bite = parted.unwrap_or(Self { gap_mm: 0.0, sureness: ease(one, both, all) });
        if all < options.most_enamel_mm { bite } else { Self::default() }
    }

    /// What most of several measures say, as surely as they all say it.
    fn agreed(all: &[Self], options: &TeethOptions) -> Self {
        let support = |own: &Self| {
            let share = |other: &Self| {
                other.sureness * ease(options.agreement_mm, 0.0, (other.gap_mm - own.gap_mm).abs()).sqrt()
            };
            let total = all.iter().map(share).sum::<f32>();
            let gap_mm = all.iter().map(|other| share(other) * other.gap_mm).sum::<f32>() / total.max(1e-6);
            Self { gap_mm, sureness: total / all.len() as f32 }
        };
        all.iter().map(support).max_by(|a, b| a.sureness.total_cmp(&b.sureness)).unwrap_or_default()
    }
}

impl Reference<'_> {
    /// The anchor that [`Tracked::measure_teeth`] observes, if the rig has teeth.
    pub fn teeth(&self) -> Option<Anchor> {
        self.stage.skin.incisor.map(|incisor| Anchor::on_vertex(incisor.vertex))
    }
}

impl Tracked {
    /// Adds an observation: the level that the lower incisors are at, by each camera's bite.
    pub fn measure_teeth(&mut self, reference: &Reference, bites: impl Iterator<Item = Bite>) {
        let (stage, Some(Incisor { vertex, jaw })) = (&reference.stage, reference.stage.skin.incisor) else { return };
        let (rig, up, mut shut) = (stage.skin.rig, stage.skin.anatomy.axes[1], self.state.activations.clone());
        let bites: Vec<Bite> = bites.filter(|bite| bite.sureness > 0.0 && self.status.cameras() > 0).collect();
        let Bite { gap_mm, sureness } = Bite::agreed(&bites, &stage.options().teeth);
        let drop = gap_mm + gap_mm.min(stage.options().teeth.overbite_mm);
        shut[jaw] = 0.0;
        let (pose, [unsure, sure]) =
            (stage.head().pose(&self.state.slip).cast::<f32>(), stage.options().teeth.sureness);
        let position = pose.transform_point(&(rig.posed_vertex(&rig.mix(&shut), vertex) - up * drop).into()).coords;
        let surface = SurfacePoint { position, normal: pose.rotation * up, confidence: ease(unsure, sure, sureness) };
        self.observations.push(Observation { surface, ..Observation::default() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter for each millimetre, of which `T` is enamel.
    fn line(profile: &str) -> Vec<bool> {
        profile.chars().flat_map(|letter| [letter == 'T'; (1.0 / STEP_MM) as usize]).collect()
    }

    fn bite(profile: &str) -> [f32; 2] {
        let Bite { gap_mm, sureness } = Bite::along(&line(profile), &TeethOptions::DEFAULT);
        [gap_mm, sureness]
    }

    #[test]
    fn molars_beside_an_open_mouth_are_no_shut_jaw() {
        let sureness = |profiles: [&str; 5]| Bite::across(&profiles.map(line), &TeethOptions::DEFAULT).sureness;
        let (open, wall, gummy, parted) =
            ("............TTTT", "TTTTTTTTTTTTT", "....TTTTTTTTTTTTT", "TTT..........TTT");
        assert_eq!(sureness([open, open, open, wall, wall]), 0.0);
        assert_eq!([wall, gummy, parted].map(|profile| sureness([profile; 5])), [1.0; 3]);
    }

    #[test]
    fn a_gap_is_measured_only_between_two_rows() {
        assert_eq!(bite(".TTTT.....TTT.."), [5.0, 1.0]);
        assert_eq!(bite(".TTTTTTTTTTTTT."), [0.0, 1.0]);
        for one_row in ["TTTTTTT........", "......TTTT", "TTTTTTT", "......", ""] {
            assert_eq!(bite(one_row)[1], 0.0, "{one_row}");
        }
    }
}
