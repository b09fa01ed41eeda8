//! The built-in losses: one file each, and one line in [`built_in`].

mod acceleration;
mod antagonist;
mod contact;
mod difference;
mod head_steadiness;
mod hint;
mod landmark;
mod laplacian;
mod opening;
mod point_to_surface;
mod prior;
mod rarity;
mod reprojection;
mod rest;
mod sparsity;
mod symmetry;
mod teeth;
mod tracked_point;
mod tremor;
mod velocity;

pub use antagonist::Antagonist;
pub(crate) use contact::gap_slopes;
pub use opening::Opening;
pub use point_to_surface::PointToSurface;
pub use rarity::Rarity;
pub use rest::Rest;
pub use tracked_point::TrackedPoint;

use crate::LossType;

pub(crate) fn built_in() -> Vec<LossType> {
    vec![
        tracked_point::loss_type(),
        point_to_surface::loss_type(),
        reprojection::loss_type(),
        landmark::loss_type(),
        opening::loss_type(),
        teeth::loss_type(),
        sparsity::loss_type(),
        rest::loss_type(),
        rarity::loss_type(),
        velocity::loss_type(),
        acceleration::loss_type(),
        tremor::loss_type(),
        antagonist::loss_type(),
        symmetry::loss_type(),
        head_steadiness::loss_type(),
        contact::loss_type(),
        laplacian::loss_type(),
        prior::loss_type(),
        hint::loss_type(),
    ]
}
