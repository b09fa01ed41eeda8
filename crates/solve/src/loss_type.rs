use crate::{Loss, Setup};

type Build = fn(&Setup<'_>) -> Result<Box<dyn Loss>, String>;

/// A kind of loss: its `type` in TOML, the keys that it takes, and how to build it.
#[derive(Debug, Clone)]
pub struct LossType {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) build: Build,
    pub(crate) on_points: bool,
    /// Whether its points are the landmarks, and not the tracked skin.
    pub(crate) on_landmarks: bool,
    /// Whether it acts only where the landmark network guided the tracker.
    pub(crate) is_for_marks: bool,
    /// Whether its point's residual stands alone, and is no share of a mean.
    pub(crate) is_of_one_point: bool,
    pub(crate) on_muscles: bool,
    pub(crate) takes_prior: bool,
    /// The default scale and its unit, if a robust kernel makes sense.
    pub(crate) robust: Option<(f64, &'static str)>,
    /// Each key's name, default and meaning.
    pub(crate) numbers: Vec<(&'static str, f64, &'static str)>,
}

impl LossType {
    /// `name` is in lower case. `build` may refuse its settings with a message for the user.
    pub fn new(name: &'static str, about: &'static str, build: Build) -> Self {
        Self {
            name,
            about,
            build,
            on_points: false,
            on_landmarks: false,
            is_for_marks: false,
            is_of_one_point: false,
            on_muscles: false,
            takes_prior: false,
            robust: None,
            numbers: Vec::new(),
        }
    }

    /// Takes `region`, which chooses [`Setup::points`].
    pub fn on_points(self) -> Self {
        Self { on_points: true, ..self }
    }

    /// Takes `muscles` and `region`, which choose [`Setup::muscles`].
    pub fn on_muscles(self) -> Self {
        Self { on_muscles: true, ..self }
    }

    /// Takes `robust` and `scale`. The default scale is in the residual's `unit`.
    pub fn robust(self, scale: f64, unit: &'static str) -> Self {
        Self { robust: Some((scale, unit)), ..self }
    }

    /// Takes a number of its own, read with [`Setup::number`]. `key` is in lower case.
    pub fn number(mut self, key: &'static str, default: f64, about: &'static str) -> Self {
        self.numbers.push((key, default, about));
        self
    }

    /// The loss's `type` in TOML.
    pub fn name(&self) -> &str {
        self.name
    }
}
