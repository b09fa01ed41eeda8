//! The surface before the mouth, wherever it is: two views are compared at each of many heights over the skin.

use mimetic_core::filter::box_mean;
use mimetic_core::{Camera, Image, Pose, Vec3, to_level};

use crate::options::TongueOptions;

/// The skin's form is sampled this many cells apart. A cell is a square millimetre.
const LATTICE: usize = 4;

/// A patch of the face, seen from straight ahead. Its space is left, up and forward.
pub struct Window {
    corner: [f32; 2],
    /// How far forward the skin is in each cell. The mouth is covered over.
    skin: Image,
}

/// One camera's picture, halved `level` times.
pub struct View<'a> {
    pub camera: &'a Camera,
    pub picture: &'a Image,
    pub level: usize,
}

fn widely(image: &Image) -> Image {
    box_mean::<2>(&box_mean::<2>(image))
}

/// Fine detail, at an even contrast.
fn grain(seen: &Image, noise: f32) -> Image {
    let detail = seen.zip(&box_mean::<1>(seen), |own, mean| own - mean);
    let contrast = box_mean::<1>(&detail.map(|own| own * own));
    detail.zip(&contrast, |own, contrast| own / (contrast + noise * noise).sqrt())
}

impl Window {
    /// Between two corners, over these points of the skin.
    pub fn new([least, most]: [[f32; 2]; 2], points: &[Vec3]) -> Self {
        let [width, height] = [0, 1].map(|axis| (most[axis] - least[axis]).clamp(12.0, 160.0) as usize);
        let forward = |x: usize, y: usize| {
            let [x, y] = [least[0] + (LATTICE * x) as f32, least[1] + (LATTICE * y) as f32];
            let weight = |point: &Vec3| ((point.x - x).powi(2) + (point.y - y).powi(2) + 9.0).powi(-3);
            let [sum, total] =
                points.iter().fold([0.0; 2], |sum, point| [sum[0] + weight(point) * point.z, sum[1] + weight(point)]);
            sum / total
        };
        let lattice = Image::from_fn(width / LATTICE + 2, height / LATTICE + 2, forward);
        let skin =
            Image::from_fn(width, height, |x, y| lattice.sample(x as f32 / LATTICE as f32, y as f32 / LATTICE as f32));
        Self { corner: least, skin }
    }

    pub fn place(&self, x: usize, y: usize, height: f32) -> Vec3 {
        Vec3::new(self.corner[0] + x as f32, self.corner[1] + y as f32, self.skin.at(x, y) + height)
    }

    /// Gives a view's picture, as it would lie on the window at any height.
    fn picture<'a>(
        &self,
        view: &'a View,
        to_capture: &Pose,
        options: &TongueOptions,
    ) -> impl Fn(f32) -> Image + use<'a> {
        // A place moves through a picture so evenly that three heights tell the rest.
        let [low, high] = options.heights_mm;
        let pixels = Image::from_fn(self.skin.width, self.skin.height, |x, y| {
            [low, (low + high) / 2.0, high].map(|height| {
                let point = to_capture.transform_point(&self.place(x, y, height).cast().into());
                view.camera.project(&point.coords).map(|along| to_level(along as f32, view.level))
            })
        });
        move |height| {
            let at = 2.0 * (height - low) / (high - low) - 1.0;
            let shares = [at * (at - 1.0) / 2.0, 1.0 - at * at, at * (at + 1.0) / 2.0];
            pixels.map(|[low, middle, high]| {
                let [x, y] =
                    [0, 1].map(|axis| shares[0] * low[axis] + shares[1] * middle[axis] + shares[2] * high[axis]);
                view.picture.sample(x, y)
            })
        }
    }

    /// For each cell, the height from `lowest` up at which the views agree best, and their correlation there.
    pub fn surface(
        &self,
        views: &[View; 2],
        to_capture: &Pose,
        lowest: f32,
        options: &TongueOptions,
    ) -> Image<[f32; 2]> {
        let pictures = views.each_ref().map(|view| self.picture(view, to_capture, options));
        let darkest = pictures.each_ref().map(|picture| {
            let mut pixels = picture(0.0).pixels;
            let quartile = pixels.len() * 3 / 4;
            *pixels.select_nth_unstable_by(quartile, f32::total_cmp).1 * options.least_light
        });
        let mut best = self.skin.map(|_| [0.0, -1.0]);
        let heights = (0..).map(|step| lowest + options.step_mm * step as f32);
        for height in heights.take_while(|height| *height <= options.heights_mm[1]) {
            let seen = pictures.each_ref().map(|picture| picture(height));
            let [a, b] = seen.each_ref().map(|seen| grain(seen, options.noise));
            let (shared, whole) = (widely(&a.zip(&b, |a, b| a * b)), widely(&a.zip(&b, |a, b| (a * a + b * b) / 2.0)));
            for (at, best) in best.pixels.iter_mut().enumerate() {
                let agreement = shared.pixels[at] / (whole.pixels[at] + 0.01);
                if agreement > best[1] && (0..2).all(|view| seen[view].pixels[at] > darkest[view]) {
                    *best = [height, agreement];
                }
            }
        }
        best
    }
}
