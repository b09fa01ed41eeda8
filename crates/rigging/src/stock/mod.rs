//! The built-in head, made from MakeHuman's data: an average adult with muscles, and the ways that adults differ.

mod clay;
mod cut;
mod eye;
mod layout;
mod lips;
mod loose;
mod muscles;
mod paint;
mod people;
mod rim;
mod shapes;
mod source;
mod teeth;
#[cfg(test)]
mod tests;
mod unwrap;

use std::ops::Range;
use std::path::Path;

use layout::Layout;
use mimetic_core::{Error, Image, MorphMesh, Result, Scene, Vec3};
use mimetic_rig::{Atlas, Rig};
use muscles::Motion;
use people::Kinds;
use source::Source;

pub struct Stock {
    /// An average adult's head and a little neck at life size: millimetres, Y up, facing +Z, with the origin between
    /// the eyeballs' centres. The lips just touch and the eyes look ahead. It states its landmarks.
    pub rig: Rig,
    /// The same mesh, with a shape for one standard deviation of each way in which people differ.
    pub identities: MorphMesh,
    layout: Layout,
    motions: Vec<Motion>,
    uvs: Vec<[f32; 2]>,
}

/// The vertices of one eye.
#[derive(Debug, Clone)]
pub struct StockEye {
    pub ball: Range<usize>,
    pub pupil: usize,
    /// The ring at the iris's edge.
    pub iris: Range<usize>,
    /// The upper lid's edge and the lower's, from the nose outwards. Each pair meets in a blink.
    pub lids: Vec<[usize; 2]>,
}

/// Adds to as many values as there are `more`.
fn add(values: &mut [Vec3], scale: f32, more: &[Vec3]) {
    values.iter_mut().zip(more).for_each(|(value, more)| *value += more * scale);
}

fn scaled(values: &[Vec3], scale: f32) -> Vec<Vec3> {
    values.iter().map(|value| value * scale).collect()
}

impl Stock {
    /// `data` is the folder that holds MakeHuman's `mpfb2` and `faceunits01`.
    pub fn load(data: &Path, atlas: &Atlas) -> Result<Self> {
        let source = Source::open(data)?;
        let kinds = Kinds::read(&source)?;
        let body = kinds.average(&source)?;
        let layout = Layout::new(&source, &body)?;
        let vertices = layout.seated(layout.skin.points.clone());
        let motions = muscles::motions(&source, &layout, &body, &vertices)?;
        let rig = shapes::rig(&layout, &motions, vertices.clone(), atlas)?;
        let shapes = people::modes(&layout, kinds.deviations(&source, &layout.cut.skin)?);
        let identities = MorphMesh { vertices, triangles: layout.triangles(), shapes };
        let ajar = |source: &str| match source {
            "jawOpen" => 0.15,
            "eyeBlinkLeft" | "eyeBlinkRight" => 0.5,
            _ => 0.0,
        };
        let ajar: Vec<f64> = rig.muscles().iter().map(|muscle| ajar(&muscle.source)).collect();
        Ok(Self { uvs: unwrap::uvs(&layout, &rig.posed(&ajar))?, rig, identities, layout, motions })
    }

    /// The rig on a head of this mesh with other vertices, of which only the skin's need be right. Its lips are
    /// brought together, its eyeballs, teeth and tongue are seated to suit it, and its blinks shut its own lids.
    pub fn rig_on(&self, vertices: Vec<Vec3>, atlas: &Atlas) -> Result<Rig> {
        let count = self.rig.mesh.vertices.len();
        if vertices.len() != count {
            return Err(Error::new(format!(
                "the head has {} vertices, and the built-in one has {count}",
                vertices.len()
            ))
            .remedy("give a head that was made from the built-in one"));
        }
        let is_finite = vertices[self.skin()].iter().all(|vertex| vertex.norm().is_finite());
        if !(is_finite && (0.5..2.0).contains(&self.layout.size(&vertices))) {
            return Err(Error::new("the head is not of a person's size").remedy("give its vertices in millimetres"));
        }
        shapes::rig(&self.layout, &self.motions, self.layout.seated(vertices), atlas)
    }

    /// For writing a rig of this mesh: its parts, and UVs that split no vertex. The skin has this picture, or a plain
    /// complexion. Both it and `iris` are sRGB.
    pub fn scene(&self, rig: &Rig, skin: Option<&Image<[u8; 3]>>, iris: [u8; 3]) -> Scene {
        paint::scene(&self.layout, &self.uvs, rig.mesh.clone(), skin, paint::linear(iris))
    }

    /// Each vertex's place in the skin's picture, from 0 to 1 with v upwards, if it is on the skin.
    pub fn uvs(&self) -> Vec<Option<[f32; 2]>> {
        (0..self.rig.mesh.vertices.len()).map(|vertex| self.uvs.get(vertex).copied()).collect()
    }

    /// A believable colour for each vertex, in linear RGB.
    pub fn complexion(&self) -> Vec<Vec3> {
        paint::complexion(&self.layout)
    }

    /// The skin's vertices, which come first.
    pub fn skin(&self) -> Range<usize> {
        0..self.layout.skin.len()
    }

    /// Whether a vertex is on the skin, but inside the mouth or behind the lids.
    pub fn is_lining(&self, vertex: usize) -> bool {
        self.skin().contains(&vertex) && self.layout.is_lining(vertex)
    }

    /// Vertices of the upper lip and the lower that meet, from the right corner to the left.
    pub fn lips(&self) -> Vec<[usize; 2]> {
        self.layout.lips.stations.iter().filter(|[_, a, b]| a == b).map(|&[upper, lower, _]| [upper, lower]).collect()
    }

    /// The right one first.
    pub fn eyes(&self) -> [StockEye; 2] {
        [0, 1].map(|side| {
            let ball = self.layout.range(side);
            StockEye {
                pupil: ball.start,
                iris: eye::iris_edge(ball.start),
                ball,
                lids: self.layout.lids[side].pairs.clone(),
            }
        })
    }
}
