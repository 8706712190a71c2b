pub use crate::query::lookup::*;
