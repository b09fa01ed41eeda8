//! The face's outline, which is all that a camera shows of the temples and of the jaw's underside.

use mimetic_core::{Anchor, SurfacePoint, Vec3, vertex_normals};
use mimetic_render::{Raster, project};
use nalgebra::Vector2;

use crate::Pyramid;
use crate::stage::{Posed, Stage};

/// What lies beyond an outline is at least this many millimetres behind it.
const DROP: f32 = 10.0;
/// An edge whose sides differ by this share of their brightness is believed in full.
const CONTRAST: f32 = 0.1;

/// The vertices on one view's outline, each with where the picture has it, within `reach` millimetres.
pub(crate) fn observe_outline(
    stage: &Stage,
    posed: &Posed,
    view: usize,
    picture: &Pyramid,
    reach: f32,
) -> Vec<(Anchor, SurfacePoint)> {
    let (skin, camera, image) = (stage.skin, &stage.cameras[view], &picture.brightness[0]);
    let (pose, vertices) = (stage.head().pose(&posed.state.slip), skin.rig.posed(&posed.state.activations));
    let (normals, screen) =
        (vertex_normals(&vertices, &skin.rig.mesh.triangles), project(&vertices, &pose, camera, stage.level));
    let raster = Raster::depth_only(&screen, &skin.rig.mesh.triangles, image.width, image.height);
    let (placed, eye) = (pose.cast::<f32>(), camera.position().cast::<f32>());
    let observe = |vertex: usize| {
        let (point, normal) = (
            placed.rotation * vertices[vertex] + placed.translation.vector,
            placed.rotation * normals[vertex].try_normalize(0.0)?,
        );
        let ray = (point - eye).normalize();
        let side = (normal - ray * ray.dot(&normal)).try_normalize(0.97)?;
        let at = screen[vertex].xy();
        // In the picture, a millimetre outward.
        let out: Vector2<f32> =
            project(&[vertices[vertex] + placed.rotation.inverse() * side], &pose, camera, stage.level)[0].xy() - at;
        let depth = |mm: f32| {
            Some(at + out * mm)
                .filter(|at| image.contains(at.x, at.y))
                .map(|at| raster.depth(at.x.round() as usize, at.y.round() as usize))
        };
        let drawn = (0..8)
            .map(|step| step as f32 * 0.1)
            .find(|&mm| depth(mm).is_some_and(|depth| depth > screen[vertex].z + DROP))?;
        depth(reach + 1.0).filter(|_| raster.shows(&screen[vertex], DROP))?;
        let brightness = |mm: f32| {
            (-3..=3)
                .map(|along| at + out * mm + Vector2::new(-out.y, out.x) * (0.4 * along as f32))
                .map(|at| image.sample(at.x, at.y))
                .sum::<f32>()
        };
        let rise = |mm: f32| {
            let [inside, outside] = [-1.0, 1.0].map(|pixels| brightness(mm + pixels / out.norm()));
            (inside - outside).abs() / (inside + outside + 0.3)
        };
        let places = || (-(10.0 * reach) as i32..=(10.0 * reach) as i32).map(|step| drawn + step as f32 * 0.1);
        let found = places().max_by(|a, b| rise(*a).total_cmp(&rise(*b)))?;
        // Hair has edges everywhere, and an outline has one.
        let rival = places().filter(|mm| (mm - found).abs() * out.norm() > 4.0).map(rise).fold(0.0, f32::max);
        let confidence = ((rise(found) - 2.0 * rival) / CONTRAST).min(1.0);
        let position: Vec3 = point + side * (found - drawn);
        (confidence > 0.05)
            .then_some((Anchor::on_vertex(vertex as u32), SurfacePoint { position, normal: side, confidence }))
    };
    skin.source
        .iter()
        .zip(&skin.loose)
        .filter(|(_, loose)| !**loose)
        .filter_map(|(vertex, _)| observe(*vertex as usize))
        .collect()
}
