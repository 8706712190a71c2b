//! Reads the running totals by session.

use anyhow::Result;
use foldhash::HashMap;

use super::ids::{SessionId, session_in};
use super::tables::dictionary::Dictionary;
use super::tables::state::INHERITED_XP;
use super::tables::totals::SessionTagKey;
use super::transaction::Reader;
use crate::model::totals::Totals;

/// The running totals of one session or of the lifetime.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SessionTotals {
    pub totals: Totals,
    pub compactions: i64,
    /// The XP that came from other sessions, or went to them, after it had been counted. That is no turn's gain.
    pub inherited_xp: i64,
}

impl SessionTotals {
    /// The XP of the replies that were new when they came to this session.
    pub fn earned_xp(&self) -> i64 {
        self.totals.xp() - self.inherited_xp
    }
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
    pub fn session_totals(&self, session: SessionId) -> Result<SessionTotals> {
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
        Ok(SessionTotals {
            totals,
            compactions: sums.compactions,
            inherited_xp: self.state(INHERITED_XP, session)?,
        })
    }

    /// The time of the first reply of each of these sessions that has one.
    pub fn first_replies(&self, sessions: &[SessionId]) -> Result<HashMap<SessionId, i64>> {
        let mut select = self.db.prepare(&format!(
            "SELECT session, min(at) FROM replies WHERE {} AND NOT dropped GROUP BY session",
            session_in(sessions.iter().copied())
        ))?;
        let rows = select.query_map([], |row| Ok((SessionId(row.get(0)?), row.get(1)?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
