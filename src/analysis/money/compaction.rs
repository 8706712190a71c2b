//! What a compaction takes, in tokens. These are the medians of 26 real ones.

/// The summary that the model writes.
pub const SUMMARY_OUTPUT: f64 = 5_000.0;
/// What the context holds afterwards, beyond its start-up.
pub const LEFT_BY_COMPACTION: f64 = 18_000.0;
/// What the next reply writes to the cache.
pub const WRITE_AFTER_COMPACTION: f64 = 24_000.0;
/// What the model reads again because the summary left it out.
pub const USUAL_REWORK: f64 = 10_000.0;
/// The same, for the low end of a saving.
pub const HEAVY_REWORK: f64 = 30_000.0;
