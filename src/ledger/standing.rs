//! Reads the running totals by session.

use anyhow::Result;
use foldhash::HashMap;

use super::ids::SessionId;
use super::tables::dictionary::Dictionary;
use super::tables::sessions::SessionRow;
use super::tables::told::Own;
use super::tables::totals::{SessionKey, SessionTagKey};
use super::transaction::Reader;
use crate::model::session::Session;
use crate::model::totals::{Name, Tokens, Totals};
use crate::transcript::repository;

/// The running totals of one session or of the lifetime.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    pub totals: Totals,
    pub compactions: i64,
    /// The XP that came from other sessions, or went to them, after it had been counted. That is no turn's gain.
    pub inherited_xp: i64,
}

impl Standing {
    /// The XP of the replies that were new when they came to this session.
    pub fn earned_xp(&self) -> i64 {
        self.totals.xp() - self.inherited_xp
    }
}

#[derive(Clone, Debug)]
pub struct SessionEntry {
    pub id: SessionId,
    pub name: Name,
    pub known: Session,
    /// The one that was found, or else the best guess. None if it has no project.
    pub repository: Option<Name>,
    pub replies: i64,
    /// What its own replies used.
    pub tokens: Tokens,
}

impl Reader<'_> {
    /// The lifetime's replies and tokens, without its tags.
    pub fn lifetime(&self) -> Result<Totals> {
        let sums = self.session_sums(SessionId::LIFETIME)?;
        Ok(Totals {
            replies: sums.replies,
            tokens: sums.tokens,
            ..Totals::default()
        })
    }

    /// All zero for a session that the ledger has not met.
    pub fn standing(&self, session: SessionId) -> Result<Standing> {
        let sums = self.session_sums(session)?;
        let mut totals = Totals {
            replies: sums.replies,
            tokens: sums.tokens,
            ..Totals::default()
        };
        self.each_total::<SessionTagKey>("WHERE session = ?", [session], |key, tags| {
            totals.add_tags(&self.name(key.name)?, key.mention, tags.count);
            Ok(())
        })?;
        Ok(Standing {
            totals,
            compactions: sums.compactions,
            inherited_xp: self.told::<Own>(session)?.inherited_xp,
        })
    }

    /// Every session that anything is known or counted of, in no order.
    pub fn sessions(&self) -> Result<Vec<SessionEntry>> {
        let mut entries: HashMap<SessionId, SessionEntry> = HashMap::default();
        let entry = |id: SessionId, known: Session| -> Result<SessionEntry> {
            let name = self.name(id.name())?;
            Ok(SessionEntry {
                id,
                name,
                known,
                repository: None,
                replies: 0,
                tokens: Tokens::default(),
            })
        };
        self.each_row("", [], |row: SessionRow, _| {
            entries.insert(row.id, entry(row.id, row.into_session(self)?)?);
            Ok(())
        })?;
        self.each_total::<SessionKey>("WHERE session != ?", [SessionId::LIFETIME], |key, sums| {
            if let Some(entry) = entries.get_mut(&key.session) {
                (entry.replies, entry.tokens) = (sums.replies, sums.tokens);
            }
            Ok(())
        })?;
        let mut entries: Vec<SessionEntry> = entries.into_values().collect();
        let guesser = repository::Guesser::new(
            entries
                .iter()
                .filter_map(|entry| entry.known.project.as_ref()),
        );
        for entry in &mut entries {
            entry.repository = entry
                .known
                .project
                .as_ref()
                .map(|project| guesser.repository_of(project));
        }
        Ok(entries)
    }

    /// The time of the first reply of each of these sessions that has one. This reads every reply.
    pub fn first_replies(&self, sessions: &[SessionId]) -> Result<HashMap<SessionId, i64>> {
        let ids: Vec<String> = sessions.iter().map(|id| id.0.to_string()).collect();
        let mut select = self.db.prepare(&format!(
            "SELECT session, min(at) FROM replies WHERE session IN ({}) AND NOT dropped GROUP BY session",
            ids.join(",")
        ))?;
        let rows = select.query_map([], |row| Ok((SessionId(row.get(0)?), row.get(1)?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
