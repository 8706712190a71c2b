//! Where the money went, and what a change would have saved.
//!
//! Most of a bill is old text that every later reply reads again. So each thread is walked from its start, and each
//! token is charged, for as long as it stays in the context, to what brought it there. `docs/sources.md` has the rules.

pub mod advice;
mod charge;
pub mod compaction;
mod context;
mod file;
mod source;
mod split;
mod walk;

pub use charge::Charged;
pub use context::ContextParts;
pub use file::{is_absolute, relative_path};
pub use source::{BUILT_IN_TOOLS, BySource, Part, Source};
pub use split::{each_charge, refill};
pub use walk::walk;
