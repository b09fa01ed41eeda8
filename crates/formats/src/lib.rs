//! One module for each interchange format. All convert to and from millimetres at their edge.
//!
//! Whatever is rows and columns is read through [`table::Table`], and by nothing else.

pub mod curves;
pub mod gltf;
pub mod pc2;
pub mod ply;
pub mod table;
