//! Values to what the user sees. Nothing here reads a file or the clock.
//!
//! A command's view returns a `document`, which `terminal`, `csv` and `page` render and escape. The few views that write
//! lines of their own, such as the badge, pass all text from outside through `text::escape`.

pub mod advise;
pub mod audit;
pub mod backfill;
pub mod badge;
pub mod budget;
pub mod card;
pub mod compare;
pub mod config;
pub mod csv;
pub mod doctor;
pub mod document;
pub mod facts;
pub mod forget;
mod heatmap;
pub mod limits;
pub mod messages;
mod names;
pub use crate::model::number;
pub mod page;
pub mod pane;
pub mod replay;
pub mod report;
pub mod session;
mod style;

pub mod sync;
pub mod terminal;

pub use style::Style;
