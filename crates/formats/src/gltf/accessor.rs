use gltf::json::accessor::{ComponentType, Type};
use gltf::json::buffer::View;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index, Root};
use mimetic_core::{Error, Result};

pub fn damaged(what: &str) -> Error {
    Error::new(format!("the glTF is damaged: {what}")).remedy("export it again")
}

pub fn lookup<'a, T>(items: &'a [T], index: Index<T>, what: &str) -> Result<&'a T> {
    items.get(index.value()).ok_or_else(|| damaged(&format!("{what} {} does not exist", index.value())))
}

/// Decodes accessors with every bound checked. The `gltf` crate's own reader refuses valid ones
/// that have no buffer view or are not floats.
pub struct Accessors<'a> {
    pub root: &'a Root,
    pub binary: &'a [u8],
}

impl Accessors<'_> {
    pub fn read<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f64; N]>> {
        let accessor = lookup(&self.root.accessors, index, "accessor")?;
        let (Valid(component), Valid(kind)) = (&accessor.component_type, &accessor.type_) else {
            return Err(damaged("an accessor has an unknown type"));
        };
        if Type::multiplicity(kind) != N {
            return Err(damaged("an accessor has the wrong type for its use"));
        }
        let mut values = match accessor.buffer_view {
            Some(view) => {
                self.decode(view, accessor.byte_offset.map_or(0, |at| at.0), accessor.count.0, component.0)?
            }
            // Zeros may claim any count, but the mesh that they belong to has at least a byte for each.
            None if accessor.count.0 > self.binary.len() as u64 => {
                return Err(damaged("an accessor is larger than the file"));
            }
            None => vec![[0.0; N]; accessor.count.0 as usize],
        };
        if let Some(sparse) = &accessor.sparse {
            let Valid(index_type) = &sparse.indices.component_type else {
                return Err(damaged("a sparse index has no type"));
            };
            let count = sparse.count.0;
            let places =
                self.decode::<1>(sparse.indices.buffer_view, sparse.indices.byte_offset.0, count, index_type.0)?;
            let changes = self.decode(sparse.values.buffer_view, sparse.values.byte_offset.0, count, component.0)?;
            for ([place], change) in places.into_iter().zip(changes) {
                *values.get_mut(place as usize).ok_or_else(|| damaged("a sparse index is out of range"))? = change;
            }
        }
        if accessor.normalized {
            let full = match component.0 {
                ComponentType::I8 => 127.0,
                ComponentType::U8 => 255.0,
                ComponentType::I16 => 32767.0,
                _ => 65535.0,
            };
            values.as_flattened_mut().iter_mut().for_each(|value| *value = (*value / full).max(-1.0));
        }
        Ok(values)
    }

    /// An attribute or morph target of a mesh of `count` vertices.
    pub fn read_for<const N: usize>(&self, index: Index<Accessor>, count: usize) -> Result<Vec<[f64; N]>> {
        let values = Some(self.read(index)?).filter(|values| values.len() == count);
        values.ok_or_else(|| damaged("a morph target or attribute has another number of vertices than its mesh"))
    }

    fn decode<const N: usize>(
        &self,
        view: Index<View>,
        offset: u64,
        count: u64,
        component: ComponentType,
    ) -> Result<Vec<[f64; N]>> {
        let view = lookup(&self.root.buffer_views, view, "buffer view")?;
        let size = component.size();
        let stride = view.byte_stride.map_or(0, |stride| stride.0).max(size * N);
        let bytes = (self.binary.get(view.byte_offset.map_or(0, |at| at.0) as usize..))
            .and_then(|bytes| bytes.get(..view.byte_length.0 as usize)?.get(offset as usize..))
            .filter(|bytes| {
                count == 0 || u128::from(count - 1) * stride as u128 + (size * N) as u128 <= bytes.len() as u128
            })
            .ok_or_else(|| damaged("an accessor runs past the end of its data"))?;
        let number = |b: &[u8]| match component {
            ComponentType::I8 => f64::from(b[0] as i8),
            ComponentType::U8 => f64::from(b[0]),
            ComponentType::I16 => f64::from(i16::from_le_bytes([b[0], b[1]])),
            ComponentType::U16 => f64::from(u16::from_le_bytes([b[0], b[1]])),
            ComponentType::U32 => f64::from(u32::from_le_bytes([b[0], b[1], b[2], b[3]])),
            ComponentType::F32 => f64::from(f32::from_le_bytes([b[0], b[1], b[2], b[3]])),
        };
        let elements = bytes.chunks(stride).take(count as usize);
        Ok(elements.map(|element| std::array::from_fn(|k| number(&element[k * size..]))).collect())
    }
}
