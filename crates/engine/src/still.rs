//! The losses expect a head in a helmet. A free head is held still for them, and set moving again afterwards.

use mimetic_core::{HeadFrame, Vec3};
use mimetic_solve::Measured;

pub fn held_still(head: &HeadFrame, mut measured: Measured) -> Measured {
    let back = head.base * head.pose(&std::mem::take(&mut measured.start.slip)).inverse();
    let moved = |point: Vec3| -> Vec3 { back.transform_point(&point.cast().into()).coords.cast() };
    for seen in &mut measured.observations {
        (seen.position, seen.surface.position) = (moved(seen.position), moved(seen.surface.position));
        seen.surface.normal = back.rotation.cast() * seen.surface.normal;
    }
    measured
}

/// The whole slip, from the one that was `tracked` and the one that was `solved` while it was held still.
pub fn set_moving(head: &HeadFrame, tracked: &[f64; 6], solved: &[f64; 6]) -> [f64; 6] {
    head.slip(&(head.pose(tracked) * head.base.inverse() * head.pose(solved)))
}
