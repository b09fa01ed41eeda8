use super::difference::Difference;
use crate::LossType;

pub fn loss_type() -> LossType {
    let about = "Sum of the muscles' squared accelerations. Removes jitter; with a kernel, blinks stay sharp.";
    LossType::new("acceleration", about, |setup| Ok(Box::new(Difference::new(setup, [1.0, -2.0, 1.0]))))
        .on_muscles()
        .robust(0.02, "activation per (1/60 s) squared")
}
