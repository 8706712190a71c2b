//! Stores replies. Each input side of a key has a row, and the rows of one key contest which count.

use anyhow::Result;

use super::FileEvents;
use super::events::{SAME_KEY, Store, StoreMode, StoredEvent, key_of_row};
use crate::ledger::ids::SessionId;
use crate::ledger::tables::replies::ReplyRow;
use crate::ledger::transaction::Writer;
use crate::model::calendar::MINUTE;
use crate::model::event::Event;
use crate::model::events::Sighting;
use crate::model::reply::{Cache, Cause, Reply};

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
            store.finish()?;
        }
        Ok(true)
    }
}

impl Store<'_> {
    pub fn replies(&mut self, parts: &[FileEvents]) -> Result<()> {
        let replies = parts.iter().flat_map(|&(file, events)| {
            let sightings = events.replies.iter();
            sightings.map(move |seen| (&seen.reply, (file, seen.line)))
        });
        self.add_or_else::<ReplyRow, _>(replies, |store, copy, (file, line)| {
            if let Some(loading) = &mut store.loading {
                let reply = copy.clone();
                loading.room(file).replies.push(Sighting { reply, line });
            } else if store.merge_reply(copy)?
                && let Some(file) = file
            {
                store.add_conflict_gap(file, line, &copy.key)?;
            }
            Ok(())
        })
    }

    /// Tells whether the copy makes its key a conflict.
    fn merge_reply(&mut self, copy: &Event<Reply>) -> Result<bool> {
        let any_side = format!("{SAME_KEY} LIMIT 1");
        let Some(first) = self.held::<ReplyRow>(&any_side, key_of_row(copy))?.pop() else {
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
        let (slot, key, part) = key_of_row(copy);
        let parameters = (slot, &key, part, input, write, read);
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
