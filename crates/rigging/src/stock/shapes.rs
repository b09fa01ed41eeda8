//! The muscles' shapes on one head, whose lids and eyeballs are its own.

use mimetic_core::{MorphMesh, Result, Shape, Vec3, ease};
use mimetic_rig::{Atlas, Factor, Reading, Rig, Role, Side, name_muscles};
use nalgebra::UnitQuaternion;

use super::layout::Layout;
use super::muscles::Motion;
use super::{add, scaled};

/// How far an eye turns at full activation, as ARKit's do.
const GAZE: f32 = 35.0;
const HALF: f32 = 0.5;

/// Motion that no one could see is left out, which keeps the shape sparse.
fn sparse(name: String, moves: &[Vec3]) -> Shape {
    Shape::from_dense(name, moves.iter().map(|moved| moved * ease(0.005, 0.02, moved.norm())))
}

pub fn rig(layout: &Layout, motions: &[Motion], vertices: Vec<Vec3>, atlas: &Atlas) -> Result<Rig> {
    // Another atlas may rename the muscles, but this head is built by the project's own.
    let (own, size) = (Atlas::built_in(), layout.size(&vertices));
    let eyes = layout.lids.each_ref().map(|lids| (lids.centre(&vertices), lids.slides(&vertices)));
    let names: Vec<&str> = motions.iter().map(|(name, _)| name.as_str()).collect();
    let (mut primaries, mut derived) = (Vec::new(), Vec::new());
    for (muscle, known) in name_muscles(&names, &own).iter().enumerate() {
        let (name, mut moves) = (names[muscle], scaled(&motions[muscle].1, size));
        layout.lids.iter().for_each(|lids| lids.deflect(&vertices, &mut moves));
        let eye = [Side::Right, Side::Left].iter().position(|side| *side == known.side);
        if let Some((side, physique)) = eye.zip(own.physique(known)) {
            let ((centre, slides), [out, up]) = (&eyes[side], physique.eye_turn);
            // The atlas's eyes turn less far, and the lids follow the turn.
            let [upper, lower] = physique.lids.map(|share| if up == 0.0 { share } else { share * GAZE / up.abs() });
            add(&mut moves, upper, &slides[0]);
            add(&mut moves, lower, &slides[1]);
            let blink = names.iter().position(|name| *name == ["eyeBlinkRight", "eyeBlinkLeft"][side]);
            if let Some(blink) = blink.filter(|blink| *blink != muscle && upper + lower != 0.0) {
                // A blink shuts whatever opening the other muscles leave, and no more.
                let shape = sparse(format!("{}_{name}", names[blink]), &scaled(&slides[0], -upper - lower));
                derived
                    .push((shape, Role::Corrective([blink, muscle].map(|muscle| Factor { muscle, at: 1.0 }).to_vec())));
            }

            if let Some(axis) = Vec3::new(-up, if side == 0 { -out } else { out }, 0.0).try_normalize(0.0) {
                let turned = |share: f32| {
                    let (turn, mut moves) =
                        (UnitQuaternion::new(axis * GAZE.to_radians() * share), scaled(&moves, share));
                    layout
                        .range(side)
                        .for_each(|at| moves[at] = turn * (vertices[at] - centre) + centre - vertices[at]);
                    moves
                };
                // Along a straight line, the eyeball would shrink from the lids.
                derived.push((
                    sparse(format!("{name}_50"), &turned(HALF)),
                    Role::InBetween(Factor { muscle, at: HALF.into() }),
                ));
                moves = turned(1.0);
            }
        }
        primaries.push((sparse(name.to_owned(), &moves), Role::Primary(muscle)));
    }
    let (shapes, roles) = primaries.into_iter().chain(derived).unzip();
    let landmarks = layout.cut.landmarks.iter().map(|&point| point as u32).collect();
    let reading = Reading { muscles: name_muscles(&names, atlas), roles, landmarks, ..Reading::default() };
    Rig::with_reading(MorphMesh { vertices, triangles: layout.triangles(), shapes }, reading)
}
