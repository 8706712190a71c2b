//! What `forget` says.
