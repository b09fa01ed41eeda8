//! The head's pieces, and how they are put together round any skin.

use std::ops::Range;

use mimetic_core::{Result, Vec3, ease};

use super::cut::{Cut, Piece};
use super::eye::{self, Lids};
use super::lips::Lips;
use super::loose::Loose;
use super::people::ENLARGED;
use super::source::Source;
use super::teeth;
use crate::graph::Graph;
use crate::rigid;

/// The pieces that follow the skin, in order. The right eye is first.
pub const LOOSE: [&str; 5] = ["right_eye", "left_eye", "upper_teeth", "lower_teeth", "tongue"];
pub const LOWER_TEETH: usize = 3;
pub const TONGUE: usize = 4;

/// From this ring inwards, the mouth's lining is seated with the teeth.
const CAVITY: i32 = -4;

pub struct Layout {
    pub cut: Cut,
    pub tongue: Piece,
    /// From the body's space, once it is enlarged, to the head's.
    pub shift: Vec3,
    /// The average head's.
    pub skin: Graph,
    pub lips: Lips,
    pub lids: [Lids; 2],
    /// Each about its own seat: the eye's centre, or where the lips meet.
    pub loose: [Loose; 5],
}

impl Layout {
    pub fn new(source: &Source, body: &[Vec3]) -> Result<Self> {
        let (cut, body) = (Cut::new(source)?, super::scaled(body, ENLARGED));
        let tongue = Piece::new(source.quads("helper-tongue")?, &source.vertices);
        let rough = Graph::new(cut.skin.gather(&body), cut.skin.triangles.clone());
        let (lips, lids) =
            (Lips::new(&rough, &cut)?, [Lids::new(&rough, &cut.lids[0])?, Lids::new(&rough, &cut.lids[1])?]);
        let mut points = rough.points;
        lips.shut(&mut points);
        let shift = -lids.iter().map(|lids| lids.seat(&mut points)).sum::<Vec3>() / 2.0;
        let mouth = points[cut.landmarks[62]];
        for (point, _) in points.iter_mut().zip(&lips.rim.ring).filter(|(_, ring)| **ring <= CAVITY) {
            // MakeHuman's cavity is so large that it would come through a thin face.
            let arm = *point - mouth;
            *point -= Vec3::new(0.1 * arm.x, 0.25 * arm.y, 5.0 * ease(4.0, 18.0, arm.y.abs()));
        }
        let vertices: Vec<Vec3> = tongue.gather(&body).iter().map(|point| point - mouth - Vec3::y() * 3.0).collect();
        let flesh = Loose { rows: vec![0; vertices.len()], vertices, triangles: tongue.triangles.clone() };
        let loose = [eye::ball(), eye::ball(), teeth::UPPER.mesh(), teeth::LOWER.mesh(), flesh];
        let skin = Graph::new(points.iter().map(|point| point + shift).collect(), rough.triangles);
        Ok(Self { cut, tongue, shift, skin, lips, lids, loose })
    }

    /// The vertices of one of the [`LOOSE`] pieces.
    pub fn range(&self, piece: usize) -> Range<usize> {
        let start = self.skin.len() + self.loose[..piece].iter().map(|loose| loose.vertices.len()).sum::<usize>();
        start..start + self.loose[piece].vertices.len()
    }

    pub fn triangles(&self) -> Vec<[u32; 3]> {
        let mut triangles = self.skin.triangles.clone();
        for (piece, loose) in self.loose.iter().enumerate() {
            let start = self.range(piece).start as u32;
            triangles.extend(loose.triangles.iter().map(|triangle| triangle.map(|vertex| start + vertex)));
        }
        triangles
    }

    /// Whether a vertex of the skin is inside the mouth or behind the lids.
    pub fn is_lining(&self, point: usize) -> bool {
        [&self.lips.rim, &self.lids[0].rim, &self.lids[1].rim].iter().any(|rim| rim.ring[point] < 0)
    }

    /// A face's size, against the average.
    pub fn size(&self, vertices: &[Vec3]) -> f32 {
        rigid::fit(self.cut.landmarks.iter().map(|&point| (self.skin.points[point], vertices[point]))).1
    }

    /// The whole head round this skin, with its lips shut.
    pub fn seated(&self, mut vertices: Vec<Vec3>) -> Vec<Vec3> {
        vertices.truncate(self.skin.len());
        self.lips.shut(&mut vertices);
        for (lids, ball) in self.lids.iter().zip(&self.loose) {
            let centre = lids.seat(&mut vertices);
            vertices.extend(ball.vertices.iter().map(|point| centre + point));
        }
        let (size, lips) = (self.size(&vertices), [61, 62, 63].map(|mark| self.cut.landmarks[mark]));
        let moved = lips.iter().map(|&point| vertices[point] - self.skin.points[point]).sum::<Vec3>() / 3.0;
        let mouth = self.skin.points[lips[1]] + moved;
        for point in (0..self.skin.len()).filter(|&point| self.lips.rim.ring[point] <= CAVITY) {
            vertices[point] = mouth + (self.skin.points[point] - self.skin.points[lips[1]]) * size;
        }
        vertices.extend(self.loose[2..].iter().flat_map(|loose| &loose.vertices).map(|point| mouth + point * size));
        vertices
    }
}
