//! One module for each interchange format. All convert to and from millimetres at their edge.
//!
//! Rigs are read into a [`Scene`](mimetic_core::Scene). Mesh formats are written from a
//! [`Playback`](mimetic_core::Playback), and curve formats from [`Curves`](mimetic_core::Curves).
//! Whatever is rows and columns is read through [`table::Table`], and by nothing else.
#![cfg_attr(test, allow(clippy::disallowed_methods, reason = "tests write their own inputs"))]

pub mod anim;
mod c3d;
pub mod curves;
pub mod edl;
pub mod fbx;
pub mod gltf;
pub mod head_motion;
pub mod json;
mod keys;
pub mod landmarks;
pub mod limits;
pub mod live_link;
mod marker_file;
mod marker_frames;
mod marker_table;
pub mod markers;
pub mod metahuman;
pub mod obj;
pub mod pc2;
mod placed;
pub mod ply;
mod polygons;
pub mod recording;
pub mod sequence;
pub mod shapes;
mod spline;
pub mod streaming;
pub mod table;
pub mod trc;
pub mod usd;

/// What the writers of animation share.
#[derive(Debug, Clone, Copy, Default)]
pub struct Export<'a> {
    /// The take's.
    pub name: &'a str,
    /// How far a curve may stray when keys are left out, in its own unit. With none, every frame is keyed.
    pub tolerance: Option<f64>,
    /// Whether the keys that are left may have tangents.
    pub is_spline: bool,
    /// Whether a shape that stays at 0 goes without a curve.
    pub skips_still: bool,
    /// What the curves came from, as names and values.
    pub origin: &'a [(&'static str, String)],
}

impl Export<'_> {
    fn straight_keys<Curve: AsRef<[f64]>>(&self, curves: &[Curve]) -> Vec<usize> {
        keys::keys(curves, self.tolerance)
    }

    /// A curve's keyed frames, and with a spline the slopes before and after each, for one frame.
    fn keys(&self, values: &[f64]) -> (Vec<usize>, Option<Vec<[f64; 2]>>) {
        match self.tolerance.filter(|_| self.is_spline) {
            Some(tolerance) => {
                let (frames, slopes) = spline::keys(values, tolerance).into_iter().unzip();
                (frames, Some(slopes))
            }
            None => (self.straight_keys(&[values]), None),
        }
    }

    fn origin_json(&self) -> serde_json::Value {
        self.origin.iter().cloned().collect()
    }
}

/// To six decimals, and never -0.
fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6 + 0.0
}

/// To nine decimals, as a slope needs over a long run.
fn fine(value: f64) -> f64 {
    (value * 1e9).round() / 1e9 + 0.0
}

/// In double quotes and on one line.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text.replace(char::is_control, " ")).to_string()
}
