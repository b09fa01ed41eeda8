//! The network's points on one rig, as one take's cameras see them.

use mimetic_core::{Anchor, Camera, Pose, Vec3, vertex_normals};
use mimetic_detect::POINTS;
use mimetic_rig::{Anatomy, Gap, Mark, Rig};

use super::features::{Feature, opposites};
use crate::options::{MarkOptions, Options};
pub(crate) use crate::skin::{BLINK, JAW};

/// Activations with one of the atlas's muscles at a level, on both sides.
pub(crate) fn engaged(rig: &Rig, anatomy: &str, level: f64) -> Vec<f64> {
    rig.muscles().iter().map(|muscle| level * f64::from(muscle.anatomy.as_deref() == Some(anatomy))).collect()
}

#[derive(Debug, Clone)]
pub struct Marks {
    pub all: Vec<Mark>,
    /// Those that lie opposite each other across the lips or the lids, the upper first.
    pub openings: Vec<[usize; 2]>,
    pub(crate) features: Vec<Feature>,
    pub(crate) normals: Vec<Vec3>,
    /// For each view, what the network adds to each mark's offset when it looks from there.
    pub(crate) by_view: Vec<Vec<Vec3>>,
    pub(crate) options: MarkOptions,
}

impl Marks {
    pub fn new(rig: &Rig, anatomy: &Anatomy, mut all: Vec<Mark>, options: &Options) -> Self {
        let options = options.guided.marks;
        all.retain(|mark| mark.point < POINTS);
        let features: Vec<Feature> = all.iter().map(|mark| Feature::of(mark.point)).collect();
        let normals = vertex_normals(&rig.mesh.vertices, &rig.mesh.triangles);
        // An edge shows from wherever the face does, whichever way its own skin is turned.
        let normal = |(mark, feature): (&Mark, &Feature)| {
            let own = mark.anchor.blend(&normals).try_normalize(0.0).unwrap_or_default();
            (anatomy.axes[2] + own * if feature.is_contour() { 0.0 } else { options.own_normal }).normalize()
        };
        let opening = |pair: [usize; 2]| {
            let [upper, lower] = pair.map(|point| all.iter().position(|mark| mark.point == point));
            let pair = [upper?, lower?];
            let gap = Gap::between(&rig.mesh, pair.map(|mark| all[mark].anchor), anatomy.axes[1]);
            let moved = engaged(rig, if features[pair[0]] == Feature::Lid { BLINK } else { JAW }, 1.0);
            ((gap.at(&rig.mix(&moved)) - f64::from(gap.rest)).abs() > options.least_parting_mm).then_some(pair)
        };
        Self {
            openings: opposites().filter_map(opening).collect(),
            normals: all.iter().zip(&features).map(normal).collect(),
            by_view: Vec::new(),
            features,
            all,
            options,
        }
    }

    pub fn anchors(&self) -> Vec<Anchor> {
        self.all.iter().map(|mark| mark.anchor).collect()
    }

    pub(crate) fn at_rest(&self, rig: &Rig) -> Vec<Vec3> {
        self.all.iter().map(|mark| mark.anchor.blend(&rig.mesh.vertices)).collect()
    }

    /// The distance between the rig's pupils, in millimetres.
    pub fn eyes_apart(&self, rig: &Rig) -> f32 {
        let irises =
            self.at_rest(rig).into_iter().zip(&self.features).filter(|(_, feature)| **feature == Feature::Iris);
        let irises: Vec<Vec3> = irises.map(|(place, _)| place).collect();
        irises.iter().map(|iris| (iris - irises[0]).norm()).fold(0.0, f32::max)
    }

    /// How firmly each says where the skin is, from 0 to 1. An iris says only where the eye looks.
    pub fn firmness(&self) -> impl Iterator<Item = f32> + '_ {
        let firmness = |feature: &Feature| (self.options.lid_mm / feature.spread(&self.options)).powi(2) as f32;
        self.features.iter().map(move |feature| if *feature == Feature::Iris { 0.0 } else { firmness(feature) })
    }

    /// A mark's usual error, in millimetres on the skin.
    pub(crate) fn spread(&self, mark: usize) -> f64 {
        self.features[mark].spread(&self.options)
    }

    pub(crate) fn offset(&self, view: usize, mark: usize) -> Vec3 {
        self.all[mark].offset + self.by_view.get(view).map_or(Vec3::zeros(), |offsets| offsets[mark])
    }

    /// Keeps each mark at the pixel where it was, when the head and the cameras are placed anew. `places` are the
    /// anchors on the posed rig.
    pub(crate) fn realign(&mut self, places: &[Vec3], [old, new]: [(Pose, &[Camera]); 2]) {
        self.by_view.resize(new.1.len(), vec![Vec3::zeros(); self.all.len()]);
        for view in 0..new.1.len() {
            let change = ((new.1[view].pose * new.0).inverse() * old.1[view].pose * old.0).cast::<f32>();
            for (mark, place) in places.iter().enumerate() {
                let was = place + self.offset(view, mark);
                self.by_view[view][mark] += change.transform_point(&was.into()).coords - was;
            }
        }
    }
}
