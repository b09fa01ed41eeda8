use super::TrackedPoint;
use super::reprojection::Reprojection;
use crate::{Frame, Loss, LossType, Residuals};

/// A landmark is seen in a picture or, on another mesh, in space.
struct Landmark {
    in_pictures: Reprojection,
    in_space: TrackedPoint,
}

pub fn loss_type() -> LossType {
    let about = "Mean squared miss of the landmarks, as mm at the skin. It does nothing where none are given.";
    let kind = LossType::new("landmark", about, |setup| {
        let points = || setup.points().to_vec();
        Ok(Box::new(Landmark {
            in_pictures: Reprojection { points: points() },
            in_space: TrackedPoint { points: points() },
        }))
    });
    LossType { on_landmarks: true, ..kind.on_points().robust(1.5, "mm") }
}

impl Loss for Landmark {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        self.in_pictures.residuals(frames, out);
        self.in_space.residuals(frames, out);
    }
}
