use mimetic_core::Vec3d;

use crate::{Frame, Loss, LossType, Residuals};

pub struct TrackedPoint {
    pub points: Vec<usize>,
}

pub fn loss_type() -> LossType {
    let about = "Mean squared distance from the rig's skin to the triangulated points, by their confidence.";
    LossType::new("tracked_point", about, |setup| Ok(Box::new(TrackedPoint { points: setup.points().to_vec() })))
        .on_points()
        .robust(0.5, "mm")
}

impl Loss for TrackedPoint {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for &point in &self.points {
            let seen = &frames[0].observations[point];
            if seen.confidence() > 0.0 {
                let (miss, rows) = (frames[0].positions[point] - seen.position.cast(), seen.certainty_matrix());
                out.on_point(point, rows.map(|row| miss.dot(&Vec3d::from(row))), rows);
            }
        }
    }
}
