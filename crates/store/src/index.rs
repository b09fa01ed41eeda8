//! A session's page, `index.html`, made from whatever results are on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mimetic_core::{Error, IoContext, Result, text};
use mimetic_files::{Claim, Gate, Naming, canonical, hidden, is_as_written};
use mimetic_review::{Entry, VIDEO, index_page, worst_first};

use crate::folder::find_results;
use crate::names::LOCKED;
use crate::solved::Solved;

const INDEX: &str = "index.html";
/// Why each take failed when it was last tried, since a failure leaves no result.
const FAILURES: &str = ".mimetic-failures.json";

fn failures_in(folder: &Path) -> BTreeMap<String, String> {
    text::read(&folder.join(FAILURES)).ok().and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

/// Held from reading the results to writing the page, so that the last run's page has them all.
fn claim(folder: &Path) -> Result<Claim> {
    Claim::wait_for(&folder.join(".mimetic-index"))
}

/// Records how these takes ended, and writes the page unless there is only one failure to show.
pub fn write_index(folder: &Path, names: &[&str], failed: &[(String, Error)]) -> Result<Option<PathBuf>> {
    if let ([_], [_], false) = (names, failed, folder.join(INDEX).exists()) {
        return Ok(None);
    }
    let _claim = claim(folder)?;
    let (mut failures, record) = (failures_in(folder), folder.join(FAILURES));
    failures.retain(|name, _| !names.contains(&name.as_str()));
    failures.extend(failed.iter().map(|(name, error)| (name.clone(), error.to_string())));
    if !failures.is_empty() {
        hidden::write(&record, |out| Ok(serde_json::to_writer(out, &failures)?))?;
    } else {
        hidden::remove(&record)?;
    }
    write_page(folder).map(Some)
}

/// A warning for each take in or below `folder` whose last solve failed.
pub fn failed_takes(folder: &Path) -> Vec<String> {
    let real = canonical(folder).unwrap_or_default();
    let failures = real
        .ancestors()
        .flat_map(|session| failures_in(session).into_keys().map(move |name| (session.join(&name), name)));
    let warning = |(result, name): (PathBuf, String)| match Solved::open(&result) {
        Ok(_) => format!("{name} failed when it was last solved, so this is an earlier result"),
        Err(_) => format!("{name} failed when it was last solved, and is left out"),
    };
    failures.filter(|(result, _)| result.starts_with(&real)).map(warning).collect()
}

/// Brings up to date the page that lists this result or session, if there is one.
pub fn refresh_index(folder: &Path) -> Result<()> {
    let real = canonical(folder).reading(folder)?;
    real.ancestors().find(|folder| is_as_written(&folder.join(INDEX))).map_or(Ok(()), |session| {
        let _claim = claim(session)?;
        write_page(session).map(drop)
    })
}

/// The takes below a folder, with the worst first.
pub fn list_takes(folder: &Path) -> Result<Vec<Entry>> {
    let (mut failures, mut entries) = (failures_in(folder), Vec::new());
    for result in find_results(folder)? {
        let name = Naming::HERE.slashed(result.strip_prefix(folder).unwrap_or(&result));
        let (opened, failure) = (Solved::open(&result), failures.remove(&name));
        entries.push(Entry {
            name,
            failure: failure.or(opened.as_ref().err().map(Error::to_string)),
            version: opened.as_ref().map_or(0, |solved| solved.manifest.version),
            locked: result.join(LOCKED).exists(),
            quality: opened.ok().map(|solved| solved.manifest.quality),
            has_video: result.join(VIDEO).exists(),
        });
    }
    entries.extend(failures.into_iter().map(|(name, failure)| Entry {
        name,
        quality: None,
        failure: Some(failure),
        has_video: false,
        version: 0,
        locked: false,
    }));
    worst_first(&mut entries);
    Ok(entries)
}

fn write_page(folder: &Path) -> Result<PathBuf> {
    let page = folder.join(INDEX);
    Gate::default()
        .check([&page])
        .map_err(|error| error.remedy("move it away, and the next solve lists the takes there"))?;
    let real = canonical(folder).reading(folder)?;
    let html = index_page(&real.file_name().unwrap_or_default().to_string_lossy(), &list_takes(folder)?);
    Gate::default().write(&page, |out| out.write_all(html.as_bytes()))?;
    Ok(page)
}
