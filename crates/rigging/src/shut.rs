//! Correctives that let a whole blink shut the eye exactly, whatever else is moving its lids.
//!
//! Without them a squint and half a blink add up to a shut eye, so a solve cannot tell which it saw.

use mimetic_core::{MorphMesh, Result, Shape, Vec3};
use mimetic_rig::{Factor, Rig, Role};

use crate::head::Head;
use crate::lids::Lids;

/// A muscle needs none unless it changes the eye's opening by this share.
const LEAST_CHANGE: f32 = 0.08;

/// A blink that has any corrective is left as its maker meant it.
pub fn with_shutting_correctives(rig: &Rig, head: &Head) -> Result<Rig> {
    let (mut shapes, mut reading) = (rig.mesh.shapes.clone(), rig.reading.clone());
    let primaries: Vec<(usize, &Shape, Vec<Vec3>)> =
        rig.primaries().map(|(muscle, shape)| (muscle, shape, head.moves(shape))).collect();
    let is_blink = |muscle: usize| rig.muscles()[muscle].anatomy.as_deref() == Some("orbicularis_oculi_palpebralis");
    let is_corrected = |muscle: usize| {
        let corrects = |role: &Role| matches!(role, Role::Corrective(own) if own.iter().any(|it| it.muscle == muscle));
        rig.reading.roles.iter().any(corrects)
    };
    let eyes = [0, 1].map(|side| Lids::new(head, side));
    for (blink, blink_shape, shut) in
        primaries.iter().filter(|(muscle, ..)| is_blink(*muscle) && !is_corrected(*muscle))
    {
        let own: Vec<&Lids> = eyes.iter().filter(|lids| lids.openness(shut) < 0.5).collect();
        for (muscle, shape, moves) in primaries.iter().filter(|(muscle, ..)| !is_blink(*muscle)) {
            let moved: Vec<_> = own.iter().filter(|lids| (lids.openness(moves) - 1.0).abs() > LEAST_CHANGE).collect();
            if moved.is_empty() {
                continue;
            }
            let sum: Vec<Vec3> = shut.iter().zip(moves).map(|(a, b)| a + b).collect();
            let mut beyond = sum.clone();
            moved.iter().for_each(|lids| lids.settle(&mut beyond, 0.0));
            beyond.iter_mut().zip(&sum).for_each(|(settled, sum)| *settled -= sum);
            shapes.push(head.shape(&format!("{}_{}", blink_shape.name, shape.name), &beyond));
            reading.roles.push(Role::Corrective([*blink, *muscle].map(|muscle| Factor { muscle, at: 1.0 }).to_vec()));
        }
    }
    Rig::with_reading(MorphMesh { shapes, ..rig.mesh.clone() }, reading)
}
