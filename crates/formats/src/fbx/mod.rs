//! FBX. Any version is read, text or binary. Binary 7.4 is written, in centimetres with Y up.

mod animation;
mod container;
mod meshes;
mod read;
mod recorded;

pub use animation::write_curves;
pub use meshes::write_playback;
pub use read::read_scene;
pub use recorded::read_curves;

const MILLIMETRES_PER_UNIT: f64 = 10.0;
/// A user property of the root, since keys start at time 0.
const START_TIMECODE: &str = "start_timecode";
/// A user property of a channel that is no curve of its own: an in-between's main shape, or empty for a corrective.
const FOLLOWS: &str = "mimetic_follows";
/// Beside it: how much of the channel's weight was taken from that shape's.
const SHARE: &str = "mimetic_share";
/// The curves that Unreal takes each frame's timecode from.
const TIMECODE_CURVES: [&str; 4] = ["TCHour", "TCMinute", "TCSecond", "TCFrame"];

#[cfg(test)]
mod tests;
