//! A small transformer that encodes points on a shape, and a cross-attention decoder of fields on that shape.

use rand::Rng;

use crate::Matrix;
use crate::tape::{Tape, Value};

const WIDTH: usize = 32;
const BLOCKS: usize = 2;
pub const ATTENTION_HEADS: usize = 2;
const HEAD_WIDTH: usize = WIDTH / ATTENTION_HEADS;
/// The greatest score. Unbounded attention learns to jump between neighbouring queries, which would crease a field.
const KEENEST: f32 = 2.0;

#[derive(Debug, Clone, Copy)]
pub struct Sizes {
    pub tokens: usize,
    pub token_features: usize,
    pub query_features: usize,
    pub fields: usize,
}

/// The places at which the fields are wanted, a column for each.
pub struct Queries {
    pub features: Matrix,
    /// What each attention head adds to each token's score.
    pub nearness: [Matrix; ATTENTION_HEADS],
}

#[derive(Debug, Clone, PartialEq)]
pub struct Transformer {
    pub parameters: Vec<(String, Matrix)>,
}

/// Each parameter's name, rows and columns, and the spread of its first values.
fn layout(sizes: Sizes) -> Vec<(String, usize, usize, f32)> {
    let spread = (1.0 / WIDTH as f32).sqrt();
    let mut all = vec![
        ("encoder.input".to_owned(), WIDTH, sizes.token_features, 0.3),
        ("encoder.tokens".to_owned(), WIDTH, sizes.tokens, 0.5),
        ("decoder.input".to_owned(), WIDTH, sizes.query_features, 0.1),
        ("decoder.base".to_owned(), sizes.fields, sizes.query_features, 0.3),
        ("decoder.gain".to_owned(), sizes.fields, WIDTH, 0.01),
        ("decoder.shift".to_owned(), sizes.fields, WIDTH, 0.002),
    ];
    for block in (0..BLOCKS).map(|block| format!("encoder.{block}")).chain(["decoder".to_owned()]) {
        for head in 0..ATTENTION_HEADS {
            all.extend([
                (format!("{block}.{head}.query"), HEAD_WIDTH, WIDTH, spread),
                (format!("{block}.{head}.key"), HEAD_WIDTH, WIDTH, spread),
                (format!("{block}.{head}.value"), HEAD_WIDTH, WIDTH, spread),
                (format!("{block}.{head}.output"), WIDTH, HEAD_WIDTH, 0.5 * spread),
            ]);
        }
        all.extend([
            (format!("{block}.hidden"), WIDTH, WIDTH, spread),
            (format!("{block}.bias"), WIDTH, 1, 0.1),
            (format!("{block}.output"), WIDTH, WIDTH, 0.5 * spread),
        ]);
    }
    all
}

/// One run of the network.
pub struct Pass<'a> {
    network: &'a Transformer,
    tape: Tape<'a>,
    output: Value,
}

impl Transformer {
    pub fn random(sizes: Sizes, random: &mut impl Rng) -> Self {
        let parameter = |(name, rows, columns, spread): (String, usize, usize, f32)| {
            (name, Matrix::from_fn(rows, columns, |_, _| spread * 3f32.sqrt() * random.random_range(-1.0..1.0)))
        };
        Self { parameters: layout(sizes).into_iter().map(parameter).collect() }
    }

    /// `stored` gives a matrix by its name, rows and columns.
    pub fn restored(sizes: Sizes, stored: impl Fn(&str, usize, usize) -> Option<Matrix>) -> Option<Self> {
        let parameter =
            |(name, rows, columns, _): (String, _, _, _)| stored(&name, rows, columns).map(|found| (name, found));
        Some(Self { parameters: layout(sizes).into_iter().map(parameter).collect::<Option<_>>()? })
    }

    /// In the order of a gradient.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut f32> {
        self.parameters.iter_mut().flat_map(|(_, matrix)| matrix.as_mut_slice())
    }

    pub fn size(&self) -> usize {
        self.parameters.iter().map(|(_, matrix)| matrix.len()).sum()
    }

    /// The fields before any shape has its say, as weights of the queries' features.
    pub fn base_mut(&mut self) -> &mut Matrix {
        let base = self.index("decoder.base");
        &mut self.parameters[base].1
    }

    fn index(&self, name: &str) -> usize {
        self.parameters.iter().position(|(other, _)| other == name).expect("the layout has it")
    }

    pub fn run<'a>(&'a self, tokens: &'a Matrix, queries: &'a Queries) -> Pass<'a> {
        let mut tape = Tape::new(self.parameters.iter().map(|(_, matrix)| matrix));
        let tokens = tape.constant(tokens);
        let mut pass = Pass { network: self, tape, output: tokens };
        let latents = pass.encode(tokens);
        pass.output = pass.decode(latents, queries);
        pass
    }
}

impl<'a> Pass<'a> {
    /// A row for each field, and a column for each query.
    pub fn fields(&self) -> &Matrix {
        &self.tape[self.output]
    }

    /// From a loss's gradient at the fields.
    pub fn gradient(&self, pull: Matrix) -> Vec<f32> {
        self.tape.gradient(self.output, pull)
    }

    fn parameter(&self, name: &str) -> Value {
        self.tape.parameter(self.network.index(name))
    }

    fn through(&mut self, name: &str, input: Value) -> Value {
        self.tape.product(self.parameter(name), input)
    }

    fn attend(&mut self, head: &str, asking: Value, latents: Value, nearness: Option<Value>) -> Value {
        let (keys, values) =
            (self.through(&format!("{head}.key"), latents), self.through(&format!("{head}.value"), latents));
        let questions = self.through(&format!("{head}.query"), asking);
        let (keys, questions) = (self.tape.normalised(keys), self.tape.normalised(questions));
        let keys = self.tape.scaled(keys, KEENEST / HEAD_WIDTH as f32);
        let scores = self.tape.against(keys, questions);
        let scores = nearness.map_or(scores, |nearness| self.tape.sum(scores, nearness));
        let shares = self.tape.softmax(scores);
        let answers = self.tape.product(values, shares);
        self.through(&format!("{head}.output"), answers)
    }

    fn feed_forward(&mut self, block: &str, input: Value) -> Value {
        let hidden = self.through(&format!("{block}.hidden"), input);
        let hidden = self.tape.biased(hidden, self.parameter(&format!("{block}.bias")));
        let hidden = self.tape.bent(hidden);
        self.through(&format!("{block}.output"), hidden)
    }

    fn encode(&mut self, tokens: Value) -> Value {
        let embedded = self.through("encoder.input", tokens);
        let mut state = self.tape.sum(embedded, self.parameter("encoder.tokens"));
        for block in (0..BLOCKS).map(|block| format!("encoder.{block}")) {
            let seen = self.tape.normalised(state);
            for head in 0..ATTENTION_HEADS {
                let answer = self.attend(&format!("{block}.{head}"), seen, seen, None);
                state = self.tape.sum(state, answer);
            }
            let seen = self.tape.normalised(state);
            let change = self.feed_forward(&block, seen);
            state = self.tape.sum(state, change);
        }
        state
    }

    fn decode(&mut self, latents: Value, queries: &'a Queries) -> Value {
        let features = self.tape.constant(&queries.features);
        let asking = self.through("decoder.input", features);
        let mut state = asking;
        for (head, nearness) in queries.nearness.iter().enumerate() {
            let nearness = self.tape.constant(nearness);
            let answer = self.attend(&format!("decoder.{head}"), asking, latents, Some(nearness));
            state = self.tape.sum(state, answer);
        }
        let change = self.feed_forward("decoder", state);
        let state = self.tape.sum(state, change);
        // Most of what a shape changes is how much room a field has, which a gain makes up for.
        let (base, gain) = (self.through("decoder.base", features), self.through("decoder.gain", state));
        let (scaled, shift) = (self.tape.times(base, gain), self.through("decoder.shift", state));
        let fields = self.tape.sum(base, scaled);
        self.tape.sum(fields, shift)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn every_parameters_gradient_matches_finite_differences() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(0);
        let mut network =
            Transformer::random(Sizes { tokens: 5, token_features: 3, query_features: 4, fields: 2 }, &mut random);
        network.values_mut().for_each(|value| *value += random.random_range(-0.2..0.2));
        let mut noise = |rows, columns| Matrix::from_fn(rows, columns, |_, _| random.random_range(-1.0..1.0));
        let (tokens, pull) = (noise(3, 5), noise(2, 6));
        let queries = Queries { features: noise(4, 6), nearness: [noise(5, 6), noise(5, 6)] };
        let mut gradient = network.run(&tokens, &queries).gradient(pull.clone()).into_iter();
        for (index, (name, matrix)) in network.parameters.iter().enumerate() {
            let slope = Matrix::from_iterator(matrix.nrows(), matrix.ncols(), gradient.by_ref().take(matrix.len()));
            let direction = (slope.normalize() + noise(matrix.nrows(), matrix.ncols()).normalize() * 0.5) * 0.01;
            let cost = |sign: f32| {
                let mut moved = network.clone();
                moved.parameters[index].1 += &direction * sign;
                moved.run(&tokens, &queries).fields().dot(&pull)
            };
            let ratio = (cost(1.0) - cost(-1.0)) / 2.0 / slope.dot(&direction);
            assert!((ratio - 1.0).abs() < 0.01, "{name}: {ratio}");
        }
    }
}
