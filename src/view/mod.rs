//! Values to text. Nothing here reads a file or the clock, and all text from outside passes through `text::escape`.

pub mod advise;
pub mod audit;
pub mod backfill;
pub mod badge;
pub mod card;
pub mod compare;
pub mod csv;
pub mod doctor;
pub mod document;
mod facts;
mod heatmap;
pub mod limits;
pub mod messages;
mod names;
pub mod number;
pub mod page;
mod paint;
pub mod replay;
pub mod report;
pub mod session;
mod table;
pub mod terminal;

pub use paint::Paint;
