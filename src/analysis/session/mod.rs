//! What happened in one session. All of it comes from the ledger, but for the title, the starts of the prompts and the
//! subagents' descriptions, which last as long as the transcripts.

mod carried;
mod main_thread;
pub mod resume;
mod subagents;
mod turns;

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Serialize, Serializer};

pub use carried::{Reminders, Results};
pub use main_thread::MainThread;
pub use subagents::Subagent;
pub use turns::Turn;

use crate::analysis::money::{BySource, Source};
use crate::analysis::query::{About, Branches, By, NO_COMMAND, NO_FILE, NO_TOOL, Query, Rows, Sum};
use crate::analysis::report::charges;
use crate::ledger::SessionId;
use crate::ledger::threads::{Thread, ThreadReply};
use crate::model::billing::Billing;
use crate::model::calendar::{QUARTER_HOUR, Window};
use crate::model::facts::UNKNOWN;
use crate::model::price::Prices;
use crate::model::totals::{Name, Totals};
use crate::transcript::files;

const KEYS: [&[By]; 7] = [
    &[By::Source],
    &[By::Billing],
    &[By::Model],
    &[By::Tool],
    &[By::File],
    &[By::Command],
    &[By::Reminder, By::Hook],
];

#[derive(Serialize)]
pub struct SessionReport {
    pub id: Name,
    #[serde(flatten)]
    pub about: About,
    /// The session that it was forked from.
    pub forked_from: Option<Name>,
    /// The folders that it went to by `/cd`.
    pub moved_to: Vec<Name>,
    /// In the order in which it came to them.
    pub branches: Vec<Name>,
    pub totals: Totals,
    /// Of its replies.
    #[serde(flatten, serialize_with = "extras")]
    pub whole: Sum,
    /// What was charged on top of a subscription.
    #[serde(rename = "extra_usd", serialize_with = "dollars")]
    pub extra: Sum,
    /// The points of the weekly limit that it took, where the caller has asked and readings cover it.
    pub week_percent: Option<f64>,
    /// In dollars.
    pub sources: BySource,
    /// The costliest first, as are the turns and the subagents.
    #[serde(serialize_with = "xp_of_each")]
    pub models: Vec<(Name, Sum)>,
    #[serde(flatten)]
    pub main: MainThread,
    pub turns: Vec<Turn>,
    pub subagents: Vec<Subagent>,
    /// The largest first, as are the three lists that follow.
    pub tools: Vec<Results>,
    pub files: Vec<Results>,
    pub commands: Vec<Results>,
    pub reminders: Vec<Reminders>,
    pub has_transcript: bool,
    /// Shell commands, to be run in turn.
    pub resume: Vec<String>,
}

fn extras<S: Serializer>(sum: &Sum, serializer: S) -> Result<S::Ok, S::Error> {
    sum.extras().serialize(serializer)
}

fn dollars<S: Serializer>(sum: &Sum, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(sum.usd())
}

fn xp_of_each<S: Serializer>(sums: &[(Name, Sum)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(sums.iter().map(|(name, sum)| (name, sum.xp())))
}

impl SessionReport {
    /// None if an old client left some of them without an id, so that they cannot be told apart.
    pub fn subagent_count(&self) -> Option<i64> {
        let are_named = self.subagents.iter().all(|agent| agent.id.is_some());
        are_named.then_some(self.subagents.len() as i64)
    }

    /// `query` must have no filter. It is left on this session.
    pub fn new(query: &mut Query, id: SessionId, prices: &mut Prices) -> Result<Self> {
        let threads = query.context.ledger.threads_of(id)?;
        query.choose(id);
        query.window = active_time(&threads);
        let mut tables = KEYS.map(Rows::new);
        let whole = query.add_up(&mut tables, prices, |_| {})?;
        charges::add(query, &mut tables, prices, &mut |_, _| {})?;
        query.window = Window::default();
        let [sources, billing, models, tools, files, commands, reminders] = tables;
        let models = models
            .by_cost()
            .into_iter()
            .filter(|(_, sum)| sum.replies > 0);

        let mut replies: Vec<&ThreadReply> = threads.iter().flat_map(|one| &one.replies).collect();
        replies.sort_by_key(|reply| reply.group.at);
        let mut branches = Branches::default();
        replies.iter().for_each(|reply| branches.see(&reply.group));

        query.sessions()?;
        let session = query.context.session(id).context("no such session")?;
        let ledger = query.context.ledger;
        let paths = query.transcripts.of(ledger, session.id)?;
        let transcripts = Vec::from_iter(own_transcripts(paths));
        Ok(Self {
            id: session.name.clone(),
            forked_from: session
                .known
                .forked_from
                .as_ref()
                .map(|fork| fork.session.clone()),
            moved_to: session
                .moves
                .iter()
                .map(|stay| stay.project.clone())
                .collect(),
            branches: branches.of(session.id).cloned().collect(),
            totals: ledger.session_totals(session.id)?.totals,
            whole,
            extra: billing
                .sum_of(Billing::Extra.name())
                .cloned()
                .unwrap_or_default(),
            week_percent: None,
            sources: by_source(&sources),
            models: models
                .map(|(name, sum)| (name.clone(), sum.clone()))
                .collect(),
            main: MainThread::of(&threads, prices),
            turns: turns::of(&replies, ledger, &transcripts, prices)?,
            subagents: subagents::of(&threads, paths, prices),
            tools: carried::results(&tools, &[NO_TOOL]),
            files: carried::results(&files, &[NO_FILE, UNKNOWN]),
            commands: carried::results(&commands, &[NO_COMMAND, UNKNOWN]),
            reminders: carried::reminders(&reminders),
            has_transcript: !transcripts.is_empty(),
            resume: resume::commands(session),
            about: query.about(session, &branches)?,
        })
    }
}

/// Those that still exist, and are no subagent's.
fn own_transcripts(paths: &[PathBuf]) -> impl Iterator<Item = &PathBuf> {
    paths
        .iter()
        .filter(|path| !files::is_agent_file(path) && path.is_file())
}

/// The quarter-hours around a session's events, so that the rest of the history need not be read.
fn active_time(threads: &[Thread]) -> Window {
    let times = threads.iter().flat_map(|thread| {
        let replies = thread.replies.iter().map(|reply| reply.group.at);
        replies.chain(thread.arrivals.iter().map(|(at, _)| *at))
    });
    let quarters = times.map(|at| at.div_euclid(QUARTER_HOUR));
    Window {
        from: Some((quarters.clone().min().unwrap_or(0) - 1) * QUARTER_HOUR),
        to: Some((quarters.max().unwrap_or(0) + 1) * QUARTER_HOUR),
    }
}

fn by_source(rows: &Rows) -> BySource {
    let usd = |source: Source| rows.sum_of(source.name()).map_or(0.0, Sum::usd);
    Source::ALL
        .iter()
        .map(|&source| (source, usd(source)))
        .collect()
}
