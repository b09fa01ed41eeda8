//! The network that places a face's points, given about where the face is.

use std::path::Path;

use mimetic_core::{Error, Image, Result, Vec3};

use crate::crop::{Beyond, Square};
use crate::face::{Face, POINTS};
use crate::network::{Network, probability};
use crate::topology::{LEFT_IRIS, LEFT_LIDS, RIGHT_IRIS, RIGHT_LIDS};

const SIZE: usize = 192;
/// The network was trained on crops this much larger than the face.
const MARGIN: f32 = 1.5;
/// Its left and right are the picture's.
const OUTPUTS: [(&str, usize); 7] = [
    ("conv_faceflag", 1),
    ("output_mesh_identity", 468 * 3),
    ("output_lips", 80 * 2),
    ("output_left_eye", 71 * 2),
    ("output_right_eye", 71 * 2),
    ("output_left_iris", 5 * 2),
    ("output_right_iris", 5 * 2),
];

pub struct Mesh {
    network: Network,
    /// The points that each output after the whole mesh places more exactly.
    refined: Vec<Vec<usize>>,
}

impl Mesh {
    pub fn load(path: &Path) -> Result<Self> {
        let network = Network::load(path, SIZE, &OUTPUTS)?;
        // It refines the points that it attends to, in their order.
        let mut refined: Vec<Vec<usize>> = network.attended().map(<[usize]>::to_vec).collect();
        refined.extend([RIGHT_IRIS.to_vec(), LEFT_IRIS.to_vec()]);
        if !refined.iter().map(|points| points.len() * 2).eq(OUTPUTS[2..].iter().map(|output| output.1)) {
            return Err(Error::in_file(path, "does not attend to the lips and the eyes"));
        }
        Ok(Self { network, refined })
    }

    /// Its answer for a face with about these bounds, however unsure.
    pub fn place(&self, picture: &Image<[u8; 3]>, bounds: Square) -> Face {
        let view = bounds.grown(MARGIN);
        let outputs = self.network.run(&view.cut(picture, SIZE, Beyond::Edge, 0.0));
        let mut points: Vec<Vec3> = outputs[1].chunks_exact(3).map(Vec3::from_column_slice).collect();
        points.resize(POINTS, Vec3::zeros());
        for (numbers, places) in self.refined.iter().zip(&outputs[2..]) {
            for (&number, place) in numbers.iter().zip(places.chunks_exact(2)) {
                (points[number].x, points[number].y) = (place[0], place[1]);
            }
        }
        for (iris, lids) in [(LEFT_IRIS, LEFT_LIDS), (RIGHT_IRIS, RIGHT_LIDS)] {
            let ring = [&lids.lower[..], &lids.upper[1..lids.upper.len() - 1]].concat();
            let depth = ring.iter().map(|&number| points[number].z).sum::<f32>() / ring.len() as f32;
            iris.into_iter().for_each(|number| points[number].z = depth);
        }
        let place = view.placing(SIZE);
        points.iter_mut().for_each(|point| *point = place(point.x, point.y).push(point.z * view.side / SIZE as f32));
        Face { points, presence: probability(outputs[0][0]) }
    }
}
