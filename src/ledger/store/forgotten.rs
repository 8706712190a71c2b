//! Keeps out what the user asked to forget, and takes out what came in before it was known to be that.

use std::ops::Range;

use anyhow::Result;

use super::events::Store;
use crate::ledger::ids::{MarkId, SessionId};
use crate::ledger::table::Table;
use crate::ledger::tables::event::{EventRow, for_each_event_table};
use crate::ledger::tables::forgotten::MarkRow;
use crate::ledger::tables::places::MoveRow;
use crate::ledger::tables::sessions::SessionRow;
use crate::model::event::Event;
use crate::model::place::Move;
use crate::model::session::Session;

impl Store<'_> {
    /// Whether the session is forgotten. One in a forgotten project gets a mark of its own.
    pub fn keep_out(&mut self, name: &str, session: &Session) -> Result<bool> {
        if self.writer.is_forgotten(name)? {
            return Ok(true);
        }
        let Some(project) = &session.project else {
            return Ok(false);
        };
        let Some(under) = self.writer.mark_above(&project.path, &project.repository)? else {
            return Ok(false);
        };
        self.writer.put(&MarkRow {
            id: MarkId::of_session(name),
            under,
        })?;
        let id = SessionId::of(name);
        // A subagent's file can name another folder, and be read before the file that names the project.
        if self.writer.session(id)?.is_some() {
            self.writer.delete::<SessionRow>("WHERE id = ?", [id])?;
            for_each_event_table!(self.take_out(id, i64::MIN..i64::MAX, true));
        }
        Ok(true)
    }

    /// Stores moves, one into a forgotten project without its folder. They come before the other events, which are
    /// kept out for as long as their session stays there.
    pub fn moves<'e>(&mut self, moves: impl Iterator<Item = &'e Event<Move>>) -> Result<()> {
        if !self.has_marks {
            return self.events::<MoveRow>(moves);
        }
        let mut moves: Vec<Event<Move>> = moves.cloned().collect();
        for Event { body, .. } in &mut moves {
            if let Some(folder) = &body.folder
                && self.writer.mark_above(folder, &body.repository)?.is_some()
            {
                *body = Move::default();
            }
        }
        self.events::<MoveRow>(moves.iter())?;
        self.away = stays_away(&self.writer.moves()?);
        for (session, time) in self.away.clone() {
            if moves
                .iter()
                .any(|new| SessionId::of(&new.claim.session) == session)
            {
                for_each_event_table!(self.take_out(session, time.clone(), false));
            }
        }
        Ok(())
    }

    pub fn is_away<B>(&self, event: &Event<B>) -> bool {
        let is_then = |(session, time): &(SessionId, Range<i64>)| {
            time.contains(&event.time.at) && *session == SessionId::of(&event.claim.session)
        };
        self.away.iter().any(is_then)
    }

    /// This passes over the whole table, which is seldom needed.
    fn take_out<R: EventRow>(
        &mut self,
        session: SessionId,
        time: Range<i64>,
        moves_too: bool,
    ) -> Result<()> {
        if R::NAME == MoveRow::NAME && !moves_too {
            return Ok(());
        }
        let clause = "WHERE session = ? AND at >= ? AND at < ?";
        for (row, id) in self
            .writer
            .rows::<R>(clause, (session, time.start, time.end))?
        {
            row.tally(&mut self.running, -1);
            self.writer.delete_row::<R>(id)?;
        }
        Ok(())
    }
}

/// The times that sessions spent in forgotten projects. `moves` are in order of time.
fn stays_away(moves: &[Event<Move>]) -> Vec<(SessionId, Range<i64>)> {
    let hidden = moves
        .iter()
        .enumerate()
        .filter(|(_, event)| event.body.folder.is_none());
    let stay = |(index, event): (usize, &Event<Move>)| {
        let session = &event.claim.session;
        let next = moves[index + 1..]
            .iter()
            .find(|next| next.claim.session == *session);
        let end = next.map_or(i64::MAX, |next| next.time.at + 1);
        (SessionId::of(session), event.time.at + 1..end)
    };
    hidden.map(stay).collect()
}
