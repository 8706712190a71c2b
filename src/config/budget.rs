//! The table `[budget]`: how much may be spent in a session, a day, a week or a month.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const HOW_TO_WRITE: &str = "a budget is a number of dollars above 0, such as 20 or 20.50 (a shell swallows an unquoted $), \
    or for the week a share of its limit from 1% to 100%";

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum BudgetSpan {
    Session,
    Day,
    Week,
    Month,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Allowance {
    Usd(f64),
    /// Of a subscription's 7-day limit.
    Percent(f64),
}

impl Allowance {
    pub fn number(self) -> f64 {
        let (Self::Usd(number) | Self::Percent(number)) = self;
        number
    }
}

impl FromStr for Allowance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |digits: &str, range: std::ops::RangeInclusive<f64>| {
            let number = digits.trim().parse().ok();
            number.filter(|number| range.contains(number))
        };
        let text = text.trim();
        let allowance = match text.strip_suffix('%') {
            Some(percent) => number(percent, 1.0..=100.0).map(Self::Percent),
            None => number(text.strip_prefix('$').unwrap_or(text), 0.01..=1e9).map(Self::Usd),
        };
        allowance.ok_or(HOW_TO_WRITE)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpendingBudget {
    pub span: BudgetSpan,
    pub allowance: Allowance,
    /// Whether Claude is stopped once it is reached.
    pub stops: bool,
}

impl SpendingBudget {
    pub fn new(span: BudgetSpan, allowance: Allowance, stops: bool) -> Result<Self, &'static str> {
        if matches!(allowance, Allowance::Percent(_)) && span != BudgetSpan::Week {
            return Err("only the week's budget can be a percentage, which is of the 7-day limit");
        }
        Ok(Self {
            span,
            allowance,
            stops,
        })
    }

    /// As it is written in the file.
    pub fn to_toml(self) -> toml_edit::Value {
        let limit = match self.allowance {
            Allowance::Usd(usd) if usd.fract() == 0.0 => (usd as i64).into(),
            Allowance::Usd(usd) => usd.into(),
            Allowance::Percent(percent) => format!("{percent}%").into(),
        };
        if !self.stops {
            return limit;
        }
        toml_edit::InlineTable::from_iter([("limit", limit), ("stop", true.into())]).into()
    }
}

/// From the shortest span to the longest.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<BudgetSpan, WrittenBudget>")]
pub struct Budgets(pub Vec<SpendingBudget>);

impl Budgets {
    pub fn of(&self, span: BudgetSpan) -> Option<&SpendingBudget> {
        self.0.iter().find(|budget| budget.span == span)
    }

    /// Whether any of them stops Claude.
    pub fn stop(&self) -> bool {
        self.0.iter().any(|budget| budget.stops)
    }
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a budget is written as in day = 20, or day = { limit = 20, stop = true }")]
enum WrittenBudget {
    Plain(WrittenAmount),
    Table {
        limit: WrittenAmount,
        #[serde(default)]
        stop: bool,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum WrittenAmount {
    Number(f64),
    Text(String),
}

impl TryFrom<BTreeMap<BudgetSpan, WrittenBudget>> for Budgets {
    type Error = &'static str;

    fn try_from(table: BTreeMap<BudgetSpan, WrittenBudget>) -> Result<Self, Self::Error> {
        let budgets = table.into_iter().map(|(span, written)| {
            let (amount, stops) = match written {
                WrittenBudget::Plain(amount) => (amount, false),
                WrittenBudget::Table { limit, stop } => (limit, stop),
            };
            let allowance = match amount {
                WrittenAmount::Number(usd) => usd.to_string().parse(),
                WrittenAmount::Text(text) => text.parse(),
            };
            SpendingBudget::new(span, allowance?, stops)
        });
        budgets.collect::<Result<_, _>>().map(Self)
    }
}
