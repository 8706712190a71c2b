//! What the status line leaves in the ledger, for its own later runs and for Stop.

use std::collections::BTreeMap;

use anyhow::Result;

use super::question::Question;
use crate::analysis::budget::PERIODS;
use crate::analysis::game::streak::DayRun;
use crate::analysis::news::limits::LIMITS;
use crate::analysis::news::spending::SpendingSince;
use crate::analysis::news::told::WINDOW;
use crate::claude::context_window::ContextWindow;
use crate::config::budget::BudgetSpan;
use crate::ledger::{Ledger, SessionId, StateKey};
use crate::model::calendar::MINUTE;
use crate::model::limit::Reading;

pub const STREAK: StateKey<Option<DayRun>> = StateKey::transient("streak");
/// The time of the last cache miss whose cause the payload gave.
pub const LAST_MISS: StateKey<Option<i64>, SessionId> = StateKey::transient("last_miss");

/// What a run has learned that the ledger does not hold yet.
#[derive(Default)]
pub struct Notes {
    pub streak: Option<DayRun>,
    pub window: Option<ContextWindow>,
    pub periods: Option<BTreeMap<BudgetSpan, SpendingSince>>,
    pub has_new_miss: bool,
    /// The payload's.
    pub readings: Vec<Reading>,
    /// All readings to add to the histories, if they change them.
    pub for_histories: Option<Vec<Reading>>,
}

impl Notes {
    pub fn is_empty(&self) -> bool {
        self.streak.is_none()
            && self.window.is_none()
            && self.periods.is_none()
            && !self.has_new_miss
            && self.readings.is_empty()
            && self.for_histories.is_none()
    }

    /// In one commit.
    pub fn write(&self, ledger: &Ledger, question: &Question) -> Result<()> {
        ledger.write(|writer| {
            let session = SessionId::of(question.session());
            if self.streak.is_some() {
                writer.set_state(STREAK, (), &self.streak)?;
            }
            if self.window.is_some() {
                writer.set_state(WINDOW, session, &self.window)?;
            }
            if let Some(periods) = &self.periods {
                writer.set_state(PERIODS, (), periods)?;
            }
            if let Some((at, cause)) = question.payload.last_miss.filter(|_| self.has_new_miss)
                && (writer.note_miss_cause(session, at, cause)? || question.now - at > MINUTE)
            {
                // After a minute it is given up on, since not all that the client calls a miss is one of ours.
                writer.set_state(LAST_MISS, session, &Some(at))?;
            }
            for reading in &self.readings {
                writer.add_reading(reading)?;
            }
            if let Some(readings) = &self.for_histories {
                // They are added anew, since another terminal may have come between.
                let machine = question.silent.home.machine()?;
                writer.update_state(LIMITS, (), |limits| {
                    limits.add(readings, &machine, question.now)
                })?;
            }
            Ok(())
        })
    }
}
