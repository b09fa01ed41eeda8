//! The demo's character: an elf, with large eyes, full cheeks and a small chin.

use mimetic_core::{MorphMesh, Vec3};

use crate::head::{Part, neutral};
use crate::sculpt::*;

fn reshape(rest: Vec3, part: Part) -> Vec3 {
    let (side, mut point) = (rest.x.signum(), rest);
    let front = ease(10.0, 60.0, rest.z);
    if matches!(part, Part::Skin { .. }) {
        point.z += front
            * (3.0 * bump(rest.x.abs(), rest.y, [40.0, -48.0], [20.0, 20.0])
                - 4.0 * bump(rest.x, rest.y, [0.0, -20.0], [9.0, 16.0]));
        point.x -= front * 0.28 * rest.x * bump(rest.x, rest.y, [0.0, -38.0], [24.0, 16.0]);
    }
    if part == Part::Ear {
        let tip = ease(-20.0, 13.0, rest.y).powi(2);
        point += (Vec3::new(side * 104.0, 30.0, -16.0) - rest) * tip * ease(-2.0, 14.0, rest.y).max(0.35)
            + Vec3::x() * side * 2.0;
    }
    // The face is wider, its lower half shorter, and the skull larger. Around each eye it only grows, so that the eyeball stays round.
    let stretch = |point: Vec3| {
        let height = point.y
            + 0.13 * (-12.0 - point.y).max(0.0) * ease(-12.0, -110.0, point.y)
            + 0.1 * (point.y - 20.0).max(0.0);
        let width = 1.13 + 0.1 * ease(10.0, 60.0, point.y) - 0.26 * ease(-40.0, -125.0, point.y);
        Vec3::new(point.x * width, height, point.z * (1.0 + 0.08 * ease(10.0, 60.0, point.y)))
    };
    let eye = Vec3::new(side * EYE_X, 0.0, EYE_Z);
    let on_eye = ease(62.0, 16.0, (rest - eye).norm()) * ease(0.0, 16.0, rest.x.abs());
    stretch(point).lerp(&(stretch(eye) + Vec3::new(side * 0.5, 0.0, -3.5) + (point - eye) * 1.24), on_eye)
}

/// A neutral with no shapes.
pub fn character() -> MorphMesh {
    let head = neutral().0;
    MorphMesh {
        vertices: head.mesh.vertices.iter().zip(&head.parts).map(|(rest, part)| reshape(*rest, *part)).collect(),
        ..head.mesh
    }
}
