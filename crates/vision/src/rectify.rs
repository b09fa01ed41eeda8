use mimetic_core::{Camera, Image, Vec3d, to_level};
use nalgebra::Matrix3;
use rayon::prelude::*;

/// Two ideal cameras in place of the real ones, in which a point keeps its row.
///
/// Rows run along the baseline, so a pair that is mounted one above the other is turned on its side.
#[derive(Debug, Clone)]
pub struct Rectified {
    pub width: usize,
    pub height: usize,
    /// From capture space to the ideal cameras' axes.
    rotation: Matrix3<f64>,
    origin: Vec3d,
    baseline: f64,
    focal: f64,
    /// Each view's principal point; they share its row.
    centres: [[f64; 2]; 2],
    drift: Option<Drift>,
}

/// How much lower the views show things than the calibration says: a polynomial, in heights of the picture.
#[derive(Debug, Clone, Default)]
pub struct Drift(pub [f64; Self::TERMS]);

impl Drift {
    pub const TERMS: usize = 8;

    /// The second view takes all that it can. The first takes what changes with depth.
    pub fn terms(view: usize, pixel: [f64; 2], size: [usize; 2]) -> [f64; Self::TERMS] {
        let [x, y] = [0, 1].map(|axis| 2.0 * (pixel[axis] + 0.5) / size[axis] as f64 - 1.0);
        [[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, x, x * y], [1.0, x, y, x * y, x * x, y * y, 0.0, 0.0]][view]
    }
}

impl Rectified {
    /// For pictures halved `level` times. The size is a multiple of `multiple`.
    pub fn new(cameras: &[Camera; 2], level: usize, multiple: usize) -> Self {
        let origin = cameras[0].position();
        let between = cameras[1].position() - origin;
        let gaze: Vec3d = cameras.iter().map(|camera| camera.pose.rotation.inverse() * Vec3d::z()).sum();
        let (across, down) = (between.normalize(), gaze.cross(&between).normalize());
        let rotation = Matrix3::from_columns(&[across, down, across.cross(&down)]).transpose();
        let focal = cameras[0].lens.focal[0] / f64::from(1 << level);

        let bounds = cameras.each_ref().map(|camera| {
            let [width, height] = camera.size.map(|length| length as f64 - 1.0);
            // A corner that a strong lens throws far out would swell the picture for nothing.
            let limit = 0.9 * width.hypot(height) / camera.lens.focal[0];
            let border = (0..9).map(|k| [f64::from(k % 3) / 2.0 * width, f64::from(k / 3) / 2.0 * height]);
            let rays = border.map(|pixel| rotation * (camera.pose.rotation.inverse() * camera.lens.ray(pixel)));
            let places: Vec<_> =
                rays.map(|ray| (ray.xy() / ray.z.max(0.1)).map(|t| t.min(limit).max(-limit)) * focal).collect();
            places.iter().fold((places[4], places[4]), |(least, most), place| (least.inf(place), most.sup(place)))
        });
        let (top, bottom) = (bounds[0].0.y.max(bounds[1].0.y), bounds[0].1.y.min(bounds[1].1.y));
        let span = bounds.iter().map(|(least, most)| most.x - least.x).fold(0.0, f64::max);
        let whole = |length: f64| (length as usize).max(16).next_multiple_of(multiple);
        Self {
            width: whole(span),
            height: whole(bottom - top),
            rotation,
            origin,
            baseline: between.norm(),
            focal,
            centres: bounds.map(|(least, _)| [-least.x, -top]),
            drift: None,
        }
    }

    /// Removes this drift too from the views that are redrawn after.
    pub fn correct(&mut self, more: &Drift) {
        self.drift.get_or_insert_default().0.iter_mut().zip(more.0).for_each(|(term, more)| *term += more);
    }

    /// How many rows lower than the calibration says a view shows this pixel.
    #[inline]
    fn sag(&self, view: usize, pixel: [f64; 2]) -> f64 {
        self.drift.as_ref().map_or(0.0, |drift| {
            let terms = Drift::terms(view, pixel, [self.width, self.height]);
            terms.iter().zip(drift.0).map(|(term, size)| term * size).sum::<f64>() * self.height as f64
        })
    }

    pub fn scaled(&self, factor: f64) -> Self {
        Self { origin: self.origin * factor, baseline: self.baseline * factor, ..self.clone() }
    }

    /// The same cameras, for pictures halved `levels` more times.
    pub fn coarser(&self, levels: usize) -> Self {
        Self {
            width: self.width >> levels,
            height: self.height >> levels,
            focal: self.focal / f64::from(1 << levels),
            centres: self.centres.map(|centre| centre.map(|at| f64::from(to_level(at as f32, levels)))),
            ..self.clone()
        }
    }

    /// One view's picture, halved `level` times, redrawn. Only outside the original is it exactly 0.
    pub fn redraw(&self, view: usize, camera: &Camera, picture: &Image, level: usize) -> Image {
        let to_camera = camera.pose.rotation.to_rotation_matrix() * self.rotation.transpose();
        let ([centre_x, centre_y], reach) = (self.centres[view], camera.lens.reach());
        let mut image = Image::filled(self.width, self.height, 0.0);
        image.pixels.par_chunks_mut(self.width).enumerate().for_each(|(y, row)| {
            for (x, out) in row.iter_mut().enumerate() {
                let (x, y) = (x as f64, y as f64);
                let ray = to_camera * Vec3d::new(x - centre_x, y + self.sag(view, [x, y]) - centre_y, self.focal);
                let [x, y] = camera.lens.pixel(&ray).map(|at| to_level(at as f32, level));
                if ray.xy().norm() < reach * ray.z && picture.contains(x, y) {
                    *out = picture.sample(x, y).max(1e-6);
                }
            }
        });
        image
    }

    /// The first view's column less the second's, for a point at this depth.
    pub fn disparity_at(&self, depth: f64) -> f64 {
        self.focal * self.baseline / depth + self.centres[0][0] - self.centres[1][0]
    }

    pub fn baseline(&self) -> f64 {
        self.baseline
    }

    /// The point of capture space at a pixel of the first view, unless it is at or past infinity.
    pub fn point(&self, x: usize, y: usize, disparity: f32) -> Option<Vec3d> {
        let parallax = f64::from(disparity) - self.disparity_at(f64::INFINITY);
        let (x, y) = (x as f64, y as f64);
        let ray = Vec3d::new(x - self.centres[0][0], y + self.sag(0, [x, y]) - self.centres[0][1], self.focal);
        (parallax > 0.5).then(|| self.origin + self.rotation.tr_mul(&ray) * (self.baseline / parallax))
    }

    /// The first view's pixel for a point of capture space.
    #[inline]
    pub fn pixel(&self, point: &Vec3d) -> [f32; 2] {
        let local = self.rotation * (point - self.origin);
        let [x, y] = [0, 1].map(|axis| local[axis] * self.focal / local.z.max(1e-6) + self.centres[0][axis]);
        [x as f32, (y - self.sag(0, [x, y])) as f32]
    }
}

/// A disparity map at twice the size. Where neighbours disagree, the nearest one is kept.
pub fn doubled(disparity: &Image) -> Image {
    Image::from_fn(disparity.width * 2, disparity.height * 2, |x, y| {
        let nearest = disparity.at(x / 2, y / 2);
        let blended = disparity.sample(to_level(x as f32, 1), to_level(y as f32, 1));
        2.0 * if (blended - nearest).abs() < 0.75 { blended } else { nearest }
    })
}
