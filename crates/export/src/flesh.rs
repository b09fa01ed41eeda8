//! Adds flesh that lags and settles to an export.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use mimetic_core::{
    Clock, Curve, Curves, Error, FileSpace, MorphMesh, Playback, Pose, Result, Scene, Trajectory, Vec3,
};
use mimetic_flesh::{Drive, Face, Flesh, Layer, Model, Tissue, Wobble};
use mimetic_formats::head_motion;
use mimetic_retarget::Timing;
use mimetic_rig::{Anatomy, Atlas, Puppet, Role};
use mimetic_rigging::Head;
use mimetic_shoot::{Recipe, find_head};
use mimetic_solve::Registry;
use mimetic_store::Solved;

use crate::fault::Fault;
use crate::options::FleshOptions;

/// In motion that is otherwise captured finely, this many seconds without a row is a dropout.
const DROPOUT: f64 = 0.25;
/// In metres a second.
const SPRINT: f64 = 12.0;
/// The top of the spine is so many millimetres below and behind the face's centre.
const NECK: [f32; 2] = [35.0, 85.0];

/// A model and its tissue, for any number of takes.
pub struct FleshSetup {
    options: FleshOptions,
    landmarks: Option<PathBuf>,
    model: Model,
    tissue: Tissue,
    /// The last neutral and its flesh, since takes mostly share a rig.
    laid: Mutex<Option<(Vec<Vec3>, Arc<Flesh>)>>,
}

/// Where an export's frames lie in its take.
#[derive(Clone, Copy)]
pub struct Stretch<'a> {
    pub take: &'a str,
    pub filmed: Clock,
    pub timing: Timing,
}

/// The tissue under the skin of a head.
pub fn lay_flesh(mesh: &MorphMesh, head: &Head) -> Result<Layer> {
    let space = head.face_space();
    let vertices: Vec<Vec3> =
        mesh.vertices.iter().map(|vertex| (space * nalgebra::Point3::from(*vertex)).coords).collect();
    let landmarks = head.landmarks().iter().map(|mark| mark.blend(&vertices)).collect();
    Layer::new(Face { vertices, skin: head.skin(), landmarks, softness: head.softness(), space })
}

/// A solved head's motion, from its first frame on, if it has more than one.
pub fn neck_motion(solved: &Solved, atlas: &Atlas) -> Result<Option<Trajectory>> {
    let (tracking, [_, up, forward]) = (solved.tracking(), Anatomy::new(&solved.rig()?, atlas).axes);
    let neck = tracking.head.pivot - (up * NECK[0] + forward * NECK[1]).cast();
    let moved = |(frame, pose): (usize, Pose)| {
        let pose = tracking.head.base.inverse() * pose;
        (
            frame as f64 / tracking.clock.rate.fps(),
            Pose::from_parts(pose.transform_point(&neck.into()).into(), pose.rotation),
        )
    };
    Ok(Trajectory::new(solved.poses()?.into_iter().enumerate().map(moved)))
}

impl FleshSetup {
    pub fn new(options: &FleshOptions, landmarks: Option<&Path>) -> Result<Option<Self>> {
        if options.head_motion.is_none() && (options.head_node.is_some() || options.head_offset.is_some()) {
            return Err(
                Error::new("there is no head motion to take a node or an offset from").remedy("add --head-motion FILE")
            );
        }
        let Some(path) = &options.model else {
            let idle = options.head_motion.as_ref().or(options.config.as_ref());
            let remedy = "add --flesh MODEL, which `mimetic flesh train` makes";
            return idle
                .map_or(Ok(None), |path| Err(Error::in_file(path, "this is only used to move flesh").remedy(remedy)));
        };
        let model = Model::read(path)?;
        let tissue = Recipe { file: options.config.as_deref(), sets: &[], registry: &Registry::built_in() }
            .flesh(&model.tissue)?;
        Ok(Some(Self {
            options: options.clone(),
            landmarks: landmarks.map(Path::to_owned),
            model,
            tissue,
            laid: Mutex::default(),
        }))
    }

    pub fn flesh(&self, puppet: &Puppet) -> Result<Arc<Flesh>> {
        let (mesh, mut laid) = (&puppet.rig.mesh, self.laid.lock().expect("nothing panics while it is held"));
        if let Some((_, flesh)) = laid.as_ref().filter(|(neutral, _)| *neutral == mesh.vertices) {
            return Ok(flesh.clone());
        }
        if mesh.shapes.iter().any(|shape| shape.name == Wobble::FIRST_SHAPE) {
            return Err(Error::new(format!(
                "the rig has `{}`, so it is an export that has flesh already",
                Wobble::FIRST_SHAPE
            ))
            .remedy("give the original rig as --character"));
        }
        let head = find_head(mesh, puppet.scene.space, self.landmarks.as_deref(), &puppet.rig.reading.landmarks)?;
        let flesh = Flesh::new(&self.model, &lay_flesh(mesh, &head)?, self.tissue.clone());
        let flesh = flesh.map_err(|error| error.at(self.options.model.clone().unwrap_or_default().display()))?;
        Ok(laid.insert((mesh.vertices.clone(), Arc::new(flesh))).1.clone())
    }

    /// With the time on it of the first frame.
    pub fn motion(
        &self,
        stretch: Stretch,
        space: FileSpace,
        notes: &mut Vec<String>,
    ) -> Result<Option<(Trajectory, f64)>> {
        let Stretch { take, filmed, timing } = stretch;
        let Some(path) = self.options.motion_of(take) else { return Ok(None) };
        let (motion, offset) = (
            head_motion::read(&path, self.options.head_node.as_deref(), space)?,
            self.options.head_offset.unwrap_or(0.0),
        );
        // A higher rate adds frames after the last filmed one.
        let [from, to] = [timing.place(0), (timing.place(timing.frames - 1) + 1e-6).floor().max(timing.place(0))]
            .map(|place| offset + (filmed.first as f64 + place) / filmed.rate.fps());
        let ([first, last], slack) = (motion.span(), 0.5 / filmed.rate.fps());
        if first > from + slack || last < to - slack {
            let cause = format!(
                "the head motion does not cover the take: it runs from {first:.3} to {last:.3} s, and {take} needs {from:.3} to {to:.3} s"
            );
            let remedy = match last - first > to - from - slack {
                true => format!(
                    "give the time of frame 0 with --head-offset, which is {first:.4} if the two start together"
                ),
                false => "give motion for the whole take, or export fewer --frames".to_owned(),
            };
            return Err(Error::in_file(&path, cause).remedy(remedy));
        }
        let pairs = || motion.times().windows(2).filter(|pair| pair[1] > from && pair[0] < to);
        let is_captured = pairs().filter(|pair| pair[1] - pair[0] < DROPOUT).count() > 24;
        if let Some(gap) = pairs().find(|pair| pair[1] - pair[0] > DROPOUT).filter(|_| is_captured) {
            notes.push(format!(
                "{} has no rows between {:.3} and {:.3} s, so the head glides there",
                path.display(),
                gap[0],
                gap[1]
            ));
        }
        let place = |time: f64| motion.at(time).translation.vector;
        let speed =
            pairs().map(|pair| (place(pair[1]) - place(pair[0])).norm() / (pair[1] - pair[0])).fold(0.0, f64::max);
        if (1e-3..SPRINT).contains(&speed) {
            notes.push(format!(
                "the head never moves faster than {speed:.3} mm a second in {}; if that is in metres, give it in mm",
                path.display()
            ));
        }
        Ok(Some((motion, from)))
    }

    /// `controls` are those that the puppet plays. The take's `own` head motion serves unless another is given.
    pub fn run(
        &self,
        puppet: &Puppet,
        controls: Vec<Curve>,
        stretch: Stretch,
        own: Option<Trajectory>,
        notes: &mut Vec<String>,
    ) -> Result<Wobble, Fault> {
        let Timing { clock, frames, .. } = stretch.timing;
        let motion = self.motion(stretch, puppet.scene.space, notes).map_err(Fault::Setup)?;
        let motion = motion.or(own.map(|own| (own, stretch.timing.place(0) / stretch.filmed.rate.fps())));
        let (flesh, activations) = (self.flesh(puppet).map_err(Fault::Setup)?, puppet.activations(&controls, frames));
        let playback = puppet.playback(&Curves { clock, frames, curves: controls }, None).map_err(Fault::Take)?;
        let primary = |(role, shape)| {
            if let &Role::Primary(muscle) = role { Some((shape, &activations[muscle][..])) } else { None }
        };
        let wobble = flesh.run(&Drive {
            frames,
            fps: clock.rate.fps(),
            head: motion.as_ref().map(|(motion, start)| (motion, *start)),
            moves: &|frame| playback.moves(frame),
            muscles: &puppet
                .rig
                .reading
                .roles
                .iter()
                .zip(&puppet.rig.mesh.shapes)
                .filter_map(primary)
                .collect::<Vec<_>>(),
        });
        if let Some((first, last)) = wobble.overloaded.first().zip(wobble.overloaded.last()) {
            notes.push(format!(
                "the flesh met over 30 g, and took that much, from frame {} to {}; look for a cut or a glitch there",
                clock.first + first,
                clock.first + last
            ));
        }
        if wobble.shapes.is_empty() {
            notes.push("nothing stirs the flesh, so it adds no shapes".to_owned());
        }
        Ok(wobble)
    }
}

/// The scene with the flesh's shapes after its own.
pub fn scene_with(scene: &Scene, wobble: &Wobble) -> Scene {
    let mut scene = scene.clone();
    wobble.shapes.iter().for_each(|(shape, _)| _ = scene.add_shape(shape.clone()));
    scene
}

/// The playback on such a scene.
pub fn playback_with<'a>(mut playback: Playback<'a>, scene: &'a Scene, wobble: &Wobble) -> Playback<'a> {
    playback.labels.extend(scene.mesh.shapes[playback.labels.len()..].iter().map(|shape| shape.name.clone()));
    playback.weights.extend(wobble.shapes.iter().map(|(_, curve)| curve.clone()));
    Playback { scene, ..playback }
}
