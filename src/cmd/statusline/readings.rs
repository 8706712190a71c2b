//! Keeps the limits that a payload states, and picks the latest figures of any terminal.

use anyhow::Result;

use crate::calendar::MINUTE;
use crate::claude::payload::Limit;
use crate::ledger::{Ledger, SessionId};
use crate::limits::trail::{Point, Trail, Trails};
use crate::limits::{Kind, is_same_reset};
use crate::model::limit::Reading;
use crate::news::told::Told;
use crate::view::badge::LimitUse;

/// A reading dated further ahead than this would outrank all the true ones that follow.
const CLOCK_SKEW: i64 = 5 * MINUTE;

pub struct Stated<'a> {
    pub account: String,
    pub limits: &'a [Limit],
    /// The session's latest reply. An idle terminal repeats the figures that came with it.
    pub at: Option<i64>,
    pub now: i64,
}

impl Stated<'_> {
    fn time(&self) -> Option<i64> {
        self.at
            .filter(|at| (0..=self.now + CLOCK_SKEW).contains(at))
    }

    /// Writes only if a reading is new.
    pub fn keep(&self, ledger: &Ledger, trails: &mut Trails) -> Result<()> {
        let Some(at) = self.time().filter(|_| !self.limits.is_empty()) else {
            return Ok(());
        };
        let reading = |limit: &Limit| Reading {
            account: self.account.as_str().into(),
            window: limit.kind.name().into(),
            at,
            used_percent: limit.used_percent,
            resets_at: limit.resets_at,
            machine: None,
            session: None,
        };
        let readings: Vec<Reading> = self.limits.iter().map(reading).collect();
        let known = trails.clone();
        self.add_to(trails, at);
        if *trails == known && are_stored(ledger, &readings)? {
            return Ok(());
        }
        ledger.write(|writer| {
            for reading in &readings {
                writer.add_reading(reading)?;
            }
            writer.tell(SessionId::LIFETIME, |told: &mut Told| {
                self.add_to(&mut told.limits, at)
            })?;
            Ok(())
        })
    }

    fn add_to(&self, trails: &mut Trails, at: i64) {
        for limit in self.limits {
            if let Some(resets_at) = limit.resets_at {
                // As the ledger rounds it, which JSON also gives back unchanged.
                let used = (limit.used_percent * 1000.0).round() / 1000.0;
                trails.add(&self.account, limit.kind, Point { at, used }, resets_at);
            }
        }
    }

    pub fn latest(&self, trails: &Trails) -> Vec<LimitUse> {
        let of_kind = |kind: Kind| {
            let own = self.limits.iter().find(|limit| limit.kind == kind);
            match (own, trails.get(&self.account, kind)) {
                (own, Some(trail)) if !own.is_some_and(|own| self.outranks(own, trail)) => {
                    Some(LimitUse {
                        limit: Limit {
                            kind,
                            used_percent: trail.latest.used,
                            resets_at: Some(trail.resets_at),
                        },
                        full_at: trail.forecast(self.now).full_at(),
                    })
                }
                (own, _) => own.map(|&limit| LimitUse {
                    limit,
                    full_at: None,
                }),
            }
        };
        Kind::ALL.into_iter().filter_map(of_kind).collect()
    }

    /// Whether this terminal's figures are later than the trail's, although they are not in it.
    fn outranks(&self, own: &Limit, trail: &Trail) -> bool {
        let is_same_window = own
            .resets_at
            .is_some_and(|at| is_same_reset(at, trail.resets_at));
        match self.time() {
            Some(at) => {
                let is_in_trail =
                    is_same_window && (own.used_percent - trail.latest.used).abs() < 0.001;
                at >= trail.latest.at && !is_in_trail
            }
            // Without a time, only the figures can tell: use grows, and resets move on.
            None if is_same_window => own.used_percent.round() > trail.latest.used.round(),
            None => own.resets_at.unwrap_or(self.now) > trail.resets_at,
        }
    }
}

fn are_stored(ledger: &Ledger, readings: &[Reading]) -> Result<bool> {
    ledger.read(|reader| {
        for reading in readings {
            if !reader.has_reading(reading)? {
                return Ok(false);
            }
        }
        Ok(true)
    })
}
