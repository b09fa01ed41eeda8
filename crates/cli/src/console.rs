//! Results go to standard output; progress, warnings and errors to standard error.

use std::fmt::Display;
use std::io::Write;

use comfy_table::{Table, presets};
use indicatif::{ProgressBar, ProgressStyle};

/// Control characters in a user's names must not reach the terminal.
fn harmless(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// Unlike `println!`, this carries on when the reader has closed the pipe.
pub fn show(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{}", harmless(text));
}

pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", harmless(text));
}

pub fn show_table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    show(Table::new().load_preset(presets::NOTHING).set_header(header).add_rows(rows).trim_fmt());
}

/// Hidden unless standard error is a terminal.
pub fn progress_bar(label: impl Display, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {msg:8} {wide_bar} {pos}/{len} {eta:>4}")
        .expect("the template is valid");
    ProgressBar::new(length as u64)
        .with_style(style)
        .with_prefix(harmless(label))
        .with_finish(indicatif::ProgressFinish::AndClear)
}
