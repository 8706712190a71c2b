//! Where the money went, and what a change would have saved.
