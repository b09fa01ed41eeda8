use std::path::{Path, PathBuf};

use mimetic_core::{Error, IoContext, Result};
use serde_json::{Value, json};

use super::accessor::damaged;
use super::meshopt;

pub(super) const FLOAT: u32 = 5126;
pub(super) const UNSIGNED_INT: u32 = 5125;

/// A glTF file whose data is uncompressed and in one buffer. Whatever else it holds is left as it was.
#[derive(Debug, Clone)]
pub struct Document {
    pub(super) json: Value,
    pub(super) binary: Vec<u8>,
    /// Where its images are.
    pub(super) folder: PathBuf,
}

fn fetch(uri: &str, folder: &Path) -> Result<Vec<u8>, String> {
    // The crate would panic on a name that does not decode.
    urlencoding::decode(uri).map_err(|error| error.to_string())?;
    let data = gltf::buffer::Data::from_source(gltf::buffer::Source::Uri(uri), Some(folder));
    data.map(|data| data.0).map_err(|error| error.to_string())
}

/// The run of a buffer that a view names.
pub(super) fn viewed<'a>(view: &Value, buffers: &'a [Vec<u8>]) -> Result<&'a [u8]> {
    let number = |key: &str| view[key].as_u64().map(|number| number as usize);
    let run = || buffers.get(number("buffer")?)?.get(number("byteOffset").unwrap_or(0)..)?.get(..number("byteLength")?);
    run().ok_or_else(|| damaged("a buffer view runs past the end of its data"))
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).reading(path)?;
        Self::parse(&bytes, path.parent().unwrap_or(Path::new("."))).map_err(|error| error.at(path.display()))
    }

    /// Any buffers that it names are in `folder`.
    pub fn parse(bytes: &[u8], folder: &Path) -> Result<Self> {
        let broken = |why: &dyn std::fmt::Display| {
            Error::new(format!("not a whole glTF file ({why})")).remedy("export the rig as glTF 2.0, .glb or .gltf")
        };
        let (text, mut blob) = match bytes.strip_prefix(b"glTF") {
            // The crate subtracts the header's size from this length without looking.
            Some(header) if header.get(4..8).is_none_or(|length| length[0] < 12 && length[1..] == [0; 3]) => {
                return Err(damaged("its header is cut short"));
            }
            Some(_) => gltf::Glb::from_slice(bytes).map(|glb| (glb.json, glb.bin)).map_err(|error| broken(&error))?,
            None => (bytes.into(), None),
        };
        let json: Value = serde_json::from_slice(&text).map_err(|error| broken(&error))?;
        if !json["asset"].is_object() {
            return Err(broken(&"it has no `asset`"));
        }
        if json["extensionsRequired"]
            .as_array()
            .is_some_and(|names| names.contains(&json!("KHR_draco_mesh_compression")))
        {
            return Err(Error::new("the meshes are compressed with Draco")
                .remedy("export with meshopt, or with no compression"));
        }
        let buffer = |buffer: &Value| match buffer["uri"].as_str() {
            // A compressed file names a buffer that only readers without the codec need.
            _ if meshopt::extension(buffer).is_some_and(|marks| marks["fallback"] == true) => Ok(Vec::new()),
            Some(uri) => fetch(uri, folder).map_err(|why| {
                Error::new(format!("its binary data cannot be read ({why})"))
                    .remedy("keep a .gltf's .bin file beside it")
            }),
            None => Ok(blob.take().unwrap_or_default().into_owned()),
        };
        let buffers: Vec<Vec<u8>> = list(&json["buffers"]).iter().map(buffer).collect::<Result<_>>()?;

        let views = list(&json["bufferViews"]).to_vec();
        let mut document = Self { json, binary: Vec::new(), folder: folder.to_owned() };
        document.json["bufferViews"] = json!([]);
        for view in &views {
            let index = match meshopt::extension(view) {
                Some(packed) => document.add_view(&meshopt::decode(packed, viewed(packed, &buffers)?)?)?,
                None => document.add_view(viewed(view, &buffers)?)?,
            };
            for key in ["byteStride", "target"].into_iter().filter(|key| !view[key].is_null()) {
                document.json["bufferViews"][index][key] = view[key].clone();
            }
        }
        for key in ["extensionsUsed", "extensionsRequired"] {
            let plain =
                list(&document.json[key]).iter().filter(|name| !meshopt::NAMES.iter().any(|other| *name == other));
            document.json[key] = plain.cloned().collect();
        }
        Ok(document)
    }

    /// Adds to one of the file's lists, and gives the new index.
    pub(super) fn push(&mut self, key: &str, item: Value) -> usize {
        if !self.json[key].is_array() {
            self.json[key] = json!([]);
        }
        let items = self.json[key].as_array_mut().expect("it was just made a list");
        items.push(item);
        items.len() - 1
    }

    pub(super) fn add_view<T: bytemuck::Pod>(&mut self, values: &[T]) -> Result<usize> {
        const MOST_BYTES: usize = 4_000_000_000;
        let (bytes, start): (&[u8], _) = (bytemuck::cast_slice(values), self.binary.len().next_multiple_of(4));
        if start + bytes.len() > MOST_BYTES {
            return Err(Error::new("a .glb holds at most 4 GB").remedy("use the head alone, or a shorter take"));
        }
        self.binary.resize(start, 0);
        self.binary.extend(bytes);
        Ok(self.push("bufferViews", json!({"buffer": 0, "byteOffset": start, "byteLength": bytes.len()})))
    }

    /// An accessor of `values`, of a glTF type such as `VEC3`.
    pub(super) fn add<T: bytemuck::Pod>(&mut self, values: &[T], component: u32, kind: &str) -> Result<usize> {
        let view = self.add_view(values)?;
        Ok(self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component, "type": kind, "count": values.len()}),
        ))
    }

    /// Nothing, for a kind of picture that glTF does not take.
    pub(super) fn embedded_image(&mut self, bytes: &[u8]) -> Result<Option<Value>> {
        let kinds = [(&b"\x89PNG"[..], "image/png"), (b"\xff\xd8", "image/jpeg")];
        let Some((_, kind)) = kinds.iter().find(|(start, _)| bytes.starts_with(start)) else { return Ok(None) };
        Ok(Some(json!({"bufferView": self.add_view(bytes)?, "mimeType": kind})))
    }

    /// A material's picture of its base colour, if that can be read, and how opaque the material is if it may not be.
    pub fn surface(&self, material: usize) -> (Option<Vec<u8>>, Option<f64>) {
        let (material, index) =
            (&self.json["materials"][material], |value: &Value| value.as_u64().map(|at| at as usize));
        let base = &material["pbrMetallicRoughness"];
        let picture = || {
            let texture = &self.json["textures"][index(&base["baseColorTexture"]["index"])?];
            let source = index(&texture["source"]).or(index(&texture["extensions"]["EXT_texture_webp"]["source"]))?;
            let image = &self.json["images"][source];
            match image["uri"].as_str() {
                Some(uri) => fetch(uri, &self.folder).ok(),
                None => {
                    viewed(&self.json["bufferViews"][index(&image["bufferView"])?], std::slice::from_ref(&self.binary))
                        .ok()
                        .map(<[u8]>::to_vec)
                }
            }
        };
        let may_be_clear = material["alphaMode"].as_str().is_some_and(|mode| mode != "OPAQUE");
        (picture(), may_be_clear.then(|| base["baseColorFactor"][3].as_f64().unwrap_or(1.0)))
    }

    /// One file, which takes its images with it.
    pub fn into_glb(mut self) -> Result<Vec<u8>> {
        for (index, image) in list(&self.json["images"]).to_vec().iter().enumerate() {
            let bytes = image["uri"].as_str().and_then(|uri| fetch(uri, &self.folder).ok());
            if let Some(embedded) = self.embedded_image(&bytes.unwrap_or_default())? {
                self.json["images"][index] = embedded;
            }
        }
        self.json["buffers"] = json!([{"byteLength": self.binary.len()}]);
        let entries = self.json.as_object_mut().expect("a document is an object");
        entries.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()));
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let glb = gltf::Glb { header, json: self.json.to_string().into_bytes().into(), bin: Some(self.binary.into()) };
        glb.to_vec().map_err(Error::new)
    }
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
