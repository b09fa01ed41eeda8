use super::PointToSurface;
use crate::LossType;

pub fn loss_type() -> LossType {
    let about = "Squared miss of the gap between the rows of teeth, where both were seen.";
    let kind = LossType::new("teeth", about, |setup| {
        Ok(Box::new(PointToSurface { points: Vec::from_iter(setup.subject.teeth) }))
    });
    LossType { is_for_marks: true, is_of_one_point: true, ..kind.robust(2.0, "mm") }
}
