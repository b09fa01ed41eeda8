//! The page that shows a solved take. A [`Report`] becomes one HTML file that works offline.

mod plot;
mod report;

pub use report::Report;
