use nalgebra::UnitQuaternion;
use serde::{Deserialize, Serialize};

use crate::{Clock, Pose, Vec3d};

/// What a curve drives, which gives its unit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    /// A weight.
    #[default]
    Shape,
    /// Anything that a rig calls a control.
    Attribute,
    /// Degrees from a joint's rest, about its own axis.
    Rotation,
    /// Millimetres from a joint's rest, along its own axis.
    Translation,
}

/// A joint's curves are named `joint.rotateX` and so on.
pub const JOINT_CHANNELS: [&str; 6] = ["rotateX", "rotateY", "rotateZ", "translateX", "translateY", "translateZ"];

/// The joint that carries the whole head, when its pose is exported.
pub const HEAD_JOINT: &str = "head_pose";

/// The name and kind of a joint's curve.
pub fn joint_control(joint: &str, channel: usize) -> (String, Control) {
    let kind = if channel < 3 { Control::Rotation } else { Control::Translation };
    (format!("{joint}.{}", JOINT_CHANNELS[channel]), kind)
}

/// The joint and channel that a curve's name stands for.
pub fn joint_channel(name: &str) -> Option<(&str, usize)> {
    let (joint, channel) = name.rsplit_once('.')?;
    Some((joint, JOINT_CHANNELS.iter().position(|other| other.eq_ignore_ascii_case(channel))?))
}

/// Where those six values put a joint: turned about X, then Y, then Z, and then moved.
pub fn joint_pose(values: [f64; 6]) -> Pose {
    let [x, y, z] = [0, 1, 2].map(|axis| values[axis].to_radians());
    Pose::from_parts(Vec3d::from_column_slice(&values[3..]).into(), UnitQuaternion::from_euler_angles(x, y, z))
}

/// The inverse of [`joint_pose`].
pub fn joint_values(pose: &Pose) -> [f64; 6] {
    let ((x, y, z), shift) = (pose.rotation.euler_angles(), pose.translation);
    [x.to_degrees(), y.to_degrees(), z.to_degrees(), shift.x, shift.y, shift.z]
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Curve {
    pub name: String,
    /// What the rig's own file calls it.
    pub source: String,
    pub control: Control,
    /// One for each frame.
    pub values: Vec<f64>,
}

impl Curve {
    pub fn new(name: &str, control: Control, values: Vec<f64>) -> Self {
        Self { name: name.to_owned(), source: name.to_owned(), control, values }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Curves {
    pub clock: Clock,
    pub frames: usize,
    pub curves: Vec<Curve>,
}

/// The value at `x` on straight lines through `points`, which rise in x. Beyond the ends it holds.
pub fn through(points: &[[f64; 2]], x: f64) -> f64 {
    match points.partition_point(|point| point[0] <= x) {
        0 => points[0][1],
        next if next == points.len() => points[next - 1][1],
        next => {
            let ([x0, y0], [x1, y1]) = (points[next - 1], points[next]);
            y0 + (y1 - y0) * (x - x0) / (x1 - x0)
        }
    }
}
