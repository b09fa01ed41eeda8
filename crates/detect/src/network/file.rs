//! Reads a `.tflite` file. Fields and codes have the numbers that TensorFlow Lite's schema gives them.

use mimetic_core::{Error, Result};
use planus::errors::ErrorKind;
use planus::{SliceWithStartOffset, TableRead, Vector, VectorReadInner};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Add,
    Concatenation,
    Convolution,
    Depthwise,
    Dequantize,
    MaxPool,
    Multiply,
    Pad,
    Prelu,
    Relu,
    Reshape,
    StridedSlice,
    LandmarksToMatrix,
    TransformTensor,
    TransformLandmarks,
}

pub struct Operator<'a> {
    pub kind: Kind,
    pub inputs: Vec<usize>,
    pub output: usize,
    options: Option<Table<'a>>,
    /// The options of one of MediaPipe's own, as a FlexBuffer.
    pub custom: &'a [u8],
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub shape: Vec<usize>,
    /// Empty unless it is a constant.
    pub values: Vec<f32>,
}

pub struct Graph<'a> {
    pub variables: Vec<Variable<'a>>,
    pub operators: Vec<Operator<'a>>,
    pub inputs: Vec<usize>,
}

impl<'a> Graph<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        if bytes.get(4..8) != Some(b"TFL3") {
            return Err(Error::new("it is not a TensorFlow Lite file"));
        }
        let start = SliceWithStartOffset { buffer: bytes, offset_from_start: 0 };
        let model = <Table as TableRead>::from_buffer(start, 0).map_err(Error::new)?;
        let kinds: Vec<Kind> = model.tables(1)?.into_iter().map(kind).collect::<Result<_>>()?;
        let (graph, buffers) = (nth(&model.tables(2)?, 0)?, model.tables(4)?);
        let variable = |tensor: Table<'a>| {
            let bytes: &[u8] = nth(&buffers, tensor.field::<u32>(2)? as usize)?.field(0)?;
            let values = match tensor.field::<u8>(1)? {
                0 => bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect(),
                1 => bytes.as_chunks().0.iter().map(|&value| half::f16::from_le_bytes(value).to_f32()).collect(),
                2 => bytes.as_chunks().0.iter().map(|&value| i32::from_le_bytes(value) as f32).collect(),
                other => return Err(Error::new(format!("it has values of type {other}"))),
            };
            Ok(Variable { name: tensor.field(3)?, shape: tensor.numbers(0)?, values })
        };
        let operator = |operator: Table<'a>| {
            Ok(Operator {
                kind: nth(&kinds, operator.field::<u32>(0)? as usize)?,
                inputs: operator.numbers(1)?,
                output: nth(&operator.numbers(2)?, 0)?,
                options: operator.optional(4)?,
                custom: operator.field(5)?,
            })
        };
        Ok(Self {
            variables: graph.tables(0)?.into_iter().map(variable).collect::<Result<_>>()?,
            operators: graph.tables(3)?.into_iter().map(operator).collect::<Result<_>>()?,
            inputs: graph.numbers(1)?,
        })
    }
}

impl<'a> Operator<'a> {
    /// A field of its options, or zero.
    pub fn option<T: TableRead<'a> + Default>(&self, field: usize) -> Result<T> {
        self.options.map_or(Ok(T::default()), |options| options.field(field))
    }
}

pub fn nth<T: Copy>(items: &[T], index: usize) -> Result<T> {
    items.get(index).copied().ok_or_else(|| Error::new("it refers to a part that it lacks"))
}

fn kind(code: Table) -> Result<Kind> {
    Ok(match (code.field::<u8>(0)?, code.field::<&str>(1)?) {
        (0, _) => Kind::Add,
        (2, _) => Kind::Concatenation,
        (3, _) => Kind::Convolution,
        (4, _) => Kind::Depthwise,
        (6, _) => Kind::Dequantize,
        (17, _) => Kind::MaxPool,
        (18, _) => Kind::Multiply,
        (19, _) => Kind::Relu,
        (22, _) => Kind::Reshape,
        (32, "Landmarks2TransformMatrix") => Kind::LandmarksToMatrix,
        (32, "TransformTensorBilinear") => Kind::TransformTensor,
        (32, "TransformLandmarks") => Kind::TransformLandmarks,
        (34, _) => Kind::Pad,
        (45, _) => Kind::StridedSlice,
        (54, _) => Kind::Prelu,
        (number, name) => return Err(Error::new(format!("it uses operator {number} {name}"))),
    })
}

#[derive(Clone, Copy)]
struct Table<'a>(planus::table_reader::Table<'a>);

impl<'a> Table<'a> {
    fn optional<T: TableRead<'a>>(self, field: usize) -> Result<Option<T>> {
        self.0.access(field, "table", "field").map_err(|error| Error::new(error.error_kind))
    }

    fn field<T: TableRead<'a> + Default>(self, field: usize) -> Result<T> {
        Ok(self.optional(field)?.unwrap_or_default())
    }

    fn numbers(self, field: usize) -> Result<Vec<usize>> {
        Ok(self.optional::<Vector<u32>>(field)?.into_iter().flatten().map(|number| number as usize).collect())
    }

    fn tables(self, field: usize) -> Result<Vec<Self>> {
        let tables = self.optional::<Vector<Result<Self, ErrorKind>>>(field)?;
        tables.into_iter().flatten().map(|table| table.map_err(Error::new)).collect()
    }
}

impl<'a> TableRead<'a> for Table<'a> {
    fn from_buffer(buffer: SliceWithStartOffset<'a>, offset: usize) -> Result<Self, ErrorKind> {
        planus::table_reader::Table::from_buffer(buffer, offset).map(Self)
    }
}

impl<'a> VectorReadInner<'a> for Table<'a> {
    type Error = ErrorKind;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: SliceWithStartOffset<'a>, offset: usize) -> Result<Self, ErrorKind> {
        TableRead::from_buffer(buffer, offset)
    }
}
