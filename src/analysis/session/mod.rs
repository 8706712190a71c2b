//! What happened in one session. All of it comes from the ledger, but for the title, the starts of the prompts and the
//! subagents' descriptions, which last as long as the transcripts.

mod carried;
mod main_thread;
mod resume;
mod subagents;
mod turns;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;
use serde::{Serialize, Serializer};

pub use carried::{Reminder, Tool};
pub use main_thread::MainThread;
pub use subagents::Subagent;
pub use turns::Turn;

use crate::analysis::money::{self, BySource};
use crate::analysis::query::{About, Branches, Query, Sum};
use crate::ledger::threads::{Thread, ThreadReply};
use crate::ledger::{SessionEntry, SessionId};
use crate::model::price::Prices;
use crate::model::totals::{Name, Totals};
use crate::transcript::files;
use carried::Carried;

#[derive(Serialize)]
pub struct SessionReport {
    pub id: Name,
    #[serde(flatten)]
    pub about: About,
    /// The folders that it went to by `/cd`.
    pub moved_to: Vec<Name>,
    /// In the order in which it came to them.
    pub branches: Vec<Name>,
    pub totals: Totals,
    /// Of its replies.
    #[serde(flatten, serialize_with = "extras")]
    pub whole: Sum,
    /// In dollars.
    pub sources: BySource,
    #[serde(serialize_with = "xp_of_each")]
    pub models: BTreeMap<Name, Sum>,
    #[serde(flatten)]
    pub main: MainThread,
    /// The costliest first, as are the subagents.
    pub turns: Vec<Turn>,
    pub subagents: Vec<Subagent>,
    /// The largest first, as are the reminders.
    pub tools: Vec<Tool>,
    pub reminders: Vec<Reminder>,
    pub has_transcript: bool,
    /// Shell commands, to be run in turn.
    pub resume: Vec<String>,
}

fn extras<S: Serializer>(sum: &Sum, serializer: S) -> Result<S::Ok, S::Error> {
    sum.extras().serialize(serializer)
}

fn xp_of_each<S: Serializer>(sums: &BTreeMap<Name, Sum>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(sums.iter().map(|(name, sum)| (name, sum.xp())))
}

impl SessionReport {
    /// None if an old client left some of them without an id, so that they cannot be told apart.
    pub fn subagent_count(&self) -> Option<i64> {
        let are_named = self.subagents.iter().all(|agent| agent.id.is_some());
        are_named.then_some(self.subagents.len() as i64)
    }

    /// One for each session, in their order. Reading many takes no more passes over the ledger than reading one.
    pub fn of_each(
        query: &Query,
        sessions: &[&SessionEntry],
        prices: &mut Prices,
    ) -> Result<Vec<Self>> {
        let mut threads: HashMap<SessionId, Vec<Thread>> = HashMap::default();
        let ids = sessions.iter().map(|session| session.id);
        query
            .context
            .ledger
            .each_thread(ids, &mut |_, _| {}, |thread| {
                threads.entry(thread.session).or_default().push(thread);
            })?;
        let story = |session: &&SessionEntry| {
            let threads = threads.remove(&session.id).unwrap_or_default();
            Self::new(query, session, &threads, prices)
        };
        sessions.iter().map(story).collect()
    }

    fn new(
        query: &Query,
        session: &SessionEntry,
        threads: &[Thread],
        prices: &mut Prices,
    ) -> Result<Self> {
        let (mut sources, mut carried) = (BySource::default(), Carried::default());
        let mut main = MainThread::default();
        for thread in threads {
            carried.see_arrivals(thread);
            main.see_compactions(thread);
            money::each_charge_in(thread, prices, |charged| {
                sources += charged.cost();
                carried.see_charge(charged);
                main.see_request(charged);
            });
        }
        main.put_in_order();

        let mut replies: Vec<&ThreadReply> = threads.iter().flat_map(|one| &one.replies).collect();
        replies.sort_by_key(|reply| reply.group.at);
        let (mut whole, mut branches) = (Sum::default(), Branches::default());
        let mut models: BTreeMap<Name, Sum> = BTreeMap::new();
        for ThreadReply { group, .. } in &replies {
            let cost = prices.cost(group);
            whole.add_replies(group, cost);
            models
                .entry(group.model.clone())
                .or_default()
                .add_replies(group, cost);
            if !group.subagent {
                main.sum.add_replies(group, cost);
            }
            branches.see(group);
        }

        let ledger = query.context.ledger;
        let paths = query.transcripts.of(ledger, session.id)?;
        let is_own = |path: &&PathBuf| !files::is_agent_file(path) && path.is_file();
        let transcripts: Vec<&PathBuf> = paths.iter().filter(is_own).collect();
        // `/cd` takes the transcript along.
        let last_folder = session.place_at(i64::MAX).map(|stay| stay.project);
        let (tools, reminders) = carried.into_lists();
        Ok(Self {
            id: session.name.clone(),
            moved_to: session
                .moves
                .iter()
                .map(|stay| stay.project.clone())
                .collect(),
            branches: branches.of(session.id).cloned().collect(),
            totals: ledger.session_totals(session.id)?.totals,
            whole,
            sources,
            models,
            main,
            turns: turns::of(&replies, ledger, &transcripts, prices)?,
            subagents: subagents::of(threads, paths, prices),
            tools,
            reminders,
            has_transcript: !transcripts.is_empty(),
            resume: resume::commands(&session.name, last_folder.as_deref()),
            about: query.about(session, &branches)?,
        })
    }
}
