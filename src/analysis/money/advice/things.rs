//! What a user can put a name to inside a source: a file, a command, a hook, a server or a session.

use std::collections::{BTreeMap, BTreeSet};

use super::history::{History, PartCost};
use crate::analysis::money::{Part, Source, is_absolute, relative_path};
use crate::ledger::SessionId;
use crate::model::totals::Name;
use crate::transcript::excerpt::SKILL_LISTING;

const CLAUDE_MD_ATTACHMENTS: [&str; 2] = ["instructions", "nested_memory"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thing {
    /// Relative to its repository, so that worktrees add up.
    File {
        repository: Option<Name>,
        path: String,
    },
    Command(Name),
    Hook(Name),
    ClaudeMd,
    /// Another tool, reminder or part of start-up.
    Named(Name),
    /// All that has no name in one session.
    Session(SessionId),
}

#[derive(Default)]
pub struct ThingCost {
    pub total: PartCost,
    pub sessions: BTreeSet<SessionId>,
}

pub type Things = BTreeMap<(Source, Thing), ThingCost>;

pub fn add_up(history: &History) -> Things {
    let mut things = Things::new();
    for (&id, session) in &history.sessions {
        for (part, cost) in &session.parts {
            let thing = Thing::of(part, id, history);
            let known = things.entry((part.source, thing)).or_default();
            known.total.cost += cost.cost;
            known.total.times += cost.times;
            known.total.bytes += cost.bytes;
            known.sessions.insert(id);
        }
    }
    things
}

impl Thing {
    fn of(part: &Part, session: SessionId, history: &History) -> Self {
        if let Some(file) = part.file() {
            let place = history.entry(session).and_then(|entry| entry.place_at(0));
            let path = place.as_ref().map(|place| relative_path(file, place));
            let path = path.map_or_else(|| file.to_string(), String::from);
            let repository = place
                .filter(|_| !is_absolute(&path))
                .map(|it| it.repository);
            return Self::File { repository, path };
        }
        match (part.command(), &part.hook, &part.name) {
            (Some(command), ..) => Self::Command(command.clone()),
            (_, Some(hook), _) => Self::Hook(hook.clone()),
            (.., Some(name)) if CLAUDE_MD_ATTACHMENTS.contains(&&**name) => Self::ClaudeMd,
            (.., Some(name)) => Self::Named(name.clone()),
            _ => Self::Session(session),
        }
    }

    pub fn name(&self, history: &History) -> String {
        match self {
            Self::File { path, .. } => path.clone(),
            Self::Command(command) => format!("`{command}`"),
            Self::Hook(hook) => format!("your {hook} hook"),
            Self::ClaudeMd => "CLAUDE.md".into(),
            Self::Named(name) if &**name == SKILL_LISTING => "the list of skills".into(),
            Self::Named(name) => name.to_string(),
            Self::Session(session) => history.session_name(*session),
        }
    }
}
