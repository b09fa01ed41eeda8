pub struct Adam {
    /// The running mean of each parameter's gradient, and of its square.
    moments: Vec<[f64; 2]>,
    steps: i32,
}

impl Adam {
    pub fn new(parameters: usize) -> Self {
        Self { moments: vec![[0.0; 2]; parameters], steps: 0 }
    }

    /// What to add to each parameter.
    pub fn step(&mut self, gradient: impl Iterator<Item = f64>, rate: f64) -> impl Iterator<Item = f64> {
        const MEMORY: [f64; 2] = [0.9, 0.999];
        self.steps += 1;
        let [mean_fill, square_fill] = MEMORY.map(|memory| 1.0 - memory.powi(self.steps));
        gradient.zip(&mut self.moments).map(move |(slope, [mean, square])| {
            *mean += (1.0 - MEMORY[0]) * (slope - *mean);
            *square += (1.0 - MEMORY[1]) * (slope * slope - *square);
            -rate * (*mean / mean_fill) / ((*square / square_fill).sqrt() + 1e-8)
        })
    }
}
