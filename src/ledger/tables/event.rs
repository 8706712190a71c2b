//! What the tables of events share.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;

use super::dictionary::Dictionary;
use super::key::StoredKey;
use super::totals::{Running, SessionSums};
use crate::ledger::ids::{AgentId, FactsId, NameId, SessionId};
use crate::ledger::table::TableRow;
use crate::ledger::transaction::{AllFacts, Reader, Writer};
use crate::model::calendar::QUARTER_HOUR;
use crate::model::event::{Body, Claim, Event, Time, TimeSource};
use crate::model::events::Item;
use crate::model::facts::Facts;
use crate::model::reply::{STANDARD_SPEED, UNKNOWN_MODEL, Usage};
use crate::model::totals::{Name, Tokens};

enum_cell!(TimeSource);

columns! {
    /// The columns that every table of events begins with.
    #[derive(Clone)]
    pub struct Head {
        /// Keys are random, so a backfill rewrites every page of their index in each transaction.
        /// Indexing only this hash keeps that index small. Several rows may share a slot.
        slot: i32,
        at: i64,
        session: SessionId,
        facts: FactsId,
        key: StoredKey,
        part: u32,
        time_source: TimeSource,
        names_origin: bool,
        /// The claim's timestamp less `at`.
        claim_lag: Option<i64>,
        /// The ids of the claim's rivals, eight bytes each.
        rivals: Option<Vec<u8>>,
    }
}

pub fn slot_of(key: &str, part: u32) -> i32 {
    crc32fast::hash(key.as_bytes())
        .wrapping_add(part)
        .cast_signed()
}

/// Each subagent would have facts of its own, so its id stands in the event's row and not among them.
fn with_agent(facts: &Arc<Facts>, agent_id: Option<Name>) -> Arc<Facts> {
    if facts.agent_id == agent_id {
        return facts.clone();
    }
    Arc::new(Facts {
        agent_id,
        ..(**facts).clone()
    })
}

fn facts_id(facts: &Arc<Facts>, usage: Option<&Usage>, writer: &Writer) -> Result<FactsId> {
    let (model, speed) = usage.map(|usage| (&usage.model, &usage.speed)).unzip();
    let geo = usage.and_then(|usage| usage.geo.as_ref());
    if let Some((last, id)) = &writer.known.borrow().last_facts
        && last.facts == *facts
        && (last.model.as_ref(), last.speed.as_ref(), last.geo.as_ref()) == (model, speed, geo)
    {
        return Ok(*id);
    }
    let all = AllFacts {
        facts: facts.clone(),
        model: model.cloned(),
        speed: speed.cloned(),
        geo: geo.cloned(),
    };
    let id = writer.facts_id(AllFacts {
        facts: with_agent(facts, None),
        ..all.clone()
    })?;
    writer.known.borrow_mut().last_facts = Some((all, id));
    Ok(id)
}

impl Head {
    /// `usage` is given for an event that has a price.
    pub fn new<B>(event: &Event<B>, usage: Option<&Usage>, writer: &Writer) -> Result<Self> {
        let mut rivals = Vec::new();
        for rival in &event.claim.rivals {
            rivals.extend(writer.name_id(rival)?.0.to_be_bytes());
        }
        Ok(Self {
            slot: slot_of(&event.key, event.part),
            at: event.time.at,
            session: writer.session_id(&event.claim.session)?,
            facts: facts_id(&event.facts, usage, writer)?,
            key: StoredKey::new(&event.key),
            part: event.part,
            time_source: event.time.source,
            names_origin: event.claim.names_origin,
            claim_lag: event.claim.at.map(|at| at - event.time.at),
            rivals: Some(rivals).filter(|rivals| !rivals.is_empty()),
        })
    }

    pub fn into_event<B>(
        self,
        agent: Option<AgentId>,
        body: B,
        dictionary: &impl Dictionary,
    ) -> Result<Event<B>> {
        let mut facts = dictionary.facts(self.facts)?.facts.clone();
        if let Some(agent) = agent {
            facts = with_agent(&facts, Some(dictionary.name(agent.name())?));
        }
        let (rivals, _) = self.rivals.as_deref().unwrap_or_default().as_chunks();
        let rivals = rivals
            .iter()
            .map(|&id| dictionary.name(NameId(i64::from_be_bytes(id))));
        let claim = Claim {
            session: dictionary.name(self.session.name())?,
            names_origin: self.names_origin,
            at: self.claim_lag.map(|lag| self.at + lag),
            rivals: rivals.collect::<Result<_>>()?,
        };
        Ok(Event {
            key: self.key.into_key(),
            part: self.part,
            time: Time {
                source: self.time_source,
                at: self.at,
            },
            claim,
            facts,
            body,
        })
    }

    pub fn quarter(&self) -> i64 {
        self.at.div_euclid(QUARTER_HOUR)
    }
}

columns! {
    /// A usage's numbers. Its names are among the facts.
    #[derive(Clone)]
    pub struct UsageColumns {
        tokens: Tokens,
        write_5m: i64,
        write_1h: i64,
        searches: i64,
    }
}

impl UsageColumns {
    pub fn new(usage: &Usage) -> Self {
        Self {
            tokens: usage.tokens,
            write_5m: usage.cache_write_5m,
            write_1h: usage.cache_write_1h,
            searches: usage.web_searches,
        }
    }

    pub fn to_usage(&self, facts: &AllFacts) -> Usage {
        Usage {
            tokens: self.tokens,
            cache_write_5m: self.write_5m,
            cache_write_1h: self.write_1h,
            web_searches: self.searches,
            model: facts.model.clone().unwrap_or_else(|| UNKNOWN_MODEL.into()),
            speed: facts.speed.clone().unwrap_or_else(|| STANDARD_SPEED.into()),
            geo: facts.geo.clone(),
        }
    }
}

pub trait EventRow: TableRow + Clone {
    type Body: Body;
    const ITEM: fn(Event<Self::Body>) -> Item;

    fn new(event: &Event<Self::Body>, writer: &Writer) -> Result<Self>;
    fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<Self::Body>>;
    fn head(&self) -> &Head;

    /// An event as it comes in, without what only held in the ledger that it comes from.
    fn arriving(event: &Event<Self::Body>) -> Cow<'_, Event<Self::Body>> {
        Cow::Borrowed(event)
    }

    /// The XP that the row counts for.
    fn xp(&self) -> i64 {
        0
    }

    /// Adds what is particular to this kind to the running totals.
    fn add_to(&self, _running: &mut Running, _sign: i64) {}

    /// Adds the row to the running totals, or with a negative sign takes it out.
    fn tally(&self, running: &mut Running, sign: i64) {
        running.touched.insert(self.head().session);
        if self.head().rivals.is_some() {
            let sums = SessionSums {
                tied: 1,
                ..SessionSums::default()
            };
            running.add_to_session(self.head().session, sums, sign);
        }
        self.add_to(running, sign);
    }
}

impl Reader<'_> {
    /// The events that a clause picks.
    pub(in crate::ledger) fn events<R: EventRow>(
        &self,
        clause: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<Vec<Event<R::Body>>> {
        self.map_rows(clause, parameters, |row: R| row.into_event(self))
    }
}

/// Calls a generic function, or a generic method of a value, once for each table of events.
macro_rules! for_each_event_table {
    ($($path:ident).+ ($($argument:expr),*)) => {{
        use $crate::ledger::tables::*;
        $($path).+::<replies::ReplyRow>($($argument),*)?;
        $($path).+::<tags::TagRow>($($argument),*)?;
        $($path).+::<compactions::CompactionRow>($($argument),*)?;
        $($path).+::<tool_calls::ToolCallRow>($($argument),*)?;
        $($path).+::<side_calls::SideCallRow>($($argument),*)?;
        $($path).+::<hits::HitRow>($($argument),*)?;
        $($path).+::<places::MoveRow>($($argument),*)?;
        $($path).+::<places::PullRequestRow>($($argument),*)?;
    }};
}
pub(in crate::ledger) use for_each_event_table;
