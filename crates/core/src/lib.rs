//! What every other crate speaks in.
//!
//! A [`Scene`] is a head as its file gives it, around a [`MorphMesh`]. [`Camera`]s film it into
//! [`Picture`]s at a [`Rate`]. Tracking turns those into an [`Observation`] for each [`Anchor`] on the
//! skin, and solving turns observations into a [`FrameState`] for each frame. Those leave as
//! [`Curves`], or with a scene as a [`Playback`]. Lengths are millimetres and cameras follow OpenCV's
//! axes. Whatever goes wrong is an [`Error`] with a place, cause and remedy.

mod avatar;
mod camera;
mod channels;
mod curves;
pub mod document;
mod error;
pub mod filter;
mod image;
mod isolate;
mod laplacian;
mod mesh;
mod observation;
mod playback;
mod procrustes;
mod ranges;
mod scene;
pub mod simd;
mod state;
mod surface;
pub mod text;
mod time;
mod trajectory;
mod verdict;

pub use avatar::{Avatar, Expression};
pub use camera::{Camera, Lens, Optics};
pub use channels::{Channels, RotateOrder};
pub use curves::{
    Control, Curve, Curves, HEAD_JOINT, JOINT_CHANNELS, joint_channel, joint_control, joint_pose, joint_values, through,
};
pub use error::{Error, ErrorKind, IoContext, Result};
pub use image::{Image, Picture, from_level, to_level};
pub use isolate::isolated;
pub use laplacian::Laplacian;
pub use mesh::{MorphMesh, Shape, Topology, sculpt_weights, vertex_normals};
pub use observation::{Anchor, Observation, PixelMatch, SurfacePoint};
pub use playback::{Bone, Motion, Playback, Skeleton};
pub use procrustes::{rigid, rigid_fit, rigid_from_moments};
pub use scene::{FileSpace, InBetween, Joint, Material, Paint, Part, Scene};
pub use state::{FrameState, HeadFrame};
pub use surface::{Nearest, Surface};
pub use time::{Clock, Rate, Timecode};
pub use trajectory::{Trajectory, hermite};
pub use verdict::{Flag, Verdict};

/// The middle value, if there are any.
pub fn median<T: Copy + Into<f64>>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut values: Vec<T> = values.into_iter().collect();
    let middle = Some(values.len() / 2).filter(|_| !values.is_empty())?;
    Some(*values.select_nth_unstable_by(middle, |a, b| (*a).into().total_cmp(&(*b).into())).1)
}

/// 0 at `from` and 1 at `to`, easing between.
pub fn ease(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

pub type Vec3 = nalgebra::Vector3<f32>;
pub type Vec3d = nalgebra::Vector3<f64>;
pub type Pose = nalgebra::Isometry3<f64>;

/// Runs `work` compiled for the best SIMD that this CPU has. It must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
