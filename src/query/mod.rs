//! The one query: a filter and some sets of keys, to rows.
