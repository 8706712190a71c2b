//! Cost by source, and advice.
