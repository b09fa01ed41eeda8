//! What the network's learning is worth: `regression RESULT RIG NETWORK CURVES_FOLDER`.
//!
//! Writes the curves of two plainer solvers. One is a ridge regression from the points' motion to the activations,
//! fitted to the mock takes that a network learns from. The other is the network with its dense layers silenced.

#![expect(clippy::disallowed_methods, reason = "it writes only into a scratch folder")]

use std::path::Path;
use std::time::Instant;

use mimetic_core::Observation;
use mimetic_learn::{Matrix, product, transposed};
use mimetic_shoot::load_actor;
use mimetic_solve::Model;
use mimetic_solve::network::{MuscleNetwork, Outlook, Sight};
use mimetic_store::Solved;
use mimetic_train::Mocker;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TAKES: usize = 100;
const FRAMES: usize = 128;
/// One point in so many is used, which keeps the regression's matrix small.
const STRIDE: usize = 2;
const RIDGES: [f32; 4] = [0.1, 1.0, 4.0, 16.0];

/// Each point's motion once the head's is fitted away, or zero where it is not seen. Then a constant.
fn features(model: &Model, seen: &[Observation]) -> Vec<f32> {
    let back = Sight::new(model, seen).first_guess(model).pose.inverse().cast::<f32>();
    let rest = model.basis.positions(&model.rig.mix(&vec![0.0; model.rig.muscles().len()]));
    let motion = |(seen, rest): (&Observation, &mimetic_core::Vec3)| -> [f32; 3] {
        ((back.transform_point(&seen.position.into()).coords - rest) * f32::from(seen.confidence() > 0.0)).into()
    };
    seen.iter().zip(&rest).step_by(STRIDE).flat_map(motion).chain([1.0]).collect()
}

fn columns(samples: &[Vec<f32>]) -> Matrix {
    Matrix::from_vec(samples[0].len(), samples.len(), samples.concat())
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [result, rig, network, folder] = &arguments[..] else {
        return println!("`make bench` runs this on the reference takes");
    };
    let (actor, solved) = (load_actor(Path::new(rig), None, None).unwrap(), Solved::open(Path::new(result)).unwrap());
    let (tracking, rig) = (solved.tracking(), &actor.rig);
    let measured = solved.measured(0..tracking.frames.len()).unwrap();
    let model = Model::new(rig, &tracking.anchors, tracking.head, &[]);
    let write = |name: &str, curves: Matrix| {
        let names: Vec<&str> = rig.muscles().iter().map(|muscle| muscle.source.as_str()).collect();
        let mut text = format!("frame,{}\n", names.join(","));
        for (frame, values) in curves.column_iter().enumerate() {
            text += &format!("{frame},{}\n", Vec::from_iter(values.iter().map(f32::to_string)).join(","));
        }
        std::fs::write(Path::new(folder).join(format!("{name}.csv")), text).unwrap();
    };

    let mut silenced = MuscleNetwork::read(Path::new(network)).unwrap();
    silenced.stages.iter_mut().flat_map(|stage| stage.layers.parameters_mut()).for_each(|value| *value = 0.0);
    let sights: Vec<Sight> = measured.iter().map(|frame| Sight::new(&model, &frame.observations)).collect();
    let guesses = silenced.infer(&model, &Outlook::new(&model, &sights, 1.0), &sights).0;
    let single = |activations: &[f64]| Vec::from_iter(activations.iter().map(|value| *value as f32));
    write("silenced", columns(&Vec::from_iter(guesses.iter().map(|guess| single(&guess.activations)))));

    let (mocker, mut inputs, mut wanted) =
        (Mocker::new(rig, &actor.anatomy, &tracking.anchors, vec![], 0), vec![], vec![]);
    // Those of one camera, or of a few markers, would only hold a regression back.
    for take in (0..).map(|seed| mocker.take(seed)).filter(|take| take.coarseness == 1.0).take(TAKES) {
        for (seen, truth) in (0..FRAMES).map(|frame| mocker.frame(&take, frame)) {
            inputs.push(features(&mocker.model, &seen));
            wanted.push(single(&truth.activations));
        }
    }
    let (inputs, wanted) = (columns(&inputs), columns(&wanted));
    let (spread, shared) = (product(&inputs, transposed(&inputs)), product(&inputs, transposed(&wanted)));
    for ridge in RIDGES {
        let steadied = &spread + Matrix::identity(spread.nrows(), spread.ncols()) * (ridge * inputs.ncols() as f32);
        let (weights, began) = (steadied.cholesky().unwrap().solve(&shared), Instant::now());
        let seen = columns(&Vec::from_iter(measured.iter().map(|frame| features(&model, &frame.observations))));
        let curves = product(transposed(&weights), &seen).map(|value| value.clamp(0.0, 1.0));
        println!("ridge {ridge}: {:.2} ms a frame", began.elapsed().as_secs_f64() * 1e3 / measured.len() as f64);
        write(&format!("regression-{ridge}"), curves);
    }
}
