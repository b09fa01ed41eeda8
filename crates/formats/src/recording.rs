//! Curves from anywhere, as a table with a `timecode`, `time` or `frame` column.

use std::path::Path;

use mimetic_core::{Clock, Control, Curve, Curves, Error, Rate, Result, Timecode, through};

use crate::live_link::COUNT_COLUMN;
use crate::table::Table;

const MOST_FRAMES: usize = crate::limits::FRAMES.most;
const TIME_COLUMNS: [&str; 4] = ["timecode", "time", "seconds", "frame"];
/// What timecode counts to, where rows skip labels and so do not show it.
const BASES: [f64; 9] = [24.0, 25.0, 30.0, 48.0, 50.0, 60.0, 100.0, 120.0, 240.0];
const DAY: f64 = 86_400.0;

pub struct Recording {
    pub curves: Curves,
    pub warnings: Vec<String>,
}

/// Each row's place in time.
struct Timing {
    /// In frames from the first row.
    places: Vec<f64>,
    clock: Clock,
    /// Whole labels look the same at 30 and at 29.97.
    doubtful: bool,
}

/// The number of frames, given the last one's.
pub(crate) fn checked_length(last: f64) -> Result<usize> {
    if !(0.0..MOST_FRAMES as f64).contains(&last) {
        return Err(Error::new(format!("it spans {} frames, and a take has from 1 to {MOST_FRAMES}", last + 1.0))
            .remedy("split it, or remove a stray time"));
    }
    Ok(last as usize + 1)
}

fn no_rate(why: &str) -> Error {
    Error::new(format!("its frame rate cannot be told: {why}")).remedy("give it, as in --source-fps 30")
}

fn median_step(times: &[f64]) -> Option<f64> {
    let mut steps: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).filter(|step| *step > 0.0).collect();
    steps.sort_by(f64::total_cmp);
    steps.get(steps.len().saturating_sub(1) / 2).copied()
}

/// The rate of rows at these seconds, some of which may be missing.
fn rate_of(times: &[f64]) -> Result<Rate> {
    let step = median_step(times).ok_or_else(|| no_rate("it has one row"))?;
    let periods: f64 = times.windows(2).map(|pair| ((pair[1] - pair[0]) / step).round()).sum();
    let (span, fps) = (times[times.len() - 1] - times[0], periods / (times[times.len() - 1] - times[0]));
    // Times are often rounded to milliseconds, so a usual rate wins if it fits that well.
    let misfit = |usual: &f64| (periods / usual - span).abs();
    let usual = [fps.round(), fps.round() / 1.001].into_iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
    Rate::from_fps(usual.filter(|usual| misfit(usual) < 0.002 + 0.002 * span).unwrap_or(fps)).map_err(|_| {
        Error::new(format!("its rows are {step} seconds apart"))
            .remedy("give times in seconds, at 1 to 1000 rows a second")
    })
}

fn by_seconds(mut times: Vec<f64>, rate: Option<Rate>) -> Result<Timing> {
    let first = times[0];
    times.iter_mut().filter(|time| **time < first - DAY / 2.0).for_each(|time| *time += DAY);
    let rate = rate.map_or_else(|| rate_of(&times), Ok)?;
    let start = Timecode::default().plus((first.rem_euclid(DAY) * rate.nominal() as f64).round() as i64, rate);
    Ok(Timing {
        places: times.iter().map(|time| (time - first) * rate.fps()).collect(),
        clock: Clock::new(rate, start),
        doubtful: false,
    })
}

fn by_timecode(table: &Table, column: usize, stated: Option<Rate>) -> Result<Timing> {
    let label = |row: usize| {
        let cell = table.text(row, column);
        let (whole, part) = cell.split_once(['.', ',']).unwrap_or((cell, ""));
        let label: Timecode =
            whole.parse().map_err(|error: Error| table.error(row, error.cause()).remedy("write HH:MM:SS:FF"))?;
        Ok((label, format!("0.{part}").parse().ok().filter(|_| !part.is_empty())))
    };
    let labels: Vec<(Timecode, Option<f64>)> = (0..table.row_count()).map(label).collect::<Result<_>>()?;
    let (first, frames) =
        (labels[0].0, labels.iter().map(|(label, _)| f64::from(label.fields()[3])).collect::<Vec<_>>());
    let highest = frames.iter().copied().fold(0.0, f64::max);
    let rolls_over = labels.iter().any(|(label, _)| label.fields()[2] != first.fields()[2]);
    let from_app = labels[0].1.is_some() || table.column(COUNT_COLUMN).is_ok();
    let base = match stated.map(|rate| rate.nominal() as f64).filter(|nominal| highest < *nominal) {
        _ if from_app && highest < 60.0 => {
            if rolls_over && highest < 30.0 {
                30.0
            } else {
                60.0
            }
        }
        Some(nominal) => nominal,
        None if !rolls_over => return Err(no_rate("its timecode stays within one second")),
        None if median_step(&frames) == Some(1.0) => highest + 1.0,
        None => BASES.into_iter().find(|base| highest < *base).unwrap_or(highest + 1.0),
    };
    let counted = Rate::from_fps(if first.is_drop_frame() { base / 1.001 } else { base })?;
    let counts: Vec<f64> =
        labels.iter().map(|(label, part)| label.since(first, counted) as f64 + part.unwrap_or(0.0)).collect();
    if from_app {
        return by_seconds(counts.iter().map(|count| (first.count(counted) as f64 + count) / base).collect(), stated);
    }
    let step = stated.map_or(median_step(&counts).unwrap_or(1.0), |rate| base / rate.nominal() as f64);
    let rate = stated.map_or_else(|| Rate::from_fps(counted.fps() / step), Ok)?;
    let doubtful = stated.is_none() && !first.is_drop_frame() && base % 6.0 == 0.0;
    Ok(Timing {
        places: counts.iter().map(|count| count / step).collect(),
        clock: Clock::new(rate, first.at_rate(base, rate)),
        doubtful,
    })
}

fn timing(table: &Table, rate: Option<Rate>) -> Result<Timing> {
    let numbers =
        |column: usize| (0..table.row_count()).map(|row| table.number(row, column)).collect::<Result<Vec<f64>>>();
    let [timecode, time, seconds, frame] = TIME_COLUMNS.map(|name| table.column(name).ok());
    match (timecode, time.or(seconds)) {
        (Some(column), _) => by_timecode(table, column, rate),
        (None, Some(column)) => by_seconds(numbers(column)?, rate),
        (None, None) => {
            let frames = numbers(frame.map_or_else(|| table.column("frame"), Ok)?)?;
            let rate = rate.ok_or_else(|| no_rate("it has frame numbers, but no times"))?;
            let clock = Clock::new(rate, Timecode::default().plus(frames[0].rem_euclid(1e9) as i64, rate));
            Ok(Timing { places: frames.iter().map(|frame| frame - frames[0]).collect(), clock, doubtful: false })
        }
    }
}

/// A frame for each row, if their times only jitter, or drift by less than a frame as a phone's clock does.
fn on_whole_frames(places: &[f64]) -> Option<Vec<f64>> {
    let is_whole = |frames: f64| (frames - frames.round()).abs() < 0.3;
    if places.iter().copied().all(is_whole) {
        return Some(places.iter().map(|place| place.round()).collect());
    }
    let mut frames = vec![0.0];
    for pair in places.windows(2) {
        let frame = frames[frames.len() - 1] + (pair[1] - pair[0]).round();
        frames.push((is_whole(pair[1] - pair[0]) && (frame - pair[1]).abs() < 1.0).then_some(frame)?);
    }
    Some(frames)
}

/// Rows that are missing are bridged, and rows at uneven times are put on whole frames.
pub fn read(path: &Path, rate: Option<Rate>) -> Result<Recording> {
    let table = Table::read(path, &TIME_COLUMNS)?;
    if table.row_count() == 0 {
        return Err(Error::new("it has no rows under its header").remedy("give a row for each frame"));
    }
    let Timing { places, clock, doubtful } = timing(&table, rate)?;
    if let Some(row) = places.windows(2).position(|pair| pair[1] < pair[0]) {
        return Err(table.error(row + 1, "this row is earlier than the one above").remedy("sort the rows by time"));
    }
    let places = on_whole_frames(&places).unwrap_or(places);
    let frames = checked_length(places[places.len() - 1].round())?;
    let mut warnings = Vec::new();
    if doubtful {
        warnings.push(format!(
            "its rate was taken as {}; if it is {:.3}, say so with --source-fps",
            clock.rate,
            clock.rate.fps() / 1.001
        ));
    }
    match places.windows(2).map(|pair| (pair[1] - pair[0] - 1.0).round().max(0.0)).sum::<f64>() {
        0.0 => {}
        missing => warnings.push(format!("{missing} of its {frames} frames have no row, and were bridged")),
    }
    match places.windows(2).filter(|pair| pair[0] == pair[1]).count() {
        0 => {}
        repeats => warnings.push(format!("{repeats} rows have the time of the row above, and replace it")),
    }
    let skipped: Vec<usize> =
        TIME_COLUMNS.iter().chain(&[COUNT_COLUMN]).filter_map(|name| table.column(name).ok()).collect();
    let is_read =
        |column: usize| skipped.contains(&column) || table.numeric_columns().any(|(other, _)| other == column);
    let unread = table.headings().enumerate().filter(|(column, name)| !name.is_empty() && !is_read(*column));
    warnings.extend(unread.map(|(_, name)| format!("its column `{name}` holds no numbers, and is left out")));
    let curve = |(column, name): (usize, &str)| {
        table.column(name)?;
        let point = |(row, place): (usize, &f64)| Ok([*place, table.number(row, column)?]);
        let points: Vec<[f64; 2]> = places.iter().enumerate().map(point).collect::<Result<_>>()?;
        Ok(Curve::new(name, Control::Shape, (0..frames).map(|frame| through(&points, frame as f64)).collect()))
    };
    let curves =
        table.numeric_columns().filter(|(column, _)| !skipped.contains(column)).map(curve).collect::<Result<_>>()?;
    Ok(Recording { curves: Curves { clock, frames, curves }, warnings })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recorded(source: &str, rate: Option<&str>) -> Result<(String, Vec<f64>)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, source).unwrap();
        let Curves { clock, mut curves, .. } = read(file.path(), rate.map(|rate| rate.parse().unwrap()))?.curves;
        assert_eq!(curves.len(), 1);
        Ok((format!("{} at {}", clock.start, clock.rate), curves.remove(0).values))
    }

    #[test]
    fn the_clock_follows_from_any_kind_of_time() {
        for (source, rate, clock) in [
            (
                "Timecode,BlendShapeCount,a\n10:00:00:56.453,1,0\n10:00:00:58.452,1,1\n10:00:01:02.453,1,3",
                None,
                "10:00:00:28 at 30",
            ),
            ("frame,timecode,a\n0,01:00:59;28,0\n1,01:00:59;29,1\n3,01:01:00;03,3", None, "01:00:59;28 at 30000/1001"),
            ("timecode;a;note\n23:59:59:23;0;x\n23:59:59:24;1\n00:00:00:01;3", None, "23:59:59:23 at 25"),
            ("Time,a\n2,0\n2.04,1\n2.12,3", None, "00:00:02:00 at 25"),
            ("frame,a\n25,0\n26,1\n28,3", Some("23.976"), "00:00:01:01 at 24000/1001"),
        ] {
            assert_eq!(recorded(source, rate), Ok((clock.to_owned(), vec![0.0, 1.0, 2.0, 3.0])), "{source}");
        }
    }

    #[test]
    fn a_clock_is_never_made_up() {
        for (source, cause) in [
            ("frame,a\n0,0\n1,1", "no times"),
            ("timecode,a\n01:00:00:00,0\n01:00:00:01,1", "within one second"),
            ("time,a\n0,0\n0.2,1\n0.1,1\n0.3,1", "earlier than"),
        ] {
            assert!(recorded(source, None).unwrap_err().cause().contains(cause), "{source}");
        }
    }

    #[test]
    fn live_link_comes_back_at_any_rate() {
        for rate in ["23.976", "25", "29.97", "60", "120"] {
            let clock = Clock::new(rate.parse().unwrap(), "09:59:59:20".parse().unwrap());
            let curves =
                vec![Curve::new("jawOpen", Control::Shape, (0..200).map(|frame| f64::from(frame % 2)).collect())];
            let mut file = tempfile::NamedTempFile::new().unwrap();
            crate::live_link::write(&mut file, &Curves { clock, frames: 200, curves: curves.clone() }).unwrap();
            let found = read(file.path(), None).unwrap().curves;
            assert_eq!((found.clock, &found.curves[17].values), (clock, &curves[0].values));
        }
    }
}
