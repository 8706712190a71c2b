//! `splits`: a cache of how each session's tokens split by source. It is never copied or exported.

use anyhow::Result;
use foldhash::HashSet;

use crate::ledger::ids::SessionId;
use crate::ledger::transaction::Writer;

columns! {
    pub struct SplitRow {
        id: SessionId,
        /// Of the rules and the layout that the value follows.
        version: i64,
        value: Vec<u8>,
        /// The same, and also by file and command, which is several times as large.
        with_targets: Vec<u8>,
    }
}
table!(SplitRow, "splits", has_id: true);

impl Writer<'_> {
    /// For sessions that have changed. A fork's split begins with its parent's replies, so the forks' go too.
    pub(in crate::ledger) fn drop_splits(&self, mut sessions: HashSet<SessionId>) -> Result<()> {
        if sessions.is_empty() || !self.exists("SELECT 1 FROM splits", [])? {
            return Ok(());
        }
        let mut pending = Vec::from_iter(sessions.iter().copied());
        while let Some(session) = pending.pop() {
            self.delete::<SplitRow>("WHERE id = ?", [session])?;
            let forks = "SELECT id FROM sessions WHERE forked_from = ?";
            let forks = self.results(forks, [session])?.into_iter();
            pending.extend(forks.filter(|&fork| sessions.insert(fork)));
        }
        Ok(())
    }
}
