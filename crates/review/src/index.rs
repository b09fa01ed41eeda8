use minijinja::{Value, context};
use serde::Serialize;

use crate::{Quality, page};

#[derive(Debug, Serialize)]
pub struct Entry {
    /// Its path below the session.
    pub name: String,
    /// Of the result that is on disk, which after a failure is an earlier one.
    pub quality: Option<Quality>,
    pub failure: Option<String>,
    pub has_video: bool,
    pub version: usize,
    pub locked: bool,
}

pub fn worst_first(entries: &mut [Entry]) {
    let badness = |entry: &Entry| match (&entry.failure, &entry.quality) {
        (None, Some(quality)) => {
            (quality.verdict as u8, quality.flagged as f64 / quality.frames as f64, quality.fit_error[0])
        }
        _ => (u8::MAX, 0.0, 0.0),
    };
    entries.sort_by(|a, b| {
        badness(b).partial_cmp(&badness(a)).unwrap_or(std::cmp::Ordering::Equal).then(a.name.cmp(&b.name))
    });
}

/// Lists a session's takes, in this order.
pub fn index_page(session: &str, entries: &[Entry]) -> String {
    let row = |entry: &Entry| {
        let link: Vec<_> = entry.name.split('/').map(urlencoding::encode).collect();
        // Percent-encoding leaves nothing for HTML to escape.
        context! { entry, folder => Value::from_safe_string(format!("./{}", link.join("/"))) }
    };
    page::render(
        "index.html",
        include_str!("index.html"),
        context! { session, script => Value::from_safe_string(include_str!("index.js").to_owned()), rows => entries.iter().map(row).collect::<Vec<_>>() },
    )
}
