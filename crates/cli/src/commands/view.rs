use mimetic_api::tools::Viewer;
use mimetic_api::{Registry, Result};

use crate::console::{note, show};
use crate::review_arguments::View;

pub fn run(View { results, port, no_browser, footage, drive }: &View, registry: &Registry) -> Result<()> {
    let viewer =
        Viewer { results, footage: footage.as_deref(), registry, flags: &|base| drive.export(registry).over(base) };
    viewer.serve(port.unwrap_or(0), &|address| {
        announce(address, *no_browser);
        note("Open that address in a browser. Ctrl+C stops the viewer.");
    })
}

pub fn announce(address: &str, no_browser: bool) {
    show(address);
    if !no_browser && let Err(error) = open::that_detached(address) {
        note(format_args!("warning: no browser could be started: {error}"));
    }
}
