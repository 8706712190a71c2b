//! `xptally limits` as a document.

pub mod json;

use super::document::{Block, Column, Document, Kind, Table, Text, Tone, Value};
use super::facts::cost_of;
use super::names::{last_folder, short_id};
use super::number::{counted, duration, one_decimal, short, usd};
use crate::analysis::limits::history::Forecast;
use crate::analysis::limits::overview::{self, Current, Overview, Past};
use crate::analysis::limits::usage::{User, Users};
use crate::analysis::limits::window::{FIVE_HOUR, SEVEN_DAY};
use crate::model::calendar::{Calendar, DAY, HOUR, MINUTE, timestamp};

const USERS_SHOWN: usize = 3;
const PAST_SHOWN: usize = 8;
const NO_READING: &str = "No reading shows how full the limits are now, so there is no forecast. \
    Claude Code gives that only to the status line, after a reply, and only on a subscription.";
const READ_ELSEWHERE: &str = "Only another machine has read how full the limits are now. Its reading counts here once \
    this machine's status line has seen the same window, which shows that both use one subscription.";

/// `5h`, `7d opus` or `spend`, not yet escaped.
pub fn label(name: &str) -> String {
    in_words(name, "5h", "7d")
}

/// `5-hour limit`, `7-day opus limit` or `spend limit`, not yet escaped.
pub fn title(name: &str) -> String {
    in_words(name, "5-hour", "7-day") + " limit"
}

fn in_words(name: &str, five_hour: &str, seven_day: &str) -> String {
    let name = name.strip_suffix("_limit").unwrap_or(name);
    let name = name
        .replace(FIVE_HOUR, five_hour)
        .replace(SEVEN_DAY, seven_day);
    name.replace('_', " ")
}

/// To the nearest minute. It has its weekday unless it is today, and its date if a weekday would not be enough.
pub fn clock(at: i64, calendar: &Calendar) -> String {
    let time = calendar.zone.to_datetime(timestamp(at + MINUTE / 2));
    let format = match (time.date() - calendar.today).get_days().abs() {
        0 => "%H:%M",
        1..=7 => "%a %H:%M",
        _ => "%Y-%m-%d %H:%M",
    };
    time.strftime(format).to_string()
}

pub fn document(overview: &Overview, calendar: &Calendar) -> Document {
    let (now, windows) = (overview.now, &overview.windows);
    let has_several_accounts = windows
        .iter()
        .any(|window| window.account != windows[0].account);
    let mut document = Document::default();
    if let Some(block) = &overview.block {
        document.section(
            current_block(block, now, calendar)
                .into_iter()
                .chain(users(&block.users)),
        );
    }
    for window in windows {
        let mut blocks = current_window(window, now, calendar);
        if has_several_accounts {
            blocks.push(Block::fact("Account", [&*window.account]));
        }
        document.section(blocks.into_iter().chain(users(&window.users)));
    }
    if windows.is_empty() {
        if overview.block.is_none() {
            document.section([Block::sentence(
                "No 5-hour block is open. The next reply begins one.",
            )]);
        }
        document.section([Block::sentence(if overview.is_read_elsewhere {
            READ_ELSEWHERE
        } else {
            NO_READING
        })]);
    }
    if !overview.past.is_empty() {
        document.section(past(&overview.past, calendar));
    }
    document
}

/// The meter of a window, its reset, its forecast and its hits.
pub fn current_window(window: &Current, now: i64, calendar: &Calendar) -> Vec<Block> {
    let latest = window.latest;
    let meter = Block::Meter {
        label: Tone::Strong.of(format!("{:12}", title(&window.name))),
        share: latest.used / 100.0,
        note: format!("{:.0}% used", latest.used.round()).into(),
    };
    let mut times = vec![format!(
        "{}, in {}",
        clock(window.resets_at, calendar),
        duration(window.resets_at - now)
    )];
    if now - latest.at >= 5 * MINUTE {
        times.push(format!("read {} ago", duration(now - latest.at)));
    }
    let pace = window
        .forecast
        .percent_an_hour()
        .map(|hourly| match &*window.name {
            FIVE_HOUR => format!("{}% an hour", one_decimal(hourly)),
            _ => format!("{}% a day", one_decimal(hourly * (DAY / HOUR) as f64)),
        });
    let outlook = match window.forecast {
        Forecast::TooFewReadings => "too few readings for a forecast".into(),
        Forecast::Idle => "nothing used lately, so it lasts until the reset".into(),
        Forecast::TooEarly { .. } => "too little used for a forecast".into(),
        Forecast::Lasts { .. } => Tone::Good.of("lasts until the reset"),
        Forecast::Fills { at, .. } => Tone::Alarm.of(format!(
            "full at about {} at this pace",
            clock(at, calendar)
        )),
        Forecast::Full => Tone::Alarm.of("full until the reset"),
    };
    let refused = window.hits.first().map(|&first| {
        let hits = counted(window.hits.len() as i64, "request");
        format!("{hits} since {}", clock(first, calendar))
    });
    vec![
        meter,
        Block::fact("Resets", times),
        Block::fact("Pace", pace.map(Text::from).into_iter().chain([outlook])),
        Block::fact("Refused", refused),
    ]
}

fn current_block(block: &overview::Block, now: i64, calendar: &Calendar) -> [Block; 2] {
    let span = format!(
        "  {} to {}, {} left (inferred from your replies)",
        clock(block.from, calendar),
        clock(block.to, calendar),
        duration(block.to - now)
    );
    let (xp, cost) = block.users.per_hour(now);
    let mut burn = vec![format!("{} XP an hour", short(xp))];
    burn.extend(cost.map(|cost| format!("{} an hour", usd(cost))));
    [
        Block::sentence(Tone::Strong.of("5-hour block") + span),
        Block::fact("Burn", burn),
    ]
}

fn users(users: &Users) -> Vec<Block> {
    let whole = &users.whole;
    if whole.replies == 0 {
        return vec![Block::fact("Used", ["nothing that this ledger knows of"])];
    }
    let mut totals = vec![
        format!("{} XP", short(whole.xp())),
        counted(whole.replies, "reply"),
    ];
    if whole.cost_usd.is_some() {
        totals.push(format!("{} at list prices", cost_of(whole).shown(false)));
    }
    let row = |label: &str, user: &User| {
        let share = match (user.sum.cost_usd, whole.cost_usd) {
            (Some(part), Some(whole)) => Value::Ratio(part, whole),
            (None, Some(_)) => Value::Unknown("-"),
            (_, None) => Value::Ratio(user.sum.xp() as f64, whole.xp() as f64),
        };
        let xp = Value::text(format!("{} XP", short(user.sum.xp())));
        vec![
            Value::text(label),
            Value::text(name_of(user)),
            xp,
            cost_of(&user.sum),
            share,
        ]
    };
    let mut rows = Vec::new();
    for (label, list) in [
        (
            "Machines",
            if users.machines.len() > 1 {
                &users.machines[..]
            } else {
                &[]
            },
        ),
        ("Sessions", &users.sessions),
        ("Agents", &users.agents),
        ("Models", &users.models),
    ] {
        rows.extend(list.iter().take(USERS_SHOWN).map(|user| row(label, user)));
        if list.len() > USERS_SHOWN {
            let mut more = vec![
                Value::text(label),
                Value::text(format!("and {} more", list.len() - USERS_SHOWN)),
            ];
            more.resize(5, Value::Empty);
            rows.push(more);
        }
    }
    let kinds = [
        Kind::Label,
        Kind::Text,
        Kind::Number,
        Kind::Number,
        Kind::Number,
    ];
    let table = Table {
        is_grouped: true,
        ..Table::new(kinds.map(|kind| Column::new("", kind)), rows)
    };
    vec![Block::fact("Used here", totals), Block::Table(table)]
}

/// A session is the start of its id, and the last folder of its repository.
fn name_of(user: &User) -> String {
    match &user.repository {
        Some(repository) => format!("{} {}", short_id(&user.name), last_folder(repository)),
        None => user.name.to_string(),
    }
}

fn past(all: &[Past], calendar: &Calendar) -> Vec<Block> {
    let time = |at: Option<i64>| match at {
        Some(at) => {
            let time = calendar.zone.to_datetime(timestamp(at + MINUTE / 2));
            Value::Text(time.strftime("%a %Y-%m-%d %H:%M").to_string())
        }
        None => Value::Unknown("-"),
    };
    let row = |past: &Past| {
        let peak = past.peak.map(|peak| Value::Ratio(peak.round(), 100.0));
        vec![
            Value::Text(past.name.as_deref().map_or("unnamed".into(), label)),
            time(past.resets_at),
            time(past.hits.first().copied()),
            peak.unwrap_or(Value::Unknown("-")),
            Value::Count(past.hits.len() as i64),
        ]
    };
    let words = ["limit", "reset", "first hit"].map(Column::text);
    let columns = words
        .into_iter()
        .chain(["peak", "hits"].map(Column::number));
    let table = Table::new(columns, all.iter().take(PAST_SHOWN).map(row));
    let mut blocks = vec![Block::heading("Past windows"), Block::Table(table)];
    if all.len() > PAST_SHOWN {
        let more = format!("and {} more, which --json lists", all.len() - PAST_SHOWN);
        blocks.push(Block::sentence(Tone::Quiet.of(more)));
    }
    blocks
}
