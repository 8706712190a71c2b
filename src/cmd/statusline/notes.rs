//! What the status line leaves in the ledger, for its own later runs and for Stop.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::limits::Followed;
use super::question::Question;
use crate::analysis::game::streak::DayRun;
use crate::claude::context_window::ContextWindow;
use crate::ledger::{Ledger, SessionId};
use crate::model::limit::Reading;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KeptStreak {
    pub streak: Option<DayRun>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KeptWindow {
    pub window: Option<ContextWindow>,
}

/// What a run has learned that the ledger does not hold yet.
#[derive(Default)]
pub struct Notes {
    pub streak: Option<DayRun>,
    pub window: Option<ContextWindow>,
    /// The payload's.
    pub readings: Vec<Reading>,
    /// All readings to add to the trails, if they change them.
    pub for_trails: Option<Vec<Reading>>,
}

impl Notes {
    pub fn is_empty(&self) -> bool {
        self.streak.is_none()
            && self.window.is_none()
            && self.readings.is_empty()
            && self.for_trails.is_none()
    }

    /// In one commit.
    pub fn write(&self, ledger: &Ledger, question: &Question) -> Result<()> {
        ledger.write(|writer| {
            if let Some(streak) = self.streak {
                let keep = |kept: &mut KeptStreak| kept.streak = Some(streak);
                writer.tell(SessionId::LIFETIME, keep)?;
            }
            if let Some(window) = self.window {
                let keep = |kept: &mut KeptWindow| kept.window = Some(window);
                writer.tell(SessionId::of(question.session()), keep)?;
            }
            for reading in &self.readings {
                writer.add_reading(reading)?;
            }
            if let Some(readings) = &self.for_trails {
                // They are added anew, since another terminal may have come between.
                let machine = question.silent.home.machine()?;
                let add = |followed: &mut Followed| followed.add(readings, &machine, question.now);
                writer.tell(SessionId::LIFETIME, add)?;
            }
            Ok(())
        })
    }
}
