//! The 68 Multi-PIE landmarks, from a head's form or from a user's file.

use std::f32::consts::FRAC_PI_2;

use mimetic_core::{Anchor, Error, Result, Surface, Vec3};
use nalgebra::Similarity3;

use super::guess::face_space;
use super::openings::{self, Opening, STATIONS};
use super::view::{Hit, View};
use super::{EYES_APART, Outline};
use crate::graph::{Graph, best_by, bounds};

pub const COUNT: usize = 68;

/// Each landmark's twin across the midline.
pub fn mirrored(landmark: usize) -> usize {
    let sum = match landmark {
        0..=16 => 16,
        17..=26 => 43,
        27..=30 => 2 * landmark,
        31..=35 => 66,
        36..=39 | 42..=45 => 81,
        40 | 41 | 46 | 47 => 87,
        48..=54 => 102,
        55..=59 => 114,
        60..=64 => 124,
        _ => 132,
    };
    sum - landmark
}

/// A file's landmarks.
#[derive(Debug, Clone, PartialEq)]
pub enum Marks {
    Vertices(Vec<u32>),
    /// In the mesh's space.
    Positions(Vec<Vec3>),
}

/// How far a point of a profile stands in front of the chord between two others.
fn beyond_chord(hit: &Hit, [from, to]: [Vec3; 2], axis: usize) -> f32 {
    hit.at.z - from.z - (to.z - from.z) * (hit.at[axis] - from[axis]) / (to[axis] - from[axis])
}

/// The tip of the nose and its base, above a mouth at this height.
fn nose(skin: &View, mouth: f32) -> Option<[Hit; 2]> {
    let (top, lip) = (skin.at(0.0, 0.0)?.at, skin.at(0.0, mouth + 5.0)?.at);
    let tip = best_by(skin.column(0.0, 0.2 * mouth, 0.8 * mouth), |hit| beyond_chord(hit, [top, lip], 1))?;
    let base = best_by(skin.column(0.0, tip.at.y - 2.0, lip.y + 3.0), |hit| -beyond_chord(hit, [tip.at, lip], 1))?;
    Some([tip, base])
}

/// An ear has a ridge and a groove too, but no mirror line.
fn is_symmetric(skin: &View) -> bool {
    let places = (1..8).flat_map(|x| (-16..4).map(move |y| (5.0 * x as f32, 5.0 * y as f32)));
    places.filter(|&(x, y)| (skin.height(x, y) - skin.height(-x, y)).abs() < 4.0).count() > 105
}

/// The openings and landmarks of a face whose eyes are about where face space has them.
pub fn find(graph: &Graph, skin: &View, eyeballs: &View) -> Option<Outline> {
    let bridge = skin.at(0.0, 0.0).filter(|_| is_symmetric(skin))?;
    let guesses = [-0.5, 0.5].map(|side| [side * EYES_APART, 0.0]);
    let (eyes, eyes_open) = match guesses.map(|guess| openings::eye(skin, eyeballs, guess)) {
        [Some(right), Some(left)] => ([right, left], true),
        _ => ([openings::drawn_eye(skin, guesses[0])?, openings::drawn_eye(skin, guesses[1])?], false),
    };
    let cut = openings::mouth(skin, &graph.distances(&[bridge.anchor], 400.0), [-22.0, -140.0]);
    let lips = cut.clone().or_else(|| {
        let base = nose(skin, -75.0)?[1].at.y;
        openings::groove(skin, [base - 10.0, base - 34.0])
    })?;
    let mouth = lips.middle(STATIONS / 2, &graph.points);
    let [tip, base] = nose(skin, mouth.y)?;
    let stands_out = [(24.0, 0.0), (-24.0, 0.0), (0.0, 30.0), (0.0, -20.0)]
        .iter()
        .all(|(x, y)| (4.0..60.0).contains(&(tip.at.z - skin.height(*x, tip.at.y + y))));
    let has_sockets = guesses.iter().all(|&[x, y]| skin.height(x, y) < bridge.at.z.max(skin.height(x, y + 18.0)) - 3.0);
    if !((stands_out && has_sockets) || (eyes_open && cut.is_some())) {
        return None;
    }

    let level = eyes.iter().map(|eye| eye.middle(STATIONS / 2, &graph.points).y).sum::<f32>() / 2.0;
    let down = (level - mouth.y) / 70.0;
    let profile =
        skin.column(0.0, mouth.y - 18.0 * down, mouth.y - 80.0 * down).take_while(|hit| hit.at.z > mouth.z - 45.0);
    let chin = best_by(profile, |hit| 1.2 * hit.at.z - hit.at.y)?;
    let surface = Surface::new(&graph.points, &graph.triangles_within(|_| true));
    let nearest = |point: Vec3| surface.around(point, 200.0).next().map(|found| found.anchor);
    let front = |x: f32, y: f32| skin.at(x, y).map(|hit| hit.anchor);

    let mut marks = Vec::new();
    for step in 0..17 {
        let (side, eye) = if step < 8 { (-1.0, &eyes[0].upper[0]) } else { (1.0, &eyes[1].upper[STATIONS - 1]) };
        let eye = eye.blend(&graph.points);
        let temple = skin
            .steps(eye.x, side * 140.0)
            .map_while(|x| skin.at(x, level).filter(|hit| hit.at.z > eye.z - 45.0))
            .last()?
            .at;
        let (sine, cosine) = ((1.0 - (step as f32 - 8.0).abs() / 8.0) * FRAC_PI_2).sin_cos();
        let [y, z] = [level + (chin.at.y - level) * sine, temple.z + (chin.at.z - temple.z) * (1.0 - cosine).powf(1.1)];
        marks.push(nearest(Vec3::new(temple.x * cosine.max(0.0).powf(0.85), y, z))?);
    }
    let brow = [(0.2, 23.0), (0.38, 26.0), (0.58, 27.0), (0.75, 24.0), (0.88, 17.0)];
    for (across, up) in brow.iter().rev().map(|&(across, up)| (-across, up)).chain(brow) {
        marks.push(
            (0..9).find_map(|retreat| front(across * EYES_APART * (1.0 - 0.05 * retreat as f32), level + up * down))?,
        );
    }
    for step in 0..4 {
        marks.push(front(0.0, level + 1.0 + (tip.at.y - level - 1.0) * step as f32 / 3.0)?);
    }
    let row = (tip.at.y + base.at.y) / 2.0 + 2.0;
    let ends = [skin.at(0.0, row)?.at, skin.at(34.0, row)?.at];
    let wing = best_by(skin.steps(13.0, 30.0).filter_map(|x| skin.at(x, row)), |hit| -beyond_chord(hit, ends, 0))?.at.x;
    for step in -2..=2 {
        marks.push(front(0.35 * wing * step as f32, base.at.y - 0.5)?);
    }
    for eye in &eyes {
        marks.extend([eye.upper[0], eye.upper[6], eye.upper[12], eye.upper[18], eye.lower[12], eye.lower[6]]);
    }
    let red = |edge: &[Anchor], station: usize, height: f32| {
        let at = edge[station].blend(&graph.points);
        front(at.x, at.y + height * (1.0 - (station as f32 / 9.0 - 1.0).powi(2)))
    };
    let (above, below) = (0.38 * (base.at.y - mouth.y), 0.23 * (chin.at.y - mouth.y));
    marks.push(lips.upper[0]);
    marks.extend(
        [3, 7, 9, 11, 15].map(|station| red(&lips.upper, station, above)).into_iter().collect::<Option<Vec<_>>>()?,
    );
    marks.push(lips.upper[18]);
    marks.extend(
        [15, 12, 9, 6, 3].map(|station| red(&lips.lower, station, below)).into_iter().collect::<Option<Vec<_>>>()?,
    );
    marks.extend(
        [0, 5, 9, 13, 18]
            .map(|station| lips.upper[station])
            .into_iter()
            .chain([13, 9, 5].map(|station| lips.lower[station])),
    );
    Some(Outline { marks, eyes, lips, eyes_open, lips_part: cut.is_some() })
}

/// Face space for these landmarks.
pub fn space_of(at: &[Vec3]) -> Option<Similarity3<f32>> {
    let mean = |marks: &[usize]| marks.iter().map(|&mark| at[mark]).sum::<Vec3>() / marks.len() as f32;
    // Heads are nearly always modelled square to the axes, and landmarks are only roughly so.
    let snapped = |way: Vec3| {
        let axis = way.iamax();
        if way[axis].abs() > 0.94 { Vec3::ith(axis, way[axis].signum()) } else { way }
    };
    let (eyes, apart) = (mean(&[36, 39, 42, 45]), mean(&[42, 45]) - mean(&[36, 39]));
    let left = snapped(apart.try_normalize(0.0)?);
    let upright = |way: Vec3| (way - left * left.dot(&way)).try_normalize(0.0);
    let up = upright(snapped(upright(mean(&[21, 22, 27]) - mean(&[48, 54, 8]))?))?;
    let size = (apart.norm() / EYES_APART * up.dot(&(eyes - at[8])) / 112.0).sqrt();
    size.is_normal().then(|| face_space([left, up, left.cross(&up)], eyes, 1.0 / size))
}

/// Refuses landmarks, in face space, that are not laid out as a face's are.
pub fn check_layout(at: &[Vec3]) -> Result<()> {
    let rising = |axis: usize, marks: &[usize]| marks.windows(2).all(|pair| at[pair[0]][axis] < at[pair[1]][axis]);
    let in_order = rising(0, &[36, 39, 27, 42, 45])
        && rising(0, &[48, 51, 54])
        && rising(0, &[4, 8, 12])
        && rising(0, &[17, 21, 22, 26]);
    let cause = if !in_order
        || [48, 54].iter().any(|&corner| (at[corner] - at[62]).norm() > 100.0)
        || !rising(1, &[8, 57, 51, 33, 27, 21])
    {
        "the landmarks are not laid out like a face's"
    } else if at[30].z < (at[0].z + at[16].z) / 2.0 {
        "the landmarks have left and right swapped"
    } else {
        return Ok(());
    };
    Err(Error::new(cause)
        .remedy("give this mesh's own, in Multi-PIE's order: 0 is by the head's right ear. Vertices count from 0"))
}

/// The mean distance between each landmark and its twin's mirror image, in face space.
fn asymmetry(at: &[Vec3]) -> Option<f32> {
    let at = super::placed(at, &space_of(at)?);
    let miss = |mark: usize| (at[mark] - at[mirrored(mark)].component_mul(&Vec3::new(-1.0, 1.0, 1.0))).norm();
    Some((0..COUNT).map(miss).sum::<f32>() / COUNT as f32)
}

impl Marks {
    /// Refuses vertex numbers that make a far better face when each is one less.
    pub(super) fn check_counting(&self, vertices: &[Vec3]) -> Result<()> {
        let Self::Vertices(numbers) = self else { return Ok(()) };
        let counted_from = |first: u32| {
            let at = numbers.iter().map(|number| vertices.get(number.checked_sub(first)? as usize).copied());
            asymmetry(&at.collect::<Option<Vec<_>>>()?).filter(|miss| miss.is_finite())
        };
        match counted_from(1) {
            Some(miss) if miss < 5.0 && counted_from(0).is_none_or(|own| own > 2.0 * miss + 0.5) => {
                Err(Error::new("these vertex numbers seem to count from 1, as an OBJ's faces do")
                    .remedy("take 1 from each, or give positions"))
            }
            _ => Ok(()),
        }
    }

    /// As points of the graph, which `weld` takes the mesh's vertices to.
    pub(super) fn on(&self, graph: &Graph, weld: &[u32], skin: impl Fn(usize) -> bool) -> Result<Vec<Anchor>> {
        let positions = match self {
            Self::Positions(positions) => positions,
            Self::Vertices(vertices) => {
                let point = |&vertex: &u32| {
                    weld.get(vertex as usize).copied().map(Anchor::on_vertex).ok_or_else(|| {
                        Error::new(format!(
                            "a landmark is on vertex {vertex}, and the mesh's last is {}",
                            weld.len() - 1
                        ))
                        .remedy("give this mesh's own landmarks; vertices count from 0")
                    })
                };
                return vertices.iter().map(point).collect();
            }
        };
        let nearest = |mark: usize, allowed: &dyn Fn(usize) -> bool| {
            let points = (0..graph.len()).filter(|&point| skin(point) && allowed(point));
            Anchor::on_vertex(
                best_by(points, |&point| -(graph.points[point] - positions[mark]).norm()).unwrap_or(0) as u32
            )
        };
        let mut marks: Vec<Anchor> = (0..COUNT).map(|mark| nearest(mark, &|_| true)).collect();
        let (least, most) = bounds(positions.iter().copied());
        let misses = marks.iter().zip(positions).map(|(mark, given)| (mark.blend(&graph.points) - given).norm());
        if misses.sum::<f32>() / COUNT as f32 > 0.04 * (most - least).norm() {
            return Err(Error::new("the landmarks do not lie on the mesh")
                .remedy("give positions in the mesh file's own units and axes"));
        }
        // Where the lips touch, a position does not say which it is on.
        let [upper, lower] = [&marks[49..54], &marks[55..60]].map(|lip| graph.distances(lip, f32::INFINITY));
        for mark in [61, 62, 63, 65, 66, 67] {
            marks[mark] = nearest(mark, &|point| (upper[point] < lower[point]) == (mark < 64));
        }
        Ok(marks)
    }
}

/// The openings of a face whose landmarks are known. The skin shows their edges better than landmarks do.
pub fn around(graph: &Graph, skin: &View, eyeballs: &View, marks: Vec<Anchor>) -> Option<Outline> {
    let (at, some) = (
        |mark: usize| marks[mark].blend(&graph.points),
        |list: &[usize]| list.iter().map(|&mark| marks[mark]).collect::<Vec<_>>(),
    );
    let agrees = |opening: &Opening, [from, to]: [usize; 2]| {
        (0.7..1.3).contains(&(opening.width(&graph.points) / (at(from) - at(to)).norm()))
    };
    let eye = |first: usize| {
        let middle = (first..first + 6).map(at).sum::<Vec3>() / 6.0;
        openings::eye(skin, eyeballs, middle.xy().into()).filter(|eye| agrees(eye, [first, first + 3])).or_else(|| {
            Opening::through(
                graph,
                &some(&[0, 1, 2, 3].map(|step| first + step)),
                &some(&[0, 5, 4, 3].map(|step| first + step)),
            )
        })
    };
    let cut = openings::mouth(skin, &graph.distances(&[marks[27]], 400.0), [at(51).y, at(57).y]);
    let lips_part =
        graph.distances(&[marks[51]], 400.0)[crate::graph::corner(&marks[57])] > 1.8 * (at(51) - at(57)).norm();
    let lips = cut
        .filter(|lips| agrees(lips, [48, 54]))
        .or_else(|| Opening::through(graph, &some(&[60, 61, 62, 63, 64]), &some(&[60, 67, 66, 65, 64])))?;
    Some(Outline { eyes: [eye(36)?, eye(42)?], lips, eyes_open: true, lips_part, marks })
}
