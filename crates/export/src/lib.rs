//! Everything that is made from a result: an animator's files, and the review video.
//!
//! An [`ExportRequest`] and some [`Input`]s make an [`ExportPlan`], whose jobs each send a [`Performance`] through an
//! [`Exporter`]: edits, then the rate, then the character, then names. Each [`Format`] has one writer, in `writers`.

mod clouds;
mod control_names;
mod deliver;
mod drive;
mod exporter;
mod fault;
mod flesh;
mod gate;
mod input;
mod job;
mod matching;
mod media;
mod options;
mod order;
mod origin;
mod performance;
mod plan;
mod plate;
mod posing;
mod preview;
mod puppeteer;
mod request;
mod review;
mod run;
mod sculpt;
mod sound;
mod stale;
mod strain;
mod taught;
mod teach;
mod viewfinder;
mod whence;
mod writers;

pub use clouds::Clouds;
pub use control_names::control_named;
pub use exporter::{Exporter, Exporters};
pub use fault::Fault;
pub use flesh::lay_flesh;
pub use gate::{files_of_rig, gate};
pub use input::{Input, find_performances};
pub use options::{
    ExportOptions, FleshOptions, Foreign, Keys, LATEST_START, LONGEST_OFFSET, MatchBy, Matching, Names, Space,
};
pub use order::Order;
pub use performance::Performance;
pub use plan::{ExportPlan, Ran};
pub use preview::Preview;
pub use puppeteer::{Played, Puppeteer};
pub use request::{ExportRequest, session_options};
pub use review::{Screening, review};
pub use sculpt::played;
pub use teach::{Demonstration, forget_poses};
pub use viewfinder::{Planes, Viewfinder, planes};
pub use whence::{find_take, footage_of};
pub use writers::Format;
