//! The words that `guide_compaction` sends to the model.

pub const INSTRUCTIONS: &str = "Keep, exactly as written, every name that later work may need: people, services, \
    file paths, identifiers, commands, URLs, ports, and numbers with what they measure. Keep each decision with its \
    reason, what depends on what, any conflict that is still open, and what was tried or ruled out and why. Prefer \
    a list of such facts to a narrative.";

const HEADING: &str =
    "Names from before the compaction that its summary may lack, the most used first: ";
const MOST_BYTES: usize = 1500;
const SEPARATOR: &str = ", ";

/// As many of the names as fit, under a heading. None without names.
pub fn list(names: &[String]) -> Option<String> {
    let mut room = MOST_BYTES - HEADING.len() + SEPARATOR.len();
    let mut listed = Vec::new();
    for name in names {
        if let Some(left) = room.checked_sub(name.len() + SEPARATOR.len()) {
            room = left;
            listed.push(name.as_str());
        }
    }
    if listed.is_empty() {
        return None;
    }
    Some(format!("{HEADING}{}", listed.join(SEPARATOR)))
}
