use super::difference::Difference;
use crate::LossType;

pub fn loss_type() -> LossType {
    let about = "Sum of the muscles' squared speeds. Holds a curve still where little is measured.";
    LossType::new("velocity", about, |setup| Ok(Box::new(Difference::new(setup, [-1.0, 1.0]))))
        .on_muscles()
        .robust(0.02, "activation per 1/60 s")
}
