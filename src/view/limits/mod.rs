//! `xptally limits` as text.

pub mod json;

use super::messages::cost;
use super::names::{last_folder, short_id};
use super::number::{counted, duration, one_decimal, percent, short, usd};
use super::{Paint, table};
use crate::calendar::{Calendar, DAY, HOUR, MINUTE, timestamp};
use crate::game::spent::Spent;
use crate::limits::Kind;
use crate::limits::overview::{Block, Current, Overview, Period, Usage, User};
use crate::limits::trail::Forecast;
use crate::text::escape;

const INDENT: usize = 10;
const USERS_SHOWN: usize = 3;
const PAST_SHOWN: usize = 8;
const NO_READING: &str = "No reading shows how full the limits are now, so there is no forecast. \
    Claude Code gives that only to the status line, after a reply, and only on a subscription.";

pub fn label(kind: Kind) -> &'static str {
    match kind {
        Kind::FiveHour => "5h",
        Kind::SevenDay => "7d",
    }
}

pub fn title(kind: Kind) -> &'static str {
    match kind {
        Kind::FiveHour => "5-hour limit",
        Kind::SevenDay => "7-day limit",
    }
}

/// To the nearest minute, and with its weekday unless it is today.
pub fn clock(at: i64, calendar: &Calendar) -> String {
    let time = calendar.zone.to_datetime(timestamp(at + MINUTE / 2));
    let format = if time.date() == calendar.today {
        "%H:%M"
    } else {
        "%a %H:%M"
    };
    time.strftime(format).to_string()
}

pub fn render(overview: &Overview, calendar: &Calendar, paint: Paint) -> String {
    let (now, windows) = (overview.now, &overview.windows);
    let has_several_accounts = windows
        .iter()
        .any(|window| window.period.account != windows[0].period.account);
    let mut sections = Vec::new();
    if let Some(block) = &overview.block {
        sections.push(current_block(block, now, calendar, paint));
    }
    for window in windows {
        let mut text = current_window(window, now, calendar, paint);
        if let Some(account) = window
            .period
            .account
            .as_ref()
            .filter(|_| has_several_accounts)
        {
            text += &paint.labelled("Account", INDENT, [escape(account)]);
        }
        sections.push(text + &users(&window.usage, paint));
    }
    if windows.is_empty() {
        if overview.block.is_none() {
            sections.push("No 5-hour block is open. The next reply begins one.\n".into());
        }
        sections.push(paint.paragraph(0, NO_READING));
    }
    if !overview.past.is_empty() {
        sections.push(past(&overview.past, calendar, paint));
    }
    sections.join("\n")
}

fn current_window(window: &Current, now: i64, calendar: &Calendar, paint: Paint) -> String {
    let (period, latest) = (&window.period, window.latest);
    let mut text = format!(
        "{}  {} {:.0}% used\n",
        paint.bold(format!("{:12}", title(window.kind))),
        paint.progress(latest.used / 100.0, 20, Paint::accent),
        latest.used.round()
    );
    let mut times = vec![format!(
        "{}, in {}",
        clock(period.resets_at, calendar),
        duration(period.resets_at - now)
    )];
    if now - latest.at >= 5 * MINUTE {
        times.push(format!("read {} ago", duration(now - latest.at)));
    }
    text += &paint.labelled("Resets", INDENT, times);
    let pace = window
        .forecast
        .percent_an_hour()
        .map(|hourly| match window.kind {
            Kind::FiveHour => format!("{}% an hour", one_decimal(hourly)),
            Kind::SevenDay => format!("{}% a day", one_decimal(hourly * (DAY / HOUR) as f64)),
        });
    let outlook = match window.forecast {
        Forecast::TooFewReadings => "too few readings for a forecast".into(),
        Forecast::Idle => "nothing used lately, so it lasts until the reset".into(),
        Forecast::TooEarly { .. } => "too little used for a forecast".into(),
        Forecast::Lasts { .. } => paint.good("lasts until the reset"),
        Forecast::Fills { at, .. } => paint.alarm(format!(
            "full at about {} at this pace",
            clock(at, calendar)
        )),
        Forecast::Full => paint.alarm("full until the reset"),
    };
    text += &paint.labelled("Pace", INDENT, pace.into_iter().chain([outlook]));
    if let Some(&first) = period.hits.first() {
        let hits = counted(period.hits.len() as i64, "request");
        text += &paint.labelled(
            "Refused",
            INDENT,
            [format!("{hits} since {}", clock(first, calendar))],
        );
    }
    text
}

fn current_block(block: &Block, now: i64, calendar: &Calendar, paint: Paint) -> String {
    let mut text = format!(
        "{}  {} to {}, {} left (inferred from your replies)\n",
        paint.bold("5-hour block"),
        clock(block.from, calendar),
        clock(block.to, calendar),
        duration(block.to - now)
    );
    let (whole, hours) = (block.usage.whole, block.usage.hours(now));
    let mut burn = vec![format!(
        "{} XP an hour",
        short((whole.xp as f64 / hours) as i64)
    )];
    burn.extend(
        whole
            .cost_usd()
            .map(|cost| format!("{} an hour", usd(cost / hours))),
    );
    text += &paint.labelled("Burn", INDENT, burn);
    text + &users(&block.usage, paint)
}

fn users(usage: &Usage, paint: Paint) -> String {
    let whole = usage.whole;
    if whole.replies == 0 {
        return paint.labelled("Used here", INDENT, ["nothing".into()]);
    }
    let mut totals = vec![
        format!("{} XP", short(whole.xp)),
        counted(whole.replies, "reply"),
    ];
    totals.extend(cost(whole).map(|cost| format!("{cost} at list prices")));
    let name_width = paint.width.saturating_sub(INDENT + 30).clamp(10, 40);
    let (mut labels, mut rows) = (Vec::new(), Vec::new());
    for (label, users) in [
        ("Sessions", &usage.sessions),
        ("Agents", &usage.agents),
        ("Models", &usage.models),
    ] {
        for (index, user) in users.iter().take(USERS_SHOWN).enumerate() {
            labels.push(if index == 0 { label } else { "" });
            rows.push(vec![
                paint.cut_end(&escape(&name_of(user)), name_width),
                format!("{} XP", short(user.spent.xp)),
                cost(user.spent).unwrap_or_else(|| "unpriced".into()),
                share(user.spent, whole),
            ]);
        }
        if users.len() > USERS_SHOWN {
            labels.push("");
            rows.push(vec![format!("and {} more", users.len() - USERS_SHOWN)]);
        }
    }
    let mut text = paint.labelled("Used here", INDENT, totals);
    for (label, line) in labels.iter().zip(table::lines(rows, 1)) {
        text += &format!(
            "{}{}\n",
            paint.dim(format!("{label:INDENT$}")),
            line.trim_end()
        );
    }
    text
}

/// A session is the start of its id, and the last folder of its repository.
fn name_of(user: &User) -> String {
    let Some(project) = &user.project else {
        return user.name.to_string();
    };
    format!("{} {}", short_id(&user.name), last_folder(project))
}

/// Of the cost, or of the XP where nothing has a price.
fn share(part: Spent, whole: Spent) -> String {
    let micro_usd = |usd: f64| (usd * 1e6) as i64;
    match (part.cost_usd(), whole.cost_usd()) {
        (Some(part), Some(whole)) => percent(micro_usd(part), micro_usd(whole)),
        (None, Some(_)) => "-".into(),
        (_, None) => percent(part.xp, whole.xp),
    }
}

fn past(periods: &[Period], calendar: &Calendar, paint: Paint) -> String {
    let row = |period: &Period| {
        let reset = calendar
            .zone
            .to_datetime(timestamp(period.resets_at + MINUTE / 2));
        vec![
            period.kind.map_or("unnamed", label).into(),
            reset.strftime("%a %Y-%m-%d %H:%M").to_string(),
            period
                .peak
                .map_or("-".into(), |peak| format!("{:.0}%", peak.round())),
            period.hits.len().to_string(),
        ]
    };
    let rows = periods.iter().take(PAST_SHOWN).map(row);
    let mut text = format!(
        "{}\n{}",
        paint.bold("Past windows"),
        table::with_heading(paint, &["limit", "reset", "peak", "hits"], rows, 2)
    );
    if periods.len() > PAST_SHOWN {
        text += &format!(
            "  and {} more, which --json lists\n",
            periods.len() - PAST_SHOWN
        );
    }
    text
}
