//! What an export records of the solve, rig, map and edits that it came from.

use std::path::Path;

use mimetic_core::{Clock, Result, text};
use mimetic_files::Gate;
use mimetic_retarget::Timing;
use mimetic_shoot::source_files;
use mimetic_store::{Stamps, digest_files};

use crate::options::{ExportOptions, MatchBy};
use crate::performance::Performance;

#[derive(Clone, Default)]
pub struct Origin(pub Vec<(&'static str, String)>);

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

impl Origin {
    pub fn of_options(options: &ExportOptions) -> Result<Self> {
        let mut entries = Vec::new();
        if let Some(path) = &options.character {
            entries.extend([("character", name_of(path)), ("character_digest", digest_files(source_files(path)?)?)]);
            let is_matched = options.map.is_none() && options.matching.by == MatchBy::Performance;
            entries.push(("match", if is_matched { "performance" } else { "names" }.to_owned()));
            entries.extend((!options.matching.sets.is_empty()).then(|| ("set", options.matching.sets.join(" "))));
        }
        for (key, digest, path) in [
            ("map", "map_digest", &options.map),
            ("config", "config_digest", &options.matching.file),
            ("edits", "edits_digest", &options.edits),
            ("poses", "poses_digest", &options.poses),
            ("flesh", "flesh_digest", &options.flesh.model),
            ("flesh_config", "flesh_config_digest", &options.flesh.config),
        ] {
            if let Some(path) = path {
                entries.extend([(key, name_of(path)), (digest, digest_files([path])?)]);
            }
        }
        entries.extend(options.flesh.head_node.clone().map(|node| ("head_node", node)));
        entries.extend(options.flesh.head_offset.map(|offset| ("head_offset", offset.to_string())));
        entries.push(("mimetic", env!("CARGO_PKG_VERSION").to_owned()));
        Ok(Self(entries))
    }

    /// `timing` lies among the frames of the clock that was `filmed`.
    pub fn with_take(
        &self,
        performance: &Performance,
        (input, shot): (&Path, Option<&str>),
        filmed: Clock,
        timing: Timing,
    ) -> Result<Self> {
        let mut entries = vec![("take", performance.name.clone())];
        entries.extend(shot.map(|shot| ("shot", shot.to_owned())));
        let end = performance.solved.as_ref().map_or(usize::MAX, |solved| solved.tracking().range().end - 1);
        let [first, last] =
            [0, timing.frames - 1].map(|frame| ((filmed.first as f64 + timing.place(frame)).round() as usize).min(end));
        entries.push(("take_frames", format!("{first}..{last}")));
        match &performance.solved {
            None => entries.extend([("curves", name_of(input)), ("curves_digest", digest_files([input])?)]),
            Some(solved) => {
                let manifest = &solved.manifest;
                entries.extend([("solve", manifest.solve.0.clone()), ("version", manifest.version.to_string())]);
                let present = solved.present_id()?;
                entries.extend((present != manifest.solve.0).then_some(("curves_digest", present)));
                entries.extend(manifest.rig_file.as_deref().map(|rig| ("rig", name_of(rig))));
                entries.push(("rig_digest", manifest.inputs.get(Stamps::RIG).to_owned()));
            }
        }
        Ok(Self([entries, self.0.clone()].concat()))
    }

    pub fn with_head_motion(mut self, path: Option<&Path>) -> Result<Self> {
        if let Some(path) = path {
            self.0.extend([("head_motion", name_of(path)), ("head_motion_digest", digest_files([path])?)]);
        }
        Ok(self)
    }

    /// Has `write` make a file, and puts this `beside` it.
    pub fn around(&self, gate: &Gate, beside: &Path, write: impl FnOnce() -> Result<()>) -> Result<()> {
        // After a crash, no record is better than another export's.
        gate.remove(beside)?;
        write()?;
        gate.write(beside, |out| {
            self.0.iter().try_for_each(|(key, value)| writeln!(out, "{key} = {}", text::toml_string(value)))
        })
    }
}
