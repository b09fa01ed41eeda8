//! The schema of the `[tissue]` table.

use mimetic_core::document::Node;
use mimetic_core::{Result, Vec3, ease};

use crate::head::{Head, STATIONS};

const REGIONS: [&str; 5] = ["brows", "nose", "cheeks", "lips", "jaw"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Material {
    /// In an average head's millimetres.
    thickness: f32,
    /// How much thicker it is in the middle of the cheek.
    fat: f32,
    /// The shear modulus, in kPa.
    pub stiffness: f32,
    /// The bulk modulus over that.
    pub bulk: f32,
    /// How hard the bone holds the flesh from sliding, in kPa for each millimetre.
    pub grip: f32,
    /// Of a muscle of strength 1, in mN for each millimetre.
    pub muscle: f32,
    regions: [f32; 5],
}

impl Material {
    pub fn parse(table: &Node) -> Result<Self> {
        table.allow(&[&["thickness", "fat", "stiffness", "bulk", "grip", "muscle"][..], &REGIONS].concat())?;
        let number = |key: &str, least: f64, most: f64| {
            Ok::<_, mimetic_core::Error>(table.require(key)?.number_within(least, most)? as f32)
        };
        let mut regions = [1.0; 5];
        for (factor, name) in regions.iter_mut().zip(REGIONS) {
            *factor = number(name, 0.1, 20.0)?;
        }
        Ok(Self {
            thickness: number("thickness", 2.0, 12.0)?,
            fat: number("fat", 0.0, 20.0)?,
            stiffness: number("stiffness", 0.5, 100.0)?,
            bulk: number("bulk", 2.0, 200.0)?,
            grip: number("grip", 0.01, 20.0)?,
            muscle: number("muscle", 10.0, 10_000.0)?,
            regions,
        })
    }

    /// At a point of face space. It is thickest in the cheeks, and half as much so around the mouth and chin.
    pub(super) fn thickness_at(&self, head: &Head, point: Vec3) -> f32 {
        let [corner, eye, ear, chin] =
            if point.x > 0.0 { [54, 45, 14, 8] } else { [48, 36, 2, 8] }.map(|mark| head.mark(mark));
        let cheek = corner * 0.52 + eye * 0.26 + ear * 0.22;
        self.thickness
            + self.fat
                * ease(58.0, 12.0, (point - cheek).norm())
                    .max(0.55 * ease(55.0, 25.0, (point - head.mark(57).lerp(&chin, 0.15)).norm()))
    }

    /// The shear modulus at a point of face space.
    pub(super) fn stiffness_at(&self, head: &Head, point: Vec3) -> f32 {
        let (mouth, nose) = (head.outline.lips.middle(STATIONS / 2, &head.graph.points), head.mark(29));
        let within = |centre: Vec3, size: [f32; 2]| {
            ease(1.3, 0.7, ((point.x - centre.x) / size[0]).hypot((point.y - centre.y) / size[1]))
        };
        let [brows, on_nose, cheeks, lips, jaw] = self.regions;
        let layers = [
            (brows, ease(-5.0, 10.0, point.y)),
            (jaw, ease(mouth.y - 5.0, mouth.y - 25.0, point.y)),
            (lips, within(mouth, [0.65 * head.outline.lips.width(&head.graph.points), 15.0])),
            (on_nose, within(nose, [14.0, 26.0])),
        ];
        self.stiffness * layers.iter().fold(cheeks, |under, (factor, share)| under + (factor - under) * share)
    }
}
