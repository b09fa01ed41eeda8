use std::path::Path;

use mimetic_core::{Result, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Csv,
    Json,
    Anim,
    Usda,
    Fbx,
    Glb,
    Pc2,
    Trc,
}

impl Format {
    const ALL: [Self; 8] = [Self::Csv, Self::Json, Self::Anim, Self::Usda, Self::Fbx, Self::Glb, Self::Pc2, Self::Trc];
    const ENDINGS: [&str; 8] = [".csv", ".json", ".anim", ".usda", ".fbx", ".glb", ".pc2", ".trc"];

    /// `name` is an extension, with or without its point.
    pub fn named(name: &str) -> Result<Self> {
        let ending = format!(".{}", name.trim().trim_start_matches('.'));
        Ok(Self::ALL[text::choose("export format", &ending, &Self::ENDINGS)?])
    }

    pub fn of(path: &Path) -> Result<Self> {
        let format = Self::named(&text::extension(path)).map_err(|error| error.at(path.display()));
        match path.extension() {
            Some(_) => format,
            None => format.map_err(|error| {
                error.remedy(format!(
                    "end the name with one of {}, or for a folder add --format",
                    Self::ENDINGS.join(", ")
                ))
            }),
        }
    }

    pub fn ending(self) -> &'static str {
        Self::ENDINGS[self as usize]
    }

    /// Whether it may leave frames out.
    pub fn has_keys(self) -> bool {
        !matches!(self, Self::Csv | Self::Pc2 | Self::Trc)
    }
}
