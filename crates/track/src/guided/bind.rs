//! Fixes the network's points to any rig, by showing the network a picture of it.

use mimetic_core::{Anchor, Camera, Image, Lens, Pose, Surface, Topology, Vec3, Vec3d, vertex_normals};
use mimetic_detect::topology::{INNER_LIPS, LEFT_IRIS, MULTI_PIE, RIGHT_IRIS};
use mimetic_detect::{Face, Networks};
use mimetic_render::{Raster, project};
use mimetic_rig::Mark;
use nalgebra::Matrix3;

use super::features::{Feature, opposites};
use super::marks::{JAW, engaged};
use crate::Skin;

const SIZE: usize = 768;
/// In millimetres: how far away the picture is taken from, and how much it spans there.
const DISTANCE: f64 = 550.0;
const SPAN: f64 = 290.0;
const PIXELS_PER_MM: f32 = (SIZE as f64 / SPAN) as f32;
/// The jaw's activation, at which each lip shows its own edge.
const AJAR: f64 = 0.15;
/// An edge is looked for from this many millimetres outside where the network has it.
const EDGE_REACH: f32 = 3.0;
/// Between neighbouring pixels, a step of this many millimetres in depth is an edge.
const EDGE_DROP: f32 = 1.5;

/// The rig from the front, with its mouth ajar.
struct Portrait<'a> {
    skin: &'a Skin<'a>,
    vertices: Vec<Vec3>,
    screen: Vec<Vec3>,
    /// Whether each vertex is on the skin itself.
    is_skin: Vec<bool>,
}

impl<'a> Portrait<'a> {
    fn new(skin: &'a Skin<'a>) -> Self {
        let (mesh, [left, up, forward]) = (&skin.rig.mesh, skin.anatomy.axes.map(|axis| axis.cast::<f64>()));
        let turn = Matrix3::from_columns(&[left, -up, -forward]).transpose();
        let pose = mimetic_core::rigid(&turn, Vec3d::z() * DISTANCE - turn * skin.anatomy.centre.cast());
        let lens = Lens::new([SIZE as f64 * DISTANCE / SPAN; 2], [SIZE as f64 / 2.0; 2], &[], false);
        let vertices = skin.rig.posed(&engaged(skin.rig, JAW, AJAR));
        let screen = project(&vertices, &Pose::identity(), &Camera { lens, size: [SIZE; 2], pose }, 0);
        let parts = Topology::new(&mesh.vertices, &mesh.triangles).part;
        let own: std::collections::HashSet<u32> =
            skin.fixed_anchors().map(|anchor| parts[anchor.vertices[0] as usize]).collect();
        Self { skin, vertices, screen, is_skin: parts.iter().map(|part| own.contains(part)).collect() }
    }

    fn triangles(&self, is_kept: impl Fn(usize) -> bool) -> Vec<[u32; 3]> {
        self.skin.rig.mesh.triangles.iter().copied().filter(|triangle| is_kept(triangle[0] as usize)).collect()
    }

    /// Plain skin, and eyes and teeth that the network can tell from it.
    fn plain_colour(&self, vertex: usize) -> Vec3 {
        let from_pupil = |eyeball: &crate::eyeball::Eyeball| {
            (self.vertices[vertex] - eyeball.pupil.blend(&self.vertices)).norm() / eyeball.radius
        };
        match self.skin.eyeballs.iter().map(from_pupil).fold(f32::MAX, f32::min) {
            _ if self.is_skin[vertex] => Vec3::new(0.60, 0.38, 0.28),
            ..0.45 => Vec3::new(0.04, 0.03, 0.02),
            _ => Vec3::repeat(0.75),
        }
    }

    /// With how far away each pixel is.
    fn shaded(&self, complexion: Option<&[Vec3]>) -> (Image<[u8; 3]>, Raster<3>) {
        let ([_, up, forward], triangles) = (self.skin.anatomy.axes, self.triangles(|_| true));
        let (normals, lamp) = (vertex_normals(&self.vertices, &triangles), (forward + up * 0.4).normalize());
        let lit = |vertex: usize| -> [f32; 3] {
            let light = 0.12 + 0.88 * normals[vertex].try_normalize(0.0).unwrap_or_default().dot(&lamp).max(0.0);
            (complexion.map_or_else(|| self.plain_colour(vertex), |colours| colours[vertex]) * light).into()
        };
        let raster = Raster::draw(&self.screen, &Vec::from_iter((0..normals.len()).map(lit)), &triangles, SIZE, SIZE);
        let picture = Image::from_fn(SIZE, SIZE, |x, y| {
            // Little light reaches what lies far behind the skin just above and below it.
            let around = [y.saturating_sub(16), (y + 16).min(SIZE - 1)].map(|y| raster.depth(x, y));
            let shade = 1.0 / (1.0 + 0.02 * (raster.depth(x, y) - around[0].max(around[1])).max(0.0).powi(2));
            raster.values(x, y).map_or([90; 3], |colour| colour.map(|part| (255.0 * (part * shade).powf(0.45)) as u8))
        });
        (picture, raster)
    }
}

/// The skin under each pixel.
struct Target<'a> {
    skin: Raster<3>,
    everything: &'a Raster<3>,
    surface: Surface,
}

impl Target<'_> {
    fn shown(&self, x: f32, y: f32) -> Option<(Vec3, f32)> {
        let [x, y] = [x, y].map(|at| (at.round().max(0.0) as usize).min(SIZE - 1));
        let depth = self.skin.depth(x, y);
        self.skin.values(x, y).filter(|_| depth < self.everything.depth(x, y) + 0.1).map(|at| (at.into(), depth))
    }

    fn anchor(&self, point: Vec3) -> Option<Anchor> {
        self.surface.around(point, 2.0).next().map(|nearest| nearest.anchor)
    }

    /// The first skin on the way from one pixel towards another.
    fn first(&self, from: Vec3, towards: Vec3) -> Option<Anchor> {
        let step = (towards - from).xy().try_normalize(0.0)?;
        let way = (0..(4.0 * EDGE_REACH * PIXELS_PER_MM) as usize).map(|count| from.xy() + step * count as f32);
        self.anchor(way.filter_map(|at| self.shown(at.x, at.y)).next()?.0)
    }

    /// The last skin before the opening that lies between `own` and the point `opposite`.
    fn edge(&self, own: Vec3, opposite: Vec3, is_upper: bool) -> Option<Anchor> {
        let (way, reach) = (if is_upper { 1.0 } else { -1.0 }, EDGE_REACH * PIXELS_PER_MM);
        let mut last = self.shown(own.x, own.y - way * reach)?;
        for step in 1..(2.0 * reach + (opposite.y - own.y).abs()) as usize {
            match self.shown(own.x, own.y + way * (step as f32 - reach)) {
                Some(next) if (next.1 - last.1).abs() < EDGE_DROP => last = next,
                _ => return self.anchor(last.0),
            }
        }
        None
    }
}

/// The marks of a rig that states none, unless the network does not take it for a face. `complexion` gives each
/// vertex's colour, if that is known.
pub fn bind(skin: &Skin, networks: &Networks, complexion: Option<&[Vec3]>) -> Option<Vec<Mark>> {
    let portrait = Portrait::new(skin);
    let (picture, everything) = portrait.shaded(complexion);
    let Face { points, .. } = networks.find(&picture, false).into_iter().next()?;
    let triangles = portrait.triangles(|vertex| portrait.is_skin[vertex]);
    let places: Vec<[f32; 3]> = portrait.vertices.iter().map(|vertex| (*vertex).into()).collect();
    let target = Target {
        skin: Raster::draw(&portrait.screen, &places, &triangles, SIZE, SIZE),
        everything: &everything,
        surface: Surface::new(&portrait.vertices, &triangles),
    };
    let (middle, stated) = (points.iter().sum::<Vec3>() / points.len() as f32, &skin.rig.reading.landmarks);
    let anchor = |point: usize| {
        let pair = opposites().find(|pair| pair.contains(&point));
        let own = MULTI_PIE.iter().position(|other| *other == point).and_then(|landmark| stated.get(landmark));
        match (Feature::of(point), pair, own) {
            (Feature::Iris, ..) => {
                let centre = points[if LEFT_IRIS.contains(&point) { LEFT_IRIS[0] } else { RIGHT_IRIS[0] }];
                let off = |pupil: &Anchor| (pupil.blend(&portrait.screen) - centre).xy().norm() / PIXELS_PER_MM;
                skin.eyeballs.iter().map(|eyeball| eyeball.pupil).find(|pupil| off(pupil) < 10.0)
            }
            // Exports measure the lips' gap between these.
            (Feature::InnerLip, Some(_), Some(vertex)) => Some(Anchor::on_vertex(*vertex)),
            (_, Some([upper, lower]), _) => target.edge(points[point], points[upper + lower - point], point == upper),
            (Feature::InnerLip, ..) => target.first(points[point], points[point] * 2.0 - points[INNER_LIPS.upper[5]]),
            _ => target.first(points[point], middle),
        }
    };
    let mark = |point: usize| Some(Mark { point, anchor: anchor(point)?, offset: Vec3::zeros() });
    Some((0..points.len()).filter_map(mark).collect())
}
