use mimetic_core::{Anchor, MorphMesh, Shape, Topology, Vec3};

use serde::{Deserialize, Serialize};

use crate::{Mix, Rig, Side};

/// Places along a seam where its gap is measured.
const GAPS: usize = 7;
/// Further apart than this when shut, in millimetres, two vertices do not meet.
const FURTHEST: f32 = 5.0;

/// Where two edges of the skin meet: the lips, or one eye's lids.
#[derive(Debug, Clone)]
pub struct Seam {
    pub name: &'static str,
    pub gaps: Vec<Gap>,
    /// The two vertices that meet at each gap, if it was found on a mesh. The first is on the edge that moves.
    pub edges: Vec<[u32; 2]>,
}

/// The opening at one place, in millimetres: 0 when shut, and negative once the edges cross.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gap {
    pub rest: f32,
    /// What each shape adds.
    pub by_shape: Vec<(usize, f32)>,
}

impl Gap {
    /// How far one point of the skin is above another.
    pub fn between(mesh: &MorphMesh, [upper, lower]: [Anchor; 2], up: Vec3) -> Self {
        let change = |shape: &Shape| up.dot(&(shape.offset_at(&upper) - shape.offset_at(&lower)));
        Self {
            rest: up.dot(&(upper.blend(&mesh.vertices) - lower.blend(&mesh.vertices))),
            by_shape: mesh.shapes.iter().map(change).enumerate().filter(|(_, change)| change.abs() > 1e-3).collect(),
        }
    }

    pub fn at(&self, mix: &Mix) -> f64 {
        self.by_shape.iter().map(|&(shape, change)| f64::from(mix.weights[shape] * change)).sum::<f64>()
            + f64::from(self.rest)
    }

    /// The derivative by each muscle. A muscle may be listed more than once; the entries add up.
    pub fn slopes<'a>(&'a self, mix: &'a Mix) -> impl Iterator<Item = (usize, f64)> + 'a {
        self.by_shape.iter().flat_map(|&(shape, change)| {
            mix.slopes[shape].iter().map(move |&(muscle, slope)| (muscle, f64::from(slope * change)))
        })
    }
}

/// The seams that the rig's jaw opens and its blinks shut. `axes` are left, up and forward.
pub(crate) fn find_seams(rig: &Rig, axes: [Vec3; 3], centre: Vec3) -> Vec<Seam> {
    let topology = Topology::new(&rig.mesh.vertices, &rig.mesh.triangles);
    let mut seams = Vec::new();
    for (name, anatomy, side, shut_at) in [
        ("lips", "mandible_depression", Side::Centre, 0.0),
        ("left_lids", "orbicularis_oculi_palpebralis", Side::Left, 1.0),
        ("right_lids", "orbicularis_oculi_palpebralis", Side::Right, 1.0),
    ] {
        let drives = |(index, _): &(usize, &Shape)| {
            let muscle = &rig.muscles()[*index];
            muscle.anatomy.as_deref() == Some(anatomy) && [side, Side::Both].contains(&muscle.side)
        };
        let Some((_, shape)) = rig.primaries().find(drives) else { continue };
        let on_side =
            |point: &Vec3| side == Side::Centre || (axes[0].dot(&(point - centre)) > 0.0) == (side == Side::Left);
        let (gaps, edges) = find_gaps(rig, &topology, axes, shape, shut_at, on_side);
        seams.extend((!gaps.is_empty()).then_some(Seam { name, gaps, edges }));
    }
    seams
}

/// Pairs of vertices that touch when `shape` is at `shut_at`, and that it parts furthest.
fn find_gaps(
    rig: &Rig,
    topology: &Topology,
    [left, up, forward]: [Vec3; 3],
    shape: &Shape,
    shut_at: f32,
    on_side: impl Fn(&Vec3) -> bool,
) -> (Vec<Gap>, Vec<[u32; 2]>) {
    let (rest, peak) = (&rig.mesh.vertices, shape.peak());
    let mut travel = vec![Vec3::zeros(); rest.len()];
    shape.offsets.iter().for_each(|&(vertex, offset)| travel[vertex as usize] = offset);
    let shut = |vertex: usize| rest[vertex] + travel[vertex] * shut_at;
    // The nose is on the skin, and teeth and eyeballs are not.
    let Some(nose) = (0..rest.len()).max_by(|&a, &b| forward.dot(&rest[a]).total_cmp(&forward.dot(&rest[b]))) else {
        return Default::default();
    };
    let skin = (0..rest.len()).filter(|&vertex| topology.part[vertex] == topology.part[nose] && on_side(&rest[vertex]));
    let (moving, mut still): (Vec<usize>, Vec<usize>) = skin.partition(|&vertex| -up.dot(&travel[vertex]) > 0.4 * peak);
    still.sort_by(|&a, &b| up.dot(&shut(a)).total_cmp(&up.dot(&shut(b))));

    let opening = if shut_at == 0.0 { -up } else { up };
    let partner = |&vertex: &usize| {
        let height = up.dot(&shut(vertex));
        let [from, to] =
            [-FURTHEST, FURTHEST].map(|reach| still.partition_point(|&other| up.dot(&shut(other)) < height + reach));
        let parted = still[from..to].iter().filter(|&&other| up.dot(&(travel[other] - travel[vertex])) > 0.35 * peak);
        let nearest = parted
            .map(|&other| (vertex, other, (shut(vertex) - shut(other)).norm()))
            .min_by(|a, b| a.2.total_cmp(&b.2));
        nearest.filter(|(.., distance)| *distance < FURTHEST)
    };
    let pairs: Vec<(usize, usize, f32)> = moving.iter().filter_map(partner).collect();
    let across = |pair: &(usize, usize, f32)| left.dot(&rest[pair.0]);
    let (least, most) =
        pairs.iter().map(across).fold((f32::MAX, f32::MIN), |(least, most), at| (least.min(at), most.max(at)));
    let gap = |stretch: usize| {
        let within = pairs
            .iter()
            .filter(|pair| ((across(pair) - least) / (most - least + 1e-3) * GAPS as f32) as usize == stretch);
        // Lips also touch far inside the mouth, where it does not show.
        let depth = |pair: &(usize, usize, f32)| pair.2 - 0.2 * forward.dot(&rest[pair.0]);
        let &(moving, still, _) = within.min_by(|a, b| depth(a).total_cmp(&depth(b)))?;
        let change = |shape: &Shape| opening.dot(&(shape.offset(moving as u32) - shape.offset(still as u32)));
        let overlap = opening.dot(&(shut(moving) - shut(still))).min(0.0);
        let gap = Gap {
            rest: opening.dot(&(rest[moving] - rest[still])) - overlap,
            by_shape: rig.mesh.shapes.iter().map(change).enumerate().filter(|(_, change)| *change != 0.0).collect(),
        };
        Some((gap, [moving as u32, still as u32]))
    };
    (0..GAPS).filter_map(gap).unzip()
}
