use mimetic_core::{Anchor, Vec3, vectorised};

use crate::{Mix, Rig};

/// Points to a block.
pub const BLOCK: usize = 32;

/// The x, y and z of a block's points.
pub type Lanes = [[f32; BLOCK]; 3];

/// Offsets below this many millimetres are an exporter's rounding, not motion.
const STILL: f32 = 1e-3;

/// Neighbouring points with only the shapes that move them: sparse outside, dense inside.
#[derive(Debug, Clone)]
pub struct Block {
    /// The anchors here, at most [`BLOCK`]. Lanes beyond them are zero.
    pub points: Vec<usize>,
    pub rest: Lanes,
    pub shapes: Vec<usize>,
    pub offsets: Vec<Lanes>,
}

impl Block {
    #[inline(always)]
    pub fn posed(&self, mix: &Mix) -> Lanes {
        let mut moved = [[0.0; BLOCK]; 3];
        for (&shape, offsets) in self.shapes.iter().zip(&self.offsets) {
            let weight = mix.weights[shape];
            if weight != 0.0 {
                let lanes = moved.as_flattened_mut().iter_mut().zip(offsets.as_flattened());
                lanes.for_each(|(sum, offset)| *sum += weight * offset);
            }
        }
        moved.as_flattened_mut().iter_mut().zip(self.rest.as_flattened()).for_each(|(sum, rest)| *sum += rest);
        moved
    }
}

/// A rig's shapes at chosen anchors, laid out for speed.
#[derive(Debug, Clone)]
pub struct Basis {
    pub blocks: Vec<Block>,
    count: usize,
}

impl Basis {
    pub fn new(rig: &Rig, anchors: &[Anchor]) -> Self {
        let rest: Vec<Vec3> = anchors.iter().map(|anchor| anchor.blend(&rig.mesh.vertices)).collect();
        let mut order: Vec<usize> = (0..anchors.len()).collect();
        sort_into_blocks(&mut order, &rest);
        let gather = |points: &[usize], values: &[Vec3]| {
            let mut lanes = [[0.0; BLOCK]; 3];
            for (lane, &point) in points.iter().enumerate() {
                [lanes[0][lane], lanes[1][lane], lanes[2][lane]] = anchors[point].blend(values).into();
            }
            lanes
        };
        let block = |points: &[usize]| Block {
            points: points.to_vec(),
            rest: gather(points, &rig.mesh.vertices),
            shapes: Vec::new(),
            offsets: Vec::new(),
        };
        let mut blocks: Vec<Block> = order.chunks(BLOCK).map(block).collect();
        let mut dense = vec![Vec3::zeros(); rig.mesh.vertices.len()];
        for (index, shape) in rig.mesh.shapes.iter().enumerate() {
            dense.fill(Vec3::zeros());
            shape.offsets.iter().for_each(|&(vertex, offset)| dense[vertex as usize] = offset);
            for block in &mut blocks {
                let offsets = gather(&block.points, &dense);
                if offsets.as_flattened().iter().any(|offset| offset.abs() > STILL) {
                    block.shapes.push(index);
                    block.offsets.push(offsets);
                }
            }
        }
        Self { blocks, count: anchors.len() }
    }

    pub fn point_count(&self) -> usize {
        self.count
    }

    /// Each anchor's position, in the rig's space.
    pub fn positions(&self, mix: &Mix) -> Vec<Vec3> {
        let mut positions = vec![Vec3::zeros(); self.count];
        vectorised(
            #[inline(always)]
            || {
                for block in &self.blocks {
                    let [x, y, z] = block.posed(mix);
                    for (lane, &point) in block.points.iter().enumerate() {
                        positions[point] = Vec3::new(x[lane], y[lane], z[lane]);
                    }
                }
            },
        );
        positions
    }
}

/// Halves along the longest side until each run of [`BLOCK`] points is a compact cluster.
fn sort_into_blocks(order: &mut [usize], positions: &[Vec3]) {
    if order.len() <= BLOCK {
        return;
    }
    let corner =
        |pick: fn(&Vec3, &Vec3) -> Vec3| order.iter().fold(positions[order[0]], |c, &p| pick(&c, &positions[p]));
    let axis = (corner(Vec3::sup) - corner(Vec3::inf)).imax();
    order.sort_by(|&a, &b| positions[a][axis].total_cmp(&positions[b][axis]));
    let (near, far) = order.split_at_mut(order.len().div_ceil(BLOCK) / 2 * BLOCK);
    sort_into_blocks(near, positions);
    sort_into_blocks(far, positions);
}
