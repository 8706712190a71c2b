//! What the verbs share.

pub mod backfill_first;
pub mod background;
pub mod failure;
pub mod filters;
pub mod output;
pub mod setup;
pub mod silent;
pub mod span;
