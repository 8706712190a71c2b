//! The start of a session: begins the hourly catch-up, and greets.

use std::process::Child;

use anyhow::Result;

use super::running::{Hook, POLL, READING};
use crate::analysis::news::telling::{Moment, Start};
use crate::claude::folders;
use crate::cmd::common::background;
use crate::ingest::first_count;
use crate::transcript::files;
use crate::view::badge::Notice;
use crate::view::messages;

impl Hook<'_> {
    pub(super) fn start(
        &self,
        session: Option<&str>,
        after_compaction: bool,
    ) -> Result<Vec<String>> {
        let session = session.unwrap_or_default();
        let is_first_start = self.ledger.read(|reader| reader.lifetime())?.replies == 0;
        let (_, notice) = self.catch_up(session, self.silent.transcript(self.payload), false);
        if let Some(notice @ Notice::Unusable(_)) = notice {
            return Ok(vec![notice.alone(self.style)]);
        }
        let backfill = self
            .silent
            .logged(background::backfill_hourly(&self.silent.home));
        let takes_longer = match backfill.flatten() {
            Some(backfill) if is_first_start => self.history_takes_longer(backfill)?,
            _ => false,
        };
        if takes_longer || !after_compaction && first_count::is_unfinished(&self.silent.home) {
            let greets = self.silent.config.greeting.shows(false);
            return Ok(Vec::from_iter(
                greets.then(|| messages::counting_history(self.style)),
            ));
        }
        let start = Start {
            after_compaction,
            caught_up: notice.is_none(),
            cold_resume: self.payload.cold_resume,
        };
        self.tell(session, Moment::Start(start), notice, None)
    }

    /// Waits a little for the first backfill, so that a user with a history is not greeted at level 1.
    fn history_takes_longer(&self, mut backfill: Child) -> Result<bool> {
        let roots = folders::existing_roots(&self.silent.config);
        if roots
            .iter()
            .all(|root| files::transcripts(root).next().is_none())
        {
            return Ok(false);
        }
        while backfill.try_wait()?.is_none() {
            if self.started.elapsed() >= READING {
                return Ok(true);
            }
            std::thread::sleep(POLL);
        }
        Ok(false)
    }
}
