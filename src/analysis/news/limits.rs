//! Which limits a terminal shows: the latest figures that any terminal has read of its own windows.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::analysis::limits::histories::{self, WindowHistories};
use crate::analysis::limits::history::{Account, WindowHistory};
use crate::analysis::limits::window::CLOCK_SKEW;
use crate::claude::folders;
use crate::claude::payload::Limit;
use crate::ledger::{Reader, StateKey};
use crate::model::calendar::{DAY, MINUTE};
use crate::model::limit::{Reading, is_of_subscription};
use crate::model::totals::Name;
use crate::os;
use crate::transcript::files;

pub const LIMITS: StateKey<FollowedLimits> = StateKey::new("limits");

#[derive(Clone, Debug)]
pub struct LimitUse {
    pub limit: Limit,
    /// Only if that is before its reset.
    pub full_at: Option<i64>,
}

/// The account whose limits apply to a session: the config folder of its transcript, or else the client's.
pub fn account(main: Option<&Path>) -> Name {
    let folder = match main.and_then(files::account_of) {
        Some(folder) => Some(folder.to_owned()),
        None => folders::config_dir()
            .ok()
            .and_then(|dir| os::canonicalize(dir).ok()),
    };
    folder.unwrap_or_default().to_string_lossy().into()
}

/// The open windows, as the ledger keeps them from one run to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FollowedLimits {
    pub limits: WindowHistories,
    /// The time of the latest reading that has been added.
    limits_read_to: i64,
}

impl FollowedLimits {
    pub fn latest(&self, account: Account, now: i64) -> Vec<LimitUse> {
        let open = self.limits.latest(account, now).into_iter();
        open.map(|history| of_history(history, now)).collect()
    }

    /// The hits of open windows, and the readings that have arrived from elsewhere, as by an import.
    pub fn unseen(&self, reader: &Reader, account: &Name, now: i64) -> Result<Vec<Reading>> {
        let mut readings = reader.readings_since((self.limits_read_to + 1).max(now - 7 * DAY))?;
        let hits = reader.hits_resetting_after(now)?;
        readings.extend(
            hits.iter()
                .filter_map(|hit| histories::reading_of(hit, account)),
        );
        readings.retain(|reading| reading.at <= now + CLOCK_SKEW);
        Ok(readings)
    }

    pub fn add(&mut self, readings: &[Reading], machine: &str, now: i64) {
        self.limits.add_all(readings, machine);
        self.limits.0.retain(|history| history.resets_at > now);
        let times = readings.iter().map(|reading| reading.at.min(now + MINUTE));
        self.limits_read_to = times.fold(self.limits_read_to, i64::max);
    }
}

/// What the ledger adds to the limits that a payload states.
#[derive(Default, Serialize, Deserialize)]
pub struct KnownLimits {
    pub account: Account,
    pub histories: WindowHistories,
    /// The time of the payload's figures. With one, they are in the histories.
    pub stated_at: Option<i64>,
    /// Whether the session is known not to be on a subscription.
    pub is_billed_otherwise: bool,
}

impl KnownLimits {
    pub fn shown(&self, stated: &[Limit], now: i64) -> Vec<LimitUse> {
        let is_open = |limit: &&Limit| limit.resets_at.is_none_or(|at| at > now);
        let own = stated.iter().filter(is_open);
        let mut shown: Vec<LimitUse> = own.map(|own| self.latest_of(own, now)).collect();
        for history in self.histories.latest(self.account, now) {
            let is_shown = shown.iter().any(|own| own.limit.name == history.name);
            let is_outdated = stated.iter().any(|own| own.name == history.name)
                && self.stated_at >= Some(history.latest.at);
            let applies = !self.is_billed_otherwise && is_of_subscription(&history.name);
            if applies && !is_shown && !is_outdated {
                shown.push(of_history(history, now));
            }
        }
        shown.sort_by(|a, b| a.limit.name.cmp(&b.limit.name));
        shown
    }

    fn latest_of(&self, own: &Limit, now: i64) -> LimitUse {
        let index = self
            .histories
            .position(self.account, &own.name, own.resets_at);
        // Of a figure without a time and one with, the higher is the later, since use only grows.
        let is_later = |history: &&WindowHistory| {
            self.stated_at.is_some() || history.latest.used.round() >= own.used_percent.round()
        };
        match index.map(|index| &self.histories.0[index]).filter(is_later) {
            Some(history) => of_history(history, now),
            None => LimitUse {
                limit: own.clone(),
                full_at: None,
            },
        }
    }
}

fn of_history(history: &WindowHistory, now: i64) -> LimitUse {
    LimitUse {
        limit: Limit {
            name: history.name.clone(),
            used_percent: history.latest.used,
            resets_at: Some(history.resets_at),
        },
        full_at: history.forecast(now).full_at(),
    }
}
