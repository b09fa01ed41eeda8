//! The part of a skin that a blink moves.

use mimetic_core::{Anchor, Vec3};
use mimetic_rig::Basis;

use super::Skin;
use crate::eyeball::Eyeball;

/// The atlas's muscle that shuts the lids.
pub(crate) const BLINK: &str = "orbicularis_oculi_palpebralis";

/// One eye and the skin around it.
#[derive(Debug, Clone)]
pub(crate) struct Eyelid {
    pub muscle: usize,
    pub eyeball: Eyeball,
    /// Of the skin's mesh.
    pub vertices: Vec<usize>,
    pub basis: Basis,
    pub triangles: Vec<[u32; 3]>,
    /// The anchors that go most of the way with the lid's edge, and how the blink moves each,
    pub edge: Vec<(usize, Vec3)>,
    /// and those nearby that stay behind.
    pub around: Vec<usize>,
}

/// Those of the skin's eyeballs that a muscle covers.
pub(crate) fn find_eyelids(skin: &Skin) -> Vec<Eyelid> {
    skin.eyeballs.iter().filter_map(|eyeball| Eyelid::new(skin, eyeball)).collect()
}

impl Eyelid {
    fn new(skin: &Skin, eyeball: &Eyeball) -> Option<Self> {
        let (rig, rest, options) = (skin.rig, &skin.rig.mesh.vertices, &skin.options.blink);
        let pupil = eyeball.pupil.blend(rest);
        let is_near = |place: Vec3| (place - pupil).norm() < options.reach * eyeball.radius;
        let near = |at: &usize| !skin.is_loose(&skin.anchors[*at]) && is_near(skin.anchors[*at].blend(rest));
        let anchors: Vec<usize> = (0..skin.anchors.len()).filter(near).collect();
        let blinks = rig.primaries().filter(|(muscle, _)| rig.muscles()[*muscle].anatomy.as_deref() == Some(BLINK));
        let with_travel = blinks.map(|(muscle, shape)| {
            let travels: Vec<_> = anchors.iter().map(|&at| (at, shape.offset_at(&skin.anchors[at]))).collect();
            (muscle, travels.iter().map(|(_, travel)| travel.norm()).fold(0.0, f32::max), travels)
        });
        let (muscle, peak, travels) = with_travel.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let share = |travel: &Vec3| travel.norm() / peak;
        let vertices: Vec<usize> =
            (0..skin.source.len()).filter(|&at| is_near(rest[skin.source[at] as usize])).collect();
        let own = |vertex: u32| vertices.binary_search(&(vertex as usize)).ok().map(|at| at as u32);
        (peak > options.least_travel_mm).then(|| Self {
            muscle,
            eyeball: eyeball.clone(),
            basis: Basis::new(rig, &vertices.iter().map(|&at| Anchor::on_vertex(skin.source[at])).collect::<Vec<_>>()),
            triangles: skin.triangles.iter().filter_map(|&[a, b, c]| Some([own(a)?, own(b)?, own(c)?])).collect(),
            edge: travels.iter().copied().filter(|(_, travel)| share(travel) > options.edge_share).collect(),
            around: travels.iter().filter(|(_, own)| share(own) < options.around_share).map(|(at, _)| *at).collect(),
            vertices: vertices.clone(),
        })
    }
}
