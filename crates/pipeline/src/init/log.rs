//! A shot log: a row for each take.

use std::path::{Path, PathBuf};

use mimetic_core::text::{is_called, mentions};
use mimetic_core::{Error, Rate, Result, text};
use mimetic_formats::table::Table;

use super::pairs::Pair;

const TAKE: [&str; 7] = ["take", "take_name", "take_id", "clip", "clip_name", "slate", "name"];

#[derive(Default, Clone)]
pub struct Row {
    pub actor: Option<String>,
    pub neutral_frame: Option<usize>,
    /// That take's folder.
    pub neutral_take: Option<PathBuf>,
    pub calibration: Option<PathBuf>,
    pub rig: Option<PathBuf>,
    pub rate: Option<Rate>,
    pub notes: Option<String>,
}

/// Whether a table that was not named as the log looks like one, and not like selects.
pub fn is_log(path: &Path) -> bool {
    let has = |table: &Table, names: &[&str]| table.any_column(names).is_ok_and(|column| column.is_some());
    let name = text::plain(&path.file_stem().unwrap_or_default().to_string_lossy());
    name.contains("log")
        || Table::read(path, &TAKE)
            .is_ok_and(|table| has(&table, &["actor", "performer", "talent"]) && !has(&table, &["shot"]))
}

fn folders(pair: &Pair) -> Vec<&str> {
    pair.folder.iter().filter_map(|name| name.to_str()).collect()
}

fn matching(pairs: &[Pair], take: &str, [scene, day, actor]: [Option<&str>; 3]) -> Vec<usize> {
    let typed: Vec<&str> = take.split(['/', '\\']).collect();
    let by_folder = |at: &usize| {
        let own = folders(&pairs[*at]);
        own.len() >= typed.len() && own.iter().rev().zip(typed.iter().rev()).all(|(own, typed)| is_called(own, typed))
    };
    let by_clip = |at: &usize| {
        pairs[*at].media.iter().any(|media| mentions(&media.file_name().unwrap_or_default().to_string_lossy(), take))
    };
    let mut found: Vec<usize> = (0..pairs.len()).filter(by_folder).collect();
    if found.is_empty() && take.parse::<u64>().is_err() {
        found = (0..pairs.len()).filter(by_clip).collect();
    }
    if let Some(scene) = scene {
        let has_scene = |at: &usize| {
            ["", "s", "sc", "scene"]
                .iter()
                .any(|word| mentions(&pairs[*at].folder.to_string_lossy(), &format!("{word}{scene}")))
        };
        let has_take = |at: &usize| {
            ["t", "tk", "take"]
                .iter()
                .any(|word| mentions(&pairs[*at].folder.to_string_lossy(), &format!("{word}{take}")))
        };
        if (0..pairs.len()).any(|at| has_scene(&at)) {
            found = (0..pairs.len()).filter(|at| has_scene(at) && (found.contains(at) || has_take(at))).collect();
        }
    }
    let day = day.map(|day| {
        if day.parse::<u16>().is_ok() {
            [day.to_owned(), format!("day{day}")]
        } else {
            [day.to_owned(), day.to_owned()]
        }
    });
    found.retain(|at| day.iter().all(|[_, day]| !folders(&pairs[*at]).iter().any(|own| text::names_another(day, own))));
    for folder in day.iter().map(|[typed, _]| typed.as_str()).chain(actor) {
        let is_below = |pair: &Pair| folders(pair).iter().rev().skip(1).any(|own| is_called(own, folder));
        // A day that is no folder, such as a date, tells nothing.
        if pairs.iter().any(is_below) {
            found.retain(|at| is_below(&pairs[*at]));
        }
    }
    found
}

/// A row for each of `pairs` that the log has. Adds to `warnings` those of its rows that have no footage.
pub fn read(path: &Path, pairs: &[Pair], warnings: &mut Vec<String>) -> Result<Vec<Option<Row>>> {
    let table = Table::read(path, &TAKE)?;
    let mut rows: Vec<Option<Row>> = vec![None; pairs.len()];
    for row in 0..table.row_count() {
        let cell = |names: &[&str]| {
            let text = table.any_column(names)?.map(|column| table.text(row, column));
            Ok::<_, Error>(text.filter(|text| !["", "-"].contains(text)))
        };
        let Some(take) = cell(&TAKE)? else { continue };
        let (day, actor) = (cell(&["day", "shoot_day", "date"])?, cell(&["actor", "performer", "talent"])?);
        let scene = cell(&["scene"])?;
        let find = |take: &str| match &matching(pairs, take, [scene, day, actor])[..] {
            [] => Ok(None),
            [at] => Ok(Some(*at)),
            several => {
                let names: Vec<String> = several.iter().map(|at| pairs[*at].folder.display().to_string()).collect();
                Err(table
                    .error(row, format!("`{take}` could be any of {}", names.join(", ")))
                    .remedy("give a `day` column with the folder's name"))
            }
        };
        let Some(at) = find(take)? else {
            warnings.push(format!("{}: no footage was found for `{take}`", table.place(row)));
            continue;
        };
        let neutral = |typed: &str| {
            let missing =
                || table.error(row, format!("there is no take `{typed}`")).remedy("name a take of the same day");
            Ok::<_, Error>(pairs[find(typed)?.ok_or_else(missing)?].folder.clone())
        };
        let file = |typed: &str| path.with_file_name("").join(typed.replace('\\', "/"));
        let rate = |typed: &str| typed.replace(',', ".").parse().map_err(|error: Error| error.at(table.place(row)));
        let logged = Row {
            actor: actor.map(str::to_owned),
            neutral_frame: table.count(row, table.any_column(&["neutral_frame", "neutral"])?, 10_000_000)?,
            neutral_take: cell(&["neutral_take"])?.map(neutral).transpose()?,
            calibration: cell(&["calibration"])?.map(file),
            rig: cell(&["rig"])?.map(file),
            rate: cell(&["fps", "frame_rate"])?.map(rate).transpose()?,
            notes: cell(&["notes", "note", "comments", "comment", "description"])?.map(str::to_owned),
        };
        if rows[at].replace(logged).is_some() {
            return Err(table
                .error(row, format!("{} has a row already", pairs[at].folder.display()))
                .remedy("keep one row for each take"));
        }
    }
    Ok(rows)
}
