//! The start of a session: begins the hourly catch-up, and greets.

use std::process::Child;

use anyhow::Result;

use super::running::{Hook, POLL, READING};
use crate::analysis::news::advice;
use crate::analysis::news::telling::{Moment, Start, has_news};
use crate::claude::folders;
use crate::claude::output::HookOutput;
use crate::cmd::common::background;
use crate::ingest::first_count;
use crate::ledger::state::JUST_UPGRADED;
use crate::model::calendar;
use crate::transcript::files;
use crate::view::badge::Notice;
use crate::view::messages;

impl Hook<'_> {
    pub(super) fn start(
        &self,
        session: Option<&str>,
        after_compaction: bool,
    ) -> Result<HookOutput> {
        let session = session.unwrap_or_default();
        let is_first_start = self.ledger.read(|reader| reader.lifetime())?.replies == 0;
        let (outcome, notice) = self.catch_up(session, self.silent.transcript(self.payload), false);
        if let Some(notice @ Notice::Unusable(_)) = notice {
            return Ok(HookOutput::saying(notice.alone(self.style)));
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
            let counting = greets.then(|| messages::counting_history(self.style));
            return Ok(counting.map(HookOutput::saying).unwrap_or_default());
        }
        let mut cold_resume = self.payload.cold_resume;
        // The client's own figure knows nothing of the user's prices.
        if let Some(cold) = &mut cold_resume
            && let Some(rates) = self.context_rates(session, outcome.activity)?
        {
            cold.usd = cold.tokens as f64 * rates.write;
        }
        let start = Start {
            after_compaction,
            caught_up: notice.is_none(),
            cold_resume,
        };
        let mut said = self.tell(session, Moment::Start(start), notice, None)?;
        if !after_compaction && has_news(self.silent.config.greeting) {
            let advice = self
                .silent
                .logged(advice::take(self.ledger, calendar::now()));
            let advice = advice.into_iter().flatten();
            said.lines
                .extend(advice.map(|sentence| messages::advice(&sentence, self.style)));
        }
        if !after_compaction && self.silent.logged(self.begins_keeping_names()) == Some(true) {
            said.lines.push(messages::names_are_kept(self.style));
        }
        Ok(said)
    }

    /// True once after an upgrade, unless the user has chosen what to keep.
    fn begins_keeping_names(&self) -> Result<bool> {
        if !self.ledger.read(|reader| reader.state(JUST_UPGRADED, ()))? {
            return Ok(false);
        }
        self.ledger
            .write(|writer| writer.set_state(JUST_UPGRADED, (), &false))?;
        Ok(self.silent.config.keep_titles.is_none())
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
