//! Markers in rows and columns: TRC, and CSV in the layouts that people and capture systems write.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use mimetic_core::{Error, Rate, Result, Vec3, text};

use crate::markers::{Markers, check_size, seen, unit};
use crate::table::{Table, number};

const FRAME: [&str; 4] = ["frame", "frame#", "frames", "frame number"];
const TIME: [&str; 5] = ["time", "time (s)", "time (seconds)", "seconds", "t"];
const MILLISECONDS: [&str; 2] = ["time (ms)", "time_ms"];
const NAME: [&str; 3] = ["marker", "name", "label"];
const GAPS: [&str; 6] = ["", "nan", "na", "n/a", "#n/a", "null"];

/// A marker's name and its columns for x, y and z.
type Triple = (String, [usize; 3]);

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(cause).remedy("head the columns frame,Chin_x,Chin_y,Chin_z,... or frame,marker,x,y,z")
}

/// A heading without its unit, as in `Chin_x (mm)`.
fn split_unit(heading: &str) -> (&str, Option<f64>) {
    let split = heading.rfind(['(', '[']).and_then(|at| Some((heading[..at].trim_end(), Some(unit(&heading[at..])?))));
    split.unwrap_or((heading, None))
}

fn axis(word: &str) -> Option<usize> {
    ["x", "y", "z"].iter().position(|axis| word.eq_ignore_ascii_case(axis))
}

/// From headings like `Chin_x`, or else like `x_Chin`.
fn by_headings(headings: &[&str]) -> Result<Vec<Triple>> {
    let with_axis = |is_last: bool| {
        let mut found = Vec::<(String, [Option<usize>; 3])>::new();
        for (column, heading) in headings.iter().enumerate() {
            let parts = heading.split_at_checked(if is_last { heading.len().saturating_sub(1) } else { 1 });
            let Some((name, letter)) = parts.map(|(start, end)| if is_last { (start, end) } else { (end, start) })
            else {
                continue;
            };
            let (Some(axis), name) = (axis(letter), name.trim_matches([' ', '_', '.', ':', '-'])) else { continue };
            let at =
                found.iter().rposition(|(other, _)| other.to_lowercase() == name.to_lowercase()).unwrap_or(found.len());
            found.extend((at == found.len()).then(|| (name.to_owned(), [None; 3])));
            if found[at].1[axis].replace(column).is_some() {
                return Err(unreadable(format!("two columns are named `{heading}`")));
            }
        }
        // `index` ends in x, and is no marker.
        found.retain(|(_, columns)| columns.iter().flatten().count() > 1);
        let whole = |(name, [x, y, z]): (String, [Option<usize>; 3])| match (x, y, z) {
            (Some(x), Some(y), Some(z)) => Ok((name, [x, y, z])),
            _ => Err(unreadable(format!("`{name}` lacks one of x, y and z"))),
        };
        found.into_iter().map(whole).collect::<Result<Vec<_>>>()
    };
    with_axis(true).and_then(|found| if found.is_empty() { with_axis(false) } else { Ok(found) })
}

/// From a row of bare X, Y and Z, and the names in another.
fn by_axes(axes: &[&str], named_in: &[Vec<&str>]) -> Result<Vec<Triple>> {
    let letters: Vec<_> = axes.iter().map(|cell| axis(cell.trim_end_matches(|c: char| c.is_ascii_digit()))).collect();
    let cell = |row: &[&str], column: usize| row.get(column).copied().unwrap_or_default().to_owned();
    let is_turn = |column: usize| named_in.iter().any(|row| text::plain(&cell(row, column)) == "rotation");
    let firsts: Vec<usize> =
        (0..axes.len()).filter(|&at| letters[at..].starts_with(&[Some(0), Some(1), Some(2)]) && !is_turn(at)).collect();
    let is_whole = |row: &&Vec<&str>| firsts.iter().all(|&at| !cell(row, at).is_empty());
    let is_headed = |row: &&Vec<&str>| row.iter().take(2).any(|cell| text::plain(cell) == "name");
    let names = named_in
        .iter()
        .find(is_headed)
        .or(named_in.iter().rev().find(is_whole))
        .ok_or_else(|| unreadable("its columns of x, y and z have no names"))?;
    Ok(firsts.iter().map(|&at| (cell(names, at), [at, at + 1, at + 2])).collect())
}

/// A value above the header: below its name as in TRC, or beside it.
fn stated<T>(titles: &[Vec<&str>], names: &[&str], read: impl Fn(&str) -> Option<T>) -> Option<T> {
    (0..titles.len()).find_map(|row| {
        let column = titles[row].iter().position(|cell| names.contains(&text::plain(cell).as_str()))?;
        [(row, column + 1), (row + 1, column)].iter().find_map(|&(row, column)| read(titles.get(row)?.get(column)?))
    })
}

/// The usual rate that so many periods in these rounded times could be, or else just that.
fn rate_of(periods: f64, times: &[f64]) -> Result<Rate> {
    let seconds = times.iter().copied().fold(0.0, f64::max);
    let rounding =
        if times.iter().all(|time| (100.0 * time - (100.0 * time).round()).abs() < 1e-3) { 0.0101 } else { 0.0011 };
    let (whole, miss) = ((periods / seconds).round(), |fps: &f64| (periods / fps - seconds).abs());
    let usual = [whole, whole / 1.001].into_iter().find(|fps| miss(fps) < rounding);
    Rate::from_fps(usual.unwrap_or(periods / seconds)).map_err(|error| error.remedy("give the time in seconds"))
}

/// Each row's frame, from 0, and the rate if the times give one.
fn timing(table: &Table, rows: &[usize]) -> Result<(Vec<usize>, Option<Result<Rate>>)> {
    let column = |names: &[&str]| {
        let from_first = |column: usize| {
            let values: Vec<f64> = rows.iter().map(|&row| table.number(row, column)).collect::<Result<_>>()?;
            let first = values.iter().copied().fold(f64::INFINITY, f64::min);
            Ok(values.iter().map(|value| value - first).collect::<Vec<_>>())
        };
        table.any_column(names)?.map(from_first).transpose()
    };
    let last = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
    let seconds = || match column(&MILLISECONDS)? {
        Some(times) => Ok(Some(times.iter().map(|time| time / 1000.0).collect())),
        None => column(&TIME),
    };
    let (frames, times) = match column(&FRAME)? {
        Some(frames) => (frames, seconds().unwrap_or_default()),
        None => {
            let times: Vec<f64> = seconds()?.unwrap_or_default();
            let mut moments = times.clone();
            moments.sort_by(f64::total_cmp);
            moments.dedup();
            let mut steps: Vec<f64> = moments.windows(2).map(|pair| pair[1] - pair[0]).collect();
            steps.sort_by(f64::total_cmp);
            let longest = steps.get(steps.len() / 2).map_or(0.0, |usual| 2.1 * usual);
            steps.retain(|step| *step < longest);
            let period = steps.iter().sum::<f64>() / steps.len() as f64;
            // Counted step by step, since a rounded step would add up to a drift.
            let count = |frame: &mut f64, pair: &[f64]| {
                *frame += ((pair[1] - pair[0]) / period).round().max(1.0);
                Some(*frame)
            };
            let counts: Vec<f64> = [0.0].into_iter().chain(moments.windows(2).scan(0.0, count)).collect();
            (times.iter().map(|time| counts[moments.partition_point(|other| other < time)]).collect(), Some(times))
        }
    };
    if let Some(at) = frames.iter().position(|frame| frame.fract() != 0.0) {
        return Err(table.error(rows[at], "this is no frame's number").remedy("count frames in whole numbers"));
    }
    let rate = times.filter(|times| last(times) > 0.0).map(|times| rate_of(last(&frames), &times));
    Ok((frames.iter().map(|frame| *frame as usize).collect(), rate))
}

pub fn read(path: &Path) -> Result<Markers> {
    let table = Table::read(path, &[&FRAME[..], &TIME[..4], &MILLISECONDS].concat())?;
    let (headings, mut units): (Vec<&str>, Vec<Option<f64>>) = table.headings().map(split_unit).unzip();
    let cells = |row: usize| (0..headings.len()).map(|column| table.text(row, column)).collect::<Vec<_>>();
    let first = (0..table.row_count()).find(|&row| cells(row).into_iter().any(|cell| number(cell).is_some()));
    let rows: Vec<usize> = (first.unwrap_or(table.row_count())..table.row_count()).collect();
    let (titles, below): (Vec<_>, Vec<_>) = (table.titles().collect(), (0..first.unwrap_or(0)).map(cells).collect());
    let bare = |row: &[&str]| row.iter().filter(|cell| ["x", "x1"].contains(&cell.to_lowercase().as_str())).count();
    let triples = match below.iter().find(|row| bare(row) > 0) {
        Some(axes) => by_axes(axes, std::slice::from_ref(&headings))?,
        None if bare(&headings) > 1 => by_axes(&headings, &titles)?,
        None => by_headings(&headings)?,
    };
    let named = table.any_column(&NAME)?.filter(|_| triples.len() == 1);
    if triples.is_empty() || (named.is_none() && triples[0].0.is_empty()) {
        return Err(unreadable("its columns are not markers"));
    }
    units.extend(below.iter().flatten().map(|cell| unit(cell)).chain([stated(
        &titles,
        &["units", "lengthunits"],
        unit,
    )]));
    let units: Vec<f64> = units.into_iter().flatten().collect();
    if units.iter().any(|other| *other != units[0]) {
        return Err(Error::new("it gives more than one unit").remedy("export every marker in one"));
    }

    let (mut names, mut places) = (Vec::new(), HashMap::new());
    match named {
        None => names.extend(triples.iter().map(|(name, _)| name.clone())),
        Some(column) => {
            for name in rows.iter().map(|&row| table.text(row, column)) {
                places.entry(name.to_lowercase()).or_insert_with(|| {
                    names.push(name.to_owned());
                    names.len() - 1
                });
            }
        }
    }
    let (numbers, timed) = timing(&table, &rows)?;
    let count = numbers.iter().max().map_or(0, |last| last.saturating_add(1));
    check_size(names.len(), count)?;
    let (mut frames, mut filled) = (vec![vec![None; names.len()]; count], HashSet::new());
    for (&row, frame) in rows.iter().zip(numbers) {
        let first = named.map_or(0, |column| places[&table.text(row, column).to_lowercase()]);
        if !filled.insert((frame, first)) {
            return Err(table
                .error(row, format!("this frame gives `{}` twice", names[first]))
                .remedy("keep one take in a file"));
        }
        for (marker, (_, columns)) in (first..).zip(&triples) {
            let value = |column: usize| match GAPS.iter().any(|gap| table.text(row, column).eq_ignore_ascii_case(gap)) {
                true => Ok(f32::NAN),
                false => table.number(row, column).map(|value| value as f32),
            };
            frames[frame][marker] = seen(Vec3::new(value(columns[0])?, value(columns[1])?, value(columns[2])?));
        }
    }
    let fps = stated(&titles, &["datarate", "exportframerate", "framerate", "fps", "trajectories"], number);
    let is_cut_short =
        stated(&titles, &["numframes", "totalexportedframes"], number).is_some_and(|promised| promised > count as f64);
    // The last row may end within a number.
    frames.truncate(count.saturating_sub(usize::from(is_cut_short)));
    let rate = fps.map(Rate::from_fps).or(timed).transpose()?;
    Ok(Markers { names, frames, rate, millimetres: units.first().copied(), is_cut_short })
}
