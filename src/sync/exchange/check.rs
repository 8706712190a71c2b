//! Holds what an export says to the limits that transcripts have.

use anyhow::{Result, ensure};

use crate::model::event::Event;
use crate::model::events::Item;
use crate::model::facts::Facts;
use crate::model::key::{LONGEST_KEY, LONGEST_NAME, LONGEST_PATH};
use crate::model::reply::Usage;
use crate::model::session::{MeterCosts, Session, Startup, folder_name};
use crate::model::totals::{LARGEST_COUNTER, LARGEST_READING, Name};
use crate::transcript::lines::LONGEST_LINE;

/// No record holds more bytes than a line does, nor more tags than the shortest would fill it with.
const MOST_BYTES: i64 = LONGEST_LINE as i64;
const MOST_TAGS: i64 = MOST_BYTES / "<a-reminder>".len() as i64;

/// Checks what is particular to the item's kind, and spells its folders as they are kept.
pub fn item(item: &mut Item) -> Result<()> {
    match item {
        Item::Session(id, known) => key(id).and(session(known)),
        Item::Reply(Event { body, .. }) => {
            usage(&body.usage)?;
            counts(body.context, 3 * LARGEST_COUNTER)?;
            names(&body.turn)
        }
        Item::Tag(Event { body, .. }) => {
            body.attachment.take_if(|name| name.is_empty());
            counts([body.count.saturating_sub(1)], MOST_TAGS)?;
            counts(body.bytes, MOST_BYTES)?;
            names(body.attachment.iter().chain(&body.hook).chain([&body.name]))
        }
        Item::Compaction(Event { body, .. }) => {
            counts(body.tokens_before, LARGEST_COUNTER)?;
            counts(body.tokens_after, LARGEST_COUNTER)?;
            names([&body.trigger])
        }
        Item::ToolCall(Event { body, .. }) => {
            let result = body.result.unwrap_or_default();
            counts([result.bytes, result.images], MOST_BYTES)?;
            names(body.name.iter().chain(&body.target))?;
            names(body.started_type.iter().chain(&body.started_agent))
        }
        Item::SideCall(Event { body, .. }) => usage(&body.usage),
        Item::Hit(Event { body, .. }) => names(&body.window),
        Item::Move(Event { body, .. }) => {
            ensure!(body.folder.is_some(), "a move has no project");
            folders(body.folder.iter_mut().chain(&mut body.repository))?;
            names(&body.remote)
        }
        Item::PullRequest(Event { body, .. }) => {
            counts([body.number], LARGEST_COUNTER)?;
            names(body.branch.iter().chain([&body.host, &body.repository]))
        }
        Item::Reading(reading) => {
            reading.session.as_deref().map_or(Ok(()), key)?;
            names(reading.machine.iter().chain([&reading.window]))?;
            ensure!(
                (0.0..=1000.0).contains(&reading.used_percent),
                "a percentage is out of range"
            );
            folders([&mut reading.account])
        }
        Item::ActiveDay(active) => day(*active),
        Item::ClientCount(count) => {
            folders([&mut count.account])?;
            day(count.first_day).and(day(count.last_day))?;
            counts(count.tokens.counters(), LARGEST_READING)
        }
        Item::Machine(machine) => {
            counts([machine.revision], LARGEST_READING)?;
            names([&machine.id, &machine.name])
        }
    }
}

fn session(session: &mut Session) -> Result<()> {
    if let Some(project) = &mut session.project {
        folders(project.repository.iter_mut().chain([&mut project.path]))?;
        names(&project.remote)?;
    }
    if let Some(point) = &session.forked_from {
        key(&point.session).and(key(&point.reply))?;
    }
    names(session.title.iter().flat_map(|title| &title.text))?;
    session.startup.iter().try_for_each(startup)?;
    session.costs.iter().try_for_each(meter_costs)
}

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

fn names<'a>(names: impl IntoIterator<Item = &'a Name>) -> Result<()> {
    ensure!(
        names.into_iter().all(|name| name.len() <= LONGEST_NAME),
        "a name is longer than {LONGEST_NAME} bytes"
    );
    Ok(())
}

pub fn facts(facts: &Facts) -> Result<()> {
    let folders = [&facts.account, &facts.cwd];
    folders.into_iter().flatten().try_for_each(path)?;
    let is_name = |text: &&Option<Name>| !folders.iter().any(|path| std::ptr::eq(*text, *path));
    names(facts.values().filter(is_name).flatten())
}

fn usage(usage: &Usage) -> Result<()> {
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

fn path(path: &Name) -> Result<()> {
    ensure!(
        path.len() <= LONGEST_PATH,
        "a path is longer than {LONGEST_PATH} bytes"
    );
    Ok(())
}

fn folders<'a>(folders: impl IntoIterator<Item = &'a mut Name>) -> Result<()> {
    for folder in folders {
        path(folder)?;
        *folder = folder_name(folder);
    }
    Ok(())
}

fn day(day: jiff::civil::Date) -> Result<()> {
    ensure!(
        (1970..9000).contains(&day.year()),
        "the day {day} is out of range"
    );
    Ok(())
}

fn startup(startup: &Startup) -> Result<()> {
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
    counts(servers.values().copied(), LARGEST_READING)
}

fn meter_costs(costs: &MeterCosts) -> Result<()> {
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
    Ok(())
}
