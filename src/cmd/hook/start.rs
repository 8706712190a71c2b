//! The start of a session: begins the hourly catch-up, and greets.

use std::process::Child;

use anyhow::Result;

use super::running::{Hook, POLL, READING};
use crate::analysis::news::advice;
use crate::analysis::news::telling::{Moment, Start, has_news};
use crate::claude::output::HookOutput;
use crate::claude::{folders, plugin};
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
        if !after_compaction {
            let upgrade = self.silent.logged(self.news_of_an_upgrade());
            said.lines.extend(upgrade.unwrap_or_default());
        }
        Ok(said)
    }

    /// It is told once.
    fn news_of_an_upgrade(&self) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        if !self.ledger.read(|reader| reader.state(JUST_UPGRADED, ()))? {
            return Ok(lines);
        }
        if plugin::other_version(&plugin::folder(&folders::config_dir()?)).is_some() {
            lines.push(messages::install_again(self.style));
        }
        if self.silent.config.keep_titles.is_none() {
            lines.push(messages::names_are_kept(self.style));
        }
        self.ledger
            .write(|writer| writer.set_state(JUST_UPGRADED, (), &false))?;
        Ok(lines)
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
