//! The pane's screens, as the module asks for them.
