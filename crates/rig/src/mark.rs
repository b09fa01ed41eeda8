use mimetic_core::document::Node;
use mimetic_core::{Anchor, Result, Vec3};
use serde::{Deserialize, Serialize};

/// Where the landmark network puts one of its points on this actor.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// Its number in the network's mesh.
    pub point: usize,
    pub anchor: Anchor,
    /// From the anchor, in the rig's axes and millimetres.
    pub offset: Vec3,
}

impl Mark {
    /// On a mesh of this many vertices.
    pub(crate) fn parse(row: &Node, vertices: usize) -> Result<Self> {
        let numbers = row.numbers::<10>()?;
        let whole = |at: usize, most: usize| row.items()[at].whole_within(0, most);
        let vertex = |at: usize| Ok(whole(at, vertices.saturating_sub(1))? as u32);
        let three = |from: usize| [0, 1, 2].map(|at| numbers[from + at] as f32);
        let anchor = Anchor { vertices: [vertex(1)?, vertex(2)?, vertex(3)?], weights: three(4) };
        Ok(Self { point: whole(0, usize::from(u16::MAX))?, anchor, offset: three(7).into() })
    }

    pub(crate) fn to_toml(self) -> String {
        let (Anchor { vertices: [a, b, c], weights: [u, v, w] }, [x, y, z]) = (self.anchor, self.offset.into());
        format!("[{}, {a}, {b}, {c}, {u:.4}, {v:.4}, {w:.4}, {x:.3}, {y:.3}, {z:.3}]", self.point)
    }
}
