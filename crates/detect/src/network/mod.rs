//! Runs a TensorFlow Lite network of the few operators that MediaPipe's face networks use.

mod attention;
mod compile;
mod convolution;
mod depthwise;
mod file;
mod tensor;

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use mimetic_core::{Error, IoContext, Result};

use attention::Region;
use convolution::Convolution;
use tensor::{Buffer, Shape, Tensor};

pub fn probability(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

enum Operation {
    /// Of the first input. A second is added before the activation.
    Convolve(Box<Convolution>),
    /// The greatest of each two by two pixels.
    Pool,
    /// The inputs' values in one row.
    Join,
    /// By these factors, repeated.
    Multiply(Vec<f32>),
    Frame(Region),
    Resample,
    Transform,
}

/// A tensor, and the buffer that holds it.
#[derive(Clone, Copy)]
struct Slot {
    buffer: usize,
    shape: Shape,
}

struct Step {
    operation: Operation,
    inputs: Vec<Slot>,
    output: Slot,
}

/// What one run writes in. The first buffer begins with the input.
#[derive(Default)]
struct Workspace {
    buffers: Vec<Buffer>,
    scratch: Buffer,
}

pub struct Network {
    input: Shape,
    steps: Vec<Step>,
    outputs: Vec<Slot>,
    buffers: usize,
    idle: Mutex<Vec<Workspace>>,
}

impl Network {
    /// One that takes `size` rows of `size` colours, and has outputs of these names and lengths.
    pub fn load(path: &Path, size: usize, outputs: &[(&str, usize)]) -> Result<Self> {
        let bytes = std::fs::read(path).reading(path)?;
        file::Graph::read(&bytes)
            .and_then(|graph| compile::network(&graph, Shape::tight(size, size, 3), outputs))
            .map_err(|error| Error::in_file(path, format!("is not the network expected: {}", error.cause())))
    }

    /// The landmarks that frame each region that it looks at closely, in the order of the outputs.
    pub fn attended(&self) -> impl Iterator<Item = &[usize]> {
        self.steps.iter().filter_map(|step| match &step.operation {
            Operation::Frame(region) => Some(&region.landmarks[..]),
            _ => None,
        })
    }

    pub fn run(&self, input: &[f32]) -> Vec<Vec<f32>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let Workspace { mut buffers, mut scratch } = idle().pop().unwrap_or_default();
        buffers.resize_with(self.buffers, Buffer::default);
        buffers[0].holding(self.input.len()).copy_from_slice(input);
        for step in &self.steps {
            let mut output = std::mem::take(&mut buffers[step.output.buffer]);
            let inputs: Vec<Tensor> = step.inputs.iter().map(|slot| buffers[slot.buffer].tensor(slot.shape)).collect();
            step.run(&inputs, output.holding(step.output.shape.len()), &mut scratch);
            buffers[step.output.buffer] = output;
        }
        let outputs = self.outputs.iter().map(|slot| buffers[slot.buffer].tensor(slot.shape).to_vec()).collect();
        idle().push(Workspace { buffers, scratch });
        outputs
    }
}

impl Step {
    /// Writes every value of `output`, so nothing is left of an earlier run.
    fn run(&self, inputs: &[Tensor], output: &mut [f32], scratch: &mut Buffer) {
        match &self.operation {
            Operation::Convolve(convolution) => convolution.run(inputs[0], inputs.get(1).copied(), output, scratch),
            Operation::Pool => inputs[0].pool(output),
            Operation::Join => output.copy_from_slice(&Vec::from_iter(inputs.iter().flat_map(|input| input.to_vec()))),
            Operation::Multiply(factors) => {
                for ((product, value), factor) in output.iter_mut().zip(inputs[0].values).zip(factors.iter().cycle()) {
                    *product = value * factor;
                }
            }
            Operation::Frame(region) => output.copy_from_slice(&region.matrix(inputs[0].values)),
            Operation::Resample => attention::resample(inputs[0], inputs[1].values, self.output.shape, output),
            Operation::Transform => attention::transform(inputs[0].values, inputs[1].values, output),
        }
    }
}
