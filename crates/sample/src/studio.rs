use std::path::Path;

use mimetic_core::{Camera, Clock, Image, Lens, MorphMesh, Pose, Result, Shape, Vec3, Vec3d, vertex_normals};
use mimetic_files::Gate;
use mimetic_media::Encoder;
use mimetic_render::{Raster, project};
use mimetic_rig::{Atlas, Rig};
use mimetic_vision::calibration;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use crate::complexion::Complexion;
use crate::head::Part;
use crate::sculpt::MOUTH_Y;
use crate::{Head, Person, head, performance};

const DISTANCE: f64 = 250.0;
const FACE_CENTRE: Vec3d = Vec3d::new(0.0, -22.0, 80.0);
const NAMES: [&str; 2] = ["first", "second"];

/// How the cameras sit on the helmet.
#[derive(Debug, Clone, Copy, Default)]
pub struct Mount {
    pub side_by_side: bool,
    /// Of both cameras about their line of sight, in degrees.
    pub roll: f64,
    /// How many degrees they look up at the face.
    pub from_below: f64,
}

/// The head, performing before a helmet's two cameras.
#[derive(Debug, Clone)]
pub struct Studio {
    pub rig: Rig,
    pub cameras: [Camera; 2],
    pub clock: Clock,
    parts: Vec<Part>,
    complexion: Complexion,
    /// Who is filmed, if not the sculpted head.
    person: Option<Person>,
    /// From the head's space to capture space, before the helmet slips.
    placed: Pose,
}

impl Studio {
    pub fn new(mount: Mount) -> Self {
        let Head { mesh, parts } = head();
        let (across, roll) = (if mount.side_by_side { Vec3d::x() } else { -Vec3d::y() }, mount.roll.to_radians());
        let views = [-34.0, 34.0].map(|off_centre| {
            let eye = FACE_CENTRE
                + Pose::rotation(Vec3d::x() * mount.from_below.to_radians())
                    * (across * off_centre + Vec3d::z() * DISTANCE);
            Pose::rotation(Vec3d::z() * roll)
                * Pose::face_towards(&eye.into(), &FACE_CENTRE.into(), &-Vec3d::y()).inverse()
        });
        let size = if roll.sin().abs() > 0.7 { [720, 576] } else { [576, 720] };
        let mut distortion = [0.0; 12];
        distortion[..2].copy_from_slice(&[-0.16, 0.05]);
        let lens = Lens {
            focal: [740.0; 2],
            centre: size.map(|length| length as f64 / 2.0 + 3.0),
            distortion,
            optics: Default::default(),
        };
        let poses = [Pose::identity(), views[1] * views[0].inverse()];
        Self {
            rig: Rig::new(mesh, &Atlas::built_in()).expect("the head has shapes"),
            cameras: poses.map(|pose| Camera { lens: lens.clone(), size, pose }),
            clock: Clock::new("30".parse().expect("a rate"), "10:00:00:00".parse().expect("a timecode")),
            parts,
            complexion: Complexion::new(1),
            person: None,
            placed: views[0],
        }
    }

    /// With this person in the helmet.
    pub fn with_person(self, person: Person) -> Self {
        let placed = self.placed * Pose::translation(0.0, 8.0, 60.0);
        Self { rig: person.rig.clone(), person: Some(person), placed, ..self }
    }

    /// The same head, moved by another rig of its mesh.
    pub fn with_rig(self, rig: Rig) -> Self {
        Self { rig, ..self }
    }

    /// The same head with a `tongueOut`, which brings the tongue over the lower lip and makes it `widened` times as wide.
    pub fn with_tongue(mut self, widened: f32) -> Self {
        let (mut mesh, middle) = (self.rig.mesh, MOUTH_Y - 10.0);
        let moved = |(at, part): (&Vec3, &Part)| {
            Vec3::new((widened - 1.0) * at.x, 1.3 * (at.y - middle) + 4.0, 34.0)
                * f32::from(matches!(part, Part::Tongue))
        };
        mesh.shapes.push(Shape::from_dense("tongueOut", mesh.vertices.iter().zip(&self.parts).map(moved)));
        // Out in the light, it has a grain.
        self.parts.iter_mut().filter(|part| matches!(part, Part::Tongue)).for_each(|part| *part = Part::Back);
        Self { rig: Rig::new(mesh, &Atlas::built_in()).expect("the head has shapes"), ..self }
    }

    /// The same head with other pores and freckles, as under new make-up.
    pub fn with_complexion(self, seed: u32) -> Self {
        Self { complexion: Complexion::new(seed), ..self }
    }

    pub fn activations(&self, frame: usize) -> Vec<f64> {
        let seconds = frame as f64 / self.clock.rate.fps();
        self.rig.muscles().iter().map(|muscle| performance(&muscle.source, seconds)).collect()
    }

    /// From the head's space to capture space. The helmet slips by a millimetre or so.
    pub fn pose(&self, frame: usize) -> Pose {
        let sway = |period: f64| (frame as f64 / self.clock.rate.fps() / period * std::f64::consts::TAU).sin();
        self.placed
            * Pose::new(
                Vec3d::new(0.7 * sway(2.3), sway(1.7), 0.4 * sway(3.1)),
                Vec3d::new(sway(2.9), sway(1.9), sway(3.7)) * 0.006,
            )
    }

    pub fn film(&self, view: usize, frame: usize) -> Image<u8> {
        self.render(view, &self.activations(frame), &self.pose(frame), frame as u64)
    }

    /// Drawn at twice the size and halved, then given sensor noise from `seed`.
    pub fn render(&self, view: usize, activations: &[f64], pose: &Pose, seed: u64) -> Image<u8> {
        if let Some(person) = &self.person {
            return person.render(&self.cameras[view], activations, pose, 2 * seed + view as u64).map(|[red, ..]| red);
        }
        let (mesh, vertices) = (&self.rig.mesh, self.rig.posed(activations));
        let normals = vertex_normals(&vertices, &mesh.triangles);
        let lights = [(Vec3::new(0.5, 0.45, 1.0).normalize(), 0.68), (Vec3::new(-0.6, -0.1, 1.0).normalize(), 0.36)];
        let corner = |vertex: usize| {
            let (rest, normal) = (mesh.vertices[vertex], normals[vertex].normalize());
            let light: f32 = lights.iter().map(|(towards, power)| power * normal.dot(towards).max(0.0)).sum();
            let part = match self.parts[vertex] {
                Part::Eyeball => 1.0,
                Part::Mouth | Part::Tongue => 2.0,
                Part::Teeth { .. } => 3.0,
                _ => 0.0,
            };
            [rest.x, rest.y, 0.14 + light, part]
        };
        let ([width, height], camera) = (self.cameras[view].size, &self.cameras[view]);
        let doubled = |point: Vec3| Vec3::new(2.0 * point.x + 0.5, 2.0 * point.y + 0.5, point.z);
        let screen: Vec<Vec3> = project(&vertices, pose, camera, 0).into_iter().map(doubled).collect();
        let corners: Vec<[f32; 4]> = (0..vertices.len()).map(corner).collect();
        let raster = Raster::draw(&screen, &corners, &mesh.triangles, 2 * width, 2 * height);
        let large = Image::from_fn(raster.width, raster.height, |x, y| match raster.values(x, y) {
            Some([x, y, light, part]) => {
                light
                    * self.complexion.albedo(
                        [Part::Back, Part::Eyeball, Part::Mouth, Part::Teeth { upper: true }][(part + 0.5) as usize],
                        Vec3::new(x, y, 0.0),
                    )
            }
            None => 0.09,
        });
        let (small, mut random) = (large.halved(), rand_pcg::Pcg32::seed_from_u64(2 * seed + view as u64));
        Image::from_fn(width, height, |x, y| (255.0 * small.at(x, y) + random.random_range(-1.0..2.0)) as u8)
    }

    /// What [`Self::write_take`] writes.
    pub const TAKE_FILES: [&str; 4] = ["take.toml", "calibration.yml", "first.mp4", "second.mp4"];

    /// Writes `take.toml`, its calibration and two videos. `picture` gives each view of each frame.
    pub fn write_take(
        &self,
        folder: &Path,
        frames: usize,
        picture: impl Fn(usize, usize) -> Image<u8> + Sync,
    ) -> Result<()> {
        let mut take = "calibration = \"calibration.yml\"\nneutral_frame = 0\n".to_owned();
        take.extend(NAMES.map(|name| format!("\n[[camera]]\nname = \"{name}\"\nmedia = \"{name}.mp4\"\n")));
        for (name, text) in [("take.toml", take), ("calibration.yml", calibration::to_yaml(&self.cameras))] {
            Gate::default().write(&folder.join(name), |out| out.write_all(text.as_bytes()))?;
        }
        NAMES.par_iter().enumerate().try_for_each(|(view, name)| {
            Gate::default().make(&folder.join(format!("{name}.mp4")), |draft| {
                let mut video = Encoder::create(draft, self.cameras[view].size, &self.clock)?;
                (0..frames).try_for_each(|frame| video.write(&picture(view, frame)))?;
                video.finish()
            })
        })
    }

    /// The head with no shapes.
    pub fn neutral(&self) -> MorphMesh {
        MorphMesh { shapes: Vec::new(), ..self.rig.mesh.clone() }
    }

    pub fn write_rig(&self, path: &Path) -> Result<()> {
        let glb = mimetic_formats::gltf::to_glb(&self.rig.mesh)?;
        Gate::default().write(path, |out| out.write_all(&glb))
    }

    /// How far a solve of the first frames is from the performance: the mean distance over the skin
    /// that can move, in millimetres, and the mean error of activations above 0.1.
    pub fn errors(&self, activations: &[Vec<f64>], poses: &[Pose]) -> [f64; 2] {
        let mut face: Vec<usize> =
            self.rig.mesh.shapes.iter().flat_map(|shape| &shape.offsets).map(|(vertex, _)| *vertex as usize).collect();
        face.retain(|&vertex| match &self.person {
            Some(person) => person.is_outer[vertex],
            None => matches!(self.parts[vertex], Part::Skin { .. }),
        });
        face.sort_unstable();
        face.dedup();
        let (mut distances, mut misses) = (Vec::new(), Vec::new());
        for (frame, (solved, pose)) in activations.iter().zip(poses).enumerate() {
            let (truth, true_pose) = (self.activations(frame), self.pose(frame));
            let (found, wanted) = (self.rig.posed(solved), self.rig.posed(&truth));
            let place = |pose: &Pose, vertex: Vec3| pose * nalgebra::Point3::from(vertex.cast::<f64>());
            distances.extend(
                face.iter().map(|&vertex| (place(pose, found[vertex]) - place(&true_pose, wanted[vertex])).norm()),
            );
            misses.extend(
                truth
                    .iter()
                    .zip(solved)
                    .filter(|(truth, _)| **truth > 0.1)
                    .map(|(truth, solved)| (truth - solved).abs()),
            );
        }
        [distances, misses].map(|values| values.iter().sum::<f64>() / values.len().max(1) as f64)
    }
}
