//! Where the eyes of a head in any units and any square orientation might be.

use mimetic_core::Vec3;
use nalgebra::{Matrix3, Rotation3, Similarity3, UnitQuaternion};

use super::EYES_APART;
use super::view::View;
use crate::graph::{Graph, best_by, bounds};

/// Into face space, given the head's left, up and forward.
pub fn face_space(axes: [Vec3; 3], between_eyes: Vec3, scale: f32) -> Similarity3<f32> {
    let turn = UnitQuaternion::from(Rotation3::from_matrix_unchecked(Matrix3::from_columns(&axes).transpose()));
    Similarity3::from_parts((turn * between_eyes * -scale).into(), turn, scale)
}

/// All 24, the usual ones first.
pub fn orientations() -> impl Iterator<Item = [Vec3; 3]> {
    let ups = [Vec3::y(), Vec3::z(), -Vec3::y(), -Vec3::z(), Vec3::x(), -Vec3::x()];
    let forwards = [Vec3::z(), -Vec3::y(), -Vec3::z(), Vec3::y(), Vec3::x(), -Vec3::x()];
    let pairs = ups.into_iter().flat_map(move |up| forwards.map(|forward| [up.cross(&forward), up, forward]));
    pairs.filter(|[left, ..]| left.norm() > 0.5)
}

/// The centre and the width of a piece that is about as high as it is wide, as an eyeball is.
pub fn round_piece(points: impl Iterator<Item = Vec3>) -> Option<(Vec3, f32)> {
    let (least, most) = bounds(points);
    let size = most - least;
    ((0.45..2.2).contains(&(size.y / size.x)) && (0.2..2.4).contains(&(size.z / size.x)))
        .then(|| ((least + most) / 2.0, size.x))
}

/// Guesses from pairs of eyeballs, then from a nose.
pub fn guesses<'a>(graph: &'a Graph, pieces: &'a [Vec<usize>]) -> impl Iterator<Item = Similarity3<f32>> + 'a {
    let turned = |axes: [Vec3; 3]| -> Vec<Vec3> {
        graph.points.iter().map(|point| Vec3::from(axes.map(|axis| axis.dot(point)))).collect()
    };
    let space = |axes: [Vec3; 3], (middle, apart): (Vec3, f32)| {
        face_space(axes, Matrix3::from_columns(&axes) * middle, EYES_APART / apart)
    };
    let all = move |axes: [Vec3; 3], found: Vec<(Vec3, f32)>| found.into_iter().map(move |found| space(axes, found));
    let by_eyeballs = orientations().flat_map(move |axes| all(axes, eyeballs(&turned(axes), pieces)));
    by_eyeballs
        .chain(orientations().flat_map(move |axes| all(axes, above_nose(&turned(axes), graph).unwrap_or_default())))
}

/// For the largest mirrored pairs, the point between them and how far apart they are.
fn eyeballs(points: &[Vec3], pieces: &[Vec<usize>]) -> Vec<(Vec3, f32)> {
    let round =
        |piece: &Vec<usize>| round_piece(piece.iter().map(|&point| points[point])).filter(|_| piece.len() >= 12);
    let mut balls: Vec<(Vec3, f32)> = pieces.iter().filter_map(round).collect();
    balls.sort_by(|a, b| b.1.total_cmp(&a.1));
    balls.truncate(40);
    let pair = |(left, width): &(Vec3, f32), (right, other): &(Vec3, f32)| {
        let apart = left - right;
        let is_pair = (0.15..1.0).contains(&(width / apart.x))
            && (other / width - 1.0).abs() < 0.2
            && apart.yz().norm() < 0.2 * apart.x;
        is_pair.then(|| ((left + right) / 2.0 + Vec3::z() * 0.4 * *width, apart.x))
    };
    balls.iter().filter_map(|left| balls.iter().find_map(|right| pair(left, right))).take(3).collect()
}

/// The same, from whatever on the midline stands out on all sides.
fn above_nose(points: &[Vec3], graph: &Graph) -> Option<Vec<(Vec3, f32)>> {
    let (least, most) = bounds(points.iter().copied());
    let pitch = (most - least).xy().max() / 700.0;
    let view = View::new(
        points,
        graph.triangles.clone(),
        [least.xy().into(), most.xy().into()],
        Some(pitch).filter(|pitch| pitch.is_normal())?,
    );
    let span = |y: f32| {
        let mut drawn = view.steps(least.x, most.x).filter(|&x| view.at(x, y).is_some());
        let first = drawn.next()?;
        drawn.last().map(|last| ((first + last) / 2.0, last - first))
    };
    let nose = |y: f32| {
        // The ears and the shoulders are lower than this.
        let (x, width) = span(y + 0.42 * span(y)?.1)?;
        let around = [(0.16, 0.0), (-0.16, 0.0), (0.0, -0.12), (0.0, 0.22)]
            .map(|(dx, dy)| view.height(x + dx * width, y + dy * width));
        let rise = (view.height(x, y) - around.into_iter().fold(f32::MIN, f32::max)) / width;
        (around.iter().all(|height| height.is_finite()) && rise > 0.01).then_some((rise, x, y, width))
    };
    let (_, x, y, width) = best_by(view.steps(most.y, least.y).filter_map(nose), |found| found.0)?;
    // On a muzzle it is the lips that stand out, and the eyes are further up.
    let eyes =
        |(up, apart): (f32, f32)| Some((view.at(x, y + up * width)?.at - Vec3::z() * 0.1 * width, apart * width));
    Some([(0.23, 0.42), (0.38, 0.48), (0.53, 0.48), (0.68, 0.52)].into_iter().filter_map(eyes).collect())
}
