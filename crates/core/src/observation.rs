use serde::{Deserialize, Serialize};

use crate::Vec3;

/// A place on the rig's skin: a blend of three vertices.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    pub vertices: [u32; 3],
    pub weights: [f32; 3],
}

impl Anchor {
    pub fn on_vertex(vertex: u32) -> Self {
        Self { vertices: [vertex; 3], weights: [1.0, 0.0, 0.0] }
    }

    #[inline]
    pub fn blend(&self, values: &[Vec3]) -> Vec3 {
        (0..3).map(|corner| values[self.vertices[corner] as usize] * self.weights[corner]).sum()
    }

    pub fn blend_scalar(&self, values: &[f32]) -> f32 {
        (0..3).map(|corner| values[self.vertices[corner] as usize] * self.weights[corner]).sum()
    }
}

/// Where one camera saw an anchor.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PixelMatch {
    pub pixel: [f32; 2],
    /// From 0, unseen, to 1.
    pub confidence: f32,
    pub camera: u8,
}

/// The skin's surface near an anchor, from stereo between the two current pictures.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SurfacePoint {
    pub position: Vec3,
    pub normal: Vec3,
    /// From 0, unseen, to 1.
    pub confidence: f32,
}

/// All that was measured of one anchor in one frame, in capture space.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Observation {
    pub position: Vec3,
    /// The upper triangle, by rows, of the matrix that weighs a miss by how well each direction was
    /// measured. It is the identity for a perfect point, and zero along an edge or an only ray.
    pub certainty: [f32; 6],
    /// Of the two cameras that saw it best.
    pub views: [PixelMatch; 2],
    pub surface: SurfacePoint,
}

impl Observation {
    /// A point known equally well in every direction.
    pub fn point(position: Vec3, confidence: f32) -> Self {
        let root = confidence.sqrt();
        Self { position, certainty: [root, 0.0, 0.0, root, 0.0, root], ..Self::default() }
    }

    /// Keeps this share of its confidence.
    pub fn weaken(&mut self, share: f32) {
        self.certainty = self.certainty.map(|entry| entry * share.sqrt());
        self.views.iter_mut().for_each(|view| view.confidence *= share);
        self.surface.confidence *= share;
    }

    /// From 0, unseen, to 1.
    #[inline]
    pub fn confidence(&self) -> f32 {
        (self.certainty.iter().map(|entry| entry * entry).sum::<f32>() / 3.0).min(1.0)
    }

    #[inline]
    pub fn certainty_matrix(&self) -> [[f64; 3]; 3] {
        let [a, b, c, d, e, f] = self.certainty.map(f64::from);
        [[a, b, c], [0.0, d, e], [0.0, 0.0, f]]
    }
}
