use crate::{Frame, Loss, LossType, Residuals};

pub struct Reprojection {
    pub points: Vec<usize>,
}

pub fn loss_type() -> LossType {
    let about = "Mean squared miss in the two pictures that show each point best, as mm at the skin.";
    LossType::new("reprojection", about, |setup| Ok(Box::new(Reprojection { points: setup.points().to_vec() })))
        .on_points()
        .robust(0.5, "mm")
}

impl Loss for Reprojection {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        let frame = &frames[0];
        for &point in &self.points {
            let seen = &frame.observations[point];
            for view in seen.views.iter().filter(|view| view.confidence > 0.0) {
                let camera = &frame.cameras[usize::from(view.camera)];
                let pixel_size = camera.to_local(&seen.position.cast()).z / camera.lens.focal[0];
                let gain = pixel_size * (f64::from(view.confidence) / frame.cameras.len().min(2) as f64).sqrt();
                let (pixel, slope) = camera.project_with_slope(&frame.positions[point]);
                let miss = [0, 1].map(|axis| gain * (pixel[axis] - f64::from(view.pixel[axis])));
                out.on_point(point, miss, (slope * gain).transpose().into());
            }
        }
    }
}
