//! Results and their versions.
//!
//! A [`Record`] is a solution as files. It is published in a folder or held in memory, and either way is read as a
//! [`Solved`]. A [`Standing`] says whether one is up to date, by the [`Stamps`] of its inputs. A [`Journal`] keeps an
//! unfinished take's points, so that another run can carry on.

mod bindings;
mod compare;
mod fit;
mod folder;
mod index;
mod journal;
mod log;
mod manifest;
mod names;
mod record;
mod solved;
mod stamps;
mod standing;
mod versions;

pub use compare::Comparison;
pub use fit::Gauge;
pub use folder::{check_replaceable, find_results, is_own_file, is_result, no_results};
pub use index::{failed_takes, list_takes, refresh_index, write_index};
pub use journal::{Journal, checkpoint_beside};
pub use log::{forget_failure, keep_failure};
pub use manifest::{Flags, Manifest};
pub use names::{CURVES, MANIFEST, REPORT, RIG, SETTINGS, VERSIONS};
pub use record::{Label, Record};
pub use solved::Solved;
pub use stamps::{Stamps, digest, digest_files};
pub use standing::{Standing, Summary};
pub use versions::{find_version, list_versions, restore_version, set_locked};
