//! Holds what an export says to the limits that transcripts have.

use anyhow::{Result, ensure};

use crate::model::facts::Facts;
use crate::model::key::{LONGEST_KEY, LONGEST_NAME, LONGEST_PATH};
use crate::model::reply::Usage;
use crate::model::session::{MeterCosts, Startup, folder_name};
use crate::model::totals::{LARGEST_COUNTER, LARGEST_READING, Name};

pub fn counts(counts: impl IntoIterator<Item = i64>, largest: i64) -> Result<()> {
    ensure!(
        counts
            .into_iter()
            .all(|count| (0..=largest).contains(&count)),
        "a count is out of range"
    );
    Ok(())
}

/// An event's key or a session's id.
pub fn key(key: &str) -> Result<()> {
    ensure!(!key.is_empty(), "a key or a session is empty");
    ensure!(
        key.len() <= LONGEST_KEY,
        "a key or a session is longer than {LONGEST_KEY} bytes"
    );
    Ok(())
}

pub fn names<'a>(names: impl IntoIterator<Item = &'a Name>) -> Result<()> {
    ensure!(
        names.into_iter().all(|name| name.len() <= LONGEST_NAME),
        "a name is longer than {LONGEST_NAME} bytes"
    );
    Ok(())
}

pub fn name(name: Name) -> Result<Name> {
    names([&name]).map(|()| name)
}

pub fn optional_name(value: Option<Name>) -> Result<Option<Name>> {
    value.map(name).transpose()
}

pub fn facts(facts: &Facts) -> Result<()> {
    let folders = [&facts.account, &facts.cwd];
    for path in folders.into_iter().flatten() {
        folder(path)?;
    }
    let is_name = |text: &&Option<Name>| !folders.iter().any(|path| std::ptr::eq(*text, *path));
    names(facts.values().filter(is_name).flatten())
}

pub fn usage(usage: &Usage) -> Result<()> {
    counts(usage.tokens.counters(), LARGEST_COUNTER)?;
    counts(
        [
            usage.cache_write_5m,
            usage.cache_write_1h,
            usage.web_searches,
        ],
        LARGEST_COUNTER,
    )?;
    ensure!(usage.tokens.sum() > 0, "a reply has no tokens");
    names([&usage.model, &usage.speed].into_iter().chain(&usage.geo))
}

pub fn folder(path: &str) -> Result<Name> {
    ensure!(
        path.len() <= LONGEST_PATH,
        "a path is longer than {LONGEST_PATH} bytes"
    );
    Ok(folder_name(path))
}

pub fn optional_folder(path: Option<Name>) -> Result<Option<Name>> {
    path.as_deref().map(folder).transpose()
}

pub fn day(day: jiff::civil::Date) -> Result<jiff::civil::Date> {
    ensure!(
        (1970..9000).contains(&day.year()),
        "the day {day} is out of range"
    );
    Ok(day)
}

pub fn startup(startup: Startup) -> Result<Startup> {
    let servers = &startup.mcp_bytes;
    ensure!(
        servers.len() <= Startup::MOST_SERVERS,
        "a session has too many MCP servers"
    );
    names(servers.keys())?;
    counts(
        [startup.system_bytes, startup.builtin_tool_bytes],
        LARGEST_READING,
    )?;
    counts(servers.values().copied(), LARGEST_READING)?;
    Ok(startup)
}

pub fn meter_costs(costs: MeterCosts) -> Result<MeterCosts> {
    ensure!(
        costs.models.len() <= MeterCosts::MOST_MODELS,
        "a meter has too many models"
    );
    for cost in &costs.models {
        names([&cost.model])?;
        counts(cost.tokens.counters(), LARGEST_READING)?;
        counts(
            [cost.cache_write_1h, cost.web_searches, cost.nano_usd],
            LARGEST_READING,
        )?;
    }
    Ok(costs)
}
