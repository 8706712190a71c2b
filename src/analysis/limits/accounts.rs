//! The accounts whose limits this machine shows, and their windows.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::histories::reading_of;
use super::history::Account;
use super::login::Login;
use super::period::{self, LimitPeriod};
use super::usage::WindowUsage;
use super::window::{CLOCK_SKEW, SEVEN_DAY};
use crate::analysis::query::Query;
use crate::claude::folders;
use crate::config::Config;
use crate::config::home::Home;
use crate::ledger::{Reader, SessionEntry};
use crate::model::calendar::DAY;
use crate::model::event::Event;
use crate::model::limit::{Hit, Reading};
use crate::model::totals::Name;
use crate::os;
use crate::transcript::files;

pub struct Accounts {
    pub machine: Name,
    /// The client's config folders, and then those that hold the other roots.
    pub folders: Vec<Name>,
}

/// All that the ledger knows of limits in some span of time.
pub struct Observed {
    pub readings: Vec<Reading>,
    pub hits: Vec<Event<Hit>>,
    pub periods: Vec<LimitPeriod>,
}

impl Accounts {
    pub fn here(home: &Home, config: &Config) -> Self {
        let roots = folders::existing_roots(config);
        let of_roots = roots
            .iter()
            .filter_map(|root| Some(files::account_of(root)?.to_owned()));
        let own = folders::config_dirs()
            .into_iter()
            .filter_map(|dir| os::canonicalize(dir).ok());
        Self {
            // A folder that cannot be written may have no id yet, and then nothing in its ledger names one.
            machine: home.machine().unwrap_or_default(),
            folders: own
                .chain(of_roots)
                .map(|folder| folder.to_string_lossy().into())
                .collect(),
        }
    }

    pub(super) fn observed(&self, ledger: &Reader, span: RangeInclusive<i64>) -> Result<Observed> {
        let mut readings = ledger.readings_since(*span.start())?;
        readings.retain(|reading| span.contains(&reading.at));
        let mut hits = ledger.hits()?;
        hits.retain(|hit| span.contains(&hit.time.at));
        let client = self.folders.first().cloned().unwrap_or_default();
        let full = Vec::from_iter(hits.iter().filter_map(|hit| reading_of(hit, &client)));
        let periods = period::all(readings.clone(), &full, &self.machine);
        Ok(Observed {
            readings,
            hits,
            periods,
        })
    }

    /// Those of the periods that are one of these accounts'.
    pub(super) fn windows<'a>(&self, all: &'a [LimitPeriod]) -> Vec<(&'a LimitPeriod, Login)> {
        let with_login = |period: &'a LimitPeriod| {
            let mut folders = self.folders.iter();
            let folder = folders.find(|folder| Account::of(folder) == period.history.account)?;
            Some((period, Login::of(period, all, &self.machine, folder)))
        };
        all.iter().filter_map(with_login).collect()
    }

    /// The points of the weekly limit that a session took. None if no reading covers it.
    pub fn share_of_week(&self, query: &Query, session: &SessionEntry) -> Result<Option<f64>> {
        let Some((first, last)) = session.known.first_at.zip(session.known.last_at) else {
            return Ok(None);
        };
        let until = (last + 7 * DAY).min(query.context.calendar.now + CLOCK_SKEW);
        let periods = self
            .observed(query.context.ledger, first - 7 * DAY..=until)?
            .periods;
        let mut weeks = self.windows(&periods);
        weeks.retain(|(week, _)| {
            let history = &week.history;
            &*history.name == SEVEN_DAY
                && week.begins_at(&periods) <= last
                && first < history.resets_at
        });
        let usages = WindowUsage::of_windows(query, &weeks, &periods)?;
        let points = usages
            .iter()
            .filter_map(|usage| usage.points_of(session.id));
        Ok(points.reduce(|a, b| a + b))
    }
}
