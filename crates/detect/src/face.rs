use mimetic_core::Vec3;
use serde::{Deserialize, Serialize};

use crate::crop::Square;
use crate::topology::{LEFT_LIDS, RIGHT_LIDS};

pub const POINTS: usize = 478;

/// One face in one picture.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Face {
    /// In full-size pixels, whose centres lie on whole numbers. `z` is depth in pixels, larger further
    /// away. An iris has the mean depth of its lids.
    pub points: Vec<Vec3>,
    /// How sure the network is that this is a face, from 0 to 1.
    pub presence: f32,
}

impl Face {
    /// The least square around it that is level with its eyes.
    pub(crate) fn bounds(&self) -> Square {
        let eyes = self.points[LEFT_LIDS.upper[0]] - self.points[RIGHT_LIDS.upper[0]];
        let roll = eyes.y.atan2(eyes.x);
        let (centre, size) = crate::crop::turned_box(self.points.iter().map(Vec3::xy), roll);
        Square { centre, side: size.max(), roll }
    }
}
