//! Finds the tongue when it is out: a surface that begins between the lips, and stands in front of the skin.
//!
//! It goes by form alone, so it serves any colour of skin and a monochrome helmet, but needs two cameras.

mod sweep;

use mimetic_core::{Image, Observation, Pose, Vec3};
use mimetic_rig::Rig;
use nalgebra::UnitQuaternion;
use sweep::{View, Window};

use crate::options::TongueOptions;
use crate::pyramid::SCALES;
use crate::{Pictures, Reference, Tracked};

/// Where the lips are apart, as left, up and forward.
struct Opening {
    /// The lower lip's edge and the upper's, from one side to the other.
    edges: Vec<[Vec3; 2]>,
    corner: f32,
}

/// One square millimetre of the tongue, and its height over the skin.
type Cell = (Vec3, f32);

impl Opening {
    fn widest(&self) -> f32 {
        self.edges.iter().map(|[lower, upper]| upper.y - lower.y).fold(0.0, f32::max)
    }

    /// Its box, widened sideways and in height.
    fn around(&self, [sideways, height]: [f32; 2]) -> [[f32; 2]; 2] {
        let corner = |pick: fn(&Vec3, &Vec3) -> Vec3, sign: f32| {
            let corner = self.edges.as_flattened().iter().fold(self.edges[0][0], |corner, edge| pick(&corner, edge));
            [corner.x + sign * (self.corner + sideways), corner.y + sign * height]
        };
        [corner(Vec3::inf, -1.0), corner(Vec3::sup, 1.0)]
    }

    fn holds(&self, place: &Vec3) -> bool {
        let aside = |[lower, _]: &[Vec3; 2]| (lower.x - place.x).abs();
        let nearest = self.edges.iter().min_by(|a, b| aside(a).total_cmp(&aside(b)));
        nearest.is_some_and(|own @ [lower, upper]| {
            aside(own) < self.corner && (lower.y - 1.0..upper.y + 1.0).contains(&place.y)
        })
    }

    /// Whether something reaches past both of its corners, as a hand does and a tongue cannot.
    fn is_covered_by(&self, cells: &[Cell]) -> bool {
        let [least, most] = self.around([0.0; 2]);
        let level = || cells.iter().map(|(place, _)| place).filter(|place| (least[1]..most[1]).contains(&place.y));
        level().any(|place| place.x < least[0]) && level().any(|place| place.x > most[0])
    }

    /// The largest unbroken piece of a `surface` that begins in it.
    fn outgrowth(&self, window: &Window, surface: &Image<[f32; 2]>, options: &TongueOptions) -> Vec<Cell> {
        let mut is_free =
            surface.map(|[height, agreement]| height >= options.least_height_mm && agreement > options.fair);
        let (width, mut largest) = (surface.width, Vec::new());
        for (x, y) in (0..surface.height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            if !(is_free.at(x, y) && surface.at(x, y)[1] > options.sure && self.holds(&window.place(x, y, 0.0))) {
                continue;
            }
            let (mut waiting, mut piece) = (vec![(x, y)], Vec::new());
            is_free.row_mut(y)[x] = false;
            while let Some((x, y)) = waiting.pop() {
                let height = surface.at(x, y)[0];
                piece.push((window.place(x, y, height), height));
                for (x, y) in [(x + 1, y), (x.wrapping_sub(1), y), (x, y + 1), (x, y.wrapping_sub(1))] {
                    let is_inside = x < width && y < surface.height;
                    if is_inside && is_free.at(x, y) && (surface.at(x, y)[0] - height).abs() <= options.most_step_mm {
                        is_free.row_mut(y)[x] = false;
                        waiting.push((x, y));
                    }
                }
            }
            largest = std::cmp::max_by_key(largest, piece, Vec::len);
        }
        largest
    }
}

fn width(cells: &[Cell]) -> f32 {
    let across = || cells.iter().map(|(place, _)| place.x);
    across().fold(f32::MIN, f32::max) - across().fold(f32::MAX, f32::min) + 1.0
}

fn tongue_of(rig: &Rig) -> Option<usize> {
    rig.muscles().iter().position(|muscle| muscle.anatomy.as_deref() == Some("genioglossus"))
}

impl Reference<'_> {
    /// The muscle that [`Tracked::measure_tongue`] sets, if the rig has one and there are cameras enough.
    pub fn tongue(&self) -> Option<usize> {
        tongue_of(self.stage.skin.rig).filter(|_| !self.stage.pairs.is_empty())
    }
}

impl Tracked {
    /// Sets the tongue's activation, and forgets what was measured of the skin that it hides.
    pub fn measure_tongue(&mut self, reference: &Reference, pictures: Pictures) {
        let (stage, Some(muscle)) = (&reference.stage, reference.tongue()) else { return };
        self.state.activations[muscle] = 0.0;
        let (rig, anatomy, options) = (stage.skin.rig, stage.skin.anatomy, &stage.options().tongue);
        let Some(lips) = anatomy.seams.iter().find(|seam| seam.name == "lips") else { return };
        let mix = rig.mix(&self.state.activations);
        let posed = |vertex: u32| anatomy.local(&rig.posed_vertex(&mix, vertex));
        let opening =
            Opening { edges: lips.edges.iter().map(|pair| pair.map(posed)).collect(), corner: options.corner_mm };
        if self.status.cameras() < 2 || opening.widest() < options.least_gap_mm {
            return;
        }
        let axes = UnitQuaternion::from_basis_unchecked(&anatomy.axes.map(|axis| axis.cast::<f64>()));
        let to_capture = stage.head().pose(&self.state.slip) * Pose::from_parts(anatomy.centre.cast().into(), axes);
        let skin: Vec<Vec3> = stage.fine.basis.positions(&mix).iter().map(|point| anatomy.local(point)).collect();
        let scale = (0..SCALES).find(|&scale| stage.pixel_mm(scale) >= options.pixel_mm).unwrap_or(SCALES - 1);
        let view = |view: usize| {
            Some(View {
                camera: &stage.cameras[view],
                picture: &pictures[view]?.brightness[scale],
                level: stage.level + scale,
            })
        };
        let look = |[first, second]: [usize; 2]| {
            let views = [view(first)?, view(second)?];
            let within = |around: [f32; 2], lowest: f32| {
                let window = Window::new(opening.around(around), &skin);
                opening.outgrowth(&window, &window.surface(&views, &to_capture, lowest, options), options)
            };
            // Most frames have nothing there, which a look at the opening alone shows far sooner.
            (!within([3.0; 2], 0.0).is_empty()).then(|| within(options.around_mm, options.heights_mm[0]))
        };
        let found = stage.pairs.iter().copied().filter_map(look).max_by_key(Vec::len).unwrap_or_default();
        let (area, [least, whole]) = (found.len() as f32, options.areas_mm2);
        if area > least && area > options.least_thickness_mm * width(&found) && !opening.is_covered_by(&found) {
            self.state.activations[muscle] =
                ((area.sqrt() - least.sqrt()) / (whole.sqrt() - least.sqrt())).min(1.0).into();
            self.forget_behind(&found, &skin, options);
        }
    }

    /// `skin` has the places of the first observations. The marks after them stay, since the landmark network's guess
    /// at a hidden lip is better than none.
    fn forget_behind(&mut self, tongue: &[Cell], skin: &[Vec3], options: &TongueOptions) {
        let least = options.hiding_share * tongue.iter().map(|(_, height)| *height).fold(0.0, f32::max);
        for (seen, place) in self.observations.iter_mut().zip(skin) {
            let hides = |(cell, height): &Cell| {
                *height >= least && (cell - place).xy().norm() < options.shadow_mm + options.shadow_share * height
            };
            if tongue.iter().any(hides) {
                *seen = Observation::default();
            }
        }
    }
}
