use std::path::Path;

use mimetic_core::document::Node;
use mimetic_core::{Error, ErrorKind, Result};
use mimetic_engine::{Config, Method};
use mimetic_solve::Registry;
use mimetic_solve::network::MuscleNetwork;

use crate::layers::{Layers, SOLVER_KEYS};
use crate::presets::PRESETS;
use crate::setup::Setup;

/// For a prior that a session names, unless the configuration weighs it.
const PRIOR_WEIGHT: f64 = 0.03;

impl Setup {
    /// The default, then its preset or its file, then its text, its prior and each `KEY=VALUE`.
    pub fn load_config(&self, registry: &Registry) -> Result<Config> {
        self.layered(registry).map_err(|error| error.of_kind(ErrorKind::Config))
    }

    fn layered(&self, registry: &Registry) -> Result<Config> {
        let file = self.config.as_deref();
        let mut layers = Layers::load(PRESETS[0].1, file).map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                error.remedy(format!("give a TOML file, or one of {}", PRESETS.map(|(name, _)| name).join(", ")))
            }
            _ => error,
        })?;
        let given = self.config_text.as_deref().map(|text| ("the configuration", text));
        for (name, text) in self.preset.into_iter().chain(given) {
            layers.overlay(&Node::parse(text, name)?)?;
        }
        if let Some(prior) = &self.prior {
            layers = layers.with_prior(prior, PRIOR_WEIGHT, registry)?;
        }
        let layers = layers.with(&self.sets, registry)?;
        let (solver, losses) = (layers.section("solver"), layers.losses(registry)?);
        solver.allow(&SOLVER_KEYS)?;
        let tracking = mimetic_track::Settings::parse(layers.section("tracking"))?;
        if !losses.iter().any(|loss| loss.follows_the_face(tracking.depth, true)) {
            return Err(Error::new("no loss looks at the face, so the curves would mean nothing")
                .at(file.map_or("--set".into(), Path::to_string_lossy))
                .remedy("a file's [[loss]] tables replace the default's; add one with type = \"tracked_point\" and a weight above 0"));
        }
        let most_misfit = solver.require("most_misfit_mm")?.number_within(0.01, 100.0)?;
        let method = Method::ALL[solver.require("method")?.choice("method", &Method::ALL.map(Method::name))?];
        let named = solver.optional("network", Node::text)?.filter(|file| !file.is_empty()).map(Path::new);
        let network =
            named.map(|file| Ok::<_, Error>((file.to_owned(), MuscleNetwork::read(file)?.into()))).transpose()?;
        let iterations = solver.require("iterations")?.whole_within(1, 1000)?;
        Ok(Config { tracking, method, network, most_misfit, iterations, losses })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::setup::Overrides;

    fn load(source: &str, sets: &[&str]) -> Result<String> {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("mine.toml");
        std::fs::write(&file, source).unwrap();
        let sets: Vec<String> = sets.iter().map(|set| set.to_string()).collect();
        used(Overrides { config: Some(file), sets, ..Overrides::default() })
    }

    fn used(flags: Overrides) -> Result<String> {
        Setup::default().overridden(&flags).load_config(&Registry::built_in()).map(|config| config.to_toml())
    }

    #[test]
    fn a_preset_is_known_by_its_bare_name_unless_a_file_has_that() {
        let named = |name: &str| used(Overrides { config: Some(name.into()), ..Overrides::default() });
        assert_eq!(named("Raw"), load(PRESETS[2].1, &[]));
        assert_ne!(named("raw"), named("default"));
        assert_eq!(named("smoth").unwrap_err().help(), Some("give a TOML file, or one of default, smooth, raw"));

        let folder = tempfile::tempdir().unwrap();
        let own = Node::parse("config = 'raw'", "take.toml").unwrap();
        let of_take =
            || Setup::of(folder.path(), Some(&own))?.load_config(&Registry::built_in()).map(|it| it.to_toml());
        assert_eq!(of_take(), named("raw"));
        std::fs::write(folder.path().join("raw"), PRESETS[1].1).unwrap();
        assert_eq!(of_take(), named("smooth"));
    }

    #[test]
    fn settings_as_used_load_as_themselves() {
        for (name, source) in PRESETS.into_iter().chain([("sample", include_str!("../samples/config.toml"))]) {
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
