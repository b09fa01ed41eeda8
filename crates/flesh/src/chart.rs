//! One flat map for every face, on which an eye or a mouth is always at the same place.

use mimetic_core::{Vec3, ease};
use nalgebra::{DMatrix, Matrix2, Vector2};

/// Left and up, in about millimetres of skin.
pub type Place = Vector2<f32>;

/// The chart's length for a radian, as seen from the middle of the head.
pub const RADIAN: f32 = 85.0;
/// Flesh lies within this ellipse: its middle, and its half axes.
const OUTLINE: [[f32; 2]; 2] = [[0.0, -10.0], [106.0, 102.0]];
/// And outside this one and its mirror image.
const EYE: [[f32; 2]; 2] = [[31.0, 43.0], [21.0, 13.0]];

/// Pairs of landmarks on the right and the left, with the left one's place. A pair of a middle one is itself.
pub const PINS: [([usize; 2], [f32; 2]); 9] = [
    ([36, 45], [44.0, 42.0]),
    ([39, 42], [19.0, 44.0]),
    ([19, 24], [32.0, 61.0]),
    ([33, 33], [0.0, -3.0]),
    ([48, 54], [25.0, -23.0]),
    ([62, 62], [0.0, -21.0]),
    ([8, 8], [0.0, -54.0]),
    ([4, 12], [76.0, -38.0]),
    ([1, 15], [99.0, 34.0]),
];

/// About how far a place is outside an ellipse.
fn outside([middle, axes]: [[f32; 2]; 2], place: Place) -> f32 {
    let from_middle = place - Place::from(middle);
    let scaled = from_middle.component_div(&Place::from(axes)).norm();
    if scaled == 0.0 { -axes[1] } else { from_middle.norm() * (1.0 - 1.0 / scaled) }
}

/// 1 where flesh is free, easing to 0 at the eyes and at its outline.
pub fn freedom(place: Place) -> f32 {
    let rise = |distance: f32| 2.0 * ease(-12.0, 12.0, distance.max(0.0)) - 1.0;
    rise(-outside(OUTLINE, place)) * rise(outside(EYE, place.abs().x * Place::x() + place.y * Place::y()))
}

/// Rows of places this far apart that make equal triangles, over the outline and a `margin` around it.
pub fn spread(spacing: f32, margin: f32) -> Vec<(Place, [i32; 2])> {
    let reach = ((OUTLINE[1][0] + margin) * 1.6 / spacing) as i32;
    let cells = (-reach..=reach).flat_map(|row| (-reach..=reach).map(move |column| [column, row]));
    let place = |[column, row]: [i32; 2]| {
        Place::from(OUTLINE[0]) + Place::new(column as f32 + 0.5 * row as f32, row as f32 * 0.75f32.sqrt()) * spacing
    };
    cells.map(|cell| (place(cell), cell)).filter(|(place, _)| outside(OUTLINE, *place) < margin).collect()
}

/// The chart, laid on one face.
pub struct Chart {
    pub centre: Vec3,
    pins: Vec<Place>,
    /// A thin-plate spline from the chart to bearings, less the identity: a row for each pin, then three more.
    spline: DMatrix<f32>,
}

fn spline_terms(pins: &[Place], place: Place) -> impl Iterator<Item = f32> {
    let bend = move |pin: &Place| {
        let apart = ((place - pin) / RADIAN).norm_squared();
        0.5 * apart * (apart + 1e-12).ln()
    };
    pins.iter().map(bend).chain([1.0, place.x / RADIAN, place.y / RADIAN])
}

impl Chart {
    /// From 68 landmarks in face space. Nothing, if they would fold it.
    pub fn new(landmarks: &[Vec3]) -> Option<Self> {
        let centre = Vec3::new(0.0, -45.0, -75.0);
        let mut chart = Self { centre, pins: Vec::new(), spline: DMatrix::zeros(0, 2) };
        let mut bearings = Vec::new();
        for ([right, left], [x, y]) in PINS {
            for (landmark, x) in [(left, x), (right, -x)].into_iter().take(if left == right { 1 } else { 2 }) {
                chart.pins.push(Place::new(x, y));
                bearings.push(chart.bearing(landmarks[landmark]));
            }
        }
        let count = chart.pins.len();
        let mut system = DMatrix::<f32>::zeros(count + 3, count + 3);
        for (row, pin) in chart.pins.iter().enumerate() {
            for (column, term) in spline_terms(&chart.pins, *pin).enumerate() {
                (system[(row, column)], system[(column, row)]) = (term, term);
            }
        }
        let moves = DMatrix::from_fn(count + 3, 2, |row, axis| {
            bearings.get(row).map_or(0.0, |to| (to - chart.pins[row])[axis])
        });
        // An odd face gets a stiffer spline, which follows its landmarks less closely.
        for smoothing in [0.01, 0.1, 1.0, 10.0] {
            (0..count).for_each(|pin| system[(pin, pin)] = smoothing);
            chart.spline = system.clone().lu().solve(&moves)?;
            if spread(8.0, 8.0).iter().all(|(place, _)| chart.stretch(*place).determinant() > 0.2) {
                return Some(chart);
            }
        }
        None
    }

    /// Where a point lies as seen from the centre, with straight ahead at the origin.
    pub fn bearing(&self, point: Vec3) -> Place {
        let ray = point - self.centre;
        ray.xy().try_normalize(1e-6).unwrap_or(Place::x()) * ray.xy().norm().atan2(ray.z) * RADIAN
    }

    /// The reverse, as a unit vector.
    pub fn ray(bearing: Place) -> Vec3 {
        let (sine, cosine) = (bearing.norm() / RADIAN).sin_cos();
        (bearing.try_normalize(1e-6).unwrap_or_default() * sine).push(cosine)
    }

    pub fn bearing_at(&self, place: Place) -> Place {
        let terms = spline_terms(&self.pins, place).enumerate();
        terms.fold(place, |sum, (row, term)| sum + Place::new(self.spline[(row, 0)], self.spline[(row, 1)]) * term)
    }

    fn stretch(&self, place: Place) -> Matrix2<f32> {
        let here = self.bearing_at(place);
        Matrix2::from_columns(&[Place::x(), Place::y()].map(|step| self.bearing_at(place + step) - here))
    }

    /// Nothing, for a point far from the face.
    pub fn place(&self, point: Vec3) -> Option<Place> {
        let bearing = self.bearing(point);
        let mut place = bearing;
        for _ in 0..20 {
            let miss = self.bearing_at(place) - bearing;
            if miss.norm() < 2e-3 {
                return Some(place);
            }
            place -= (self.stretch(place).try_inverse()? * miss).cap_magnitude(20.0);
        }
        None
    }
}
