//! Merges events into the ledger.

use anyhow::Result;
use rusqlite::{Connection, params};

use super::names::Ids;
use super::rows::{self, Table};
use super::running::Running;
use super::{Ledger, cursors, gaps, sessions};
use crate::model::event::{Body, Claim, Compaction, Event, Events, Origin, Reply, Session, Tag};
use crate::model::gap::{Gap, GapKind};
use crate::model::totals::{Name, Tokens};
use crate::transcript::scan::Batch;

/// What a transaction added.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stored {
    pub new_replies: i64,
    pub tokens: Tokens,
}

impl std::ops::AddAssign for Stored {
    fn add_assign(&mut self, other: Self) {
        self.new_replies += other.new_replies;
        self.tokens += other.tokens;
    }
}

impl Ledger {
    /// Stores the batches' events, gaps and cursors in one transaction.
    pub fn store_batches(&self, batches: &[Batch]) -> Result<Stored> {
        self.write(|| {
            let mut store = Store::new(&self.db);
            let events: Vec<&Events> = batches.iter().map(|batch| &batch.found.events).collect();
            for (index, line, key) in store.events(&events)? {
                let gap = Gap::new(
                    GapKind::IdConflict,
                    line,
                    format!("{key} has different input counts"),
                );
                gaps::add(
                    &self.db,
                    &mut store.ids.names,
                    &batches[index].path.to_string_lossy(),
                    &gap,
                    1,
                )?;
            }
            for batch in batches {
                let follows_on = cursors::advance(&self.db, batch)?;
                gaps::add_batch(&self.db, &mut store.ids.names, batch, follows_on)?;
            }
            store.finish()
        })
    }

    /// Stores events that come from another ledger.
    pub fn store_events(&self, events: &Events) -> Result<Stored> {
        self.write(|| {
            let mut store = Store::new(&self.db);
            store.events(&[events])?;
            store.finish()
        })
    }
}

struct Store<'db> {
    db: &'db Connection,
    ids: Ids<'db>,
    running: Running,
    stored: Stored,
}

/// What storing an event did.
enum Outcome<B> {
    New,
    Same,
    Changed { old: B, new: B },
}

impl<'db> Store<'db> {
    fn new(db: &'db Connection) -> Self {
        Self {
            db,
            ids: Ids::new(db),
            running: Running::default(),
            stored: Stored::default(),
        }
    }

    fn finish(self) -> Result<Stored> {
        self.running.apply(self.db)?;
        Ok(self.stored)
    }

    /// Returns where new conflicts were met: the index in `all`, the line, and the key.
    fn events<'e>(&mut self, all: &[&'e Events]) -> Result<Vec<(usize, i64, &'e str)>> {
        for (name, facts) in all.iter().flat_map(|events| &events.sessions) {
            self.session(name, facts)?;
        }
        let replies = all.iter().enumerate().flat_map(|(index, events)| {
            events
                .replies
                .iter()
                .map(move |(reply, line)| (reply, (index, *line, &*reply.key)))
        });
        let (mut stored, mut conflicts) = (Stored::default(), Vec::new());
        self.put_all(replies, |reply, place, outcome| match outcome {
            Outcome::New => {
                stored.new_replies += 1;
                stored.tokens += reply.usage.tokens;
            }
            Outcome::Same => {}
            Outcome::Changed { old, new } => {
                stored.tokens += new.usage.tokens - old.usage.tokens;
                conflicts.extend((new.conflict && !old.conflict).then_some(place));
            }
        })?;
        self.stored = stored;
        self.put_all(
            all.iter()
                .flat_map(|events| &events.tags)
                .map(|tag| (tag, ())),
            |_, (), _| {},
        )?;
        self.put_all(
            all.iter()
                .flat_map(|events| &events.compactions)
                .map(|event| (event, ())),
            |_, (), _| {},
        )?;
        Ok(conflicts)
    }

    fn put_all<'e, B: Table + 'e, T>(
        &mut self,
        events: impl Iterator<Item = (&'e Event<B>, T)>,
        mut done: impl FnMut(&B, T, Outcome<B>),
    ) -> Result<()> {
        let mut events: Vec<_> = events
            .map(|(event, extra)| (rows::first_slot(event), event, extra))
            .collect();
        if events.is_empty() {
            return Ok(());
        }
        // In this order, each page of the index is visited once.
        events.sort_by_key(|(slot, ..)| *slot);
        let mut insert = self.db.prepare_cached(&rows::insert_sql::<B>("IGNORE"))?;
        for (mut slot, event, extra) in events {
            let outcome = loop {
                if rows::write(&mut insert, slot, event, &mut self.ids)? {
                    rows::tally(event, 1, &mut self.running, &mut self.ids)?;
                    break Outcome::New;
                }
                let stored = rows::in_slot(self.db, &mut self.ids, slot)?;
                if (&stored.key, stored.place) == (&event.key, event.place) {
                    break self.merge(slot, stored, event)?;
                }
                slot += 1;
            };
            done(&event.body, extra, outcome);
        }
        Ok(())
    }

    /// Merges a copy into the event that a slot holds.
    fn merge<B: Table>(&mut self, slot: i64, old: Event<B>, copy: &Event<B>) -> Result<Outcome<B>> {
        let mut new = old.clone();
        new.body.merge(&copy.body);
        let forks = self.forks_among([&old.origin.claim.session, &copy.origin.claim.session])?;
        if let Some(loser) = new
            .origin
            .merge(&copy.origin, |session| forks.contains(session))
        {
            let (winner, loser_id) = (
                self.ids.sessions.id(&new.origin.claim.session)?,
                self.ids.sessions.id(&loser.session)?,
            );
            let tie = params![
                winner,
                self.ids.names.id(B::NAME)?,
                slot,
                loser_id,
                loser.names_origin,
                loser.at
            ];
            self.db
                .prepare_cached("INSERT OR REPLACE INTO ties VALUES (?,?,?,?,?,?)")?
                .execute(tie)?;
        }
        if new == old {
            return Ok(Outcome::Same);
        }
        rows::write(
            &mut *self.db.prepare_cached(&rows::insert_sql::<B>("REPLACE"))?,
            slot,
            &new,
            &mut self.ids,
        )?;
        rows::tally(&old, -1, &mut self.running, &mut self.ids)?;
        rows::tally(&new, 1, &mut self.running, &mut self.ids)?;
        Ok(Outcome::Changed {
            old: old.body,
            new: new.body,
        })
    }

    fn forks_among(&mut self, rivals: [&Name; 2]) -> Result<Vec<Name>> {
        let mut forks = Vec::new();
        for session in rivals.into_iter().filter(|_| rivals[0] != rivals[1]) {
            if sessions::is_fork(self.db, self.ids.sessions.id(session)?)? {
                forks.push(session.clone());
            }
        }
        Ok(forks)
    }

    fn session(&mut self, name: &str, facts: &Session) -> Result<()> {
        let id = self.ids.sessions.id(name)?;
        let old = sessions::facts(self.db, id)?;
        let mut new = old.clone();
        new.merge(facts);
        if new != old {
            sessions::set_facts(self.db, &mut self.ids.names, id, &new)?;
        }
        if new.fork && !old.fork {
            self.reopen_ties::<Reply>(id)?;
            self.reopen_ties::<Tag>(id)?;
            self.reopen_ties::<Compaction>(id)?;
            self.db.execute("DELETE FROM ties WHERE winner = ?", [id])?;
        }
        Ok(())
    }

    /// A fork's copies can be read before the record that shows it to be a fork. Those it won by a tie go back.
    fn reopen_ties<B: Table>(&mut self, fork: i64) -> Result<()> {
        let mut select = self.db.prepare_cached(
            "SELECT slot, loser, names_origin, at FROM ties WHERE winner = ? AND kind = ?",
        )?;
        let ties = select.query_map([fork, self.ids.names.id(B::NAME)?], |row| row.try_into())?;
        for (slot, loser, names_origin, at) in
            ties.collect::<Result<Vec<(i64, i64, bool, Option<i64>)>, _>>()?
        {
            let claim = Claim {
                session: self.ids.sessions.name(loser)?,
                names_origin,
                at,
            };
            let stored = rows::in_slot::<B>(self.db, &mut self.ids, slot)?;
            let copy = Event {
                origin: Origin {
                    claim,
                    ..stored.origin
                },
                ..stored.clone()
            };
            self.merge(slot, stored, &copy)?;
        }
        Ok(())
    }
}
