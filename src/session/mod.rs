//! What happened in one session. All of it comes from the ledger, but for the title and the
//! subagents' descriptions, which last as long as the transcripts.

mod resume;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;

use crate::calendar::{DAY, Window, timestamp};
use crate::ledger::{Reader, ReplyGroup, Scope, SessionEntry, SessionId, TagGroup};
use crate::model::compaction::Compaction;
use crate::model::event::Event;
use crate::model::reply::{Cache, Cause, Reply};
use crate::model::totals::{Name, Tokens, Totals};
use crate::price::Prices;
use crate::report::about::{About, Branches, Transcripts};
use crate::report::group::{Group, UNKNOWN};
use crate::report::lookup::{self, NoMatch};
use crate::report::measure::{Cost, Extras, Measure};
use crate::report::selection::Selection;
use crate::report::tally::{Tally, ToolSums};
use crate::report::unlogged::Unlogged;
use crate::transcript::agent::AgentNote;
use crate::transcript::files;

/// Which session to explain.
pub enum Wanted<'a> {
    /// An id, or the start of one.
    Id(&'a str),
    /// The latest in and under a folder, or the latest of all if there is none there.
    LatestIn(Option<&'a str>),
}

#[derive(Serialize)]
pub struct Story {
    pub id: Name,
    #[serde(flatten)]
    pub about: About,
    /// In the order in which it came to them.
    pub branches: Vec<Name>,
    pub totals: Totals,
    #[serde(flatten)]
    pub extras: Extras,
    pub unlogged: Tokens,
    pub unlogged_cost_usd: f64,
    /// The XP of each.
    pub models: BTreeMap<Name, i64>,
    /// One for each reply of the main thread, in order.
    pub context: Vec<Request>,
    pub compactions: Vec<TimedCompaction>,
    /// The costliest first, as are the lists below.
    pub turns: Vec<Turn>,
    pub subagents: Vec<Subagent>,
    pub tools: Vec<Tool>,
    pub reminders: Vec<Reminder>,
    pub has_transcript: bool,
    /// Shell commands, to be run in turn.
    pub resume: Vec<String>,
    /// It is the latest of all, since the folder that was asked about has none.
    #[serde(skip)]
    pub is_from_elsewhere: bool,
}

#[derive(Serialize)]
pub struct Request {
    pub at: Timestamp,
    pub tokens: i64,
    pub miss: Option<Cause>,
}

#[derive(Serialize)]
pub struct TimedCompaction {
    pub at: Timestamp,
    #[serde(flatten)]
    pub compaction: Compaction,
}

/// The replies to one prompt, with those of the subagents that worked on it.
#[derive(Serialize)]
pub struct Turn {
    /// From 1. None for the replies whose prompt is not known.
    pub number: Option<usize>,
    pub at: Timestamp,
    #[serde(flatten)]
    pub measure: Measure,
}

#[derive(Serialize)]
pub struct Subagent {
    pub id: Option<Name>,
    #[serde(rename = "type")]
    pub kind: Name,
    pub description: Option<String>,
    #[serde(flatten)]
    pub measure: Measure,
}

#[derive(Serialize)]
pub struct Tool {
    pub name: Name,
    #[serde(flatten)]
    pub sums: ToolSums,
}

#[derive(Serialize)]
pub struct Reminder {
    /// The type of the attachment that carried it, or else its tag.
    pub name: Name,
    pub hook: Option<Name>,
    pub count: i64,
    pub bytes: i64,
    pub without_size: i64,
}

impl Story {
    pub fn new(ledger: &Reader, wanted: Wanted, mut prices: Prices) -> Result<Self> {
        let sessions = ledger.sessions()?;
        let (session, is_from_elsewhere) = choose(&sessions, wanted)?;
        let session = session.clone();
        let mut selection = Selection::all(sessions);
        selection.narrow_to([session.id]);

        let replies = ledger.replies_of(session.id)?;
        let mut unlogged = Unlogged::new(ledger, &selection)?;
        let (mut whole, mut branches) = (Measure::default(), Branches::default());
        let (mut turns, mut models) = (Turns::default(), BTreeMap::new());
        let mut subagents: BTreeMap<Option<Name>, Subagent> = BTreeMap::new();
        for reply in &replies {
            let group = ReplyGroup::of_reply(reply);
            let cost = Cost::of(&group, &mut prices);
            unlogged.see(&group);
            branches.see(&group);
            whole.add_replies(&group, cost);
            *models.entry(group.model.clone()).or_default() += group.tokens.xp();
            turns.of(reply).add_replies(&group, cost);
            if group.subagent {
                let id = &reply.facts.agent_id;
                let subagent = subagents
                    .entry(id.clone())
                    .or_insert_with(|| Subagent::new(id));
                if &*subagent.kind == UNKNOWN {
                    subagent.kind = Group::Replies(&group).agent().into();
                }
                subagent.measure.add_replies(&group, cost);
            }
        }

        let days = days_around(&replies);
        let tags = tags_of(ledger, session.id, days)?;
        tags.iter().for_each(|group| whole.add_tags(group));
        let transcripts = Transcripts::default();
        let paths = transcripts.of(ledger, session.id)?;
        let mut subagents: Vec<Subagent> = subagents.into_values().collect();
        describe(&mut subagents, paths);
        subagents.sort_by_key(|subagent| costliest_first(&subagent.measure));
        turns
            .list
            .sort_by_key(|turn| costliest_first(&turn.measure));
        let about = About::new(&session, &branches, transcripts.title(ledger, &session)?);
        let (unlogged, unlogged_cost_usd) = unlogged.sum();
        Ok(Self {
            branches: branches.of(session.id).cloned().collect(),
            totals: whole.totals,
            extras: whole.extras,
            unlogged,
            unlogged_cost_usd,
            models,
            context: replies.iter().filter_map(Request::of).collect(),
            compactions: compactions_of(ledger, session.id)?,
            turns: turns.list,
            subagents,
            tools: tools_of(ledger, session.id, days)?,
            reminders: reminders_in(&tags),
            has_transcript: paths
                .iter()
                .any(|path| !files::is_agent_file(path) && path.is_file()),
            resume: resume::commands(&session.name, about.project.as_deref()),
            id: session.name,
            about,
            is_from_elsewhere,
        })
    }
}

/// The session, and whether it is from outside the folder that was asked about.
fn choose<'a>(
    sessions: &'a [SessionEntry],
    wanted: Wanted,
) -> Result<(&'a SessionEntry, bool), NoMatch> {
    let folder = match wanted {
        Wanted::Id(id) => return Ok((lookup::with_id(sessions, id)?, false)),
        Wanted::LatestIn(folder) => folder,
    };
    let here = folder
        .map(|folder| lookup::in_folder(sessions, folder).sessions)
        .unwrap_or_default();
    let latest = sessions
        .iter()
        .filter(|session| session.replies > 0)
        .max_by_key(|session| {
            (
                here.contains(&session.id),
                session.known.last_at,
                &session.name,
            )
        });
    let latest =
        latest.ok_or_else(|| NoMatch("the ledger has no sessions with a reply yet".into()))?;
    Ok((latest, !here.contains(&latest.id)))
}

fn costliest_first(measure: &Measure) -> impl Ord + use<> {
    let nano_usd = (measure.extras.cost_usd.unwrap_or(0.0) * 1e9) as i64;
    Reverse((nano_usd, measure.totals.xp()))
}

impl Request {
    /// None for a subagent's reply and for a further reply in another's iterations.
    fn of(reply: &Event<Reply>) -> Option<Self> {
        if reply.body.subagent || reply.part > 0 {
            return None;
        }
        Some(Self {
            at: timestamp(reply.time.at),
            tokens: reply.body.context_tokens(),
            miss: match reply.body.cache {
                Cache::Missed(cause) => Some(cause),
                _ => None,
            },
        })
    }
}

#[derive(Default)]
struct Turns {
    list: Vec<Turn>,
    places: HashMap<Option<Name>, usize>,
    numbered: usize,
    /// The place of the main thread's latest turn.
    current: Option<usize>,
}

impl Turns {
    /// Replies must come in order of time. A subagent whose prompt is its own works for the turn that is going on.
    fn of(&mut self, reply: &Event<Reply>) -> &mut Measure {
        let Reply { turn, subagent, .. } = &reply.body;
        let mut place = self.places.get(turn).copied();
        if *subagent && (place.is_none() || turn.is_none()) {
            place = self.current.or(place);
        }
        let place = place.unwrap_or_else(|| {
            self.numbered += usize::from(turn.is_some());
            self.places.insert(turn.clone(), self.list.len());
            self.list.push(Turn {
                number: turn.as_ref().map(|_| self.numbered),
                at: timestamp(reply.time.at),
                measure: Measure::default(),
            });
            self.list.len() - 1
        });
        if !subagent {
            self.current = Some(place);
        }
        &mut self.list[place].measure
    }
}

impl Subagent {
    fn new(id: &Option<Name>) -> Self {
        Self {
            id: id.clone(),
            kind: UNKNOWN.into(),
            description: None,
            measure: Measure::default(),
        }
    }
}

fn describe(subagents: &mut [Subagent], paths: &[PathBuf]) {
    fn agent_id(path: &Path) -> Option<&str> {
        path.file_stem()?.to_str()?.strip_prefix("agent-")
    }
    let by_id: HashMap<&str, &PathBuf> = paths
        .iter()
        .filter_map(|path| Some((agent_id(path)?, path)))
        .collect();
    for subagent in subagents {
        if let Some(path) = subagent.id.as_deref().and_then(|id| by_id.get(id)) {
            subagent.description = AgentNote::beside(path).description;
        }
    }
}

/// Whole days from before the first reply to after the last, so that not all the history is read.
fn days_around(replies: &[Event<Reply>]) -> Window {
    let day_of = |reply: &Event<Reply>| reply.time.at.div_euclid(DAY);
    Window {
        from: replies.first().map(|first| (day_of(first) - 1) * DAY),
        to: replies.last().map(|last| (day_of(last) + 2) * DAY),
    }
}

/// A session that was resumed and left at once has reminders far from any reply. Its running totals
/// show that, and then all the history is read.
fn tags_of(ledger: &Reader, session: SessionId, days: Window) -> Result<Vec<TagGroup>> {
    let read = |scope: Scope| -> Result<Vec<TagGroup>> {
        let mut groups = Vec::new();
        ledger.each_tag_group(&scope, |group| {
            if group.session == session {
                groups.push(group);
            }
        })?;
        Ok(groups)
    };
    let near = read(days.into())?;
    let totals = ledger.standing(session)?.totals;
    let found: i64 = near.iter().map(|group| group.count).sum();
    if found == totals.reminder_count() + totals.mention_count() {
        Ok(near)
    } else {
        read(Scope::default())
    }
}

fn reminders_in(tags: &[TagGroup]) -> Vec<Reminder> {
    let mut by_name: BTreeMap<(&Name, &Option<Name>), Tally> = BTreeMap::new();
    for group in tags.iter().filter(|group| !group.mention) {
        let name = group.attachment.as_ref().unwrap_or(&group.name);
        by_name
            .entry((name, &group.hook))
            .or_default()
            .add_tags(group);
    }
    let reminder = |((name, hook), tally): ((&Name, &Option<Name>), Tally)| Reminder {
        name: name.clone(),
        hook: hook.clone(),
        count: tally.reminders(),
        bytes: tally.reminder_bytes,
        without_size: tally.reminders_without_size,
    };
    let mut reminders: Vec<Reminder> = by_name.into_iter().map(reminder).collect();
    reminders.sort_by_key(|reminder| Reverse((reminder.bytes, reminder.count)));
    reminders
}

fn tools_of(ledger: &Reader, session: SessionId, days: Window) -> Result<Vec<Tool>> {
    let mut by_name: BTreeMap<Name, Tally> = BTreeMap::new();
    ledger.each_tool_group(&days.into(), |group| {
        if group.session == session {
            by_name
                .entry(group.name.clone())
                .or_default()
                .add_tools(&group);
        }
    })?;
    let tool = |(name, tally): (Name, Tally)| Tool {
        name,
        sums: tally.tools,
    };
    let mut tools: Vec<Tool> = by_name.into_iter().map(tool).collect();
    tools.sort_by_key(|tool| Reverse((tool.sums.result_bytes, tool.sums.calls)));
    Ok(tools)
}

fn compactions_of(ledger: &Reader, session: SessionId) -> Result<Vec<TimedCompaction>> {
    let events = ledger.compactions_of(session)?.into_iter();
    let of_main_thread = events.filter(|event| event.facts.agent_id.is_none());
    let timed = |event: Event<Compaction>| TimedCompaction {
        at: timestamp(event.time.at),
        compaction: event.body,
    };
    Ok(of_main_thread.map(timed).collect())
}
