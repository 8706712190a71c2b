//! The profile card as text.

pub mod json;
pub mod svg;

use super::badge::percent_done;
use super::document::{Block, Column, Document, Kind, Table, Text, Tone, Value};
use super::number::{counted, short};
use super::{facts, heatmap};
use crate::analysis::game::achievements;
use crate::analysis::game::profile::{Profile, Share};

const TOP: usize = 3;

pub fn document(profile: &Profile) -> Document {
    let mut document = Document::default();
    document.section(heading(profile));
    if profile.sum.replies > 0 || !profile.days.is_empty() || profile.sum.reminders() > 0 {
        document.section(figures(profile));
        document.section([Block::HeatMap(heatmap::of(profile))]);
        document.section([tops(profile)]);
        document.section(earned(profile));
    } else if profile.is_lifetime() {
        let start = "No history yet. Every reply in Claude Code earns XP. To begin:";
        document.section([Block::sentence(start)]);
        document.section([first_steps()]);
    } else {
        document.section([Block::sentence("No replies on these days.")]);
    }
    document
}

/// The time that the card covers, in words.
fn period(profile: &Profile) -> String {
    let last = profile.until.unwrap_or(profile.today);
    match profile.since {
        Some(first) if first == first.first_of_year() && last == first.last_of_year() => {
            first.strftime("%Y in review").to_string()
        }
        Some(first) if first == first.first_of_month() && last == first.last_of_month() => {
            first.strftime("%B %Y in review").to_string()
        }
        Some(first) => format!("{first} to {last}"),
        None if profile.until.is_some() => format!("until {last}"),
        None => {
            let first = profile.before_logs.or(profile.days.keys().next().copied());
            first.unwrap_or(last).strftime("since %B %Y").to_string()
        }
    }
}

pub fn first_steps() -> Block {
    let steps = [
        ["xptally install", "put the badge into Claude Code"],
        ["xptally backfill PATH", "count logs that lie elsewhere"],
        ["xptally import FILE", "merge another machine's export"],
    ];
    let rows = steps.map(|step| step.map(Value::text).into());
    Block::Table(Table::new([Column::text(""), Column::text("")], rows))
}

/// How far the next level is.
pub fn way_ahead(profile: &Profile) -> Vec<String> {
    let level = profile.level;
    let next = format!("{} XP to Lv {}", short(level.remaining()), level.level + 1);
    let days = profile.days_to_next_level();
    let pace = days.map(|days| format!("about {} at your recent pace", counted(days, "day")));
    [next].into_iter().chain(pace).collect()
}

fn heading(profile: &Profile) -> Vec<Block> {
    let level = profile.level;
    let mut blocks = vec![Block::Meter {
        label: Tone::Accent.of("⚔") + format!(" Lv {} {}", level.level, level.title()),
        share: level.progress(),
        note: percent_done(level).into(),
    }];
    let about = match profile.is_lifetime() {
        true => way_ahead(profile).join(" · "),
        false => period(profile),
    };
    blocks.push(Block::sentence(format!("Claude Code usage · {about}")));
    if profile.before_logs.is_some() {
        blocks.push(Block::sentence(period(profile)));
    }
    blocks
}

fn figures(profile: &Profile) -> [Block; 7] {
    let sum = &profile.sum;
    let xp = |label: &str, xp: i64| Text::from(label) + " " + Tone::Strong.of(short(xp));
    let mut streaks = vec![
        format!("longest {}", counted(profile.longest_streak(), "day")),
        counted(profile.days.len() as i64, "active day"),
    ];
    let spans = if profile.is_lifetime() {
        streaks.insert(0, format!("current {}", counted(profile.streak(), "day")));
        vec![
            xp("today", profile.xp_since(profile.today)),
            xp("this week", profile.xp_this_week()),
            xp("lifetime", sum.xp()),
        ]
    } else {
        vec![xp("gained", sum.xp())]
    };
    let mut usage = vec![counted(sum.replies, "reply")];
    usage.extend(facts::cost_at_prices(sum).filter(|_| !profile.is_private));
    if sum.misses.tokens > 0 {
        let part = facts::part_of(sum, sum.misses.cost_usd, sum.misses.tokens);
        usage.push(format!("cache misses {part}"));
    }
    let month = if profile.is_lifetime() {
        "this month: "
    } else {
        ""
    };
    let plan = (profile.plan).map(|plan| month.to_owned() + &facts::plan(plan));
    let best_day = profile.best_day();
    let best_day = best_day.map(|(day, xp)| format!("{} XP on {day}", short(xp)));
    [
        Block::fact("XP", spans),
        Block::fact("Tokens", facts::counters(sum.tokens, short)),
        Block::fact("Usage", usage),
        Block::fact("Plan", plan),
        Block::fact("Streak", streaks),
        Block::fact("Best day", best_day),
        facts::tags("Reminders", &sum.totals().reminders),
    ]
}

/// Repositories and models share one table, so that their columns line up. It is of cost where cost is shown.
fn tops(profile: &Profile) -> Block {
    let whole_usd = profile.cost_usd().filter(|&usd| usd > 0.0);
    let figures = |Share { sum, .. }: &Share| match whole_usd {
        Some(whole) => [
            facts::cost_of(sum),
            (sum.cost_usd).map_or(Value::Empty, |usd| Value::Share(usd / whole)),
        ],
        None => [
            Value::Rounded(sum.xp()),
            Value::Ratio(sum.xp() as f64, profile.sum.xp() as f64),
        ],
    };
    let (models, mut rows) = (profile.models_by_name(), Vec::new());
    for (label, shares) in [("Repos", &profile.repositories), ("Models", &models)] {
        let mut shares: Vec<&Share> = shares.iter().collect();
        if whole_usd.is_some() {
            shares.sort_by_key(|share| share.sum.costliest_first());
        }
        for (place, share) in shares.into_iter().take(TOP).enumerate() {
            let label = Value::text(if place == 0 { label } else { "" });
            rows.push([[label, Value::text(&share.name)], figures(share)].concat());
        }
    }
    let kinds = [Kind::Label, Kind::Path, Kind::Number, Kind::Number];
    Block::Table(Table::new(kinds.map(|kind| Column::new("", kind)), rows).with_bar(3))
}

fn earned(profile: &Profile) -> [Block; 2] {
    let earned = profile.earned();
    let count = format!("{} of {}", earned.len(), achievements::ALL.len());
    let count = (!earned.is_empty()).then(|| Tone::Strong.of(count));
    let names = earned.iter().map(|one| one.achievement.name.into());
    let next = profile.next_achievement().into_iter().flat_map(|next| {
        let achievement = next.achievement;
        [
            format!("{}: {}", achievement.name, achievement.description),
            format!("{} of {}", next.count, achievement.goal),
        ]
    });
    [
        Block::fact("Earned", count.into_iter().chain(names)),
        Block::fact("Next", next),
    ]
}
