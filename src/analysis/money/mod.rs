//! Where the money went, and what a change would have saved.
//!
//! Most of a bill is old text that every later reply reads again. So each thread is walked from its start, and each
//! token is charged, for as long as it stays in the context, to what brought it there. All of it is worked out from the
//! ledger when asked. `docs/advice.md` has the rules.

pub mod advice;
mod charge;
pub mod compaction;
mod context;
mod source;
mod walk;

pub use charge::Charged;
pub use source::{BySource, Part, Source};
pub use walk::{each_charge, each_charge_in};
