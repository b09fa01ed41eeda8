// A `mimetic` command with one more loss. Try it with
//
//     cargo run --release --example custom_loss -- losses
//
// and use it with a table like this in a configuration:
//
//     [[loss]]
//     type = "ceiling"
//     muscles = "zygomaticus_major"
//     limit = 0.6

use std::process::ExitCode;

use mimetic::{Frame, Loss, LossType, Registry, Residuals, Setup, Variable};

struct Ceiling {
    muscles: Vec<usize>,
    limit: f64,
}

impl Loss for Ceiling {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for &muscle in &self.muscles {
            let excess = frames[0].activations()[muscle] - self.limit;
            if excess > 0.0 {
                out.squared(excess, &[(Variable::muscle(muscle), 1.0)]);
            }
        }
    }
}

fn build(setup: &Setup) -> Result<Box<dyn Loss>, String> {
    Ok(Box::new(Ceiling { muscles: setup.muscles().to_vec(), limit: setup.number("limit") }))
}

pub fn ceiling() -> LossType {
    LossType::new("ceiling", "Keeps muscles under a limit.", build).on_muscles().number(
        "limit",
        0.5,
        "the highest activation that costs nothing",
    )
}

pub fn main() -> ExitCode {
    mimetic::run(&Registry::built_in().with(ceiling()), std::env::args_os())
}
