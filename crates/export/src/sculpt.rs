//! A sculpted pose: the controls that come nearest to it, and a shape for what they cannot do.

use std::path::Path;

use mimetic_core::{Clock, Control, Curve, Curves, Error, Playback, Rate, Result, Shape, Vec3, ease};
use mimetic_learn::descend;
use mimetic_retarget::{TaughtPose, unit_of};
use mimetic_rig::Puppet;
use mimetic_shoot::MeshFile;
use nalgebra::{DMatrix, DVector};

use crate::control_names::control_named;

/// A control that would change by less than this share of its range is left alone.
const LEAST_CHANGE: f64 = 0.015;
/// A sculpt that the controls meet within so many millimetres needs no shape.
const MET: f32 = 0.1;
const ROUNDS: usize = 3;

/// Attributes are left out, since only the animator's own scene has them.
pub fn played<'a>(puppet: &'a Puppet, controls: &[Curve], frames: usize) -> Result<Playback<'a>> {
    let curves = controls.iter().filter(|curve| curve.control != Control::Attribute).cloned().collect();
    puppet.playback(&Curves { clock: Clock::new(Rate::from_fps(1.0)?, Default::default()), frames, curves }, None)
}

/// For each frame, how far each vertex is from where it rests.
pub fn moves(puppet: &Puppet, controls: &[Curve], frames: usize) -> Result<Vec<DVector<f32>>> {
    let (playback, rest) = (played(puppet, controls, frames)?, played(puppet, &[], 1)?.posed(0));
    let of_frame = |frame| {
        DVector::from_iterator(rest.len(), playback.posed(frame).iter().zip(&rest).map(|(a, b)| (a - b).norm()))
    };
    Ok((0..frames).map(of_frame).collect())
}

pub fn read(file: &Path, puppet: &Puppet) -> Result<Vec<Vec3>> {
    MeshFile::vertices_like(file, &puppet.scene, "the character")
}

/// The squared distance from a sculpt to the character, under controls of one frame.
pub fn miss(puppet: &Puppet, controls: &[Curve], sculpt: &[Vec3]) -> Result<f32> {
    Ok(played(puppet, controls, 1)?.posed(0).iter().zip(sculpt).map(|(a, b)| (a - b).norm_squared()).sum())
}

/// Moves those of one frame's `controls` that are `free`, as few of them as will serve, towards a sculpt.
pub fn fit(puppet: &Puppet, controls: &mut [Curve], free: &[usize], sculpt: &[Vec3]) -> Result<()> {
    let start: Vec<f64> = free.iter().map(|&at| controls[at].values[0]).collect();
    let units: Vec<f64> = free.iter().map(|&at| unit_of(&controls[at].name)).collect();
    let mut changes = DVector::zeros(free.len());
    for _ in 0..ROUNDS {
        // A frame for each control nudged, and a last one with none.
        let mut nudged: Vec<Curve> =
            controls.iter().map(|own| Curve { values: vec![own.values[0]; free.len() + 1], ..own.clone() }).collect();
        let steps: Vec<f64> = free.iter().map(|&at| if controls[at].values[0] > 0.5 { -0.05 } else { 0.05 }).collect();
        free.iter().enumerate().for_each(|(frame, &at)| nudged[at].values[frame] += steps[frame] * units[frame]);
        let playback = played(puppet, &nudged, free.len() + 1)?;
        let present = playback.posed(free.len());
        let from_present = |places: &[Vec3]| {
            places.iter().zip(&present).flat_map(|(a, b)| <[f32; 3]>::from(a - b)).collect::<Vec<_>>()
        };
        let slope = |frame: usize| DVector::from_vec(from_present(&playback.posed(frame))) / steps[frame] as f32;
        let slopes = DMatrix::from_columns(&(0..free.len()).map(slope).collect::<Vec<_>>());
        let gram = (slopes.transpose() * &slopes).cast::<f64>();
        let target = slopes.tr_mul(&DVector::from_vec(from_present(sculpt))).cast::<f64>() + &gram * &changes;
        descend(&gram, &target, &mut changes, |at, pull, curvature| {
            let wanted = if curvature > 1e-3 { pull / curvature } else { 0.0 };
            let change = wanted.signum() * (wanted.abs() - 0.05 * LEAST_CHANGE).max(0.0);
            match controls[free[at]].control {
                Control::Shape => change.clamp((-start[at]).min(0.0), (1.0 - start[at]).max(0.0)),
                _ => change.clamp(-1.0, 1.0),
            }
        });
        changes.iter_mut().filter(|change| change.abs() < LEAST_CHANGE).for_each(|change| *change = 0.0);
        (0..free.len()).for_each(|at| controls[free[at]].values[0] = start[at] + changes[at] * units[at]);
    }
    Ok(())
}

/// What the controls leave of a sculpt, as it must be before the joints bend it.
fn remainder(puppet: &Puppet, controls: &[Curve], sculpt: &[Vec3]) -> Result<Vec<Vec3>> {
    let mut playback = played(puppet, controls, 1)?;
    let skeleton = std::mem::take(&mut playback.skeleton);
    let (morphed, mut offsets) = (playback.posed(0), vec![Vec3::zeros(); sculpt.len()]);
    for _ in 0..4 * ROUNDS {
        let mut places: Vec<Vec3> = morphed.iter().zip(&offsets).map(|(place, offset)| place + offset).collect();
        skeleton.deform(0, &mut places);
        offsets
            .iter_mut()
            .zip(sculpt.iter().zip(places))
            .for_each(|(offset, (wanted, place))| *offset += wanted - place);
    }
    Ok(offsets.into_iter().map(|offset| offset * ease(0.01, 0.03, offset.norm())).collect())
}

fn shape_of(pose: &TaughtPose, character: &Puppet) -> Result<Option<Shape>> {
    let Some((file, values)) = &pose.sculpt else { return Ok(None) };
    let control = |(name, value): &(String, f64)| {
        Ok(Curve { values: vec![*value], ..control_named(name, &[], Some(character), 1)? })
    };
    let controls: Result<Vec<Curve>> = values.iter().map(control).collect();
    let offsets = remainder(character, &controls.map_err(|error| error.at(&pose.place))?, &read(file, character)?)?;
    let name: String = pose.name.chars().map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect();
    Ok(Some(Shape::from_dense(format!("pose_{name}"), offsets)).filter(|shape| shape.peak() > MET))
}

/// The character with a shape for each sculpt, if any needs one, and each pose's fault. The shapes join the poses' controls.
pub fn with_sculpts(character: &Puppet, poses: &mut [TaughtPose]) -> (Option<Puppet>, Vec<Option<Error>>) {
    let (mut sculpted, mut added, mut faults) = (None::<Puppet>, Vec::new(), Vec::new());
    for (at, pose) in poses.iter().enumerate() {
        let shape = shape_of(pose, character);
        faults.push(shape.as_ref().err().cloned());
        if let Ok(Some(shape)) = shape {
            added.push((at, sculpted.get_or_insert_with(|| character.clone()).scene.add_shape(shape)));
        }
    }
    // Each sculpt is the whole face, so no other's shape may join it there.
    for (at, pose) in poses.iter_mut().enumerate().filter(|(_, pose)| pose.sculpt.is_some()) {
        pose.controls.extend(added.iter().map(|(own, name)| (name.clone(), f64::from(*own == at))));
    }
    (sculpted, faults)
}
