//! Before a request: stops Claude at a budget that was set to stop, and tells it once to wrap up. Any failure lets the
//! request through.
//!
//! The plugin's module asks for this, and so do hooks in the settings for a client without modules.

use std::time::Duration;

use anyhow::Result;

use super::running::{Hook, LAST_REPLY_WAIT, POLL, READING};
use crate::analysis::budget::{BudgetUse, WRAP_UP_SHARE, Warned};
use crate::claude::output::HookOutput;
use crate::claude::payload::{Payload, StepPayload};
use crate::cmd::common::silent::Silent;
use crate::cmd::statusline;
use crate::config::budget::Allowance;
use crate::ledger::{SessionId, StateKey};
use crate::view;

/// The agents that have been told to wrap up.
const WRAP_UP: StateKey<Warned, SessionId> = StateKey::new("wrap_up");
/// The module sets this to the id of the session that it guards.
const GUARDED_SESSION: &str = "XPTALLY_GUARDED_SESSION";
/// How long the client usually takes to write a reply to its transcript.
const WRITE_DELAY: Duration = Duration::from_millis(150);
/// What replies that are not in the transcripts yet are taken to cost, where no module says.
const UNKNOWN_RECENT_USD: f64 = 2.5;
/// Leaves room for other sessions' latest replies, and for prices above the client's.
const RECENT_MARGIN: f64 = 10.0;

/// Whether this run has to look at the budgets. A hook need not where the module does.
pub fn is_due(silent: &Silent, payload: &Payload) -> bool {
    silent.config.budget.stop()
        && (payload.recent_usd.is_some() || std::env::var(GUARDED_SESSION).ok() != payload.session)
}

pub fn stop_reason(budgets: &[BudgetUse]) -> Option<String> {
    let reached = budgets
        .iter()
        .filter(|one| one.budget.stops && one.is_reached());
    let reasons = Vec::from_iter(reached.map(view::budget::stop));
    (!reasons.is_empty()).then(|| reasons.join("\n\n"))
}

impl Hook<'_> {
    pub(super) fn step(&self, session: &str, step: &StepPayload) -> Result<HookOutput> {
        let budgets = self.stopping_budgets(session, step)?;
        let stop_reason = stop_reason(&budgets);
        let near = Vec::from_iter(budgets.iter().filter(|one| one.share() >= WRAP_UP_SHARE));
        let (Some(event), None, false) = (step.context_event, &stop_reason, near.is_empty()) else {
            return Ok(HookOutput {
                stop_reason,
                ..HookOutput::default()
            });
        };
        let agent = self.payload.agent.as_deref().unwrap_or_default();
        let mut words = Vec::new();
        self.ledger.write(|writer| {
            writer.update_state(WRAP_UP, SessionId::of(session), |told| {
                let new = near.into_iter().filter(|one| told.is_first(one, agent));
                words.extend(new.map(view::budget::wrap_up));
            })
        })?;
        let context = (!words.is_empty()).then(|| (event, words.join("\n")));
        Ok(HookOutput {
            context,
            ..HookOutput::default()
        })
    }

    /// The transcript lags a reply behind. That reply is waited for only when it could change the answer.
    fn stopping_budgets(&self, session: &str, step: &StepPayload) -> Result<Vec<BudgetUse>> {
        let &Self {
            silent,
            payload,
            ledger,
            started,
            ..
        } = self;
        let unseen_usd = RECENT_MARGIN * payload.recent_usd.unwrap_or(UNKNOWN_RECENT_USD);
        let could_matter = |one: &BudgetUse| match one.budget.allowance {
            Allowance::Usd(usd) => {
                unseen_usd > 0.0 && one.spent.usd + unseen_usd >= usd * WRAP_UP_SHARE
            }
            Allowance::Percent(_) => false,
        };
        let read = || {
            let mut budgets = statusline::budgets(silent, payload, ledger, started + READING)?;
            budgets.retain(|one| one.budget.stops);
            anyhow::Ok(budgets)
        };
        let budgets = read()?;
        if !budgets.iter().any(could_matter) {
            return Ok(budgets);
        }
        match &step.last_call {
            Some(call) => {
                while !ledger.read(|reader| reader.has_tool_call(call))?
                    && started.elapsed() < LAST_REPLY_WAIT
                {
                    std::thread::sleep(POLL);
                    self.catch_up(session, silent.transcript(payload), false);
                }
            }
            None if payload.recent_usd.is_some() => std::thread::sleep(WRITE_DELAY),
            // A prompt, after a turn whose Stop has waited.
            None => return Ok(budgets),
        }
        read()
    }
}
