//! `xptally limits` as a document.

pub mod json;
mod users;

use super::document::{Block, Column, Document, Table, Text, Tone, Value};
use super::facts::whose_prices;
use super::number::{counted, duration, one_decimal, short, usd};
use crate::analysis::limits::history::Forecast;
use crate::analysis::limits::overview::{Current, InferredBlock, Overview, Past};
use crate::analysis::limits::window::{FIVE_HOUR, SEVEN_DAY};
use crate::model::calendar::{Calendar, DAY, HOUR, MINUTE, timestamp};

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
    document.section(
        overview
            .main_window()
            .map(|window| answer(window, calendar)),
    );
    if let Some(block) = &overview.block {
        document.section(
            current_block(block, now, calendar)
                .into_iter()
                .chain(users::blocks(&block.users)),
        );
    }
    for window in windows {
        let mut blocks = current_window(window, now, calendar);
        if has_several_accounts {
            blocks.push(Block::fact("Account", [&*window.account]));
        }
        blocks.extend(worth(window));
        document.section(blocks.into_iter().chain(users::blocks(&window.users)));
    }
    if windows.is_empty() {
        if overview.block.is_none() && overview.has_blocks {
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
    let (weeks, others): (Vec<&Past>, Vec<&Past>) =
        (overview.past.iter()).partition(|past| past.name.as_deref() == Some(SEVEN_DAY));
    document.section(past("Past weeks", &weeks, calendar));
    document.section(past("Past windows", &others, calendar));
    document
}

/// `≈6%`: points of a limit, which are always an estimate.
pub fn points(percent: f64) -> String {
    match percent {
        ..0.05 => "≈0%".into(),
        ..9.95 => format!("≈{}%", one_decimal(percent)),
        _ => format!("≈{percent:.0}%"),
    }
}

/// Whether the limit will last, and what took the most of it.
fn answer(window: &Current, calendar: &Calendar) -> Block {
    let limit = match &*window.name {
        SEVEN_DAY => "week".into(),
        name => title(name),
    };
    let (reset, used) = (
        clock(window.resets_at, calendar),
        window.latest.used.round(),
    );
    let outlook = match window.forecast {
        Forecast::Lasts { .. } | Forecast::Idle => {
            Tone::Good.of(format!("At this pace your {limit} lasts until {reset}"))
        }
        Forecast::Fills { at, .. } => Tone::Alarm.of(format!(
            "At this pace your {limit} runs out at about {}",
            clock(at, calendar)
        )),
        Forecast::Full => Tone::Alarm.of(format!("Your {limit} is used up until {reset}")),
        Forecast::TooFewReadings | Forecast::TooEarly { .. } => {
            format!("It is too early to say whether your {limit} will last").into()
        }
    };
    Block::sentence(match users::largest(&window.users) {
        Some(largest) => outlook + format!("; of the {used:.0}% used, the most went {largest}."),
        None => outlook + ".",
    })
}

/// What a percent buys.
fn worth(window: &Current) -> [Block; 2] {
    let bought = window.usd_per_percent.map(|amount| {
        format!(
            "≈{} of use at {}",
            usd(amount),
            whose_prices(&window.users.whole)
        )
    });
    let less = window.buys_less.map(|part| {
        let less = format!(
            "a percent buys ≈{:.0}% less than in the two weeks before",
            part * 100.0
        );
        Tone::Notable.of(less) + ": the limit or your use elsewhere has changed"
    });
    [
        Block::fact("1% bought", bought),
        Block::fact("Changed", less),
    ]
}

/// What is left for each day, and whether the pace keeps to that.
fn allowance(window: &Current, now: i64) -> Vec<Text> {
    let Some(left) = window.percent_per_day_left(now).filter(|&left| left > 0.0) else {
        return Vec::new();
    };
    if window.resets_at - now <= DAY {
        return vec![format!("{}% until the reset", one_decimal(left)).into()];
    }
    let allowance = Text::from(format!("{}% a day until the reset", one_decimal(left)));
    if window.forecast == Forecast::Idle {
        return vec![allowance];
    }
    let pace = window.percent_per_day(now);
    let verdict = match window.forecast.full_at().is_some() || pace > left {
        true => Tone::Notable.of("you spend it faster"),
        false => Tone::Good.of("you spend it slower"),
    };
    vec![
        allowance,
        verdict + format!(", at {}% a day", one_decimal(pace)),
    ]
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
        Block::fact("Left", allowance(window, now)),
        Block::fact("Refused", refused),
    ]
}

fn current_block(block: &InferredBlock, now: i64, calendar: &Calendar) -> [Block; 2] {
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

fn past(heading: &str, all: &[&Past], calendar: &Calendar) -> Vec<Block> {
    if all.is_empty() {
        return Vec::new();
    }
    let time = |at: Option<i64>| match at {
        Some(at) => {
            let time = calendar.zone.to_datetime(timestamp(at + MINUTE / 2));
            Value::Text(time.strftime("%a %Y-%m-%d %H:%M").to_string())
        }
        None => Value::Unknown("-"),
    };
    let has_worth = all.iter().any(|past| past.usd_per_percent.is_some());
    let row = |past: &&Past| {
        let peak = past.peak.map(|peak| Value::Ratio(peak.round(), 100.0));
        let mut cells = vec![
            Value::Text(past.name.as_deref().map_or("unnamed".into(), label)),
            time(past.resets_at),
            time(past.hits.first().copied()),
            peak.unwrap_or(Value::Unknown("-")),
            Value::Count(past.hits.len() as i64),
        ];
        let worth = past
            .usd_per_percent
            .map(|amount| Value::Text(format!("≈{}", usd(amount))));
        cells.extend(has_worth.then(|| worth.unwrap_or(Value::Unknown("-"))));
        cells
    };
    let words = ["limit", "reset", "first hit"].map(Column::text);
    let columns = words
        .into_iter()
        .chain(["peak", "hits"].map(Column::number))
        .chain(has_worth.then(|| Column::number("1% bought")));
    let table = Table::new(columns, all.iter().take(PAST_SHOWN).map(row));
    let mut blocks = vec![Block::heading(heading), Block::Table(table)];
    if all.len() > PAST_SHOWN {
        let more = format!("and {} more, which --json lists", all.len() - PAST_SHOWN);
        blocks.push(Block::sentence(Tone::Quiet.of(more)));
    }
    blocks
}
