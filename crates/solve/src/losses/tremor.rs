use super::difference::Difference;
use crate::LossType;

/// Noise shakes the jaw as much as a lid, and only the jaw can be steadied much without dulling it.
pub fn loss_type() -> LossType {
    let about =
        "Sum of the muscles' squared accelerations, each by how far it moves the skin. Only where the network guides.";
    let kind = LossType::new("tremor", about, |setup| {
        let motions = setup.subject.motions();
        Ok(Box::new(Difference::new(setup, [1.0, -2.0, 1.0]).weighed(|muscle| motions[muscle].sqrt())))
    });
    LossType { is_for_marks: true, ..kind.on_muscles().robust(0.02, "mm per (1/60 s) squared") }
}
