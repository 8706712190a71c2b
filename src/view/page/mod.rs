//! The whole history as one HTML file.
