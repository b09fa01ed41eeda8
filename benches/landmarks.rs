//! One network on one thread, for against_litert.py: `landmarks FILE SIZE OUTPUT=LENGTH...` prints its milliseconds.

use std::time::Instant;

use mimetic_detect::Network;

const RUNS: usize = 300;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [file, size, outputs @ ..] = &arguments[..] else {
        return println!("usage: landmarks FILE SIZE OUTPUT=LENGTH...");
    };
    let outputs =
        outputs.iter().filter_map(|own| own.split_once('=')).map(|(name, length)| (name, length.parse().unwrap()));
    let size: usize = size.parse().unwrap();
    let network = Network::load(file.as_ref(), size, &Vec::from_iter(outputs)).unwrap();
    let input = Vec::from_iter((0..size * size * 3).map(|at| (at % 251) as f32 / 251.0));
    let run = |_| {
        let began = Instant::now();
        std::hint::black_box(network.run(&input));
        began.elapsed().as_secs_f64() * 1000.0
    };
    println!("{}", mimetic_core::median((0..RUNS).map(run)).unwrap());
}
