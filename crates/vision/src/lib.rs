//! Calibration and stereo.
//!
//! [`calibration`] reads a pair of cameras. [`DepthMap::measure`] turns their pictures into dense
//! depth: it rectifies the pair whichever way it is mounted, searches every disparity at a small
//! size, and refines that below a pixel at each larger one.

pub mod calibration;
mod depth;
mod rectify;
mod refine;
mod search;

pub use depth::DepthMap;
