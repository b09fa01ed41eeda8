//! End-to-end tests: the real binary, on takes rendered from the demo's head.

mod batch;
mod custom_loss;
mod demo;
mod export;
mod footage;
mod inspect;
mod points;
mod shoot;
