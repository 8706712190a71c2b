//! Asks for the page's figures as `report`, `advise`, `session`, `limits` and `card` do.

use std::cmp::Reverse;

use anyhow::Result;
use jiff::civil::Date;

use crate::analysis::budget;
use crate::analysis::dashboard::Dashboard;
use crate::analysis::game::profile::Profile;
use crate::analysis::query::{By, Filter, Query};
use crate::analysis::report::{Period, Report, Wanted};
use crate::analysis::secrets::redact;
use crate::analysis::session::{self, SessionReport};
use crate::cmd::common::output::progress_bar;
use crate::cmd::{advise, limits};
use crate::config::Config;
use crate::config::home::Home;
use crate::ledger::{Reader, SessionEntry, SessionId};
use crate::model::calendar::{Calendar, When, Window, parse_when};
use crate::model::price::{self, Prices};
use crate::view::page::{Page, RangePreset, SessionInfo};

const ROW_KEYS: &[By] = &[
    By::Day,
    By::Session,
    By::Repo,
    By::Branch,
    By::Pr,
    By::Model,
    By::Agent,
    By::Machine,
];
const PART_KEYS: &[By] = &[
    By::Source,
    By::Tool,
    By::File,
    By::Command,
    By::Hook,
    By::Startup,
];
/// Each as `report` takes it, with its title.
const PRESETS: [(&str, &str); 7] = [
    ("today", "Today"),
    ("7d", "7 days"),
    ("30d", "30 days"),
    ("90d", "90 days"),
    ("week", "This week"),
    ("month", "This month"),
    ("last-month", "Last month"),
];
/// So many of the costliest sessions have their context and their turns in the page, and so many of the latest.
const SESSIONS_EXPLAINED: usize = 25;

pub struct Gatherer<'a, 'l> {
    pub ledger: &'l Reader<'l>,
    pub home: &'a Home,
    pub config: &'a Config,
    pub calendar: &'a Calendar,
    pub filter: &'a Filter,
    /// The time that the command named without a flag.
    pub when: Option<When>,
    pub is_private: bool,
}

impl<'a> Gatherer<'a, '_> {
    pub fn page(&self) -> Result<Page<'a>> {
        let Self {
            ledger,
            config,
            calendar,
            filter,
            is_private,
            ..
        } = *self;
        let query = self.query(filter)?;
        let prices = &mut query.prices();
        let (row_keys, part_keys) = match is_private {
            true => (&[By::Model, By::Day][..], &[By::Source][..]),
            false => (ROW_KEYS, PART_KEYS),
        };
        let mut dashboard = Dashboard::new(
            &query,
            row_keys,
            part_keys,
            prices,
            &mut progress_bar("Tracing the cost"),
        )?;
        // It fails if a filter names what the ledger does not hold.
        query.matched()?;
        let mut profile =
            Profile::new(self.query(&Filter::default())?, filter.window, None)?.into_private();
        // A gateway's own name for a model can be a company's.
        if is_private {
            let shown = price::shown_name;
            profile.models.retain(|model| shown(&model.name).is_some());
            dashboard.rows[0].rename(|id| shown(id).unwrap_or("other".into()).into());
        }
        let (ids, _) = dashboard.column(By::Session);
        let sessions = Vec::from_iter(ids.iter().map(|id| query.session(id)));
        let to_explain = to_explain(&dashboard, &sessions);
        let sessions = sessions.iter().map(|&one| info(one, &query));
        let sessions = sessions.collect::<Result<_>>()?;
        let mut query = query.without_filter();
        let explained = to_explain.iter().map(|&id| explain(&mut query, id, prices));
        let explained = explained.collect::<Result<_>>()?;
        drop(query);
        let adviser = advise::Adviser {
            home: self.home,
            config,
            calendar,
            with_titles: false,
        };
        let advice = || adviser.with_span(ledger, filter, &mut progress_bar("Trying changes"));
        Ok(Page {
            calendar,
            filter,
            is_private,
            presets: self.presets(&dashboard)?,
            explained,
            sessions,
            dashboard,
            profile,
            limits: limits::overview(ledger, self.home, config, calendar)?,
            budgets: match is_private {
                true => Vec::new(),
                false => budget::status(ledger, config, calendar, None)?,
            },
            // It is in dollars, and can name a file, a hook or a skill.
            advice: (!is_private).then(advice).transpose()?,
        })
    }

    fn query(&self, filter: &Filter) -> Result<Query<'_>> {
        Query::of(self.ledger, self.home, self.config, self.calendar, filter)
    }

    /// Those that lie within the page's own span, and last that span.
    fn presets(&self, dashboard: &Dashboard) -> Result<Vec<RangePreset>> {
        let (span, today) = (self.filter.window, self.calendar.today);
        let (days, _) = dashboard.column(By::Day);
        let days = days.iter().filter_map(|day| day.parse::<Date>().ok());
        let first_used = days.clone().min().unwrap_or(today);
        let last_used = days.max().unwrap_or(today);
        let preset = |id, title, when: Option<When>, window: Window, latest: Date| {
            let date = |at| self.calendar.date(at);
            anyhow::Ok(RangePreset {
                id,
                title,
                from: window.from.map_or(first_used, date),
                to: window.to.map_or(latest, |to| date(to - 1).min(latest)),
                report: self.compare(when, window)?,
            })
        };
        let mut presets = Vec::new();
        for (id, title) in PRESETS {
            let when = parse_when(id).expect("a time that `report` takes");
            let window = self.calendar.span(Some(when), when.own_end());
            if span.from <= window.from && span.to.is_none_or(|to| window.to <= Some(to)) {
                presets.push(preset(id, title, Some(when), window, today)?);
            }
        }
        // A wrong clock can date a reply after today.
        presets.push(preset("all", "All", self.when, span, today.max(last_used))?);
        Ok(presets)
    }

    /// None unless `when` is a day, a week or a month.
    fn compare(&self, when: Option<When>, window: Window) -> Result<Option<Report>> {
        if when.and_then(Period::of).is_none() {
            return Ok(None);
        }
        let mut query = self.query(self.filter)?;
        query.window = window;
        let plan_usd = self.config.plan_usd;
        let wanted = Wanted {
            when,
            plan_usd: plan_usd.filter(|_| self.filter.is_only_of_time()),
            ..Wanted::default()
        };
        let prices = &mut query.prices();
        Report::new(query, &wanted, prices, &mut |_, _| {}).map(Some)
    }
}

/// The costliest sessions, and the latest.
fn to_explain(dashboard: &Dashboard, sessions: &[Option<&SessionEntry>]) -> Vec<SessionId> {
    let mut costs = Vec::from_iter(sessions.iter().map(|&session| (session, 0.0)));
    let (_, labels) = dashboard.column(By::Session);
    for (&label, sum) in labels.iter().zip(&dashboard.sums) {
        costs[label as usize].1 += sum.usd();
    }
    costs.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut chosen = Vec::from_iter(costs.into_iter().filter_map(|(session, _)| session));
    if let Some(cheaper) = chosen.get_mut(SESSIONS_EXPLAINED..) {
        cheaper.sort_by_key(|session| Reverse(session.known.last_at));
    }
    chosen.truncate(2 * SESSIONS_EXPLAINED);
    chosen.iter().map(|session| session.id).collect()
}

fn explain(query: &mut Query, id: SessionId, prices: &mut Prices) -> Result<SessionReport> {
    let mut report = SessionReport::new(query, id, prices)?;
    let prompts = report.turns.iter_mut().map(|turn| &mut turn.prompt);
    let tasks = report.subagents.iter_mut().map(|one| &mut one.description);
    for text in prompts.chain(tasks).flatten() {
        *text = redact(text);
    }
    Ok(report)
}

fn info(session: Option<&SessionEntry>, query: &Query) -> Result<SessionInfo> {
    let Some(session) = session else {
        return Ok(SessionInfo::default());
    };
    Ok(SessionInfo {
        title: query
            .transcripts
            .title(query.context.ledger, session)?
            .as_deref()
            .map(redact),
        first_at: session.known.first_at,
        last_at: session.known.last_at,
        resume: session::resume::of(query, session)?,
    })
}
