//! What a transcript says happened, and how two copies of it merge, with prices and the calendar. This uses nothing else of ours.
//!
//! Every merge here is commutative and idempotent. That is why files can be read in any order, any
//! number of times, and why ledgers can be merged in either direction.

pub mod billing;
pub mod calendar;
pub mod compaction;
pub mod earlier;
pub mod event;
pub mod events;
pub mod facts;
pub mod gap;
pub mod group;
pub mod key;
pub mod level;
pub mod limit;
pub mod machine;
pub mod millis;
pub mod number;
pub mod place;
pub mod price;
pub mod reply;
pub mod session;
pub mod tag;
pub mod tool;
pub mod totals;
