//! Streams what the ledger has counted: all of it, or what the other machines have not been sent.

use anyhow::Result;
use foldhash::HashSet;

use super::chunks::Sink;
use super::ids::SessionId;
use super::table::TableRow;
use super::tables::dictionary::Dictionary;
use super::tables::event::{EventRow, for_each_event_table};
use super::tables::sessions::SessionRow;
use super::tables::{
    compactions, earlier, hits, key, machines, places, readings, replies, side_calls, tags,
    tool_calls,
};
use super::transaction::Reader;
use crate::model::calendar::Window;
use crate::model::events::Item;
use crate::model::session::Session;

/// Gives the condition that picks the rows of a table.
pub(super) type Picks<'a> = &'a dyn Fn(&str) -> String;

impl Reader<'_> {
    /// Visits the sessions and then the events, each kind in the order of its keys, so equal ledgers dump alike.
    pub fn dump(&self, mut visit: impl FnMut(Item) -> Result<()>) -> Result<()> {
        key::add_key_text(self.db)?;
        self.dump_sessions(&mut visit)?;
        self.dump_after_sessions(&|_| "TRUE".into(), true, &mut visit)
    }

    /// The same, with the events as they lie, which is faster.
    pub(super) fn dump_unsorted(&self, sink: Sink) -> Result<()> {
        self.dump_sessions(sink)?;
        self.dump_after_sessions(&|_| "TRUE".into(), false, sink)
    }

    fn dump_sessions(&self, sink: Sink) -> Result<()> {
        let mut sessions = Vec::new();
        self.each_row("", [], |row: SessionRow, _| {
            let (id, session) = (row.id, row.into_session(self)?);
            if session != Session::default() || self.session_sums(id)?.replies > 0 {
                sessions.push((self.name(id.name())?, session));
            }
            Ok(())
        })?;
        sessions.sort_by(|(a, _), (b, _)| a.cmp(b));
        sessions
            .into_iter()
            .try_for_each(|(name, session)| sink(Item::Session(name, session)))
    }

    pub(super) fn dump_after_sessions(&self, picks: Picks, sorted: bool, sink: Sink) -> Result<()> {
        let (by_key, by_side) = match sorted {
            true => (
                "ORDER BY key_text(key), part",
                "ORDER BY key_text(key), part, input, write, read",
            ),
            false => ("", ""),
        };
        // A move into a forgotten project is made anew from the marks, wherever its record is met.
        self.dump_events::<places::MoveRow>(picks, &format!("AND folder NOT NULL {by_key}"), sink)?;
        self.dump_events::<replies::ReplyRow>(picks, by_side, sink)?;
        self.dump_events::<tags::TagRow>(picks, by_key, sink)?;
        self.dump_events::<compactions::CompactionRow>(picks, by_key, sink)?;
        self.dump_events::<tool_calls::ToolCallRow>(picks, by_key, sink)?;
        self.dump_events::<side_calls::SideCallRow>(picks, by_key, sink)?;
        self.dump_events::<hits::HitRow>(picks, by_key, sink)?;
        self.dump_events::<places::PullRequestRow>(picks, by_key, sink)?;
        self.dump_rows(picks, "ORDER BY id", |row: readings::ReadingRow| {
            sink(Item::Reading(row.into_reading(self)?))
        })?;
        self.dump_rows(picks, "ORDER BY id", |row: earlier::ActiveDayRow| {
            sink(Item::ActiveDay(row.id))
        })?;
        self.dump_rows(picks, "ORDER BY account", |row: earlier::ClientCountRow| {
            sink(Item::ClientCount(row.count))
        })?;
        self.dump_rows(picks, "ORDER BY machine", |row: machines::MachineRow| {
            sink(Item::Machine(row.into_machine()))
        })
    }

    fn dump_events<R: EventRow>(&self, picks: Picks, order: &str, sink: Sink) -> Result<()> {
        self.dump_rows(picks, order, |row: R| sink(R::ITEM(row.into_event(self)?)))
    }

    fn dump_rows<T: TableRow>(
        &self,
        picks: Picks,
        order: &str,
        mut visit: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.each_row(
            &format!("WHERE {} {order}", picks(T::NAME)),
            [],
            |row, _| visit(row),
        )
    }

    /// This passes over every event.
    pub fn sessions_with_events_in(&self, window: Window) -> Result<HashSet<SessionId>> {
        let (from, to) = (
            window.from.unwrap_or(i64::MIN),
            window.to.unwrap_or(i64::MAX),
        );
        self.sessions_of_events(&|_| format!("at >= {from} AND at < {to}"))
    }

    pub(super) fn sessions_of_events(&self, picks: Picks) -> Result<HashSet<SessionId>> {
        fn add<R: EventRow>(
            reader: &Reader,
            picks: Picks,
            sessions: &mut HashSet<SessionId>,
        ) -> Result<()> {
            let sql = format!(
                "SELECT DISTINCT session FROM {} WHERE {}",
                R::NAME,
                picks(R::NAME)
            );
            sessions.extend(reader.results::<SessionId>(&sql, [])?);
            Ok(())
        }

        let mut sessions = HashSet::default();
        for_each_event_table!(add(self, picks, &mut sessions));
        Ok(sessions)
    }
}
