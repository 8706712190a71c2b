//! Asks for the page's figures as `report`, `advise`, `session`, `limits` and `card` do.

use std::cmp::Reverse;
use std::mem;

use anyhow::Result;

use crate::analysis::game::profile::Profile;
use crate::analysis::query::{By, Filter, Query};
use crate::analysis::report::{Listing, Report, Wanted};
use crate::analysis::session::SessionReport;
use crate::cmd::common::output::progress_bar;
use crate::cmd::{advise, limits};
use crate::config::Config;
use crate::config::home::Home;
use crate::ledger::{Reader, SessionEntry};
use crate::model::calendar::{Calendar, When};
use crate::model::price::{self, Prices};
use crate::view::page::{Page, SESSIONS_THAT_OPEN, layouts};

pub struct Gatherer<'a, 'l> {
    pub ledger: &'l Reader<'l>,
    pub home: &'a Home,
    pub config: &'a Config,
    pub calendar: &'a Calendar,
}

impl<'a> Gatherer<'a, '_> {
    pub fn page(&self, filter: &'a Filter, is_private: bool) -> Result<Page<'a>> {
        let prices = &mut Prices::new(&self.config.prices);
        let all_rows = Wanted {
            layouts: layouts(is_private),
            ..Wanted::default()
        };
        let mut totals = self.report(filter, &all_rows, prices)?;
        let listings = mem::take(&mut totals.listings);
        let this_month = Wanted {
            when: Some(When::ThisMonth),
            plan_usd: self.config.plan_usd.filter(|_| filter.is_only_of_time()),
            ..Wanted::default()
        };
        let month = Filter {
            window: self.calendar.span(this_month.when, None),
            ..filter.clone()
        };
        let month = self.report(&month, &this_month, prices)?;
        let mut profile = Profile::new(
            Query::of(
                self.ledger,
                self.home,
                self.config,
                self.calendar,
                &Filter::default(),
            )?,
            filter.window,
            None,
        )?
        .into_private();
        // A gateway's own name for a model can be a company's.
        profile
            .models
            .retain(|model| !is_private || price::shown_name(&model.name).is_some());
        let (advice, advice_span) = advise::Adviser {
            home: self.home,
            config: self.config,
            calendar: self.calendar,
            with_titles: false,
        }
        .with_span(self.ledger, filter, &mut progress_bar("Trying changes"))?;
        let stories = match listings.iter().find(|one| one.rows.keys == [By::Session]) {
            Some(sessions) => self.stories(sessions, prices)?,
            None => Vec::new(),
        };
        Ok(Page {
            calendar: self.calendar,
            filter,
            is_private,
            month,
            totals,
            listings,
            profile,
            limits: limits::overview(self.ledger, self.home, self.config, self.calendar)?,
            advice,
            advice_span,
            stories,
        })
    }

    fn report(&self, filter: &Filter, wanted: &Wanted, prices: &mut Prices) -> Result<Report> {
        let query = Query::new(self.ledger, self.calendar, filter)?;
        Report::new(query, wanted, prices, &mut progress_bar("Tracing the cost"))
    }

    /// Of the costliest sessions in the listing, and of the latest. Each is whole, whatever the filter.
    fn stories(&self, listing: &Listing, prices: &mut Prices) -> Result<Vec<SessionReport>> {
        let query = Query::new(self.ledger, self.calendar, &Filter::default())?;
        query.sessions()?;
        let ids = listing
            .shown()
            .filter_map(|(row, _)| listing.rows.value(row, By::Session));
        let mut sessions: Vec<&SessionEntry> = ids.filter_map(|id| query.session(id)).collect();
        if let Some(cheaper) = sessions.get_mut(SESSIONS_THAT_OPEN..) {
            cheaper.sort_by_key(|session| Reverse(session.known.last_at));
        }
        sessions.truncate(2 * SESSIONS_THAT_OPEN);
        SessionReport::of_each(&query, &sessions, prices)
    }
}
