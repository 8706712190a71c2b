//! Money as each payer feels it.
//!
//! A subscriber pays no list prices, and their limits hardly count cache reads. So their replies are also weighed with
//! reads at the lowest and at the highest weight that fits public measurements.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul, Sub};

use serde::Serialize;

use crate::analysis::limits::weight::{READ_WEIGHT, token_usd, with_read_weight};
use crate::analysis::query::Query;
use crate::ledger::ReplyGroup;
use crate::model::billing::Billing;
use crate::model::number::{one_decimal, usd};
use crate::model::price::{Prices, Rates, settled};

/// A cache read's weight in a subscription's limits, as a multiple of the input price.
const READ_WEIGHTS: [f64; 2] = [0.0, READ_WEIGHT];

#[derive(Clone, Copy, Default)]
pub struct Amount {
    /// At list prices.
    pub usd: f64,
    /// The part of that which no subscription covered.
    pub paid_usd: f64,
    /// What a subscription covered, at each of `READ_WEIGHTS`.
    usage: [f64; 2],
}

impl Amount {
    const fn new(usd: f64, paid_usd: f64, usage: [f64; 2]) -> Self {
        Self {
            usd,
            paid_usd,
            usage,
        }
    }

    pub fn subscription_usd(self) -> f64 {
        self.usd - self.paid_usd
    }

    fn zip(self, other: Self, each: impl Fn(f64, f64) -> f64) -> Self {
        Self::new(
            each(self.usd, other.usd),
            each(self.paid_usd, other.paid_usd),
            [0, 1].map(|index| each(self.usage[index], other.usage[index])),
        )
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, f64::add)
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, f64::sub)
    }
}

impl Mul<f64> for Amount {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self.zip(self, |part, _| part * factor)
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Self::add)
    }
}

/// The rates of some replies, and who pays them.
#[derive(Clone, Copy)]
pub struct Tariff {
    rates: Rates,
    pub is_subscription: bool,
}

pub struct Tariffs<'a> {
    pub query: &'a Query<'a>,
    pub prices: Prices<'a>,
}

impl Tariffs<'_> {
    /// None if the model has no price.
    pub fn of(&mut self, group: &ReplyGroup) -> Option<Tariff> {
        let billing = self.query.context.billing(&group.into());
        Some(Tariff {
            rates: self.prices.rates(group)?,
            is_subscription: billing == Some(Billing::Subscription),
        })
    }

    /// Of the tokens.
    pub fn cost(&mut self, group: &ReplyGroup) -> Option<Amount> {
        Some(self.of(group)?.price(|rates| token_usd(group, rates)))
    }
}

impl Tariff {
    /// Each set of rates to work dollars out at, with what one of those dollars adds to an amount.
    pub fn views(self) -> impl Iterator<Item = (Rates, Amount)> {
        let weighed = |weight| with_read_weight(self.rates, weight);
        let paid = f64::from(!self.is_subscription);
        let views = [
            (self.rates, Amount::new(1.0, paid, [0.0, 0.0])),
            (weighed(READ_WEIGHTS[0]), Amount::new(0.0, 0.0, [1.0, 0.0])),
            (weighed(READ_WEIGHTS[1]), Amount::new(0.0, 0.0, [0.0, 1.0])),
        ];
        let count = if self.is_subscription { views.len() } else { 1 };
        views.into_iter().take(count)
    }

    pub fn price(self, dollars: impl Fn(Rates) -> f64) -> Amount {
        self.views().map(|(rates, one)| one * dollars(rates)).sum()
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let each = values.into_iter().map(settled);
        let each = each.map(|value| (value, value));
        let (low, high) = each.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(Self { low, high })
    }

    fn negated(self) -> Self {
        Self {
            low: -self.high,
            high: -self.low,
        }
    }

    fn text(self, show: impl Fn(f64) -> String) -> String {
        match [self.low, self.high].map(show) {
            [low, high] if low == high => low,
            [low, high] => format!("{low} to {high}"),
        }
    }
}

/// What a change saves. Below 0 it costs more.
#[derive(Clone, Copy, Default)]
pub struct Saving {
    /// At list prices.
    pub usd: Bounds,
    pub paid_usd: Bounds,
    /// As a share of what a subscription's limits count. None if it changes nothing there.
    pub usage: Option<Bounds>,
    /// Dollars paid and usage in one figure, to rank by: a share of usage counts as that share of its list cost.
    pub worth: Bounds,
}

impl Saving {
    /// `ends` are the low and the high estimate, in any order. `whole` gives the cost that one is a part of.
    pub fn new(ends: [Amount; 2], whole: impl Fn(Amount) -> Amount) -> Self {
        let shares = ends.into_iter().flat_map(|end| {
            let pairs = end.usage.into_iter().zip(whole(end).usage);
            let pairs = pairs.filter(move |&(_, all)| all > 0.0 && end.usage != [0.0; 2]);
            pairs.map(|(part, all)| part / all)
        });
        let usage = Bounds::of(shares);
        let paid_usd = Bounds::of(ends.map(|end| end.paid_usd)).unwrap_or_default();
        let (share, covered) = (usage.unwrap_or_default(), whole(ends[0]).subscription_usd());
        Self {
            usd: Bounds::of(ends.map(|end| end.usd)).unwrap_or_default(),
            paid_usd,
            usage,
            worth: Bounds {
                low: paid_usd.low + share.low * covered,
                high: paid_usd.high + share.high * covered,
            },
        }
    }

    fn map(self, each: fn(Bounds) -> Bounds) -> Self {
        Self {
            usd: each(self.usd),
            paid_usd: each(self.paid_usd),
            usage: self.usage.map(each),
            worth: each(self.worth),
        }
    }

    /// Only its high end.
    pub fn at_most(self) -> Self {
        self.map(|Bounds { high, .. }| Bounds { low: high, high })
    }

    /// What came of a change, with a verb in the past. `mark` goes before each figure.
    pub fn outcome(self, mark: &str) -> String {
        let loss = self.map(Bounds::negated);
        let is_mixed = self.usage.is_some() && self.is_paid();
        match self.worth {
            Bounds { high, .. } if high < 0.0 => format!("cost {mark}{} on top", loss.text()),
            Bounds { low, .. } if low < 0.0 && !is_mixed => {
                let [loss, gain] = [loss, self].map(|end| end.at_most().text());
                format!("cost up to {mark}{loss} on top, or at best saved {mark}{gain}")
            }
            _ => format!("saved {mark}{}", self.text()),
        }
    }

    fn is_paid(self) -> bool {
        self.paid_usd.low.abs().max(self.paid_usd.high.abs()) >= 0.005
    }

    /// As in `$3.10 to $4.20`, or `5% to 9% of your usage`.
    fn text(self) -> String {
        let dollars = self.paid_usd.text(usd);
        match self.usage {
            None => dollars,
            Some(usage) if !self.is_paid() => format!("{} of your usage", usage.text(percent)),
            Some(usage) if usage.high < 0.0 => {
                format!(
                    "{dollars}, for {} more usage",
                    usage.negated().text(percent)
                )
            }
            Some(usage) => format!(
                "{dollars} of what you paid, and {} of your plan's usage",
                usage.text(percent)
            ),
        }
    }

    /// The same, with the share of `whole` after dollars that stand alone.
    pub fn text_with_share(self, whole: Amount) -> String {
        if self.usage.is_some() || whole.paid_usd <= 0.0 {
            return self.text();
        }
        let share = self.paid_usd.text(|usd| percent(usd / whole.paid_usd));
        format!("{} ({share})", self.text())
    }
}

/// Whole, but for a small share.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        small if small.abs() < 10.0 => one_decimal(small) + "%",
        large => one_decimal(large.round()) + "%",
    }
}
