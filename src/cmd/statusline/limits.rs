//! Which limits a terminal shows: the latest figures that any terminal has read of its own windows.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::analysis::limits::histories::{self, WindowHistories};
use crate::analysis::limits::history::{Account, WindowHistory};
use crate::analysis::limits::window::CLOCK_SKEW;
use crate::claude::payload::Limit;
use crate::ledger::Reader;
use crate::model::calendar::{DAY, MINUTE};
use crate::model::limit::{Reading, is_of_subscription};
use crate::model::totals::Name;
use crate::view::badge::LimitUse;

/// The open windows, as the ledger keeps them from one run to the next.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Followed {
    pub limits: WindowHistories,
    /// The time of the latest reading that has been added.
    limits_read_to: i64,
}

impl Followed {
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
        self.limits.0.retain(|trail| trail.resets_at > now);
        let times = readings.iter().map(|reading| reading.at.min(now + MINUTE));
        self.limits_read_to = times.fold(self.limits_read_to, i64::max);
    }
}

/// What the ledger adds to the limits that a payload states.
#[derive(Default, Serialize, Deserialize)]
pub struct Known {
    pub account: Account,
    pub trails: WindowHistories,
    /// The time of the payload's figures. With one, they are in the trails.
    pub stated_at: Option<i64>,
    /// Whether the session is known not to be on a subscription.
    pub is_billed_otherwise: bool,
}

impl Known {
    pub fn shown(&self, stated: &[Limit], now: i64) -> Vec<LimitUse> {
        let is_open = |limit: &&Limit| limit.resets_at.is_none_or(|at| at > now);
        let own = stated.iter().filter(is_open);
        let mut shown: Vec<LimitUse> = own.map(|own| self.latest_of(own, now)).collect();
        for trail in self.trails.latest(self.account, now) {
            let is_shown = shown.iter().any(|own| own.limit.name == trail.name);
            let is_outdated = stated.iter().any(|own| own.name == trail.name)
                && self.stated_at >= Some(trail.latest.at);
            let applies = !self.is_billed_otherwise && is_of_subscription(&trail.name);
            if applies && !is_shown && !is_outdated {
                shown.push(of_trail(trail, now));
            }
        }
        shown.sort_by(|a, b| a.limit.name.cmp(&b.limit.name));
        shown
    }

    fn latest_of(&self, own: &Limit, now: i64) -> LimitUse {
        let index = self.trails.position(self.account, &own.name, own.resets_at);
        // Of a figure without a time and one with, the higher is the later, since use only grows.
        let is_later = |trail: &&WindowHistory| {
            self.stated_at.is_some() || trail.latest.used.round() >= own.used_percent.round()
        };
        match index.map(|index| &self.trails.0[index]).filter(is_later) {
            Some(trail) => of_trail(trail, now),
            None => LimitUse {
                limit: own.clone(),
                full_at: None,
            },
        }
    }
}

fn of_trail(trail: &WindowHistory, now: i64) -> LimitUse {
    LimitUse {
        limit: Limit {
            name: trail.name.clone(),
            used_percent: trail.latest.used,
            resets_at: Some(trail.resets_at),
        },
        full_at: trail.forecast(now).full_at(),
    }
}
