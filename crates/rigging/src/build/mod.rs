//! A rig from anatomy alone: each muscle is simulated, and the results are baked into shape functions.

mod flesh;
mod material;
mod settle;
mod simulator;

pub use material::Material;
use mimetic_core::{Error, MorphMesh, Result, Vec3};
use mimetic_rig::{Atlas, Factor, Reading, Rig, Role, name_muscles};
use rayon::prelude::*;
use simulator::{Posed, Simulator};

use crate::fibres::{Placed, place_muscles};
use crate::head::Head;

/// The pairs of muscles that share most skin are simulated together.
const PAIRS: usize = 36;
/// In an average head's millimetres, what an in-between or a corrective must add to be kept.
const LEAST_BEND: f32 = 0.2;
const LEAST_CORRECTION: f32 = 0.5;
/// No face moves this far, unless the simulation broke down.
const MOST_MOVE: f32 = 90.0;

pub struct Built {
    pub rig: Rig,
    /// The greatest of any muscle's mean change of volume, as a share.
    pub volume_change: f64,
}

fn peak(moves: &[Vec3]) -> f32 {
    moves.iter().map(Vec3::norm).fold(0.0, f32::max)
}

fn plus(a: &[Vec3], scale: f32, b: &[Vec3]) -> Vec<Vec3> {
    a.iter().zip(b).map(|(a, b)| a + b * scale).collect()
}

fn acts(muscle: &Placed) -> bool {
    let physique = muscle.physique;
    let mut numbers =
        physique.jaw_turn.iter().chain(&physique.jaw_shift).chain(&physique.eye_turn).chain(&physique.lids);
    numbers.any(|number| *number != 0.0)
        || physique.pressure != 0.0
        || physique.seals.is_some()
        || muscle.fibres.iter().any(|fibre| fibre.contraction > 0.0)
}

/// The pairs whose sum is likeliest to be wrong: those that stretch the same skin, and a blink with whatever else moves its lids.
fn neighbours(head: &Head, muscles: &[Placed], reading: &Reading, wholes: &[Posed]) -> Vec<[usize; 2]> {
    let skin: Vec<usize> = head.points_of(crate::head::Tissue::Skin).collect();
    let stretch = |posed: &Posed| -> Vec<f32> {
        let at = |&point: &usize| {
            head.graph.laplacian.rows[point]
                .iter()
                .map(|&(other, weight)| weight * (posed.moves[other as usize] - posed.moves[point]).norm_squared())
                .sum::<f32>()
                .sqrt()
        };
        skin.iter().map(at).collect()
    };
    let stretches: Vec<Vec<f32>> = wholes.iter().map(stretch).collect();
    let (mut lids, mut others) = (Vec::new(), Vec::new());
    for pair @ [a, b] in (0..muscles.len()).flat_map(|a| (a + 1..muscles.len()).map(move |b| [a, b])) {
        let [first, second] = pair.map(|muscle| muscles[muscle].physique);
        let closes = |lids: [f32; 2]| lids[0] + lids[1] > 0.99;
        if reading.muscles[a].antagonists.contains(&b) || first.seals.is_some() || second.seals.is_some() {
            continue;
        } else if first.lids != [0.0; 2] && second.lids != [0.0; 2] {
            lids.extend(
                ((closes(first.lids) || closes(second.lids)) && muscles[a].sides == muscles[b].sides).then_some(pair),
            );
        } else {
            let overlap: f32 = stretches[a].iter().zip(&stretches[b]).map(|(a, b)| a * b).sum();
            // A pair and its mirror image are kept or dropped together, so that the face stays even.
            let mut kin = pair.map(|muscle| muscles[muscle].name.trim_end_matches(['L', 'R']));
            kin.sort_unstable();
            others.push((overlap, pair, (kin, muscles[a].sides == muscles[b].sides)));
        }
    }
    others.sort_by(|a, b| b.0.total_cmp(&a.0));
    let kept: Vec<_> = others.iter().take(PAIRS).map(|(.., kind)| *kind).collect();
    others.iter().filter(|(.., kind)| kept.contains(kind)).map(|(_, pair, _)| *pair).chain(lids).collect()
}

/// `progress` hears how many poses there are so far, each time that one is done.
pub fn build(
    neutral: &MorphMesh,
    head: &Head,
    atlas: &Atlas,
    material: &Material,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Built> {
    let muscles: Vec<Placed> = place_muscles(head, atlas).into_iter().filter(acts).collect();
    if muscles.is_empty() {
        return Err(Error::new("the atlas gives no muscle any fibres that contract")
            .remedy("start from `mimetic preset atlas`"));
    }
    let simulator = Simulator::new(head, &muscles, material)?;
    let mut reading = Reading {
        muscles: name_muscles(&muscles.iter().map(|muscle| &muscle.shape).collect::<Vec<_>>(), atlas),
        ..Reading::default()
    };
    let expected = 2 * muscles.len() + PAIRS + 12;
    let still = vec![Default::default(); simulator.flesh.rest.len()];
    let alone = |muscle: usize, at: f32, start: Option<&Posed>| {
        let against = muscles[muscle]
            .physique
            .seals
            .as_ref()
            .and_then(|name| muscles.iter().position(|other| other.name == *name));
        let posed = match against {
            None => {
                let start = start.map(|whole| whole.tissue.iter().map(|moved| moved * f64::from(at)).collect());
                simulator.pose(&[(muscle, at)], start, muscles[muscle].physique.lips_meet.then_some((0.0, &still)))
            }
            // Such a shape is what closes the lips again, when it is added to the one that opened them.
            Some(other) => {
                let open = simulator.pose(&[(other, at)], None, None);
                let shut =
                    simulator.pose(&[(other, at), (muscle, at)], Some(open.tissue.clone()), Some((1.0, &open.tissue)));
                Posed { moves: plus(&shut.moves, -1.0, &open.moves), ..shut }
            }
        };
        progress(expected);
        posed
    };
    let wholes: Vec<Posed> =
        (0..muscles.len()).into_par_iter().with_max_len(1).map(|muscle| alone(muscle, 1.0, None)).collect();
    if let Some(muscle) = wholes.iter().position(|posed| !posed.moves.iter().all(|moved| moved.norm() < MOST_MOVE)) {
        return Err(Error::new(format!("the simulation of {} broke down", muscles[muscle].name))
            .remedy("make the tissue stiffer, or the muscle's contraction less"));
    }
    let in_between = |muscle: usize| {
        let half = alone(muscle, 0.5, Some(&wholes[muscle])).moves;
        let shape = head.shape(&format!("{}_50", muscles[muscle].shape), &half);
        (peak(&plus(&half, -0.5, &wholes[muscle].moves)) > LEAST_BEND)
            .then_some((shape, Role::InBetween(Factor { muscle, at: 0.5 })))
    };
    let corrective = |pair @ [a, b]: [usize; 2]| {
        let start = wholes[a].tissue.iter().zip(&wholes[b].tissue).map(|(a, b)| a + b).collect();
        // Lips that one muscle keeps together part only as far as the other parts them.
        let keeper = [[a, b], [b, a]].into_iter().find(|[keeper, _]| muscles[*keeper].physique.lips_meet);
        let both =
            simulator.pose(&[(a, 1.0), (b, 1.0)], Some(start), keeper.map(|[_, other]| (0.0, &wholes[other].tissue)));
        let beyond = plus(&plus(&both.moves, -1.0, &wholes[a].moves), -1.0, &wholes[b].moves);
        progress(expected);
        let shape = head.shape(&format!("{}_{}", muscles[a].shape, muscles[b].shape), &beyond);
        (LEAST_CORRECTION..MOST_MOVE)
            .contains(&peak(&beyond))
            .then(|| (shape, Role::Corrective(pair.map(|muscle| Factor { muscle, at: 1.0 }).to_vec())))
    };
    let mut all: Vec<_> = wholes
        .iter()
        .enumerate()
        .map(|(muscle, posed)| (head.shape(&muscles[muscle].shape, &posed.moves), Role::Primary(muscle)))
        .collect();
    all.par_extend((0..muscles.len()).into_par_iter().with_max_len(1).filter_map(in_between));
    all.par_extend(
        neighbours(head, &muscles, &reading, &wholes).into_par_iter().with_max_len(1).filter_map(corrective),
    );
    let shapes;
    (shapes, reading.roles) = all.into_iter().unzip();
    Ok(Built {
        rig: Rig::with_reading(MorphMesh { shapes, ..neutral.clone() }, reading)?,
        volume_change: wholes.iter().map(|posed| simulator.flesh.volume_change(&posed.tissue)).fold(0.0, f64::max),
    })
}
