use std::sync::Arc;

use mimetic_core::document::Node;
use mimetic_core::{Anchor, Result, Vec3};
use mimetic_rig::{Anatomy, Rig, select};

/// Some muscles, each with the value that its name suggests in every frame.
pub type Hints = Vec<(usize, Vec<f64>)>;

/// What the names in a configuration refer to.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub rig: &'a Rig,
    pub anatomy: &'a Anatomy,
    pub anchors: &'a [Anchor],
    /// How many of the last anchors are landmarks.
    pub landmarks: usize,
    /// Whether some of the skin's points are the landmark network's.
    pub has_marks: bool,
    /// Pairs of those on the upper and the lower edge of the lips, or of an eye's lids.
    pub openings: &'a [[usize; 2]],
    /// The anchor on the lower incisors, whose level was measured as its surface.
    pub teeth: Option<usize>,
    pub frame_rate: f64,
    /// Whether the head moves before fixed cameras, and is in no helmet.
    pub is_head_free: bool,
    pub hints: Option<&'a Arc<Hints>>,
}

impl<'a> Subject<'a> {
    /// Skin points alone, in a helmet, at 60 frames a second.
    pub fn new(rig: &'a Rig, anatomy: &'a Anatomy, anchors: &'a [Anchor]) -> Self {
        Self {
            rig,
            anatomy,
            anchors,
            landmarks: 0,
            has_marks: false,
            openings: &[],
            teeth: None,
            frame_rate: 60.0,
            is_head_free: false,
            hints: None,
        }
    }

    pub(crate) fn skin_points(&self) -> std::ops::Range<usize> {
        0..self.anchors.len() - self.landmarks
    }

    /// For each muscle, how it moves each anchor.
    pub(crate) fn moves(&self) -> Vec<Vec<Vec3>> {
        let mut all = vec![Vec::new(); self.rig.muscles().len()];
        for (muscle, shape) in self.rig.primaries() {
            let moves = shape.to_dense(self.rig.mesh.vertices.len());
            all[muscle] = self.anchors.iter().map(|anchor| anchor.blend(&moves)).collect();
        }
        all
    }

    /// For each muscle, the mean square of those.
    pub(crate) fn motions(&self) -> Vec<f64> {
        let squares = |moves: &Vec<Vec3>| moves.iter().map(|moved| f64::from(moved.norm_squared())).sum::<f64>();
        self.moves().iter().map(|moves| squares(moves) / self.anchors.len() as f64).collect()
    }

    pub fn muscles_named(&self, patterns: &Node) -> Result<Vec<usize>> {
        Ok(each(patterns, |pattern| select(self.rig.muscles(), pattern))?.concat())
    }

    pub fn points_in(&self, regions: &Node) -> Result<Vec<usize>> {
        let regions = each(regions, |name| self.anatomy.region(name))?;
        Ok((0..self.anchors.len())
            .filter(|&point| regions.iter().any(|region| region.holds(&self.anchors[point])))
            .collect())
    }
}

pub(crate) fn each<T>(list: &Node, find: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
    list.items().iter().map(|item| find(item.text()?).map_err(|error| error.at(&item.place))).collect()
}
