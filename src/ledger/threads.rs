//! Reads the events of each thread in order of time.
