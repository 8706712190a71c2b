//! What a wrong config file is told.
