//! What the client remembers from before the logs: `history.jsonl` and `stats-cache.json`.
//!
//! Only days and counts are taken. Neither file is documented, so a missing or odd one gives nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Result;
use jiff::civil::{Date, date};

use super::habits::utc_date;
use crate::claude::folders;
use crate::ledger::{Ledger, Reader};
use crate::model::calendar::Calendar;
use crate::model::earlier::ClientCount;
use crate::model::events::Events;
use crate::model::totals::{LARGEST_READING, Tokens};
use crate::os::{self, text};
use crate::transcript::json::Json;

/// The client is younger than this, so an earlier date is a mistake.
const EARLIEST: Date = date(2024, 1, 1);
/// Of `stats-cache.json`, and of a line of `history.jsonl`.
const LARGEST_DOCUMENT: u64 = 16 << 20;
/// This many of the client's days in a row without a counted reply are deleted logs. Fewer can be days on which only a
/// slash command was typed.
const FEWEST_LOST_DAYS: usize = 3;
/// The client counts a reply once for each of its lines, and the ledger once. So where logged days are more than this
/// much of the client's count, their excess would pass for the time before the logs.
const MOST_LOGGED_PERCENT: i64 = 5;
const COUNTERS: [&str; 4] = [
    "inputTokens",
    "outputTokens",
    "cacheCreationInputTokens",
    "cacheReadInputTokens",
];

pub struct BeforeLogs {
    pub since: Date,
    /// The client's own count, less what the ledger has for the same days. None where that cannot be trusted.
    pub tokens: Option<i64>,
}

/// What was stored, as far as it reaches beyond the `counted` days.
pub fn before_logs(
    ledger: &Reader,
    counted: &BTreeMap<Date, Tokens>,
) -> Result<Option<BeforeLogs>> {
    let first_counted = counted.keys().next().copied();
    let mut uncounted = ledger.active_days()?;
    uncounted.retain(|day| !counted.contains_key(day));
    let mut counts = ledger.client_counts()?;
    counts.retain(|count| {
        let days = count.first_day..=count.last_day;
        first_counted.is_none_or(|first| count.first_day < first)
            || uncounted.iter().any(|day| days.contains(day))
    });
    let first_claimed = counts.iter().map(|count| count.first_day).min();
    let last_claimed = counts.iter().map(|count| count.last_day).max();
    let Some(first_known) = uncounted.into_iter().chain(first_claimed).min() else {
        return Ok(None);
    };
    let since = first_counted.map_or(first_known, |first| first.min(first_known));
    let tokens = first_claimed.zip(last_claimed).and_then(|(first, last)| {
        let claimed: i64 = counts.iter().map(|count| count.tokens.sum()).sum();
        let same_days = counted
            .iter()
            .filter(|(day, _)| (first..=last).contains(day));
        let logged: i64 = same_days.map(|(_, tokens)| tokens.sum()).sum();
        (logged * 100 < claimed * MOST_LOGGED_PERCENT).then_some(claimed - logged)
    });
    Ok(Some(BeforeLogs { since, tokens }))
}

/// Prompts and replies have times, which give local days. `stats-cache.json` has only UTC dates.
#[derive(Default)]
struct ClientDays {
    of_prompts: BTreeSet<Date>,
    of_stats: BTreeSet<Date>,
    /// The UTC dates of the prompts and replies.
    dated_utc: BTreeSet<Date>,
}

impl ClientDays {
    /// A UTC date stands in for a local day only where no time says better. Else one evening would be two days.
    fn into_local(self) -> BTreeSet<Date> {
        &self.of_prompts | &(&self.of_stats - &self.dated_utc)
    }
}

/// Stores what reaches back before the logs, if any of it is new.
pub fn remember(ledger: &Ledger, calendar: &Calendar) -> Result<()> {
    let (quarters, known_days, known_counts) = ledger.read(|reader| {
        Ok((
            reader.active_quarters()?,
            reader.active_days()?,
            reader.client_counts()?,
        ))
    })?;
    let counted: BTreeSet<Date> = quarters.iter().map(|&at| calendar.date(at)).collect();
    let (mut days, mut events) = (ClientDays::default(), Events::default());
    days.dated_utc
        .extend(quarters.iter().map(|&at| utc_date(at)));
    for folder in folders::config_dirs()
        .iter()
        .filter_map(|dir| os::canonicalize(dir).ok())
    {
        add_prompt_days(&folder, calendar, &mut days);
        events
            .client_counts
            .extend(read_stats(&folder, calendar, &mut days.of_stats));
    }
    let mut days = days.into_local();
    days.retain(|day| (EARLIEST..calendar.today).contains(day) && !counted.contains(day));
    let before_logs = EARLIEST..start_of_logs(&counted, &days, calendar.today);
    events.client_counts.retain(|count| {
        let known = known_counts
            .iter()
            .find(|known| known.account == count.account);
        before_logs.contains(&count.first_day) && known.is_none_or(|known| count.beats(known))
    });
    days.retain(|day| before_logs.contains(day) && known_days.binary_search(day).is_err());
    events.active_days.extend(days);
    if events.count() > 0 {
        ledger.store_events(&events)?;
    }
    Ok(())
}

/// The day from which the logs are whole. A few old transcripts can outlive those around them, so it is the first
/// counted day after the last run of lost ones.
fn start_of_logs(counted: &BTreeSet<Date>, uncounted: &BTreeSet<Date>, today: Date) -> Date {
    let mut start = today;
    for &day in counted.range(..today).rev() {
        if uncounted.range(day..start).count() >= FEWEST_LOST_DAYS {
            break;
        }
        start = day;
    }
    start
}

fn add_prompt_days(folder: &Path, calendar: &Calendar, days: &mut ClientDays) {
    let Ok((file, _)) = os::open_regular(&folder.join("history.jsonl")) else {
        return;
    };
    let (mut file, mut line) = (BufReader::new(file), Vec::new());
    while let Ok(1..) = (&mut file)
        .take(LARGEST_DOCUMENT)
        .read_until(b'\n', &mut line)
    {
        let prompt = Json::parse(text::without_mark(&line).trim_ascii());
        if let Some(at) = prompt.and_then(|prompt| prompt.field("timestamp").number()) {
            days.of_prompts.insert(calendar.date(at as i64));
            days.dated_utc.insert(utc_date(at as i64));
        }
        line.clear();
    }
}

/// Adds the active days, and gives the count if the file says which days it covers.
fn read_stats(
    folder: &Path,
    calendar: &Calendar,
    days: &mut BTreeSet<Date>,
) -> Option<ClientCount> {
    let (file, _) = os::open_regular(&folder.join("stats-cache.json")).ok()?;
    let mut bytes = Vec::new();
    file.take(LARGEST_DOCUMENT).read_to_end(&mut bytes).ok()?;
    let stats = Json::parse(text::without_mark(&bytes).trim_ascii())?;
    let [first, last, activity, usage] = stats.fields([
        "firstSessionDate",
        "lastComputedDate",
        "dailyActivity",
        "modelUsage",
    ]);
    let day_of = |json: Json| {
        let text = json.text()?;
        match text.parse::<jiff::Timestamp>() {
            Ok(time) => Some(calendar.date(time.as_millisecond())),
            Err(_) => text.parse().ok(),
        }
    };
    days.extend(activity.items().filter_map(|day| day_of(day.field("date"))));
    let mut tokens = Tokens::default();
    usage.each_field(|_, model| {
        let counters = model.fields(COUNTERS).map(|counter| {
            let count = counter.number().map_or(0, |count| count as i64);
            if (0..=LARGEST_READING).contains(&count) {
                count
            } else {
                0
            }
        });
        tokens = (tokens + counters.into()).map(|count| count.min(LARGEST_READING));
    });
    let count = ClientCount {
        account: folder.to_string_lossy().into(),
        first_day: day_of(first)?,
        last_day: day_of(last)?,
        tokens,
    };
    (count.first_day <= count.last_day && tokens.sum() > 0).then_some(count)
}
