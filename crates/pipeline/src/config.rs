use std::path::Path;

use mimetic_core::{Error, Result};
use mimetic_solve::{LossSpec, Registry};

use crate::layers::{Assignment, Layers};
use crate::setup::Setup;

/// For a prior that a session names, unless the configuration weighs it.
const PRIOR_WEIGHT: f64 = 0.03;

/// The shipped configurations by name. The first is the default.
pub const PRESETS: [(&str, &str); 3] = [
    ("default", include_str!("../../../configs/default.toml")),
    ("smooth", include_str!("../../../configs/smooth.toml")),
    ("raw", include_str!("../../../configs/raw.toml")),
];

/// How to track and what to minimise.
#[derive(Debug, Clone)]
pub struct Config {
    pub(crate) tracking: mimetic_track::Settings,
    pub iterations: usize,
    /// In millimetres. A face that is further than this from the rig is another's.
    pub(crate) most_misfit: f64,
    pub losses: Vec<LossSpec>,
}

impl Config {
    /// The default, then `file`, then each `KEY=VALUE` in `sets`.
    pub fn load(file: Option<&Path>, sets: &[String], registry: &Registry) -> Result<Self> {
        Self::of(
            &Setup { config: file.map(Path::to_owned), sets: Assignment::flags(sets), ..Setup::default() },
            registry,
        )
    }

    pub(crate) fn of(setup: &Setup, registry: &Registry) -> Result<Self> {
        let file = setup.config.as_deref();
        let mut layers = Layers::load(PRESETS[0].1, file)?;
        if let Some(prior) = &setup.prior {
            layers = layers.with_prior(prior, PRIOR_WEIGHT, registry)?;
        }
        let layers = layers.with(&setup.sets, registry)?;
        let (solver, losses) = (layers.section("solver"), layers.losses(registry)?);
        solver.allow(&["iterations", "most_misfit_mm"])?;
        let tracking = mimetic_track::Settings::parse(layers.section("tracking"))?;
        if !losses.iter().any(|loss| loss.follows_the_face(tracking.depth, true)) {
            return Err(Error::new("no loss looks at the face, so the curves would mean nothing")
                .at(file.map_or("--set".into(), Path::to_string_lossy))
                .remedy("a file's [[loss]] tables replace the default's; add one with type = \"tracked_point\" and a weight above 0"));
        }
        let most_misfit = solver.require("most_misfit_mm")?.number_within(0.01, 100.0)?;
        Ok(Self { tracking, most_misfit, iterations: solver.require("iterations")?.whole_within(1, 1000)?, losses })
    }

    /// A file for `--config` that gives this configuration again.
    pub fn to_toml(&self) -> String {
        let (tracking, iterations, most_misfit) = (self.tracking.to_toml(), self.iterations as i64, self.most_misfit);
        let losses: Vec<toml::Table> = self.losses.iter().map(LossSpec::to_toml).collect();
        let solver = toml::toml! {
            iterations = iterations
            most_misfit_mm = most_misfit
        };
        let document = toml::toml! {
            tracking = tracking
            solver = solver
            loss = losses
        };
        format!("# The settings as used. Each solve rewrites this file; give `--config` a copy of it.\n\n{document}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(source: &str, sets: &[&str]) -> Result<String> {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("mine.toml");
        std::fs::write(&file, source).unwrap();
        let sets: Vec<String> = sets.iter().map(|set| set.to_string()).collect();
        Config::load(Some(&file), &sets, &Registry::built_in()).map(|config| config.to_toml())
    }

    #[test]
    fn settings_as_used_load_as_themselves() {
        for (name, source) in PRESETS.into_iter().chain([("sample", include_str!("../../../samples/config.toml"))]) {
            let used = load(source, &[]).unwrap();
            assert_eq!(load(&used, &[]).unwrap(), used, "{name}");
        }
        assert_eq!(load("", &[]), load(PRESETS[0].1, &[]));
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let clean = "[[loss]]\ntype = 'tracked_point'\nrobust = 'huber'\n";
        assert_eq!(
            load("\u{feff}[[Loss]]\r\nType = 'Tracked_Point'\r\n\r\nROBUST = 'Huber'\r\n", &[]).unwrap(),
            load(clean, &[]).unwrap()
        );
    }

    #[test]
    fn set_changes_a_loss_by_name_or_adds_one_by_type() {
        let two = "[[loss]]\ntype = 'tracked_point'\n[[loss]]\ntype = 'tracked_point'\nname = 'lips'\n";
        let set = load(
            two,
            &["loss.lips.weight=2", "loss.lips.region=lips", "loss.symmetry.weight=0.5", "tracking.depth=false"],
        );
        let typed = format!(
            "tracking.depth = false\n{two}weight = 2\nregion = 'lips'\n[[loss]]\ntype = 'symmetry'\nweight = 0.5"
        );
        assert_eq!(set.unwrap(), load(&typed, &[]).unwrap());
    }

    #[test]
    fn mistakes_name_their_place_and_the_nearest_name() {
        let twice = "[[loss]]\ntype = 'rest'\n[[loss]]\ntype = 'rest'";
        for (source, sets, place, help) in [
            ("\n[[loss]]\ntype = 'velocty'", &[][..], "mine.toml:3", "mean `velocity`"),
            ("[[loss]]\ntpye = 'rest'", &[], "mine.toml:2", "mean `type`"),
            ("[[loss]]\ntype = 'rest'\nrobust = 'couchy'", &[], "mine.toml:3", "mean `cauchy`"),
            ("[[loss]]\ntype = 'sparsity'\nrobust = 'huber'", &[], "mine.toml:3", "unknown key `robust`"),
            ("[[loss]]\ntype = 'rest'\nweight = -1", &[], "mine.toml:3", "a number from 0"),
            ("[[losses]]\ntype = 'rest'", &[], "mine.toml:1", "mean `loss`"),
            ("[loss]\ntype = 'rest'", &[], "mine.toml:1", "double brackets"),
            ("[tracking]\npionts = 900", &[], "mine.toml:2", "mean `points`"),
            ("[[loss]]\ntype = 'rest'", &[], "mine.toml", "no loss looks at the face"),
            ("", &["loss.sparse.weight=1"], "--set loss.sparse.weight=1", "mean `sparsity`"),
            ("", &["loss.rest.weight=0,5"], "--set", "a point for decimals"),
            (
                "",
                &["tracking.depth=false", "loss.tracked_point.weight=0", "loss.landmark.weight=0"],
                "mine.toml",
                "no loss looks",
            ),
            (twice, &["loss.rest.weight=1"], "--set", "its own `name`"),
        ] {
            let error = load(source, sets).unwrap_err().to_string();
            assert!(error.contains(place) && error.contains(help), "{error}");
        }
    }
}
