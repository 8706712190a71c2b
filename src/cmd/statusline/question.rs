//! What one run of the status line asks the ledger.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::zone;
use crate::analysis::news::limits::account;
use crate::analysis::news::spending::prices_hash;
use crate::claude::payload::Payload;
use crate::cmd::common::silent::Silent;
use crate::config::segment::Segment;
use crate::ingest::live::Files;
use crate::ledger;
use crate::model::calendar::{Calendar, MINUTE};
use crate::model::totals::Name;

/// All that an answer depends on, but for the ledger itself.
pub struct Question<'a> {
    pub silent: &'a Silent,
    pub payload: &'a Payload,
    pub segments: &'a [Segment],
    pub files: Option<Files>,
    pub account: Name,
    /// The start of the present minute. An answer holds for the whole of it.
    pub now: i64,
    /// Only if a segment needs it, since it takes reading the time zone.
    pub calendar: Option<Calendar>,
}

impl<'a> Question<'a> {
    pub fn new(
        silent: &'a Silent,
        payload: &'a Payload,
        segments: &'a [Segment],
        now: i64,
    ) -> Self {
        let main = silent.transcript(payload);
        let needs_days = segments.iter().any(|segment| match segment {
            Segment::Today | Segment::TodayUsd | Segment::Streak => true,
            Segment::Budget => !silent.config.budget.0.is_empty(),
            _ => false,
        });
        Self {
            silent,
            payload,
            segments,
            account: account(main.as_deref()),
            files: main.map(Files::of),
            now: now - now.rem_euclid(MINUTE),
            calendar: needs_days.then(|| Calendar::new(zone::of_system(), now)),
        }
    }

    pub fn session(&self) -> &str {
        self.payload.session.as_deref().unwrap_or_default()
    }

    /// Questions with one key have one answer. None while the ledger is being written.
    pub fn key(&self) -> Option<u64> {
        let mut key = DefaultHasher::new();
        ledger::stamp::of(&self.silent.home)?.hash(&mut key);
        (env!("CARGO_PKG_VERSION"), self.now, self.segments).hash(&mut key);
        (&self.payload.session, &self.account, &self.files).hash(&mut key);
        let (payload, config) = (self.payload, &self.silent.config);
        (payload.window, payload.last_miss.map(|(at, _)| at)).hash(&mut key);
        (payload.cache, &payload.model_id, payload.is_fast).hash(&mut key);
        (
            prices_hash(config),
            format!("{:?}", (&config.budget, config.billing)),
        )
            .hash(&mut key);
        for limit in &self.payload.limits {
            (&limit.name, limit.used_percent.to_bits(), limit.resets_at).hash(&mut key);
        }
        if let Some(calendar) = &self.calendar {
            (calendar.start_of(calendar.today), std::env::var_os("TZ")).hash(&mut key);
        }
        Some(key.finish())
    }
}
