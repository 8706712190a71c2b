//! A file for each table: its columns, and how the model lies in them.

pub mod changes;
pub mod compactions;
pub mod cursors;
pub mod dictionary;
pub mod earlier;
pub mod event;
pub mod forgotten;
pub mod gaps;
pub mod hits;
pub mod key;
pub mod machines;
pub mod places;
pub mod readings;
pub mod recent;
pub mod replies;
pub mod sessions;
pub mod side_calls;
pub mod splits;
pub mod state;
pub mod sync;
pub mod tags;
pub mod tool_calls;
pub mod totals;
