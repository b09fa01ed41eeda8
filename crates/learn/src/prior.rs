use std::collections::HashMap;
use std::path::Path;

use mimetic_core::{Error, IoContext, Result};
use nalgebra::{DMatrix, DVector};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::{Layer, Network};

const FORMAT_VERSION: u32 = 1;
/// All metadata is under one key, since several would be written in no fixed order.
const METADATA_KEY: &str = "mimetic_prior";

/// An autoencoder that takes activations to the nearest plausible ones.
#[derive(Debug, Clone, PartialEq)]
pub struct Prior {
    /// The network's inputs and outputs, in order.
    pub muscles: Vec<String>,
    /// The rig's other muscles, which no recording had.
    pub unlearned: Vec<String>,
    pub network: Network,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    format_version: u32,
    #[serde(default)]
    muscles: Vec<String>,
    #[serde(default)]
    unlearned: Vec<String>,
}

impl Prior {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut tensors: Vec<(String, Vec<usize>, Vec<f32>)> = Vec::new();
        for (index, Layer { weights, biases }) in self.network.layers.iter().enumerate() {
            let by_rows = weights.transpose().iter().map(|&value| value as f32).collect();
            tensors.push((format!("layers.{index}.weight"), vec![weights.nrows(), weights.ncols()], by_rows));
            tensors.push((
                format!("layers.{index}.bias"),
                vec![biases.len()],
                biases.iter().map(|&value| value as f32).collect(),
            ));
        }
        let views = tensors.iter().map(|(name, shape, values)| {
            (
                name,
                TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values))
                    .expect("the shape is the values'"),
            )
        });
        let metadata = Metadata {
            format_version: FORMAT_VERSION,
            muscles: self.muscles.clone(),
            unlearned: self.unlearned.clone(),
        };
        let metadata =
            HashMap::from([(METADATA_KEY.to_owned(), serde_json::to_string(&metadata).expect("names serialise"))]);
        safetensors::serialize(views, Some(metadata)).expect("the tensors are whole")
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::from_bytes(&std::fs::read(path).reading(path)?).map_err(|error| error.at(path.display()))
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let invalid = || Error::new("this is not a whole prior").remedy("make one with `mimetic prior train`");
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|_| invalid())?;
        let text = header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY));
        let metadata: Metadata = text.and_then(|text| serde_json::from_str(text).ok()).ok_or_else(invalid)?;
        if metadata.format_version > FORMAT_VERSION {
            let cause = format!(
                "its format version is {}, and this Mimetic reads up to {FORMAT_VERSION}",
                metadata.format_version
            );
            return Err(Error::new(cause).remedy("upgrade Mimetic"));
        }
        let file = SafeTensors::deserialize(bytes).map_err(|_| invalid())?;
        let values = |name: String| {
            let tensor = file.tensor(&name).ok().filter(|tensor| tensor.dtype() == Dtype::F32)?;
            let values: Vec<f64> =
                tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect();
            (!values.is_empty() && values.iter().all(|value| value.is_finite())).then_some(values)
        };
        let (mut layers, mut inputs) = (Vec::new(), metadata.muscles.len());
        for index in 0..file.len() / 2 {
            let pair = values(format!("layers.{index}.weight")).zip(values(format!("layers.{index}.bias")));
            let (weights, biases) =
                pair.filter(|(weights, biases)| weights.len() == biases.len() * inputs).ok_or_else(invalid)?;
            let weights = DMatrix::from_row_slice(biases.len(), inputs, &weights);
            inputs = biases.len();
            layers.push(Layer { weights, biases: DVector::from_vec(biases) });
        }
        if layers.is_empty() || inputs != metadata.muscles.len() {
            return Err(invalid());
        }
        Ok(Self { muscles: metadata.muscles, unlearned: metadata.unlearned, network: Network { layers } })
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_prior_survives_a_round_trip_and_half_of_one_is_refused() {
        let mut network = Network::random(&[2, 5, 2], &mut rand_pcg::Pcg32::seed_from_u64(0));
        network.layers.iter_mut().for_each(|layer| layer.weights.apply(|value| *value = f64::from(*value as f32)));
        let prior = Prior { muscles: vec!["a".into(), "口".into()], unlearned: vec!["c".into()], network };
        let bytes = prior.to_bytes();
        assert_eq!(Prior::from_bytes(&bytes), Ok(prior));
        assert!((0..bytes.len()).all(|length| Prior::from_bytes(&bytes[..length]).is_err()));
    }
}
