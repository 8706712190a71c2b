//! What the ledger does not keep, read from a transcript when it is shown: how a prompt began, and which skills were
//! listed. A transcript that is gone or cannot be read gives nothing.

use std::ops::ControlFlow;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use memchr::memmem;

use super::lines::{Budget, Lines};
use super::record::{Record, RecordKind};
use super::{split, title};
use crate::model::totals::Name;

/// The type of the attachment that lists the skills.
pub const SKILL_LISTING: &str = "skill_listing";

pub struct ListedSkill {
    pub name: String,
    /// Of its entry in the listing.
    pub bytes: usize,
}

/// The start of each of these prompts, by its id.
pub fn prompts(transcript: &Path, ids: &[Name]) -> HashMap<Name, String> {
    let wanted: HashSet<&str> = ids.iter().map(|id| &**id).collect();
    let mut found = HashMap::default();
    let may_be_prompt = |line: &[u8]| holds(line, "\"user\"") && !holds(line, "\"tool_use_id\"");
    each_record(transcript, may_be_prompt, |record| {
        // An older client gives a prompt no id of its own, and it goes by its record's.
        let id = record.prompt_id.text().or_else(|| record.uuid.text());
        if let Some(id) = id.filter(|id| wanted.contains(&**id))
            && record.kind() == RecordKind::User
            && let Some((_, text)) = title::in_record(record, RecordKind::User)
        {
            found.entry(id.into()).or_insert(text);
        }
        if found.len() < wanted.len() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    found
}

/// Those of the first listing.
pub fn skills(transcript: &Path) -> Option<Vec<ListedSkill>> {
    each_record(
        transcript,
        |line| holds(line, SKILL_LISTING),
        |record| {
            let [kind, names, content] = record.attachment.fields(["type", "names", "content"]);
            if !kind.is(SKILL_LISTING) {
                return ControlFlow::Continue(());
            }
            let names: Vec<_> = names.items().filter_map(|name| name.text()).collect();
            let mut skills: Vec<ListedSkill> = Vec::new();
            for line in content.text().unwrap_or_default().split_inclusive('\n') {
                // An entry is `- NAME: DESCRIPTION` or `- NAME`, and a description may go on for some lines.
                let entry = line.trim_end().strip_prefix("- ");
                let name = entry.and_then(|entry| entry.split(": ").next());
                if let Some(name) = name.filter(|name| names.iter().any(|listed| listed == name)) {
                    let name = name.into();
                    skills.push(ListedSkill { name, bytes: 0 });
                }
                if let Some(skill) = skills.last_mut() {
                    skill.bytes += line.len();
                }
            }
            ControlFlow::Break(skills)
        },
    )
}

fn holds(line: &[u8], word: &str) -> bool {
    memmem::find(line, word.as_bytes()).is_some()
}

/// Visits records until `visit` has what it wants.
fn each_record<T>(
    transcript: &Path,
    is_worth_parsing: impl Fn(&[u8]) -> bool,
    mut visit: impl FnMut(&Record) -> ControlFlow<T>,
) -> Option<T> {
    let mut lines = Lines::open(transcript, 0).ok()?;
    let mut outcome = None;
    while outcome.is_none() {
        let line = lines.next(&Budget::default()).ok()??;
        if let Some(bytes) = line.bytes.filter(|bytes| is_worth_parsing(bytes)) {
            split::records(bytes, line.finished, |record| {
                outcome = outcome.take().or_else(|| visit(record).break_value());
            });
        }
    }
    outcome
}
