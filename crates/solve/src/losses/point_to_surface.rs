use crate::{Frame, Loss, LossType, Residuals};

pub struct PointToSurface {
    pub points: Vec<usize>,
}

pub fn loss_type() -> LossType {
    let about = "Mean squared distance from the rig's skin to each frame's stereo depth. Skin may slide along it.";
    LossType::new("point_to_surface", about, |setup| Ok(Box::new(PointToSurface { points: setup.points().to_vec() })))
        .on_points()
        .robust(0.5, "mm")
}

impl Loss for PointToSurface {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for &point in &self.points {
            let surface = &frames[0].observations[point].surface;
            if surface.confidence > 0.0 {
                let normal = (surface.normal * surface.confidence.sqrt()).cast::<f64>();
                out.on_point(
                    point,
                    [normal.dot(&(frames[0].positions[point] - surface.position.cast()))],
                    [normal.into()],
                );
            }
        }
    }
}
