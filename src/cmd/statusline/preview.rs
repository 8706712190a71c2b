//! The badge as a config would draw it, with made-up figures.

use super::CLIENT_MARGIN;
use crate::analysis::budget::BudgetUse;
use crate::analysis::limits::window::{FIVE_HOUR, SEVEN_DAY};
use crate::analysis::news::limits::LimitUse;
use crate::analysis::news::spending::Spent;
use crate::claude::payload::{Limit, PromptCache};
use crate::cmd::common::output::is_east_asian;
use crate::config::Config;
use crate::config::budget::SpendingBudget;
use crate::model::calendar::{DAY, HOUR, MINUTE};
use crate::model::totals::SYSTEM_REMINDER;
use crate::view::Style;
use crate::view::badge::{Badge, ContextUse, Figures};

const CONTEXT_PERCENT: f64 = 41.0;

pub fn preview(config: &Config, style: Style) -> String {
    let limit = |name: &str, used_percent, resets_at| LimitUse {
        limit: Limit {
            name: name.into(),
            used_percent,
            resets_at: Some(resets_at),
        },
        full_at: None,
    };
    let half_used = |&budget: &SpendingBudget| {
        let used = budget.allowance.number() / 2.0;
        BudgetUse {
            budget,
            used: Some(used),
            spent: Spent::of_usd(used),
            resets_at: None,
        }
    };
    let spent = |xp, usd| {
        let mut spent = Spent::of_usd(usd);
        spent.xp = xp;
        Some(spent)
    };
    let figures = Figures {
        lifetime_xp: Some(31_600_000),
        session_xp: Some(184_000),
        reminders: [(SYSTEM_REMINDER.into(), 12)].into(),
        cost: spent(184_000, 2.25),
        today: spent(412_000, 5.10),
        burn: spent(150_000, 1.80),
        streak: Some(3),
        budgets: config.budget.0.iter().map(half_used).collect(),
        cold_usd: None,
    };
    let badge = Badge {
        figures,
        context: Some(ContextUse {
            percent: CONTEXT_PERCENT,
            high: config.context_is_high(CONTEXT_PERCENT),
        }),
        model: Some("Opus 4.6".into()),
        limits: vec![
            limit(FIVE_HOUR, 23.0, 2 * HOUR),
            limit(SEVEN_DAY, 41.0, 3 * DAY),
        ],
        cache: Some(PromptCache {
            expires_at: Some(4 * MINUTE),
            tokens_if_cold: Some(82_000),
            lasts_an_hour: false,
        }),
        folder: Some("shop".into()),
        branch: Some("checkout".into()),
        is_east_asian: is_east_asian(),
        ..Badge::default()
    };
    let style = Style {
        width: style.width.saturating_sub(CLIENT_MARGIN).max(1),
        ..style
    };
    badge.render(config.segments(), style)
}
