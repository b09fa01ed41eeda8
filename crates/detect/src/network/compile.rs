//! Turns a file's operators into steps: it fuses them, checks their shapes, and shares buffers between them.

use std::collections::HashMap;

use mimetic_core::simd::LANES;
use mimetic_core::{Error, Result};

use super::attention::Region;
use super::convolution::{Convolution, Filter};
use super::depthwise::Depthwise;
use super::file::{Graph, Kind, Operator, Variable, nth};
use super::tensor::Shape;
use super::{Network, Operation, Slot, Step};
use crate::crop::Point;

const MATRIX: usize = 16;

pub fn network(graph: &Graph, input: Shape, outputs: &[(&str, usize)]) -> Result<Network> {
    let first = nth(&graph.inputs, 0)?;
    let made = HashMap::from([(first, Slot { buffer: 0, shape: input })]);
    let makers = graph.operators.iter().map(|operator| (operator.output, operator)).collect();
    let mut compiler = Compiler { graph, makers, made, steps: Vec::new() };
    if compiler.variable(first)?.shape != [1, input.height, input.width, input.channels] {
        return Err(Error::new("it takes pictures of another size"));
    }
    let output = |&(name, count): &(&str, usize)| {
        let variable = graph.variables.iter().position(|variable| variable.name == name);
        let slot = variable.map(|variable| compiler.make(variable)).transpose()?;
        slot.filter(|slot| slot.shape.count() == count)
            .ok_or_else(|| Error::new(format!("it has no {name} of {count}")))
    };
    let mut outputs: Vec<Slot> = outputs.iter().map(output).collect::<Result<_>>()?;
    let mut steps = compiler.steps;
    let buffers = share_buffers(&mut steps, &mut outputs);
    Ok(Network { input, steps, outputs, buffers, idle: Default::default() })
}

/// Hands on each buffer after its last reader, so that a run stays in the cache. Returns how many there are.
fn share_buffers(steps: &mut [Step], outputs: &mut [Slot]) -> usize {
    let mut readers = vec![0; steps.len() + 1];
    steps.iter().flat_map(|step| &step.inputs).chain(&*outputs).for_each(|slot| readers[slot.buffer] += 1);
    let (mut shared, mut free, mut count) = (vec![0], Vec::new(), 1);
    for step in steps {
        step.output.buffer = free.pop().unwrap_or(count);
        count = count.max(step.output.buffer + 1);
        shared.push(step.output.buffer);
        for input in &mut step.inputs {
            readers[input.buffer] -= 1;
            free.extend((readers[input.buffer] == 0).then_some(shared[input.buffer]));
            input.buffer = shared[input.buffer];
        }
    }
    outputs.iter_mut().for_each(|output| output.buffer = shared[output.buffer]);
    count
}

fn require(operator: &Operator, holds: bool) -> Result<()> {
    holds.then_some(()).ok_or_else(|| Error::new(format!("it uses {:?} in an unknown way", operator.kind)))
}

/// Works back from the outputs. Each step has a buffer of its own until they are shared.
struct Compiler<'a> {
    graph: &'a Graph<'a>,
    /// The operators that are not yet begun, by their outputs. A circle of them thus ends in an error.
    makers: HashMap<usize, &'a Operator<'a>>,
    made: HashMap<usize, Slot>,
    steps: Vec<Step>,
}

impl<'a> Compiler<'a> {
    fn variable(&self, number: usize) -> Result<&'a Variable<'a>> {
        self.graph.variables.get(number).ok_or_else(|| Error::new(format!("it lacks tensor {number}")))
    }

    /// The operator that makes a variable, if it is of this kind. The caller's step does its work.
    fn absorb(&mut self, variable: usize, kind: Kind) -> Option<&'a Operator<'a>> {
        self.makers.get(&variable).filter(|maker| maker.kind == kind)?;
        self.makers.remove(&variable)
    }

    fn constant(&self, operator: &Operator, input: usize) -> Result<&'a Variable<'a>> {
        let number = nth(&operator.inputs, input)?;
        let constant = match self.makers.get(&number) {
            Some(maker) if maker.kind == Kind::Dequantize => self.variable(nth(&maker.inputs, 0)?)?,
            _ => self.variable(number)?,
        };
        let count = constant.shape.iter().try_fold(1usize, |count, &side| count.checked_mul(side));
        require(operator, !constant.values.is_empty() && count == Some(constant.values.len()))?;
        Ok(constant)
    }

    fn input(&mut self, operator: &Operator, input: usize) -> Result<Slot> {
        self.make(nth(&operator.inputs, input)?)
    }

    /// An input that has no padding.
    fn list(&mut self, operator: &Operator, input: usize) -> Result<Slot> {
        let slot = self.input(operator, input)?;
        require(operator, slot.shape.len() == slot.shape.count()).map(|()| slot)
    }

    fn make(&mut self, variable: usize) -> Result<Slot> {
        if let Some(&slot) = self.made.get(&variable) {
            return Ok(slot);
        }
        let operator = self.makers.remove(&variable).ok_or_else(|| Error::new(format!("nothing makes {variable}")))?;
        let stated = &self.variable(variable)?.shape;
        let (operation, inputs, shape) = self.step(operator, stated)?;
        require(operator, stated.iter().map(|&side| side as f64).product::<f64>() == shape.count() as f64)?;
        let output = Slot { buffer: self.steps.len() + 1, shape };
        self.steps.push(Step { operation, inputs, output });
        self.made.insert(variable, output);
        Ok(output)
    }

    fn step(&mut self, operator: &'a Operator<'a>, stated: &[usize]) -> Result<(Operation, Vec<Slot>, Shape)> {
        Ok(match operator.kind {
            Kind::Prelu | Kind::Relu | Kind::Add | Kind::Convolution => self.convolution(operator)?,
            Kind::MaxPool => {
                let input = self.input(operator, 0)?;
                let Shape { height, width, pitch, .. } = input.shape;
                let is_halving = (1..=4).all(|field| operator.option(field) == Ok(2u32));
                require(operator, is_halving && height % 2 == 0 && width % 2 == 0 && pitch % LANES == 0)?;
                (Operation::Pool, vec![input], Shape { height: height / 2, width: width / 2, ..input.shape })
            }
            // A slice is only ever of the whole, and a concatenation along the outermost axis.
            Kind::Reshape | Kind::StridedSlice | Kind::Concatenation => {
                let count = if operator.kind == Kind::Concatenation { operator.inputs.len() } else { 1 };
                let inputs: Vec<Slot> = (0..count).map(|input| self.input(operator, input)).collect::<Result<_>>()?;
                let values = inputs.iter().map(|input| input.shape.count()).sum();
                require(operator, values > 0 && (count == 1 || operator.option(0) == Ok(1u32)))?;
                (Operation::Join, inputs, Shape::tight(1, 1, values))
            }
            Kind::Multiply => {
                let (input, factors) = (self.list(operator, 0)?, self.constant(operator, 1)?.values.clone());
                require(operator, [1, input.shape.count()].contains(&factors.len()))?;
                (Operation::Multiply(factors), vec![input], input.shape)
            }
            Kind::LandmarksToMatrix => {
                let (input, region) = (self.list(operator, 0)?, region(operator.custom).map_err(Error::new)?);
                require(
                    operator,
                    region.landmarks.iter().chain(&region.level).all(|&at| at < input.shape.count() / 3),
                )?;
                (Operation::Frame(region), vec![input], Shape::tight(1, 1, MATRIX))
            }
            Kind::TransformTensor => {
                let (input, matrix) = (self.input(operator, 0)?, self.list(operator, 1)?);
                let (height, width) = (nth(stated, 1)?, nth(stated, 2)?);
                let fits = (1..=input.shape.height).contains(&height) && (1..=input.shape.width).contains(&width);
                require(operator, fits && matrix.shape.count() == MATRIX)?;
                (Operation::Resample, vec![input, matrix], Shape { height, width, ..input.shape })
            }
            Kind::TransformLandmarks => {
                let (input, matrix) = (self.list(operator, 0)?, self.list(operator, 1)?);
                require(operator, stated.last() == Some(&2) && matrix.shape.count() == MATRIX)?;
                (Operation::Transform, vec![input, matrix], input.shape)
            }
            Kind::Depthwise | Kind::Dequantize | Kind::Pad => {
                return Err(Error::new(format!("it uses {:?} away from a convolution", operator.kind)));
            }
        })
    }

    /// The step that ends with `last`: any depthwise filter, a convolution, any sum and any activation.
    fn convolution(&mut self, last: &'a Operator<'a>) -> Result<(Operation, Vec<Slot>, Shape)> {
        let before = |compiler: &mut Self, operator: &Operator, input| {
            let maker = compiler.makers.remove(&nth(&operator.inputs, input)?);
            maker.ok_or_else(|| Error::new(format!("it uses {:?} away from a convolution", operator.kind)))
        };
        let (slopes, mut operator) = match last.kind {
            Kind::Prelu => (&self.constant(last, 1)?.values[..], before(self, last, 0)?),
            Kind::Relu => (&[0.0][..], before(self, last, 0)?),
            _ => (&[1.0][..], last),
        };
        let mut added = None;
        if operator.kind == Kind::Add {
            require(operator, operator.option(0) == Ok(0u8))?;
            added = Some(self.unpadded(nth(&operator.inputs, 0)?)?);
            operator = before(self, operator, 1)?;
        }
        require(operator, operator.kind == Kind::Convolution && operator.option(3) == Ok(0u8))?;
        let (input, depthwise) = match self.absorb(nth(&operator.inputs, 0)?, Kind::Depthwise) {
            Some(depthwise) => self.depthwise(depthwise).map(|(input, depthwise)| (input, Some(depthwise)))?,
            None => (self.input(operator, 0)?, None),
        };

        let (weights, bias) = (self.constant(operator, 1)?, &self.constant(operator, 2)?.values);
        let (size, (is_bordered, stride)) = (nth(&weights.shape, 1)?, window(operator)?);
        require(operator, weights.shape == [bias.len(), size, size, input.shape.channels])?;
        require(
            operator,
            size <= input.shape.height.min(input.shape.width) && [1, bias.len()].contains(&slopes.len()),
        )?;
        require(operator, depthwise.is_none() || (size, stride) == (1, 1))?;
        let slopes = &slopes.repeat(bias.len() / slopes.len());
        let filter = Filter { size, stride, is_bordered, weights: &weights.values, bias, slopes };
        let convolution = Convolution::new(input.shape, depthwise, &filter);
        let shape = convolution.output;
        let fits = |added: Shape| {
            added.channels <= shape.channels && added == Shape::padded(shape.height, shape.width, added.channels)
        };
        require(operator, added.is_none_or(|added| fits(added.shape)))?;
        Ok((Operation::Convolve(Box::new(convolution)), [input].into_iter().chain(added).collect(), shape))
    }

    /// A variable without any zero channels that were put after its own, since adding those does nothing.
    fn unpadded(&mut self, variable: usize) -> Result<Slot> {
        let Some(pad) = self.absorb(variable, Kind::Pad) else { return self.make(variable) };
        require(pad, self.constant(pad, 1)?.values.starts_with(&[0.0; 7]))?;
        self.input(pad, 0)
    }

    fn depthwise(&mut self, operator: &Operator) -> Result<(Slot, Depthwise)> {
        let (input, (is_bordered, stride)) = (self.input(operator, 0)?, window(operator)?);
        let (weights, bias) = (self.constant(operator, 1)?, &self.constant(operator, 2)?.values);
        let Shape { height, width, channels, pitch } = input.shape;
        require(operator, is_bordered && stride <= 2 && height % stride == 0 && width % stride == 0)?;
        require(operator, weights.shape == [1, 3, 3, channels] && bias.len() == channels && pitch % LANES == 0)?;
        require(operator, operator.option(4) == Ok(0u8))?;
        Ok((input, Depthwise::new(input.shape, stride, &weights.values, bias)))
    }
}

/// Whether a convolution's input has a border, and its stride.
fn window(operator: &Operator) -> Result<(bool, usize)> {
    let stride: u32 = operator.option(1)?;
    require(operator, stride > 0 && operator.option(2) == Ok(stride))?;
    Ok((operator.option(0) == Ok(0u8), stride as usize))
}

fn region(options: &[u8]) -> Result<Region, flexbuffers::ReaderError> {
    let options = flexbuffers::Reader::get_root(options)?.get_map()?;
    let number = |key: &str| options.index(key).map(|value| value.as_f32());
    Ok(Region {
        landmarks: options.index("subset_idxs")?.get_vector()?.iter().map(|at| at.as_u32() as usize).collect(),
        level: [number("left_rotation_idx")? as usize, number("right_rotation_idx")? as usize],
        angle: number("target_rotation_radians")?,
        margin: Point::new(number("scale_x")?, number("scale_y")?),
        size: Point::new(number("output_width")?, number("output_height")?),
    })
}
