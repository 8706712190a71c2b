mod records;
mod sandbox;
#[cfg(unix)]
mod terminal;

pub use records::*;
pub use sandbox::*;
pub use serde_json::{Value, json};

/// Asserts that a text holds a part, and shows both if it does not.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    // A part may name a path as Unix writes it.
    let has_as_path = cfg!(windows) && text.replace('\\', "/").contains(part);
    assert!(
        text.contains(part) || has_as_path,
        "expected {part:?} in:\n{text}"
    );
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}
