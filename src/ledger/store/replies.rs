//! Stores replies. Each input side of a key has a row, and the rows of one key contest which count.

use std::path::PathBuf;

use anyhow::Result;

use super::events::{SAME_KEY, Store, StoreMode, StoredEvent};
use crate::ledger::ids::SessionId;
use crate::ledger::tables::event::slot_of;
use crate::ledger::tables::key::StoredKey;
use crate::ledger::tables::replies::ReplyRow;
use crate::ledger::transaction::Writer;
use crate::model::calendar::MINUTE;
use crate::model::event::Event;
use crate::model::events::{Events, Sighting};
use crate::model::reply::{Cache, Cause, Reply};

/// Where a key was first met with a second input side.
#[derive(Clone, Copy)]
pub struct Conflict<'e> {
    pub file: Option<&'e PathBuf>,
    pub line: i64,
    pub key: &'e str,
}

type StoredReply = StoredEvent<ReplyRow>;

/// How far the client's time for a miss may lie from that of the reply's first line.
const LONGEST_REPLY: i64 = 5 * MINUTE;

impl Writer<'_> {
    /// Gives the main thread's miss at about this time a cause, unless its log gave one. Tells whether there is such a miss.
    pub fn note_miss_cause(&self, session: SessionId, at: i64, cause: Cause) -> Result<bool> {
        let mut store = Store::new(self, StoreMode::Ledger, None)?;
        let nearest = "WHERE session = ?1 AND miss_tokens > 0 AND NOT subagent AND NOT dropped
            AND abs(at - ?2) <= ?3 ORDER BY abs(at - ?2) LIMIT 1";
        let Some(held) = store
            .held::<ReplyRow>(nearest, (session, at, LONGEST_REPLY))?
            .pop()
        else {
            return Ok(false);
        };
        if held.event.body.cache == Cache::Missed(Cause::Unknown) {
            let mut event = held.event.clone();
            event.body.cache = Cache::Missed(cause);
            store.replace(held, &event)?;
            store.finish(Vec::new())?;
        }
        Ok(true)
    }
}

impl Store<'_> {
    pub fn replies<'e>(
        &mut self,
        parts: &[(Option<&'e PathBuf>, &'e Events)],
    ) -> Result<Vec<Conflict<'e>>> {
        let replies = parts.iter().flat_map(|&(file, events)| {
            events.replies.iter().map(move |sighting| {
                let conflict = Conflict {
                    file,
                    line: sighting.line,
                    key: &sighting.reply.key,
                };
                (&sighting.reply, conflict)
            })
        });
        let mut conflicts = Vec::new();
        self.add_or_else::<ReplyRow, _>(replies, |store, copy, conflict| {
            if let Some(loading) = &mut store.loading {
                let sighting = Sighting {
                    reply: copy.clone(),
                    line: conflict.line,
                };
                loading.room(conflict.file).replies.push(sighting);
            } else if store.merge_reply(copy)? {
                conflicts.push(conflict);
            }
            Ok(())
        })?;
        Ok(conflicts)
    }

    /// Tells whether the copy makes its key a conflict.
    fn merge_reply(&mut self, copy: &Event<Reply>) -> Result<bool> {
        let key = (
            slot_of(&copy.key, copy.part),
            StoredKey::new(&copy.key),
            copy.part,
        );
        let Some(first) = self
            .held::<ReplyRow>(&format!("{SAME_KEY} LIMIT 1"), key)?
            .pop()
        else {
            self.add::<ReplyRow>(copy)?;
            return Ok(false);
        };
        if self.mode == StoreMode::Doubtful {
            return Ok(false);
        }
        let was_conflict = first.event.body.conflict;
        let (same_side, counted_rival) = if was_conflict {
            self.sides_of_conflict(copy)?
        } else if first.event.body.usage.input_side() == copy.body.usage.input_side() {
            (Some(first), None)
        } else {
            (None, Some(first))
        };
        let mut side = match &same_side {
            Some(held) => self.merged(&held.event, copy)?,
            None => copy.clone(),
        };
        let has_rival = counted_rival.is_some();
        if let Some(held) = counted_rival {
            let mut rival = held.event.clone();
            side.body.contest(&mut rival.body);
            self.replace(held, &rival)?;
        }
        match same_side {
            Some(held) => self.replace(held, &side)?,
            None => self.add::<ReplyRow>(&side)?,
        }
        Ok(has_rival && !was_conflict)
    }

    /// The row of the copy's own side, and that of one other side which counts.
    fn sides_of_conflict(
        &self,
        copy: &Event<Reply>,
    ) -> Result<(Option<StoredReply>, Option<StoredReply>)> {
        let [input, write, read] = copy.body.usage.input_side();
        let key = StoredKey::new(&copy.key);
        let parameters = (
            slot_of(&copy.key, copy.part),
            &key,
            copy.part,
            input,
            write,
            read,
        );
        let sides = format!("INDEXED BY sides {SAME_KEY} AND conflict");
        let same =
            format!("{sides} AND dropped IN (0, 1) AND input = ?4 AND write = ?5 AND read = ?6");
        let rival =
            format!("{sides} AND dropped = 0 AND (input, write, read) != (?4, ?5, ?6) LIMIT 1");
        Ok((
            self.held(&same, parameters)?.pop(),
            self.held(&rival, parameters)?.pop(),
        ))
    }
}
