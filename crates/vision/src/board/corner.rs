//! Places a corner below a pixel, as the point about which the picture is the same after half a turn.

use mimetic_core::Image;
use nalgebra::Matrix2;

use crate::Point;

pub fn sample(image: &Image, at: Point) -> f64 {
    image.sample(at.x as f32, at.y as f32).into()
}

pub fn from_level(at: Point, level: usize) -> Point {
    at.map(|at| mimetic_core::from_level(at as f32, level).into())
}

/// `arms` lead from the corner along its two edges, as far as the board is symmetric. None if it is no corner, as
/// when a finger covers it.
pub fn place(pyramid: &[Image], guess: Point, arms: [Point; 2]) -> Option<Point> {
    const STEPS: i32 = 7;
    let (shorter, longer) = (arms[0].norm().min(arms[1].norm()), arms[0].norm().max(arms[1].norm()));
    // Samples that skip pixels would let noise through.
    let level = ((shorter / f64::from(STEPS)).log2().max(0.0) as usize).min(pyramid.len() - 1);
    let brightness = |at: Point| sample(&pyramid[level], at.map(|at| mimetic_core::to_level(at as f32, level).into()));
    let reach = f64::from(1 << level).max(longer / f64::from(STEPS));
    let slope = |at: Point| {
        Point::from_fn(|axis, _| brightness(at + Point::ith(axis, reach)) - brightness(at - Point::ith(axis, reach)))
            / (2.0 * reach)
    };
    let steps = (0..STEPS)
        .flat_map(|a| (-STEPS..STEPS).map(move |b| [a, b].map(|step| (f64::from(step) + 0.5) / f64::from(STEPS))));
    let offsets: Vec<(Point, f64)> =
        steps.filter(|[a, b]| a.hypot(*b) < 1.1).map(|[a, b]| (arms[0] * a + arms[1] * b, b.signum())).collect();

    let mut at = guess;
    for _ in 0..15 {
        let (mut curvature, mut gradient) = (Matrix2::zeros(), Point::zeros());
        for (offset, _) in &offsets {
            let row = slope(at + offset) - slope(at - offset);
            curvature += row * row.transpose();
            gradient += row * (brightness(at + offset) - brightness(at - offset));
        }
        let step = curvature.cholesky()?.solve(&gradient).cap_magnitude(shorter / 3.0) * 0.8;
        at -= step;
        if step.norm() < 2e-3 {
            break;
        }
    }
    let mean = |value: &dyn Fn(f64, f64, f64) -> f64| {
        offsets.iter().map(|(offset, side)| value(brightness(at + offset), brightness(at - offset), *side)).sum::<f64>()
            / offsets.len() as f64
    };
    let (contrast, asymmetry) = (mean(&|a, b, side| (a + b) * side).abs(), mean(&|a, b, _| (a - b).powi(2)).sqrt());
    let is_inside = [at + arms[0], at - arms[0], at + arms[1], at - arms[1]]
        .iter()
        .all(|end| pyramid[0].contains(end.x as f32, end.y as f32));
    (is_inside && (at - guess).norm() < longer && asymmetry < 0.35 * contrast).then_some(at)
}
