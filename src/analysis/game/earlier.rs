//! What the client remembers from before the logs: `history.jsonl` and `stats-cache.json`.
//!
//! Only days are taken. Neither file is documented, so a missing or odd one gives nothing.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Result;
use jiff::civil::{Date, date};

use super::habits::utc_date;
use crate::claude::folders;
use crate::ledger::{Incoming, Ledger, Reader};
use crate::model::calendar::Calendar;
use crate::model::events::Events;
use crate::os::{self, text};
use crate::transcript::json::Json;

/// The client is younger than this, so an earlier date is a mistake.
const EARLIEST: Date = date(2024, 1, 1);
/// Of `stats-cache.json`, and of a line of `history.jsonl`.
const LARGEST_DOCUMENT: u64 = 16 << 20;
/// This many of the client's days in a row without a counted reply are deleted logs. Fewer can be days on which only a
/// slash command was typed.
const FEWEST_LOST_DAYS: usize = 3;

/// The first day of all use, if the client remembered any day that is not among the `counted`.
pub fn first_day(ledger: &Reader, counted: &BTreeSet<Date>) -> Result<Option<Date>> {
    let mut days = ledger.active_days()?;
    days.extend(ledger.client_counts()?.iter().map(|count| count.first_day));
    days.retain(|day| !counted.contains(day));
    let earliest = days.into_iter().min();
    Ok(earliest.map(|day| counted.first().map_or(day, |&first| first.min(day))))
}

/// Stores what reaches back before the logs, if any of it is new.
pub fn remember(ledger: &Ledger, calendar: &Calendar) -> Result<()> {
    let (quarters, known_days) =
        ledger.read(|reader| Ok((reader.active_quarters()?, reader.active_days()?)))?;
    let counted: BTreeSet<Date> = quarters.iter().map(|&at| calendar.date(at)).collect();
    let (mut prompts, mut of_stats) = (Vec::new(), BTreeSet::new());
    for folder in folders::config_dirs()
        .iter()
        .filter_map(|dir| os::canonicalize(dir).ok())
    {
        add_prompt_times(&folder, &mut prompts);
        of_stats.extend(stats_days(&folder).unwrap_or_default());
    }
    // `stats-cache.json` has only UTC dates. One stands in for a local day only where no prompt's or reply's time says
    // better. Else one evening would be two days.
    let with_times = BTreeSet::from_iter(prompts.iter().chain(&quarters).map(|&at| utc_date(at)));
    let mut days = &of_stats - &with_times;
    days.extend(prompts.iter().map(|&at| calendar.date(at)));
    days.retain(|day| (EARLIEST..calendar.today).contains(day) && !counted.contains(day));
    let before_logs = EARLIEST..start_of_logs(&counted, &days, calendar.today);
    days.retain(|day| before_logs.contains(day) && known_days.binary_search(day).is_err());
    let mut events = Events::default();
    events.active_days.extend(days);
    if events.count() > 0 {
        ledger.store(Incoming::Events(&events))?;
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

fn add_prompt_times(folder: &Path, times: &mut Vec<i64>) {
    let Ok((file, _)) = os::open_regular(&folder.join("history.jsonl")) else {
        return;
    };
    let (mut file, mut line) = (BufReader::new(file), Vec::new());
    while let Ok(1..) = (&mut file)
        .take(LARGEST_DOCUMENT)
        .read_until(b'\n', &mut line)
    {
        let prompt = Json::parse(text::without_mark(&line).trim_ascii());
        let at = prompt.and_then(|prompt| prompt.field("timestamp").number());
        times.extend(at.map(|at| at as i64));
        line.clear();
    }
}

fn stats_days(folder: &Path) -> Option<Vec<Date>> {
    let bytes = os::read_start(&folder.join("stats-cache.json"), LARGEST_DOCUMENT).ok()?;
    let stats = Json::parse(text::without_mark(&bytes).trim_ascii())?;
    let [first, activity] = stats.fields(["firstSessionDate", "dailyActivity"]);
    let dates = activity.items().map(|day| day.field("date")).chain([first]);
    let day_of = |date: Json| date.text()?.split('T').next()?.parse().ok();
    Some(dates.filter_map(day_of).collect())
}
