//! Models on disk: safetensors files with a description in their metadata.

use std::collections::HashMap;

use mimetic_core::{Error, Result};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;

/// A name, a shape, and the values by rows.
pub type Tensor = (String, Vec<usize>, Vec<f32>);

/// A kind of model file.
pub struct Kind {
    /// All metadata is under one key, since several would be written in no fixed order.
    pub key: &'static str,
    pub format_version: u64,
    pub name: &'static str,
    pub command: &'static str,
}

pub struct Tensors<'a> {
    file: SafeTensors<'a>,
    pub description: Value,
}

impl Kind {
    pub fn invalid(&self) -> Error {
        Error::new(format!("this is not a whole {}", self.name)).remedy(format!("make one with `{}`", self.command))
    }

    /// `description` is an object.
    pub fn to_bytes(&self, description: Value, tensors: &[Tensor]) -> Vec<u8> {
        let views = tensors.iter().map(|(name, shape, values)| {
            let view = TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values));
            (name, view.expect("the shape is the values'"))
        });
        let version = ("format_version".to_owned(), Value::from(self.format_version));
        let entries: Value =
            [version].into_iter().chain(description.as_object().cloned().unwrap_or_default()).collect();
        let metadata = HashMap::from([(self.key.to_owned(), entries.to_string())]);
        safetensors::serialize(views, Some(metadata)).expect("the tensors are whole")
    }

    pub fn parse<'a>(&self, bytes: &'a [u8]) -> Result<Tensors<'a>> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|_| self.invalid())?;
        let text = header.metadata().as_ref().and_then(|entries| entries.get(self.key));
        let description: Value = text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let (version, known) =
            (description["format_version"].as_u64().ok_or_else(|| self.invalid())?, self.format_version);
        if version > known {
            let cause = format!("its format version is {version}, and this Mimetic reads up to {known}");
            return Err(Error::new(cause).remedy("upgrade Mimetic"));
        }
        Ok(Tensors { file: SafeTensors::deserialize(bytes).map_err(|_| self.invalid())?, description })
    }
}

impl Tensors<'_> {
    pub fn count(&self) -> usize {
        self.file.len()
    }

    /// Nothing, unless there are some and all are finite.
    pub fn values(&self, name: &str) -> Option<Vec<f32>> {
        let tensor = self.file.tensor(name).ok().filter(|tensor| tensor.dtype() == Dtype::F32)?;
        let values: Vec<f32> = tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        (!values.is_empty() && values.iter().all(|value| value.is_finite())).then_some(values)
    }
}
