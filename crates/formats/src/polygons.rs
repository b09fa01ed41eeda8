//! A mesh as OBJ and PLY give it.

use mimetic_core::{Vec3, Vec3d};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Polygons {
    pub vertices: Vec<Vec3>,
    pub faces: Vec<Vec<u32>>,
    /// At each corner of each face, or none at all.
    pub uvs: Vec<Vec<[f32; 2]>>,
}

impl Polygons {
    /// The corners of a face's triangles, counted within the face. It may be concave.
    pub fn triangles(&self, face: &[u32]) -> Vec<[usize; 3]> {
        let points: Vec<[f64; 3]> = face.iter().map(|&vertex| self.vertices[vertex as usize].cast().into()).collect();
        let (mut flat, mut corners) = (Vec::new(), Vec::<usize>::new());
        if face.len() <= 3 || !earcut::utils3d::project3d_to_2d(&points, points.len(), &mut flat) {
            return (2..face.len()).map(|corner| [0, corner - 1, corner]).collect();
        }
        earcut::Earcut::new().earcut(flat, &[], &mut corners);
        let normal = |[a, b, c]: [usize; 3]| {
            let [a, b, c] = [a, b, c].map(|corner| Vec3d::from(points[corner]));
            (b - a).cross(&(c - a))
        };
        let outward: Vec3d = (2..face.len()).map(|corner| normal([0, corner - 1, corner])).sum();
        let wound = |&[a, b, c]: &[usize; 3]| if normal([a, b, c]).dot(&outward) < 0.0 { [a, c, b] } else { [a, b, c] };
        corners.as_chunks().0.iter().map(wound).collect()
    }
}
