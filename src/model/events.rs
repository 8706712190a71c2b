//! Everything that can be stored, one at a time or in a batch.

use jiff::civil::Date;

use super::compaction::Compaction;
use super::earlier::ClientCount;
use super::event::Event;
use super::facts::Facts;
use super::limit::{Hit, Reading};
use super::machine::Machine;
use super::place::{Move, PullRequest};
use super::reply::{Reply, SideCall};
use super::session::{KeepTitles, Lineage, Session, is_folder_remote};
use super::tag::Tag;
use super::tool::ToolCall;
use super::totals::Name;

/// A result follows its call within this many calls, unless very many run at once.
const CALLS_SEARCHED: usize = 16;

pub enum Item {
    Session(Name, Session),
    Reply(Event<Reply>),
    Tag(Event<Tag>),
    Compaction(Event<Compaction>),
    ToolCall(Event<ToolCall>),
    SideCall(Event<SideCall>),
    Hit(Event<Hit>),
    Move(Event<Move>),
    PullRequest(Event<PullRequest>),
    Reading(Reading),
    /// A day on which the client's own history shows activity.
    ActiveDay(Date),
    ClientCount(ClientCount),
    Machine(Machine),
}

/// What the events of every kind have.
pub struct AnyEvent<'a> {
    pub session: &'a Name,
    pub at: i64,
    pub facts: &'a Facts,
}

impl Item {
    /// Drops the text of a title that is not to be kept.
    pub fn with_titles(mut self, keep: KeepTitles) -> Self {
        if let Self::Session(_, session) = &mut self
            && let Some(title) = &mut session.title
        {
            title.text.take_if(|_| !keep.keeps(title.kind));
        }
        self
    }

    pub fn event(&self) -> Option<AnyEvent<'_>> {
        fn any<B>(event: &Event<B>) -> Option<AnyEvent<'_>> {
            Some(AnyEvent {
                session: &event.claim.session,
                at: event.time.at,
                facts: &event.facts,
            })
        }
        match self {
            Self::Reply(event) => any(event),
            Self::Tag(event) => any(event),
            Self::Compaction(event) => any(event),
            Self::ToolCall(event) => any(event),
            Self::SideCall(event) => any(event),
            Self::Hit(event) => any(event),
            Self::Move(event) => any(event),
            Self::PullRequest(event) => any(event),
            _ => None,
        }
    }
}

/// A reply, and the line on which it was met.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub reply: Event<Reply>,
    pub line: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Events {
    pub sessions: Vec<(Name, Session)>,
    pub replies: Vec<Sighting>,
    pub tags: Vec<Event<Tag>>,
    pub compactions: Vec<Event<Compaction>>,
    pub tool_calls: Vec<Event<ToolCall>>,
    pub side_calls: Vec<Event<SideCall>>,
    pub hits: Vec<Event<Hit>>,
    pub moves: Vec<Event<Move>>,
    pub pull_requests: Vec<Event<PullRequest>>,
    pub readings: Vec<Reading>,
    pub active_days: Vec<Date>,
    pub client_counts: Vec<ClientCount>,
    pub machines: Vec<Machine>,
}

impl Events {
    pub fn count(&self) -> usize {
        self.sessions.len()
            + self.replies.len()
            + self.tags.len()
            + self.compactions.len()
            + self.tool_calls.len()
            + self.side_calls.len()
            + self.hits.len()
            + self.moves.len()
            + self.pull_requests.len()
            + self.readings.len()
            + self.active_days.len()
            + self.client_counts.len()
            + self.machines.len()
    }

    /// For events that release 0.3 may have stored.
    pub fn drop_folder_remotes(&mut self) {
        let projects = self
            .sessions
            .iter_mut()
            .filter_map(|(_, session)| session.project.as_mut());
        let of_moves = self.moves.iter_mut().map(|event| &mut event.body.remote);
        for remote in projects.map(|project| &mut project.remote).chain(of_moves) {
            remote.take_if(|remote| is_folder_remote(remote));
        }
    }

    pub fn add(&mut self, item: Item) {
        if let Some(event) = item.event() {
            self.add_session(event.session, Session::default());
        }
        match item {
            Item::Session(id, session) => self.add_session(&id, session),
            Item::Reply(reply) => self.add_reply(reply, 0),
            Item::Tag(tag) => self.tags.push(tag),
            Item::Compaction(compaction) => self.compactions.push(compaction),
            Item::ToolCall(call) => self.tool_calls.push(call),
            Item::SideCall(call) => self.side_calls.push(call),
            Item::Hit(hit) => self.hits.push(hit),
            Item::Move(event) => self.moves.push(event),
            Item::PullRequest(link) => self.pull_requests.push(link),
            Item::Reading(reading) => self.readings.push(reading),
            Item::ActiveDay(day) => self.active_days.push(day),
            Item::ClientCount(count) => self.client_counts.push(count),
            Item::Machine(machine) => self.machines.push(machine),
        }
    }

    /// Adds a reply, merged into the one before it if that is an earlier line of the same.
    pub fn add_reply(&mut self, reply: Event<Reply>, line: i64) {
        if !reply.body.stand_in {
            self.add_session(&reply.claim.session, Session::active_at(reply.claim.at));
        }
        match self.replies.last_mut().map(|last| &mut last.reply) {
            Some(last)
                if is_same(last, &reply)
                    && last.body.usage.input_side() == reply.body.usage.input_side() =>
            {
                last.merge(&reply, |_| Lineage::Original);
            }
            _ => self.replies.push(Sighting { reply, line }),
        }
    }

    /// Adds a result, merged into its call if that is at hand.
    pub fn add_tool_result(&mut self, mut result: Event<ToolCall>) {
        let mut latest = self.tool_calls.iter_mut().rev().take(CALLS_SEARCHED);
        match latest.find(|call| is_same(call, &result)) {
            Some(call) => {
                // Both are from one file, so the call has all of its facts.
                result.facts = call.facts.clone();
                call.merge(&result, |_| Lineage::Original);
            }
            None => self.tool_calls.push(result),
        }
    }

    pub fn add_session(&mut self, id: &Name, session: Session) {
        match self.sessions.last_mut() {
            Some((last, known)) if last == id => known.merge(&session),
            _ => self.sessions.push((id.clone(), session)),
        }
    }
}

/// Only the ledger knows which sessions are forks, so copies in different sessions are left to it.
fn is_same<B>(a: &Event<B>, b: &Event<B>) -> bool {
    a.key == b.key && a.part == b.part && a.claim.session == b.claim.session
}
