//! The one filter for what the user asked to forget. All events pass it before they are stored.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::events::Store;
use crate::ledger::ids::{MarkId, SessionId};
use crate::ledger::table::TableRow;
use crate::ledger::tables::event::{EventRow, for_each_event_table};
use crate::ledger::tables::forgotten::MarkRow;
use crate::ledger::tables::places::MoveRow;
use crate::ledger::tables::sessions::SessionRow;
use crate::ledger::transaction::Reader;
use crate::model::event::{Body, Event};
use crate::model::events::Events;
use crate::model::place::Move;
use crate::model::session::Session;
use crate::model::totals::Name;

/// For each session, the times that it spent in forgotten projects after a `/cd`.
type Stays = HashMap<Name, Vec<Range<i64>>>;

impl Store<'_> {
    /// Returns the parts without what is forgotten. It also takes out of the ledger what was stored before it was known
    /// to be that.
    pub fn without_forgotten(&mut self, parts: &[&Events]) -> Result<Vec<Events>> {
        let mut parts: Vec<Events> = parts.iter().map(|&part| part.clone()).collect();
        self.filter_sessions(&mut parts)?;
        let mut filter = EventFilter {
            ledger: self.writer,
            stays: Stays::default(),
            verdicts: HashMap::default(),
        };
        for part in &mut parts {
            filter.moves(&mut part.moves)?;
        }
        filter.stays = self.take_out_stays(&parts)?;
        parts.iter_mut().try_for_each(|part| filter.others(part))?;
        Ok(parts)
    }

    fn filter_sessions(&mut self, parts: &mut [Events]) -> Result<()> {
        let mut known: BTreeMap<Name, Session> = BTreeMap::new();
        for (name, session) in parts.iter().flat_map(|part| &part.sessions) {
            known.entry(name.clone()).or_default().merge(session);
        }
        let mut gone = HashSet::default();
        for (name, session) in &mut known {
            session.merge(
                &self
                    .writer
                    .session(SessionId::of(name))?
                    .unwrap_or_default(),
            );
            if self.forgets_session(name, session)? {
                gone.insert(name.clone());
            }
        }
        for part in parts {
            try_retain(&mut part.sessions, |(name, session)| {
                // Old clients wrote titles in files that name no project, so any of those may be of a forgotten one.
                if let (None, Some(title)) = (&known[name].project, &mut session.title) {
                    title.text = None;
                }
                if let Some(fork) = &session.forked_from
                    && self.writer.is_forgotten(&fork.session)?
                {
                    session.forked_from = None;
                }
                Ok(!gone.contains(name))
            })?;
        }
        Ok(())
    }

    /// A session in a forgotten project gets a mark of its own.
    fn forgets_session(&mut self, name: &str, session: &Session) -> Result<bool> {
        if self.writer.is_forgotten(name)? {
            return Ok(true);
        }
        let Some(project) = &session.project else {
            return Ok(false);
        };
        let (repository, remote) = (&project.repository, &project.remote);
        let Some(under) = self
            .writer
            .mark_of_place(&project.path, repository, remote)?
        else {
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

    /// Returns the stays of all sessions. A move can be read after the events that follow it, which then go.
    fn take_out_stays(&mut self, parts: &[Events]) -> Result<Stays> {
        let arriving = || parts.iter().flat_map(|part| &part.moves);
        let mut moves = self.writer.moves()?;
        moves.extend(arriving().cloned());
        moves.sort_by_key(|event| (event.claim.session.clone(), event.time.at));
        let stays = stays_in_forgotten(&moves);
        for session in HashSet::from_iter(arriving().map(|event| &event.claim.session)) {
            for time in stays.get(session).into_iter().flatten() {
                for_each_event_table!(self.take_out(SessionId::of(session), time.clone(), false));
            }
        }
        Ok(stays)
    }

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

/// `moves` are in order of session, and then of time.
fn stays_in_forgotten(moves: &[Event<Move>]) -> Stays {
    let mut stays = Stays::default();
    for (index, event) in moves.iter().enumerate() {
        let session = &event.claim.session;
        if event.body.folder.is_none() {
            let next = moves
                .get(index + 1)
                .filter(|next| next.claim.session == *session);
            let end = next.map_or(i64::MAX, |next| next.time.at + 1);
            let stay = event.time.at + 1..end;
            stays.entry(session.clone()).or_default().push(stay);
        }
    }
    stays
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NameKind {
    Session,
    Path,
    Machine,
}

struct EventFilter<'a> {
    ledger: &'a Reader<'a>,
    stays: Stays,
    /// Whether each name that has been met is forgotten. Thousands of events have the same few.
    verdicts: HashMap<(NameKind, Name), bool>,
}

impl EventFilter<'_> {
    /// A move into a forgotten project stays without its folder, and keeps out what its session does there.
    fn moves(&mut self, moves: &mut Vec<Event<Move>>) -> Result<()> {
        try_retain(moves, |event| {
            let Move {
                folder,
                repository,
                remote,
            } = &event.body;
            if let Some(folder) = folder
                && self
                    .ledger
                    .mark_of_place(folder, repository, remote)?
                    .is_some()
            {
                event.body = Move::default();
            }
            self.keeps(event)
        })
    }

    fn others(&mut self, part: &mut Events) -> Result<()> {
        try_retain(&mut part.replies, |seen| self.keeps(&mut seen.reply))?;
        try_retain(&mut part.tags, |event| self.keeps(event))?;
        try_retain(&mut part.compactions, |event| self.keeps(event))?;
        try_retain(&mut part.side_calls, |event| self.keeps(event))?;
        try_retain(&mut part.hits, |event| self.keeps(event))?;
        try_retain(&mut part.tool_calls, |call| {
            if self.is_forgotten(NameKind::Path, call.body.target.as_ref())? {
                call.body.target = None;
            }
            self.keeps(call)
        })?;
        try_retain(&mut part.pull_requests, |link| {
            Ok(self.ledger.mark_of_remote(&link.body.remote())?.is_none() && self.keeps(link)?)
        })?;
        try_retain(&mut part.readings, |reading| {
            Ok(!self.is_forgotten(NameKind::Machine, reading.machine.as_ref())?)
        })?;
        try_retain(&mut part.machines, |machine| {
            Ok(!self.is_forgotten(NameKind::Machine, Some(&machine.id))?)
        })
    }

    /// An event that stays loses the forgotten sessions among its rivals.
    fn keeps<B: Body>(&mut self, event: &mut Event<B>) -> Result<bool> {
        let mut stays = self.stays.get(&event.claim.session).into_iter().flatten();
        if stays.any(|time| time.contains(&event.time.at))
            || self.is_forgotten(NameKind::Session, Some(&event.claim.session))?
            || self.is_forgotten(NameKind::Path, event.facts.cwd.as_ref())?
            || self.is_forgotten(NameKind::Machine, event.facts.machine.as_ref())?
            || self.ledger.mark(MarkId::of_event(event))?.is_some()
        {
            return Ok(false);
        }
        try_retain(&mut event.claim.rivals, |rival| {
            Ok(!self.is_forgotten(NameKind::Session, Some(rival))?)
        })?;
        Ok(true)
    }

    fn is_forgotten(&mut self, kind: NameKind, name: Option<&Name>) -> Result<bool> {
        let Some(name) = name else {
            return Ok(false);
        };
        if let Some(&verdict) = self.verdicts.get(&(kind, name.clone())) {
            return Ok(verdict);
        }
        let verdict = match kind {
            NameKind::Session => self.ledger.is_forgotten(name)?,
            NameKind::Path => self.ledger.is_forgotten_path(name)?,
            NameKind::Machine => self.ledger.is_forgotten_machine(name)?,
        };
        self.verdicts.insert((kind, name.clone()), verdict);
        Ok(verdict)
    }
}

fn try_retain<T>(items: &mut Vec<T>, mut keep: impl FnMut(&mut T) -> Result<bool>) -> Result<()> {
    let mut result = Ok(());
    items.retain_mut(|item| {
        keep(item).unwrap_or_else(|error| {
            result = Err(error);
            false
        })
    });
    result
}
