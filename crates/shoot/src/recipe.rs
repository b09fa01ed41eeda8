//! The configurations of the commands that make rigs and flesh, and that match a character.

use std::path::Path;

use mimetic_core::document::Node;
use mimetic_core::{Error, ErrorKind, Result};
use mimetic_flesh::{DEFAULT_TISSUE, Tissue};
use mimetic_retarget::Settings;
use mimetic_rigging::Material;
use mimetic_solve::{LossSpec, Registry};

use crate::layers::{Assignment, Layers, SOLVER_KEYS};

/// The built-in configurations by name.
pub const RECIPES: [(&str, &str); 5] = [
    ("fit", include_str!("../configs/fit.toml")),
    ("align", include_str!("../configs/align.toml")),
    ("tissue", include_str!("../configs/tissue.toml")),
    ("flesh", DEFAULT_TISSUE),
    ("match", include_str!("../configs/match.toml")),
];

/// A user's changes to one of those.
#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub file: Option<&'a Path>,
    pub sets: &'a [String],
    pub registry: &'a Registry,
}

impl Recipe<'_> {
    fn layers(&self, built_in: &str) -> Result<Layers> {
        Layers::load(built_in, self.file)?.with(&Assignment::flags(self.sets), self.registry)
    }

    fn losses(&self, built_in: &str) -> Result<Vec<LossSpec>> {
        let losses = self.layers(built_in)?.losses(self.registry)?;
        if !losses.iter().any(LossSpec::follows_a_surface) {
            return Err(Error::new("no loss draws the mesh to the surface, so there would be no fit")
                .at(self.file.map_or("--set".into(), Path::to_string_lossy))
                .remedy("a file's [[loss]] tables replace the default's; add one with type = \"point_to_surface\""));
        }
        Ok(losses)
    }

    pub fn for_fit(&self) -> Result<Vec<LossSpec>> {
        self.losses(RECIPES[0].1)
    }

    pub fn for_align(&self) -> Result<Vec<LossSpec>> {
        self.losses(RECIPES[1].1)
    }

    /// `text` goes over the file. A solve's configuration serves too, though nothing is tracked.
    pub fn for_match(&self, text: Option<&str>) -> Result<Settings> {
        let load = || {
            let mut layers = Layers::load(&format!("[tracking]\n{}", RECIPES[4].1), self.file)?;
            text.iter().try_for_each(|text| layers.overlay(&Node::parse(text, "the configuration")?))?;
            let layers = layers.with(&Assignment::flags(self.sets), self.registry)?;
            let (solver, losses) = (layers.section("solver"), layers.losses(self.registry)?);
            solver.allow(&SOLVER_KEYS)?;
            if !losses.iter().any(|loss| loss.follows_the_face(false, false)) {
                return Err(Error::new("no loss looks at the face, so the character would not move")
                    .at(self.file.map_or("--set".into(), Path::to_string_lossy))
                    .remedy("a file's [[loss]] tables replace the default's; add one with type = \"tracked_point\""));
            }
            Ok(Settings { losses, iterations: solver.require("iterations")?.whole_within(1, 1000)? })
        };
        load().map_err(|error: Error| error.of_kind(ErrorKind::Config))
    }

    pub fn tissue(&self) -> Result<Material> {
        Material::parse(self.layers(RECIPES[2].1)?.section("tissue"))
    }

    /// `base`, with these changes.
    pub fn flesh(&self, base: &Tissue) -> Result<Tissue> {
        let layers = self.layers(&base.to_toml())?;
        Tissue::parse(|name| Ok(layers.section(name)))
    }
}
