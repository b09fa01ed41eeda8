//! Reverse-mode derivatives of the few operations that a transformer needs. Each column is one item.

use std::borrow::Cow;

use crate::matrix::{Matrix, product, transposed};

#[derive(Debug, Clone, Copy)]
pub struct Value(usize);

#[derive(Clone, Copy)]
enum Operation {
    Constant,
    Parameter,
    Product(Value, Value),
    Against(Value, Value),
    Sum(Value, Value),
    Biased(Value, Value),
    Times(Value, Value),
    Scaled(Value, f32),
    Softmax(Value),
    Normalised(Value),
    Bent(Value),
}

/// A computation, kept so that it can be differentiated.
pub struct Tape<'a> {
    steps: Vec<(Operation, Cow<'a, Matrix>)>,
}

/// Less than this is left out of a softmax, since subnormal numbers are slow.
const FAINTEST_SCORE: f32 = -16.0;

fn columns(matrix: &Matrix) -> std::slice::ChunksExact<'_, f32> {
    matrix.as_slice().chunks_exact(matrix.nrows())
}

fn columns_mut(matrix: &mut Matrix) -> std::slice::ChunksExactMut<'_, f32> {
    let rows = matrix.nrows();
    matrix.as_mut_slice().chunks_exact_mut(rows)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    nalgebra::DVectorView::from(a).dot(&nalgebra::DVectorView::from(b))
}

fn root_mean_square(column: &[f32]) -> f32 {
    (dot(column, column) / column.len() as f32 + 1e-6).sqrt()
}

/// Changes each entry by its match in `other`.
fn combined(mut matrix: Matrix, other: &Matrix, combine: impl Fn(f32, f32) -> f32) -> Matrix {
    assert_eq!(matrix.shape(), other.shape());
    matrix.as_mut_slice().iter_mut().zip(other.as_slice()).for_each(|(a, b)| *a = combine(*a, *b));
    matrix
}

impl std::ops::Index<Value> for Tape<'_> {
    type Output = Matrix;

    fn index(&self, value: Value) -> &Matrix {
        &self.steps[value.0].1
    }
}

impl<'a> Tape<'a> {
    pub fn new(parameters: impl Iterator<Item = &'a Matrix>) -> Self {
        Self { steps: parameters.map(|matrix| (Operation::Parameter, Cow::Borrowed(matrix))).collect() }
    }

    pub fn parameter(&self, index: usize) -> Value {
        Value(index)
    }

    pub fn constant(&mut self, matrix: &'a Matrix) -> Value {
        self.steps.push((Operation::Constant, Cow::Borrowed(matrix)));
        Value(self.steps.len() - 1)
    }

    fn push(&mut self, operation: Operation, result: Matrix) -> Value {
        self.steps.push((operation, Cow::Owned(result)));
        Value(self.steps.len() - 1)
    }

    pub fn product(&mut self, a: Value, b: Value) -> Value {
        self.push(Operation::Product(a, b), product(&self[a], &self[b]))
    }

    /// The dot product of each of `a`'s columns with each of `b`'s.
    pub fn against(&mut self, a: Value, b: Value) -> Value {
        self.push(Operation::Against(a, b), product(transposed(&self[a]), &self[b]))
    }

    pub fn sum(&mut self, a: Value, b: Value) -> Value {
        self.push(Operation::Sum(a, b), combined(self[a].clone(), &self[b], |a, b| a + b))
    }

    /// Adds one column to all.
    pub fn biased(&mut self, a: Value, bias: Value) -> Value {
        let mut result = self[a].clone();
        for column in columns_mut(&mut result) {
            column.iter_mut().zip(self[bias].as_slice()).for_each(|(entry, bias)| *entry += bias);
        }
        self.push(Operation::Biased(a, bias), result)
    }

    /// Entry by entry.
    pub fn times(&mut self, a: Value, b: Value) -> Value {
        self.push(Operation::Times(a, b), combined(self[a].clone(), &self[b], |a, b| a * b))
    }

    pub fn scaled(&mut self, a: Value, factor: f32) -> Value {
        self.push(Operation::Scaled(a, factor), &self[a] * factor)
    }

    pub fn softmax(&mut self, a: Value) -> Value {
        let mut result = self[a].clone();
        for column in columns_mut(&mut result) {
            let (most, mut total) = (column.iter().copied().fold(f32::MIN, f32::max), 0.0);
            for entry in column.iter_mut() {
                *entry = if *entry - most > FAINTEST_SCORE { (*entry - most).exp() } else { 0.0 };
                total += *entry;
            }
            column.iter_mut().for_each(|entry| *entry /= total);
        }
        self.push(Operation::Softmax(a), result)
    }

    /// Each column over its root mean square.
    pub fn normalised(&mut self, a: Value) -> Value {
        let mut result = self[a].clone();
        for column in columns_mut(&mut result) {
            let size = root_mean_square(column);
            column.iter_mut().for_each(|entry| *entry /= size);
        }
        self.push(Operation::Normalised(a), result)
    }

    /// A smooth rectifier, since the slopes of the outputs are used.
    pub fn bent(&mut self, a: Value) -> Value {
        self.push(
            Operation::Bent(a),
            combined(self[a].clone(), &self[a], |x, _| 0.5 * (x + (x * x + 1.0).sqrt() - 1.0)),
        )
    }

    /// Takes a loss's gradient at `output` back to the parameters, whose entries it lists one after another.
    pub fn gradient(&self, output: Value, pull: Matrix) -> Vec<f32> {
        let mut pulls: Vec<Option<Matrix>> = vec![None; self.steps.len()];
        pulls[output.0] = Some(pull);
        for (index, (operation, result)) in self.steps.iter().enumerate().rev() {
            let Some(pull) = pulls[index].take_if(|_| !matches!(operation, Operation::Parameter)) else { continue };
            self.pass_back(*operation, result, &pull, &mut |to, share| {
                if !matches!(self.steps[to.0].0, Operation::Constant) {
                    pulls[to.0] = Some(match pulls[to.0].take() {
                        Some(sum) => combined(sum, &share(), |a, b| a + b),
                        None => share(),
                    });
                }
            });
        }
        let parameters = self.steps.iter().zip(pulls).filter(|(step, _)| matches!(step.0, Operation::Parameter));
        parameters
            .flat_map(|(step, pull)| pull.map_or_else(|| vec![0.0; step.1.len()], |pull| pull.data.into()))
            .collect()
    }

    fn pass_back(
        &self,
        operation: Operation,
        result: &Matrix,
        pull: &Matrix,
        send: &mut impl FnMut(Value, &dyn Fn() -> Matrix),
    ) {
        match operation {
            Operation::Constant | Operation::Parameter => {}
            Operation::Product(a, b) => {
                send(a, &|| product(pull, transposed(&self[b])));
                send(b, &|| product(transposed(&self[a]), pull));
            }
            Operation::Against(a, b) => {
                send(a, &|| product(&self[b], transposed(pull)));
                send(b, &|| product(&self[a], pull));
            }
            Operation::Sum(a, b) => [a, b].into_iter().for_each(|to| send(to, &|| pull.clone())),
            Operation::Biased(a, bias) => {
                send(a, &|| pull.clone());
                send(bias, &|| product(pull, &Matrix::repeat(pull.ncols(), 1, 1.0)));
            }
            Operation::Times(a, b) => {
                send(a, &|| combined(pull.clone(), &self[b], |pull, other| pull * other));
                send(b, &|| combined(pull.clone(), &self[a], |pull, other| pull * other));
            }
            Operation::Scaled(a, factor) => send(a, &|| pull * factor),
            Operation::Softmax(a) => send(a, &|| {
                let mut back = pull.clone();
                for (back, shares) in columns_mut(&mut back).zip(columns(result)) {
                    let mean = dot(back, shares);
                    back.iter_mut().zip(shares).for_each(|(back, share)| *back = share * (*back - mean));
                }
                back
            }),
            Operation::Normalised(a) => send(a, &|| {
                let mut back = pull.clone();
                for ((back, unit), input) in columns_mut(&mut back).zip(columns(result)).zip(columns(&self[a])) {
                    let (along, size) = (dot(back, unit) / unit.len() as f32, root_mean_square(input));
                    back.iter_mut().zip(unit).for_each(|(back, unit)| *back = (*back - along * unit) / size);
                }
                back
            }),
            Operation::Bent(a) => {
                send(a, &|| combined(pull.clone(), &self[a], |pull, x| 0.5 * pull * (1.0 + x / (x * x + 1.0).sqrt())));
            }
        }
    }
}
