//! Short passages of a transcript, read when they are shown.
