//! Where a rig's lower teeth are.

use super::Skin;

/// The atlas's muscle that opens the jaw.
pub(crate) const JAW: &str = "mandible_depression";

/// The edge of a rig's lower incisors.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Incisor {
    pub vertex: u32,
    pub jaw: usize,
}

impl Incisor {
    /// Of the `loose` vertices just behind the lips that go with the jaw alone, the furthest up and forward.
    pub fn find(skin: &Skin, loose: &[bool]) -> Option<Self> {
        let (rig, anatomy) = (skin.rig, skin.anatomy);
        let (jaw, opening) = rig.primaries().find(|(at, _)| rig.muscles()[*at].anatomy.as_deref() == Some(JAW))?;
        let lips = &anatomy.seams.iter().find(|seam| seam.name == "lips")?.edges;
        let place = |vertex: u32| anatomy.local(&rig.mesh.vertices[vertex as usize]);
        let (lip, reach) = (place(lips[lips.len() / 2][0]), skin.options.teeth.behind_lips_mm);
        let peak = opening.peak();
        let is_tooth = |&vertex: &u32| {
            let is_moved = |(muscle, shape): (usize, &mimetic_core::Shape)| {
                rig.muscles()[muscle].joint.is_none() && shape.offset(vertex).norm() > 0.1 * peak
            };
            let from_lip = place(vertex) - lip;
            loose[vertex as usize]
                && from_lip.z < 0.0
                && from_lip.norm() < reach
                && opening.offset(vertex).norm() > 0.4 * peak
                && !rig.primaries().any(is_moved)
        };
        let prominence = |vertex: &u32| place(*vertex).y + place(*vertex).z;
        let teeth = (0..rig.mesh.vertices.len() as u32).filter(is_tooth);
        teeth.max_by(|a, b| prominence(a).total_cmp(&prominence(b))).map(|vertex| Self { vertex, jaw })
    }
}
