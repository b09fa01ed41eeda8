use std::path::PathBuf;
use std::sync::Arc;

use mimetic_solve::LossSpec;
use mimetic_solve::network::MuscleNetwork;

/// What takes the points to activations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Optimiser,
    Network,
}

impl Method {
    pub const ALL: [Self; 2] = [Self::Optimiser, Self::Network];

    pub fn name(self) -> &'static str {
        match self {
            Self::Optimiser => "optimiser",
            Self::Network => "network",
        }
    }
}

/// How to track and what to minimise.
#[derive(Debug, Clone)]
pub struct Config {
    pub tracking: mimetic_track::Settings,
    pub method: Method,
    /// One that the user named, with its file. The optimiser takes its first guess from it.
    pub network: Option<(PathBuf, Arc<MuscleNetwork>)>,
    pub iterations: usize,
    /// In millimetres. A face that is further than this from the rig is another's.
    pub most_misfit: f64,
    pub losses: Vec<LossSpec>,
}

impl Config {
    /// A file for `--config` that gives this configuration again.
    pub fn to_toml(&self) -> String {
        let (tracking, iterations, most_misfit) = (self.tracking.to_toml(), self.iterations as i64, self.most_misfit);
        let (losses, method) = (Vec::from_iter(self.losses.iter().map(LossSpec::to_toml)), self.method.name());
        let mut solver = toml::toml! {
            method = method
            iterations = iterations
            most_misfit_mm = most_misfit
        };
        let whole = |file: &PathBuf| std::path::absolute(file).unwrap_or(file.clone()).to_string_lossy().into_owned();
        solver.extend(self.network.iter().map(|(file, _)| ("network".to_owned(), whole(file).into())));
        let document = toml::toml! {
            tracking = tracking
            solver = solver
            loss = losses
        };
        format!("# The settings as used. Each solve rewrites this file; give `--config` a copy of it.\n\n{document}")
    }
}
