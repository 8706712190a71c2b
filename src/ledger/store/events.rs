//! Adds an event of any kind, or merges it into the row that it is a copy of.

use std::borrow::Cow;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::loading::Loading;
use crate::ledger::ids::{NameId, SessionId};
use crate::ledger::tables::event::{EventRow, slot_of};
use crate::ledger::tables::key::StoredKey;
use crate::ledger::tables::tags::TagRow;
use crate::ledger::tables::totals::{Running, SessionTagKey};
use crate::ledger::transaction::{RowId, Writer};
use crate::model::event::{Body, Event, TimeSource};
use crate::model::gap::{FileGap, Gap, GapKind};
use crate::model::session::Lineage;
use crate::model::tag::{OTHER_TAGS, Tag};
use crate::model::totals::{Name, SYSTEM_REMINDER};

/// The badge reads a row for each name of a tag.
const MOST_TAG_NAMES: usize = 256;
pub const SAME_KEY: &str = "WHERE slot = ?1 AND key = ?2 AND part = ?3";

/// The parameters of [`SAME_KEY`].
pub fn key_of_row<B>(Event { key, part, .. }: &Event<B>) -> (i32, StoredKey, u32) {
    (slot_of(key, *part), StoredKey::new(key), *part)
}

/// How a copy of a stored event is treated.
#[derive(Clone, Copy, PartialEq)]
pub enum StoreMode {
    /// It is merged, but a time that is only its file's mtime never replaces the stored one.
    Log,
    /// It is merged.
    Ledger,
    /// It is ignored.
    Doubtful,
}

pub struct Store<'w> {
    pub writer: &'w Writer<'w>,
    pub mode: StoreMode,
    pub loading: Option<&'w mut Loading>,
    pub running: Running,
    /// The XP that moved to or from each session.
    pub inherited: HashMap<SessionId, i64>,
    pub has_marks: bool,
    pub forks: HashMap<Name, Lineage>,
}

/// A row of the ledger, as an event.
pub struct StoredEvent<R: EventRow> {
    pub event: Event<R::Body>,
    id: RowId,
    row: R,
}

impl<'w> Store<'w> {
    pub fn new(
        writer: &'w Writer<'w>,
        mode: StoreMode,
        loading: Option<&'w mut Loading>,
    ) -> Result<Self> {
        Ok(Self {
            writer,
            mode,
            loading,
            running: Running::default(),
            inherited: HashMap::default(),
            has_marks: writer.has_marks()?,
            forks: HashMap::default(),
        })
    }

    pub fn events<'e, R: EventRow<Body: 'e>>(
        &mut self,
        events: impl Iterator<Item = &'e Event<R::Body>>,
    ) -> Result<()> {
        self.add_or_else::<R, _>(events.map(|event| (event, ())), |store, copy, ()| {
            if let Some(loading) = store.loading_of::<R>() {
                loading.room(None).add(R::ITEM(copy.clone()));
                return Ok(());
            }
            match store.held::<R>(SAME_KEY, key_of_row(copy))?.pop() {
                None => store.add::<R>(copy),
                Some(_) if store.mode == StoreMode::Doubtful => Ok(()),
                Some(held) => {
                    let merged = store.merged(&held.event, copy)?;
                    store.replace(held, &merged)
                }
            }
        })
    }

    fn loading_of<R: EventRow>(&mut self) -> Option<&mut Loading> {
        self.loading
            .as_deref_mut()
            .filter(|_| Loading::TABLES.contains(&R::NAME))
    }

    /// Adds each event whose slot is free, which nearly all are, and hands the others to `in_taken_slot`.
    pub fn add_or_else<'e, R: EventRow<Body: 'e>, Extra>(
        &mut self,
        events: impl Iterator<Item = (&'e Event<R::Body>, Extra)>,
        mut in_taken_slot: impl FnMut(&mut Self, &Event<R::Body>, Extra) -> Result<()>,
    ) -> Result<()> {
        let mut events: Vec<_> = events
            .map(|(event, extra)| (slot_of(&event.key, event.part), event, extra))
            .collect();
        let loaded = self
            .loading_of::<R>()
            .map(|loading| loading.slots.remove(R::NAME));
        let mut loaded_slots = loaded.map(Option::unwrap_or_default);
        if loaded_slots.is_some() {
            // As they came, with the copies of an event behind it.
            let mut places: HashMap<i32, usize> = HashMap::default();
            events.sort_by_cached_key(|(slot, ..)| {
                let next = places.len();
                *places.entry(*slot).or_insert(next)
            });
        } else {
            // In this order, each page of the index is visited once.
            events.sort_by_key(|(slot, ..)| *slot);
        }
        let has_slot = format!("SELECT 1 FROM {} WHERE slot = ?", R::NAME);
        let (mut events, mut loaded_rows) = (events.into_iter().peekable(), Vec::new());
        while let Some((slot, event, extra)) = events.next() {
            let mut event = self.with_tie_broken(R::arriving(event))?;
            let is_taken = match &mut loaded_slots {
                Some(slots) => !slots.insert(slot),
                None => self.writer.exists(&has_slot, [slot])?,
            };
            if is_taken {
                in_taken_slot(self, &event, extra)?;
                continue;
            }
            // Replacing a row that was just added would be slow, and leave its page half empty.
            while let Some((_, copy, _)) =
                events.next_if(|(next, copy, _)| *next == slot && share_a_row(&event, copy))
            {
                self.absorb::<R>(&mut event, copy)?;
            }
            let row = R::new(&event, self.writer)?;
            row.tally(&mut self.running, 1);
            match loaded_slots {
                Some(_) => loaded_rows.push(row),
                None => self.writer.put_shared(&row)?,
            }
        }
        if let Some((loading, slots)) = self.loading.as_deref_mut().zip(loaded_slots) {
            loading.slots.insert(R::NAME, slots);
        }
        self.writer.put_many(&loaded_rows)
    }

    /// Merges a copy into an event that has no row yet, just as if it had one.
    fn absorb<R: EventRow>(
        &mut self,
        event: &mut Cow<Event<R::Body>>,
        copy: &Event<R::Body>,
    ) -> Result<()> {
        if self.mode == StoreMode::Doubtful {
            return Ok(());
        }
        let copy = self.with_tie_broken(R::arriving(copy))?;
        let merged = self.merged(event, &copy)?;
        if merged.claim.session != event.claim.session {
            self.pass_on(&R::new(event, self.writer)?, &merged.claim.session);
        }
        *event = Cow::Owned(merged);
        Ok(())
    }

    /// Notes that a row's XP goes from its session to another.
    fn pass_on(&mut self, row: &impl EventRow, heir: &Name) {
        *self.inherited.entry(row.head().session).or_default() -= row.xp();
        *self.inherited.entry(SessionId::of(heir)).or_default() += row.xp();
    }

    /// The event with its tie broken as this ledger would.
    fn with_tie_broken<'e, B: Body>(
        &mut self,
        mut event: Cow<'e, Event<B>>,
    ) -> Result<Cow<'e, Event<B>>> {
        if !event.claim.rivals.is_empty() {
            self.break_tie(event.to_mut())?;
        }
        Ok(event)
    }

    pub fn break_tie<B>(&mut self, event: &mut Event<B>) -> Result<()> {
        self.look_up_forks(event.claim.sessions())?;
        event.claim.break_tie(|session| self.forks[session]);
        Ok(())
    }

    fn look_up_forks<'n>(&mut self, sessions: impl Iterator<Item = &'n Name>) -> Result<()> {
        for name in sessions {
            if !self.forks.contains_key(name) {
                let session = self.writer.session(SessionId::of(name))?;
                self.forks
                    .insert(name.clone(), session.unwrap_or_default().lineage());
            }
        }
        Ok(())
    }

    pub fn held<R: EventRow>(
        &self,
        clause: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<Vec<StoredEvent<R>>> {
        let rows = self.writer.rows::<R>(clause, parameters)?.into_iter();
        rows.map(|(row, id)| {
            Ok(StoredEvent {
                event: row.clone().into_event(&**self.writer)?,
                id,
                row,
            })
        })
        .collect()
    }

    pub fn merged<B: Body>(&mut self, held: &Event<B>, copy: &Event<B>) -> Result<Event<B>> {
        self.look_up_forks(held.claim.sessions().chain(copy.claim.sessions()))?;
        let mut merged = held.clone();
        merged.merge(copy, |session| self.forks[session]);
        // A file's mtime moves on, and says nothing new of what was in it before.
        if self.mode == StoreMode::Log && copy.time.source == TimeSource::Mtime {
            merged.time = held.time;
        }
        Ok(merged)
    }

    pub fn add<R: EventRow>(&mut self, event: &Event<R::Body>) -> Result<()> {
        let row = R::new(event, self.writer)?;
        row.tally(&mut self.running, 1);
        self.writer.put_shared(&row)
    }

    pub fn replace<R: EventRow>(
        &mut self,
        held: StoredEvent<R>,
        event: &Event<R::Body>,
    ) -> Result<()> {
        if held.event == *event {
            return Ok(());
        }
        if held.event.claim.session != event.claim.session {
            self.pass_on(&held.row, &event.claim.session);
        }
        held.row.tally(&mut self.running, -1);
        self.writer.delete_row::<R>(held.id)?;
        self.add::<R>(event)
    }

    /// Once the ledger has very many names of tags, new ones count under one name.
    pub fn tags<'e>(&mut self, tags: impl Iterator<Item = &'e Event<Tag>> + Clone) -> Result<()> {
        if tags.clone().all(|tag| &*tag.body.name == SYSTEM_REMINDER) {
            return self.events::<TagRow>(tags);
        }
        let mut names = HashSet::from_iter([SYSTEM_REMINDER, OTHER_TAGS].map(NameId::of));
        self.writer.each_total::<SessionTagKey>(
            "WHERE session = ?",
            [SessionId::LIFETIME],
            |key, _| {
                names.insert(key.name);
                Ok(())
            },
        )?;
        let (within, past): (Vec<_>, Vec<_>) = tags.partition(|tag| {
            let name = NameId::of(&tag.body.name);
            names.contains(&name) || (names.len() < MOST_TAG_NAMES && names.insert(name))
        });
        self.events::<TagRow>(within.into_iter())?;
        if past.is_empty() {
            return Ok(());
        }
        let mut past: Vec<Event<Tag>> = past.into_iter().cloned().collect();
        past.iter_mut()
            .for_each(|tag| tag.body.name = OTHER_TAGS.into());
        self.events::<TagRow>(past.iter())?;
        let gap = Gap::new(
            GapKind::TooManyNames,
            0,
            format!("over {MOST_TAG_NAMES} different tags in all"),
        );
        self.writer.add_gap(&FileGap::of_ledger(gap))
    }
}

fn share_a_row<B: Body>(a: &Event<B>, b: &Event<B>) -> bool {
    a.key == b.key && a.part == b.part && a.body.side() == b.body.side()
}
