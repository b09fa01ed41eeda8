//! Trains the network that goes from points to muscles, one stage after another.

mod mock;
mod poses;
mod stage;

use mimetic_core::{Anchor, Result};
use mimetic_learn::Perceptron;
use mimetic_rig::{Anatomy, Rig};
use mimetic_solve::Model;
use mimetic_solve::network::{Evidence, Guess, INPUTS, MuscleNetwork, Outlook, RigTraits, Sight, Stage};
pub use mock::{Mock, Mocker};
use rand::{Rng, SeedableRng};
use rayon::prelude::*;
use stage::Example;

/// Each stage is nearer, and so can take a smaller miss for a false match. In millimetres.
const REACHES: [f32; 4] = [40.0, 8.0, 3.0, 1.2];
const MOCK_FRAMES: usize = 128;
/// Of those, the ones that tell what a take usually shows.
const SAMPLED: usize = 12;
/// The frames to learn from for each muscle, and the most inputs that they may have in all.
const FRAMES_PER_MUSCLE: usize = 1000;
const MOST_INPUTS: usize = 20_000_000;
/// How often each frame is shown to a stage, unless that takes more than so many products with a weight.
const EPOCHS: usize = 16;
const MOST_PRODUCTS: usize = 130_000_000_000;
/// The mock takes that are kept back, to judge it by.
const HELD_BACK: usize = 16;
/// A frame of the user's counts as so many mock ones.
const RECORDED_WORTH: usize = 6;

/// Frames of a solved take.
pub struct Recording<'a> {
    pub model: Model<'a>,
    pub coarseness: f64,
    pub sights: Vec<Sight>,
    pub solved: Vec<Guess>,
}

pub struct Learned {
    pub network: MuscleNetwork,
    pub mock_frames: usize,
    /// The mean error on mock takes that it did not learn from: of activations above 0.1, and of those at rest.
    pub errors: [f64; 2],
}

enum Origin<'a> {
    Mock(Mock),
    Recorded(&'a Recording<'a>),
}

/// A take, as far as the stages that are trained have solved it.
struct Lesson<'a> {
    origin: Origin<'a>,
    model: &'a Model<'a>,
    outlook: Outlook,
    guesses: Vec<Guess>,
}

impl<'a> Lesson<'a> {
    fn mock(mocker: &'a Mocker, seed: u64) -> Self {
        let (take, model) = (mocker.take(seed), &mocker.model);
        let sights: Vec<Sight> = (0..SAMPLED).map(|frame| Sight::new(model, &mocker.frame(&take, frame).0)).collect();
        let outlook = Outlook::new(model, &sights, take.coarseness);
        Self { origin: Origin::Mock(take), model, outlook, guesses: Vec::new() }
    }

    fn recorded(recording: &'a Recording) -> Self {
        let outlook = Outlook::new(&recording.model, &recording.sights, recording.coarseness);
        Self { origin: Origin::Recorded(recording), model: &recording.model, outlook, guesses: Vec::new() }
    }

    /// What the next stage is given in each frame, and what it should give. Mock points are made anew each time,
    /// since they would fill the memory.
    fn set(&mut self, mocker: &Mocker, reach: f32) -> (Vec<Evidence>, Vec<Vec<f32>>) {
        let Self { origin, model, outlook, guesses } = self;
        let mut set = |frame: usize, sight: &Sight, truth: &Guess| {
            guesses.extend((frame == guesses.len()).then(|| sight.first_guess(model)));
            let evidence = outlook.evidence(model, (sight, &outlook.support(sight)), &guesses[frame], reach);
            (evidence, guesses[frame].way_to(truth, &model.head.pivot))
        };
        match origin {
            Origin::Mock(take) => (0..MOCK_FRAMES)
                .map(|frame| (frame, mocker.frame(take, frame)))
                .map(|(frame, (points, truth))| set(frame, &Sight::new(model, &points), &truth))
                .unzip(),
            Origin::Recorded(own) => (0..own.sights.len()).map(|at| set(at, &own.sights[at], &own.solved[at])).unzip(),
        }
    }
}

/// `anchors` are spread over the face, as a tracker's are. `progress` hears what is done, and of how much.
pub fn train_network(
    (rig, anatomy, anchors): (&Rig, &Anatomy, &[Anchor]),
    recordings: &[Recording],
    seed: u64,
    progress: &dyn Fn(usize, usize) -> Result<()>,
) -> Result<Learned> {
    let (muscles, random) = (rig.muscles().len(), &mut rand_pcg::Pcg32::seed_from_u64(seed));
    let poses = recordings.iter().flat_map(|own| &own.solved).map(|frame| &frame.activations[..]);
    let mocker = Mocker::new(rig, anatomy, anchors, poses.collect(), random.random());
    let takes = (FRAMES_PER_MUSCLE * muscles).min(MOST_INPUTS / (INPUTS * muscles)).div_ceil(MOCK_FRAMES);
    let width = (3 * muscles).clamp(64, 256).next_multiple_of(16);
    let untrained = |&reach: &f32| Stage {
        reach,
        layers: Perceptron::untrained(&[INPUTS * muscles, width, width, muscles + 6], random),
    };
    let mut stages: Vec<Stage> = REACHES.iter().map(untrained).collect();
    let steps = (EPOCHS * takes * MOCK_FRAMES).min(MOST_PRODUCTS / stages[0].layers.parameter_count()) / stage::BATCH;
    let all = steps * stages.len();
    progress(0, all)?;

    let seeds: Vec<u64> = (0..HELD_BACK + takes).map(|_| random.random()).collect();
    let mut lessons: Vec<Lesson> = seeds.par_iter().map(|&seed| Lesson::mock(&mocker, seed)).collect();
    lessons.extend(recordings.iter().map(Lesson::recorded));
    let mut sets = Vec::new();
    for (at, stage) in stages.iter_mut().enumerate() {
        sets.clear();
        sets.par_extend(lessons.par_iter_mut().map(|lesson| lesson.set(&mocker, stage.reach)));
        let mut examples = Vec::new();
        for (Lesson { origin, outlook, .. }, (evidence, wanted)) in lessons.iter().zip(&sets).skip(HELD_BACK) {
            for _ in 0..if matches!(origin, Origin::Mock(_)) { 1 } else { RECORDED_WORTH } {
                examples.extend(evidence.iter().zip(wanted).map(|(evidence, wanted)| Example {
                    outlook,
                    evidence,
                    wanted,
                }));
            }
        }
        stage::train(&mut stage.layers, &examples, steps, random, &|step| progress(at * steps + step, all))?;
        lessons.par_iter_mut().zip(&sets).for_each(|(lesson, (evidence, _))| {
            stage.advance(lesson.model, &lesson.outlook, evidence, &mut lesson.guesses)
        });
    }
    let frames = lessons.iter().zip(&sets).take(HELD_BACK).flat_map(|(lesson, set)| lesson.guesses.iter().zip(&set.1));
    let pairs: Vec<(&f64, &f32)> = frames.flat_map(|(guess, wanted)| guess.activations.iter().zip(wanted)).collect();
    let error = |counts: fn(f32) -> bool| {
        let counted = pairs.iter().filter(|(_, wanted)| counts(**wanted));
        let misses: Vec<f64> = counted.map(|(found, wanted)| (**found - f64::from(**wanted)).abs()).collect();
        misses.iter().sum::<f64>() / misses.len().max(1) as f64
    };
    progress(all, all)?;
    Ok(Learned {
        errors: [error(|wanted| wanted > 0.1), error(|wanted| wanted == 0.0)],
        network: MuscleNetwork { rig: RigTraits::of(rig), stages },
        mock_frames: takes * MOCK_FRAMES,
    })
}
