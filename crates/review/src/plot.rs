//! Curves as SVG paths, in a box 1000 wide and 100 high.

use std::fmt::Write;

/// A longer take is thinned to the lowest and highest value of this many stretches, so blinks stay.
const STRETCHES: usize = 700;

/// The line through `values`, broken where one is missing. `top` is the value at the top of the box.
pub fn line(values: &[Option<f64>], top: f64) -> String {
    let stretch = values.len().div_ceil(STRETCHES).max(1);
    let (mut path, mut pen_down) = (String::new(), false);
    for (index, chunk) in values.chunks(stretch).enumerate() {
        let known = || chunk.iter().enumerate().filter_map(|(at, value)| Some((index * stretch + at, (*value)?)));
        let mut extremes: Vec<(usize, f64)> =
            [known().min_by(|a, b| a.1.total_cmp(&b.1)), known().max_by(|a, b| a.1.total_cmp(&b.1))]
                .into_iter()
                .flatten()
                .collect();
        extremes.sort_by_key(|(frame, _)| *frame);
        extremes.dedup();
        pen_down &= !extremes.is_empty();
        for (frame, value) in extremes {
            let x = 1000.0 * frame as f64 / (values.len() - 1).max(1) as f64;
            let verb = if std::mem::replace(&mut pen_down, true) { 'L' } else { 'M' };
            write!(path, "{verb}{x:.1} {:.1}", 100.0 - 100.0 * value / top).expect("a string takes any text");
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_breaks_the_line() {
        assert_eq!(
            line(&[Some(0.0), Some(1.0), None, Some(2.0), Some(2.0)], 2.0),
            "M0.0 100.0L250.0 50.0M750.0 0.0L1000.0 0.0"
        );
    }

    #[test]
    fn one_frames_blink_survives_in_a_long_take() {
        let values: Vec<_> = (0..36_001).map(|frame| Some(f64::from(frame == 18_000))).collect();
        let path = line(&values, 1.0);
        assert!(path.contains("L500.0 0.0") && path.len() < 20_000);
    }
}
