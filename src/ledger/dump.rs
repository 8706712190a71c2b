//! Streams all that the ledger has counted.

use anyhow::Result;

use super::tables::event::EventRow;
use super::tables::{
    compactions, hits, key, machines, places, replies, side_calls, tags, tool_calls,
};
use super::transaction::Reader;
use crate::model::event::Event;
use crate::model::events::Item;
use crate::model::session::Session;

impl Reader<'_> {
    /// Visits the sessions and then the events, each kind in the order of its keys, so equal ledgers dump alike.
    pub fn dump(&self, mut visit: impl FnMut(Item) -> Result<()>) -> Result<()> {
        let mut sessions = self.sessions()?;
        sessions.retain(|session| session.known != Session::default() || session.replies > 0);
        sessions.sort_by(|a, b| a.name.cmp(&b.name));
        for session in sessions {
            visit(Item::Session(session.name, session.known))?;
        }
        key::add_key_text(self.db)?;
        let (by_key, by_side) = (
            "ORDER BY key_text(key), part",
            "ORDER BY key_text(key), part, input, write, read",
        );
        self.dump_table::<places::MoveRow>(
            &format!("WHERE folder NOT NULL {by_key}"),
            Item::Move,
            &mut visit,
        )?;
        self.dump_table::<replies::ReplyRow>(by_side, Item::Reply, &mut visit)?;
        self.dump_table::<tags::TagRow>(by_key, Item::Tag, &mut visit)?;
        self.dump_table::<compactions::CompactionRow>(by_key, Item::Compaction, &mut visit)?;
        self.dump_table::<tool_calls::ToolCallRow>(by_key, Item::ToolCall, &mut visit)?;
        self.dump_table::<side_calls::SideCallRow>(by_key, Item::SideCall, &mut visit)?;
        self.dump_table::<hits::HitRow>(by_key, Item::Hit, &mut visit)?;
        self.dump_table::<places::PullRequestRow>(by_key, Item::PullRequest, &mut visit)?;
        let readings = self.readings_since(0)?.into_iter().map(Item::Reading);
        let days = self.active_days()?.into_iter().map(Item::ActiveDay);
        let counts = self.client_counts()?.into_iter().map(Item::ClientCount);
        let machines = self
            .rows::<machines::MachineRow>("ORDER BY machine", [])?
            .into_iter();
        let machines = machines.map(|(row, _)| Item::Machine(row.into_machine()));
        readings
            .chain(days)
            .chain(counts)
            .chain(machines)
            .try_for_each(visit)
    }

    fn dump_table<R: EventRow>(
        &self,
        order: &str,
        item: fn(Event<R::Body>) -> Item,
        visit: &mut impl FnMut(Item) -> Result<()>,
    ) -> Result<()> {
        self.each_row(order, [], |row: R, _| visit(item(row.into_event(self)?)))
    }
}
