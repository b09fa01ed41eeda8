//! Edits, the character and its poses, for frames as they arrive.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use mimetic_core::{Clock, Control, Curve, Result};
use mimetic_formats::live_link::SHAPES;
use mimetic_retarget::{Fit, Lessons, Match, Ruler, Timing};
use mimetic_rig::{Anatomy, Atlas, Muscle, Rig, name_muscles};

use crate::drive::Driven;
use crate::exporter::Exporter;
use crate::performance::Performance;
use crate::taught::Prepared;

/// One frame, as curves of one value.
#[derive(Debug, Clone, Default)]
pub struct Played {
    /// The actor's, with the edits.
    pub muscles: Vec<Curve>,
    /// The character's or the map's, if there is one.
    pub controls: Vec<Curve>,
    pub arkit: Vec<Curve>,
}

/// The last frames of some curves, which smoothing and the poses' fading need.
#[derive(Default)]
struct Past(HashMap<String, VecDeque<f64>>);

impl Past {
    /// Each curve's last `frames`, now that it has had its one value for so many `more`.
    fn with(&mut self, curves: &[Curve], more: usize, frames: usize) -> Vec<Curve> {
        let lengthen = |curve: &Curve| {
            let past = self.0.entry(curve.name.clone()).or_insert_with(|| vec![curve.values[0]; frames].into());
            past.extend(std::iter::repeat_n(curve.values[0], more.min(frames)));
            past.drain(..past.len() - frames);
            Curve { values: past.iter().copied().collect(), ..curve.clone() }
        };
        curves.iter().map(lengthen).collect()
    }
}

fn latest(curves: Vec<Curve>) -> Vec<Curve> {
    curves.into_iter().map(|curve| Curve { values: Vec::from_iter(curve.values.last().copied()), ..curve }).collect()
}

/// Does for each frame what an export does for a take, by what came before it alone.
pub struct Puppeteer<'a> {
    exporter: &'a Exporter,
    actor: &'a Rig,
    /// Of one frame.
    performance: Performance,
    /// The take's, by which edits count.
    whole: (Clock, usize),
    fit: Option<Arc<Fit>>,
    lessons: Option<Arc<Prepared>>,
    arkit: (Match, Vec<Muscle>),
    past: [Past; 2],
    last: Option<usize>,
    /// Where the character's face was found to be.
    pub framing: Option<Anatomy>,
    pub notes: Vec<String>,
}

impl<'a> Puppeteer<'a> {
    /// Edits may know the take by its `name`, and poses the actor by `person`. Refuses what an export would.
    pub fn new(
        exporter: &'a Exporter,
        actor: &'a Rig,
        (name, person): (&str, Option<&str>),
        whole: (Clock, usize),
    ) -> Result<Self> {
        let mut performance = Performance::still(name, actor.muscles(), (whole.0, 1));
        performance
            .activations
            .curves
            .iter_mut()
            .zip(actor.muscles())
            .for_each(|(curve, own)| curve.source.clone_from(&own.source));
        performance.add_edited(&exporter.edits, &exporter.atlas);
        let fit = exporter.fit_to(actor)?;
        let mut driven = exporter.of_a_face(&performance, actor, fit.as_deref())?;
        let lessons = exporter.lessons(&performance, (Some(actor), person), &mut driven)?;
        let shapes = name_muscles(&SHAPES, &Atlas::built_in());
        let Driven { framing, notes, of_poses, muscles, .. } = driven;
        let notes = [notes, of_poses].concat();
        let (arkit, past) = ((Match::new(&muscles, &shapes), shapes), Default::default());
        let mut own =
            Self { exporter, actor, performance, whole, fit, lessons, arkit, past, last: None, framing, notes };
        own.play(0, &vec![0.0; actor.muscles().len()])?;
        Ok(Self { past: Default::default(), last: None, ..own })
    }

    /// Frames must come in order, though some may be left out.
    pub fn play(&mut self, frame: usize, activations: &[f64]) -> Result<Played> {
        let (exporter, performance, (clock, frames)) = (self.exporter, &mut self.performance, self.whole);
        let atlas = &exporter.atlas;
        let more = self.last.replace(frame).map_or(1, |last| frame.saturating_sub(last));
        let remembers = exporter.has_edits() || self.lessons.is_some();
        let length = if remembers { (2.0 * Lessons::FADE_SECONDS * clock.rate.fps()) as usize + 1 } else { 1 };
        let timing = Timing { clock, frames: length, from: (frame + 1) as f64 - length as f64, step: 1.0 };
        let (ruler, has_controls) = (Ruler { clock, frames, timing }, exporter.has_controls());

        let values = activations.iter().copied().chain(std::iter::repeat(0.0));
        performance.activations.curves.iter_mut().zip(values).for_each(|(curve, value)| curve.values[0] = value);
        let mut muscles = self.past[0].with(&performance.activations.curves, more, length);
        let take = (&performance.aliases[..], &performance.muscles[..]);
        exporter.edits.apply(take, &mut muscles, ruler, has_controls, atlas)?;
        performance.activations.curves = latest(muscles.clone());

        let mut driven = exporter.of_a_face(performance, self.actor, self.fit.as_deref())?;
        if remembers {
            let mut controls = self.past[1].with(&driven.controls, more, length);
            if let Some(lessons) = &self.lessons {
                controls = exporter.taught_controls(lessons, &muscles, controls, clock.rate)?;
            }
            exporter.edits.apply_to_controls(take, &mut controls, exporter.puppet(), ruler, atlas)?;
            driven.replace_controls(latest(controls));
        }
        let arkit = self.arkit.0.apply(&driven.activations, 1, &self.arkit.1).into_iter().zip(SHAPES);
        Ok(Played {
            muscles: latest(muscles),
            controls: if has_controls { driven.controls } else { Vec::new() },
            arkit: arkit.map(|(curve, name)| Curve::new(name, Control::Shape, curve.values)).collect(),
        })
    }
}
