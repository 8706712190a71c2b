//! What used a window: which replies drew on it, and how many points of the limit each took.

use std::collections::BTreeMap;

use anyhow::Result;

use super::login::Login;
use super::period::LimitPeriod;
use super::share::{self, Draw, FEWEST_POINTS, Shares};
use super::weight::{READ_WEIGHT, token_usd, with_read_weight};
use crate::analysis::query::{By, Labeler, Query, Sum};
use crate::ledger::{ReplyGroup, Scope, SessionId};
use crate::model::calendar::{HOUR, MINUTE, Window};
use crate::model::price::{Cost, Rates, settled};
use crate::model::totals::Name;

/// A model without a price uses the limit all the same, and is weighed like a large one.
const WITHOUT_A_PRICE: Rates = Rates {
    input: 5e-6,
    output: 25e-6,
    cache_write_5m: 6.25e-6,
    cache_write_1h: 10e-6,
    cache_read: 0.5e-6,
};
/// A rise is one model's if that has this much of its weight.
const MOSTLY: f64 = 0.8;

/// The replies of one window or block, in order of time.
pub struct WindowUsage {
    replies: Vec<Weighed>,
    /// None for a block, which has no reading.
    shares: Option<Shares>,
}

#[derive(Clone)]
struct Weighed {
    group: ReplyGroup,
    cost: Option<Cost>,
    /// Its list cost, with cache reads at [`READ_WEIGHT`].
    weight: f64,
}

impl WindowUsage {
    /// Of each window, in one pass over the ledger. `all` also has those that are not asked about.
    pub fn of_windows(
        query: &Query,
        windows: &[(&LimitPeriod, Login)],
        all: &[LimitPeriod],
    ) -> Result<Vec<Self>> {
        let spans = windows.iter().map(|(period, _)| period.span(all));
        let spans: Vec<Window> = spans.collect();
        let mut cuts = Vec::from_iter(spans.iter().flat_map(|span| [span.from, span.to]).flatten());
        if cuts.is_empty() {
            return Ok(Vec::new());
        }
        let (from, to) = (cuts.iter().copied().min(), cuts.iter().copied().max());
        cuts.extend(
            windows
                .iter()
                .flat_map(|(period, _)| share::cuts(&period.readings)),
        );

        let mut lists: Vec<Vec<Weighed>> = windows.iter().map(|_| Vec::new()).collect();
        each_weighed(query, Window { from, to }, cuts, |reply| {
            for (((_, login), span), list) in windows.iter().zip(&spans).zip(&mut lists) {
                if span.contains(reply.group.at) && login.has(&reply.group, query) {
                    list.push(reply.clone());
                }
            }
        })?;
        let usage = |(replies, (period, _)): (Vec<Weighed>, &(&LimitPeriod, Login))| {
            let draws = replies.iter().map(|reply| Draw {
                at: reply.group.at,
                weight: reply.weight,
            });
            let shares = Some(Shares::new(&period.readings, &Vec::from_iter(draws)));
            Self { replies, shares }
        };
        Ok(lists.into_iter().zip(windows).map(usage).collect())
    }

    /// A block has all replies of its time.
    pub fn of_block(query: &Query, span: Window) -> Result<Self> {
        let mut replies = Vec::new();
        each_weighed(query, span, Vec::new(), |reply| replies.push(reply))?;
        Ok(Self {
            replies,
            shares: None,
        })
    }

    fn with_points(&self) -> impl Iterator<Item = (&Weighed, Option<f64>)> {
        let points = |place: usize| self.shares.as_ref().map(|shares| shares.points[place]);
        self.replies
            .iter()
            .enumerate()
            .map(move |(place, reply)| (reply, points(place)))
    }

    pub fn points_of(&self, session: SessionId) -> Option<f64> {
        let own = self
            .with_points()
            .filter(|(reply, _)| reply.group.session == session);
        own.filter_map(|(_, points)| points).reduce(|a, b| a + b)
    }

    /// What one point bought, of those that went to replies with a price.
    pub fn usd_per_percent(&self) -> Option<f64> {
        let paid = self.shares.as_ref()?.rises.last()?.draws.end;
        let priced = self.with_points().take(paid);
        let priced = priced.filter_map(|(reply, points)| Some((reply.cost?.usd, points?)));
        let (usd, points) = priced.fold((0.0, 0.0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
        (settled(points) >= FEWEST_POINTS).then(|| usd / points)
    }

    /// For each point that went mostly to one model: that model, and the weight that the point bought.
    pub fn weights_of_points(&self) -> Vec<(Name, f64)> {
        let mut found = Vec::new();
        for rise in self.shares.iter().flat_map(|shares| &shares.rises) {
            let mut models: BTreeMap<&Name, f64> = BTreeMap::new();
            for reply in &self.replies[rise.draws.clone()] {
                *models.entry(&reply.group.model).or_default() += reply.weight;
            }
            let whole: f64 = models.values().sum();
            if let Some((&model, _)) = models.iter().find(|&(_, &own)| own >= MOSTLY * whole) {
                let point = (model.clone(), whole / rise.points);
                found.extend(std::iter::repeat_n(point, rise.points.round() as usize));
            }
        }
        found
    }

    pub fn users(&self, query: &Query) -> Users {
        let mut whole = Sum::default();
        for reply in &self.replies {
            whole.add_replies(&reply.group, reply.cost);
        }
        let mut sessions = self.users_by(By::Session, query);
        for user in &mut sessions {
            user.repository = query
                .session(&user.name)
                .and_then(|one| one.repository.clone());
        }
        Users {
            whole,
            first_at: self.replies.first().map(|reply| reply.group.at),
            elsewhere: self.shares.as_ref().map(|shares| shares.elsewhere),
            sessions,
            repos: self.users_by(By::Repo, query),
            machines: self.users_by(By::Machine, query),
            agents: self.users_by(By::Agent, query),
            models: self.users_by(By::Model, query),
        }
    }

    fn users_by(&self, by: By, query: &Query) -> Vec<User> {
        let (mut labeler, mut users) = (Labeler::new(by), BTreeMap::new());
        for (reply, points) in self.with_points() {
            let label = labeler.label(&(&reply.group).into(), &query.context);
            let user: &mut User = users.entry(label).or_default();
            user.name = labeler.names()[label as usize].clone();
            user.sum.add_replies(&reply.group, reply.cost);
            user.percent = points.map(|points| points + user.percent.unwrap_or(0.0));
        }
        let mut users: Vec<User> = users.into_values().collect();
        users.sort_by_key(|user| (user.sum.costliest_first(), user.name.clone()));
        // Rounded, so that the last digits of two equal shares do not decide.
        users.sort_by_key(|user| user.percent.map(|percent| -(percent * 1e6).round() as i64));
        users
    }
}

fn each_weighed(
    query: &Query,
    window: Window,
    mut cuts: Vec<i64>,
    mut visit: impl FnMut(Weighed),
) -> Result<()> {
    for by in [By::Repo, By::Machine] {
        cuts.extend(query.context.prepare(by)?);
    }
    let mut prices = query.prices();
    let scope = Scope {
        cuts,
        ..window.into()
    };
    query.context.ledger.each_reply_group(&scope, |group| {
        let rates = prices.rates(&group).unwrap_or(WITHOUT_A_PRICE);
        visit(Weighed {
            cost: prices.cost(&group),
            weight: token_usd(&group, with_read_weight(rates, READ_WEIGHT)),
            group,
        });
    })
}

/// Each list has the largest share first.
pub struct Users {
    pub whole: Sum,
    first_at: Option<i64>,
    /// The points that no known reply took. None for a block.
    pub elsewhere: Option<f64>,
    pub sessions: Vec<User>,
    pub repos: Vec<User>,
    pub machines: Vec<User>,
    pub agents: Vec<User>,
    pub models: Vec<User>,
}

#[derive(Default)]
pub struct User {
    pub name: Name,
    /// Of a session.
    pub repository: Option<Name>,
    pub sum: Sum,
    /// In points of the limit. None in a block.
    pub percent: Option<f64>,
}

impl Users {
    /// XP and cost, since the first reply. A rate over less than a quarter-hour would say little.
    pub fn per_hour(&self, now: i64) -> (i64, Option<f64>) {
        let passed = now - self.first_at.unwrap_or(now);
        let hours = passed.max(15 * MINUTE) as f64 / HOUR as f64;
        let xp = self.whole.xp() as f64 / hours;
        (xp as i64, self.whole.cost_usd.map(|cost| cost / hours))
    }
}
