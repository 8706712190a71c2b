//! Finds sessions by what a user remembers of them.

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::about::{Branches, Transcripts};
use super::context::Context;
use crate::ledger::{Scope, SessionEntry, SessionId};
use crate::model::totals::Name;

/// Those of the sessions that have every one of the words somewhere, in any letter case, and those of the others
/// whose title is gone.
pub fn search<'s>(
    sessions: impl Iterator<Item = &'s SessionEntry>,
    words: &str,
    context: &Context,
    transcripts: &Transcripts,
) -> Result<(Vec<&'s SessionEntry>, Vec<&'s SessionEntry>)> {
    let ledger = context.ledger;
    let words: Vec<String> = words.split_whitespace().map(str::to_lowercase).collect();
    let mut branches = Branches::default();
    let pull_requests = context.pull_requests()?;
    let mut worked_on: HashMap<SessionId, HashSet<&Name>> = HashMap::default();
    ledger.each_reply_group(&Scope::default(), |group| {
        branches.see(&group);
        if let Some(key) = context.pull_request(&(&group).into()) {
            worked_on.entry(group.session).or_default().insert(key);
        }
    })?;
    let (mut found, mut untitled) = (Vec::new(), Vec::new());
    for session in sessions {
        let known = &session.known;
        let mut text = String::new();
        let names = known.project.iter().map(|project| &project.path);
        for name in names
            .chain(&session.repository)
            .chain(session.moves.iter().map(|stay| &stay.project))
            .chain(branches.of(session.id))
            .chain(pull_requests.linked_by(session.id))
            .chain(worked_on.remove(&session.id).unwrap_or_default())
        {
            text.extend([name, "\n"]);
        }
        for at in [known.first_at, known.last_at].into_iter().flatten() {
            text.extend([&context.calendar.date(at).to_string(), "\n"]);
        }
        let has_all = |text: &str| {
            let text = text.to_lowercase();
            // Any short word of hex digits is inside some id, so only an id's start counts.
            words
                .iter()
                .all(|word| text.contains(word) || session.name.starts_with(word))
        };
        if has_all(&text) {
            found.push(session);
            continue;
        }
        match transcripts.title(ledger, session)? {
            Some(title) if has_all(&(text + &title)) => found.push(session),
            None if known.title.is_some() && session.replies > 0 => untitled.push(session),
            _ => {}
        }
    }
    Ok((found, untitled))
}
