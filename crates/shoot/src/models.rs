//! The landmark networks and the built-in head, installed when they are first needed.

use std::sync::OnceLock;

use mimetic_core::{ErrorKind, Result};
use mimetic_detect::{Models, Networks};
use mimetic_engine::Suppliers;
use mimetic_rig::Atlas;
use mimetic_rigging::Stock;

use crate::muscle_networks::network_of_rig;

pub const SUPPLIERS: Suppliers = Suppliers { landmarks: networks, muscles: network_of_rig };

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// `say` will hear what is fetched, and from whom.
pub fn on_fetching_models(say: fn(&str)) {
    LISTENER.get_or_init(|| say);
}

fn models() -> Result<Models> {
    Models::ensure(&|line| LISTENER.get().into_iter().for_each(|say| say(line)))
        .map_err(|error| error.of_kind(ErrorKind::Tool))
}

pub fn networks() -> Result<&'static Networks> {
    static NETWORKS: OnceLock<Result<Networks>> = OnceLock::new();
    NETWORKS.get_or_init(|| Networks::load(&models()?)).as_ref().map_err(Clone::clone)
}

pub fn built_in_head(atlas: &Atlas) -> Result<Stock> {
    Stock::load(&models()?.head_data(), atlas)
}
