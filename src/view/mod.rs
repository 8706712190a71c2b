//! Values to text. Nothing here reads a file or the clock, and all text from outside passes through `text::escape`.

pub mod audit;
pub mod backfill;
pub mod badge;
pub mod card;
pub mod compare;
pub mod csv;
pub mod doctor;
mod heatmap;
pub mod limits;
pub mod messages;
pub mod number;
mod paint;
pub mod replay;
pub mod report;
mod table;

pub use paint::Paint;
