//! Solving a result's take again, with the flags that it was solved with.

use std::path::Path;

use mimetic_core::{Error, Result};
use mimetic_files::canonical;
use mimetic_shoot::{Overrides, Selection, Take, assigns};
use mimetic_store::{Flags, Solved};

use crate::plan::Request;

impl Request {
    /// `take` is where its footage is now. Any flag for the `freed` setting is dropped, so that the take's file decides.
    pub fn again(solved: &Solved, take: &Path, freed: Option<&str>) -> Result<Self> {
        let (manifest, tracking) = (&solved.manifest, solved.tracking());
        let Flags { rig, millimetres, atlas, config, config_text, mut sets, is_mirrored, face } =
            manifest.flags.clone();
        sets.retain(|set| freed.is_none_or(|freed| !assigns(set, freed)));
        let has_own_rig = Take::read(take)?.setup.rig.is_some();
        let rig = rig.or(manifest.rig_file.clone().filter(|_| !has_own_rig));
        let (name, result) = (Path::new(&manifest.take), canonical(&solved.folder).unwrap_or(solved.folder.clone()));
        let above = |folder: &Path| {
            folder.ancestors().nth(name.iter().count()).filter(|_| folder.ends_with(name)).map(Path::to_owned)
        };
        let is_nested = name.iter().count() > 1;
        let (input, output) =
            if is_nested { above(take) } else { Some(take.to_owned()) }.zip(above(&result)).ok_or_else(|| {
                Error::in_file(
                    &solved.folder,
                    format!("it was solved as `{}`, and it or its take has been renamed", manifest.take),
                )
                .remedy("solve it again with `mimetic solve`")
            })?;
        let (part, (_, frames)) = (tracking.range(), tracking.whole());
        Ok(Self {
            inputs: vec![input],
            output: Some(output),
            overrides: Overrides { rig, millimetres, atlas, config, config_text, sets, is_mirrored, face },
            only: vec![manifest.take.clone()],
            selection: Selection {
                frames: (part.len() < frames).then(|| format!("{}..{}", part.start, part.end - 1)),
                ..Selection::default()
            },
            force: false,
        })
    }
}
