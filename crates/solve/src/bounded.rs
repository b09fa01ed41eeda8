//! The step that minimises the normal equations within bounds, by block pivoting: guess which
//! unknowns rest on a bound, solve for the others, and swap every one that was guessed wrong.

use crate::envelope::Envelope;
use crate::normal::Normal;

const MOST_ROUNDS: usize = 24;
/// Swapping in blocks can cycle. From this round on unknowns are only held, which must end.
const LAST_RELEASE: usize = 16;
/// A guess that is wrong by less than this much activation is not worth another round.
const NEAR_ENOUGH: f64 = 1e-3;
/// Keeps an unknown that nothing measures where it is.
const LEAST_CURVATURE: f64 = 1e-10;

/// `bounds` holds the least and greatest step of each unknown.
pub fn step(normal: &Normal, bounds: &[[f64; 2]], damping: f64) -> Option<Vec<f64>> {
    let resting = |(&[least, most], &slope): (&[f64; 2], &f64)| {
        ((least == 0.0 && slope >= 0.0) || (most == 0.0 && slope <= 0.0)).then_some(0.0)
    };
    let mut held: Vec<Option<f64>> = bounds.iter().zip(&normal.gradient).map(resting).collect();
    let mut step = Vec::new();
    for round in 0..MOST_ROUNDS {
        step = solve_free(normal, &held, damping)?;
        let curved = normal.times(&step);
        let mut settled = true;
        for (index, &[least, most]) in bounds.iter().enumerate() {
            let slope = normal.gradient[index] + curved[index] + extra_curvature(normal, index, damping) * step[index];
            let next = match held[index] {
                None if step[index] < least => Some(least),
                None if step[index] > most => Some(most),
                Some(at) if round < LAST_RELEASE && ((at < most && slope < -1e-9) || (at > least && slope > 1e-9)) => {
                    None
                }
                unchanged => unchanged,
            };
            let wrong_by = match next {
                Some(bound) => step[index] - bound,
                None => slope / (normal.row(index)[index % normal.size] + LEAST_CURVATURE),
            };
            settled &= next == held[index] || wrong_by.abs() < NEAR_ENOUGH;
            held[index] = next;
        }
        if settled {
            break;
        }
    }
    Some(step.iter().zip(bounds).map(|(step, &[least, most])| step.clamp(least, most)).collect())
}

fn extra_curvature(normal: &Normal, index: usize, damping: f64) -> f64 {
    normal.row(index)[index % normal.size] * damping + LEAST_CURVATURE
}

fn solve_free(normal: &Normal, held: &[Option<f64>], damping: f64) -> Option<Vec<f64>> {
    let mut step: Vec<f64> = held.iter().map(|at| at.unwrap_or(0.0)).collect();
    let free: Vec<usize> = (0..held.len()).filter(|&index| held[index].is_none()).collect();
    let mut rank = vec![0; held.len() + 1];
    (0..held.len()).for_each(|index| rank[index + 1] = rank[index] + usize::from(held[index].is_none()));
    let frame_start = |index: usize| index - index % normal.size;
    let links = || normal.links.iter().filter(|(row, column, _)| held[*row].is_none() && held[*column].is_none());

    let mut first: Vec<usize> = free.iter().map(|&index| rank[frame_start(index)]).collect();
    links().for_each(|&(row, column, _)| first[rank[row]] = first[rank[row]].min(rank[column]));
    let mut matrix = Envelope::zeros(first);
    links().for_each(|&(row, column, value)| matrix.add(rank[row], rank[column], value));
    for (row, &index) in free.iter().enumerate() {
        let (entries, start) = (normal.row(index), frame_start(index));
        (rank[start]..=row).for_each(|column| matrix.add(row, column, entries[free[column] - start]));
        matrix.add(row, row, extra_curvature(normal, index, damping));
    }
    let from_held = normal.times(&step);
    let mut values: Vec<f64> = free.iter().map(|&index| -normal.gradient[index] - from_held[index]).collect();
    matrix.solve(&mut values)?;
    free.iter().zip(values).for_each(|(&index, value)| step[index] = value);
    Some(step)
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::normal::FrameNormal;

    #[test]
    fn the_step_meets_the_conditions_for_a_bounded_minimum() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(3);
        for _ in 0..50 {
            let mut frames = vec![FrameNormal::new(5, 3); 6];
            for (index, frame) in frames.iter_mut().enumerate() {
                for _ in 0..8 {
                    let row: Vec<f64> = (0..5 * (6 - index).min(3)).map(|_| random.random_range(-1.0..1.0)).collect();
                    (0..row.len()).for_each(|i| (0..=i).for_each(|j| frame.add(i, j, row[i] * row[j])));
                }
                frame.gradient[..5].fill_with(|| random.random_range(-3.0..3.0));
            }
            let normal = Normal::join(frames);
            let step = step(&normal, &[[0.0, 0.4]; 30], 0.0).unwrap();
            for ((at, curved), gradient) in step.iter().zip(normal.times(&step)).zip(&normal.gradient) {
                assert!(((at - gradient - curved).clamp(0.0, 0.4) - at).abs() < 2e-2);
            }
        }
    }
}
