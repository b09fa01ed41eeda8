//! Pictures of a head, as PNG files.

use std::path::Path;

use mimetic_core::{Clock, Control, Curve, Curves, Error, MorphMesh, Rate, Result, Vec3, text};
use mimetic_files::Gate;
use mimetic_formats::landmarks;
use mimetic_retarget::Fit;
use mimetic_review::{Canvas, Plate, Tracing, colour, contact_sheet};
use mimetic_rig::{Atlas, Cluster, Muscle, Puppet};
use mimetic_rigging::{Head, place_muscles};
use mimetic_shoot::{MeshFile, RigFile};

use super::Output;

/// Refuses, before any is written, a command's pictures and its other outputs.
pub fn check_pictures(gate: &Gate, pictures: &[Option<&Path>], others: &[Option<&Path>]) -> Result<()> {
    if let Some(path) = pictures.iter().flatten().find(|path| text::extension(path) != "png") {
        return Err(Error::in_file(path, "pictures are written as PNG").remedy("end its name with .png"));
    }
    gate.check(others.iter().chain(pictures).flatten())
}

pub(crate) fn save_picture(gate: &Gate, path: &Path, draw: impl FnOnce() -> Canvas) -> Result<()> {
    gate.write(path, |out| mimetic_media::write_colour_png(out, &draw()))
}

/// Ten hues, and then the same ones paler, and darker.
fn shade(index: usize) -> [u8; 3] {
    let (towards, share) = [(0.0, 0.0), (255.0, 0.5), (0.0, 0.55)][index / 10 % 3];
    colour(index).map(|byte| (f32::from(byte) * (1.0 - share) + towards * share) as u8)
}

/// Each control as a `fit` took it, or else each muscle as it is named.
pub fn draw_shapes(file: &RigFile, fit: Option<&Fit>, path: &Path, gate: &Gate) -> Result<()> {
    let (puppet, framing) = (&file.puppet, fit.and_then(Fit::framing));
    let named = |muscle: &Muscle| (muscle.source.clone(), muscle.name.clone(), muscle.settings());
    let controls = fit.map_or_else(|| puppet.rig.muscles().iter().map(named).collect(), |fit| fit.controls(puppet));
    let (frames, mut labels, mut poses, mut curves) = (controls.len(), Vec::new(), Vec::new(), Vec::new());
    for (at, (name, taken_for, controls)) in controls.into_iter().enumerate() {
        labels.push([name, taken_for]);
        poses.push(Muscle { controls, ..Muscle::default() });
        curves.push(Curve::new("", Control::Shape, (0..frames).map(|frame| f64::from(frame == at)).collect()));
    }
    let clock = Clock::new(Rate::from_fps(1.0)?, Default::default());
    let playback = puppet.playback(&Curves { clock, frames, curves: Puppet::controls(&poses, &curves) }, None)?;
    let anatomy = framing.as_ref().unwrap_or(&file.anatomy);
    save_picture(gate, path, || contact_sheet(&puppet.rig.mesh, anatomy, &labels, |at| playback.posed(at)))
}

pub fn draw_muscles(mesh: &MorphMesh, head: &Head, atlas: &Atlas, path: &Path, gate: &Gate) -> Result<()> {
    let mut plate = Plate::default();
    for muscle in place_muscles(head, atlas) {
        let (lines, name) = (muscle.outlines(head), muscle.name.trim_end_matches("_L").trim_end_matches("_R"));
        if !lines.is_empty() {
            // Both of a pair share one entry.
            if plate.legend.last().is_none_or(|(last, _)| last != name) {
                plate.legend.push((name.to_owned(), shade(plate.legend.len())));
            }
            plate.tracings.push(Tracing { colour: shade(plate.legend.len() - 1), lines });
        }
    }
    save_picture(gate, path, || plate.draw(mesh, &head.framing()))
}

pub fn draw_regions(file: &mut MeshFile, clusters: &[Cluster], path: &Path, gate: &Gate) -> Result<()> {
    let shade = |at: usize| Vec3::from(shade(at).map(|byte| f32::from(byte) / 255.0)).lerp(&Vec3::repeat(1.0), 0.15);
    let (framing, mesh) = (file.head(None)?.framing(), &file.scene.mesh);
    let plate = Plate {
        tints: Cluster::assign(clusters, mesh).into_iter().map(|at| shade(at) * 1.2).collect(),
        legend: clusters
            .iter()
            .enumerate()
            .map(|(at, cluster)| (cluster.name.clone(), shade(at).map(|part| (part * 255.0) as u8).into()))
            .collect(),
        ..Plate::default()
    };
    save_picture(gate, path, || plate.draw(mesh, &framing))
}

/// Writes a head's landmarks as vertex numbers, or draws them, or both.
pub fn write_landmarks(
    file: &MeshFile,
    head: &Head,
    output: Option<&Path>,
    picture: Option<&Path>,
    gate: &Gate,
) -> Result<()> {
    let mesh = &file.scene.mesh;
    if let Some(path) = output {
        Output { path, gate }.check(&["txt", "csv"], &file.files().collect::<Vec<_>>())?;
        gate.write(path, |out| out.write_all(landmarks::to_text(&head.landmark_vertices(), path).as_bytes()))?;
    }
    let plate =
        Plate { marks: head.landmarks().iter().map(|mark| mark.blend(&mesh.vertices)).collect(), ..Plate::default() };
    picture.map_or(Ok(()), |path| save_picture(gate, path, || plate.draw(mesh, &head.framing())))
}
