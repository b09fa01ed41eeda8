//! What a supervisor looks at.
//!
//! A [`Report`] becomes one HTML file that works offline, and opens with the take's [`Quality`];
//! [`index_page`] ranks a session's. For the video, an [`Overlay`] draws the solved skin on the
//! footage, a [`Portrait`] shades a rig, and [`titled`] sets such panels side by side. A [`Plate`]
//! and a [`contact_sheet`] show a rig by itself.

mod canvas;
mod clay;
mod index;
mod names;
mod overlay;
mod page;
mod plates;
mod portrait;
mod quality;
mod report;

pub use canvas::{Canvas, colour, side_by_side, stacked, titled, write_label};
pub use clay::Clay;
pub use index::{Entry, index_page, worst_first};
pub use names::search_names;
pub use overlay::{Grid, Overlay};
pub use page::{PLOTS, STYLE};
pub use plates::{Plate, Tracing, contact_sheet, weight_sheet};
pub use portrait::Portrait;
pub use quality::{Frame, Quality};
pub use report::{Report, VIDEO, with_video};
