//! The rows of an export. Where a type of the model has the same fields it serves as the row, so the names that it gives
//! serde are part of the format. A field that version 1 lacks is optional, and missing means unknown.

use anyhow::{Error, Result, bail, ensure};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::bodies::{ReplyFields, ToolCallFields};
use super::check;
use super::event::EventFields;
use super::session::SessionFields;
use crate::model::compaction::Compaction;
use crate::model::earlier::ClientCount;
use crate::model::events::Item;
use crate::model::limit::{Hit, Reading};
use crate::model::machine::Machine;
use crate::model::place::{Move, PullRequest};
use crate::model::reply::SideCall;
use crate::model::tag::Tag;
use crate::model::totals::{LARGEST_READING, Name};

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Row {
    Header {
        format: String,
        version: i64,
    },
    Session(SessionFields),
    Reply(EventFields<ReplyFields>),
    /// A type of its own, so that the `reply` rows add up to the totals.
    DroppedVersion(EventFields<ReplyFields>),
    Reminder(EventFields<Tag>),
    Mention(EventFields<Tag>),
    Compaction(EventFields<Compaction>),
    ToolCall(EventFields<ToolCallFields>),
    SideCall(EventFields<SideCall>),
    LimitHit(EventFields<Hit>),
    Throttle(EventFields<Hit>),
    Move(EventFields<Move>),
    PullRequest(EventFields<PullRequest>),
    LimitReading(Reading),
    Machine {
        machine: Name,
        name: Name,
        revision: i64,
    },
    ActiveDay {
        day: Date,
    },
    ClientCount(ClientCount),
    End {
        rows: i64,
        checksum: Option<String>,
    },
}

impl From<Item> for Row {
    fn from(item: Item) -> Self {
        match item {
            Item::Session(id, session) => Self::Session(SessionFields::new(id, session)),
            Item::Reply(event) if event.body.dropped => {
                Self::DroppedVersion(EventFields::new(event))
            }
            Item::Reply(event) => Self::Reply(EventFields::new(event)),
            Item::Tag(event) if event.body.mention => Self::Mention(EventFields::new(event)),
            Item::Tag(event) => Self::Reminder(EventFields::new(event)),
            Item::Compaction(event) => Self::Compaction(EventFields::new(event)),
            Item::ToolCall(event) => Self::ToolCall(EventFields::new(event)),
            Item::SideCall(event) => Self::SideCall(EventFields::new(event)),
            Item::Hit(event) if event.body.transient => Self::Throttle(EventFields::new(event)),
            Item::Hit(event) => Self::LimitHit(EventFields::new(event)),
            Item::Move(event) => Self::Move(EventFields::new(event)),
            Item::PullRequest(event) => Self::PullRequest(EventFields::new(event)),
            Item::Reading(reading) => Self::LimitReading(reading),
            Item::Machine(Machine { id, name, revision }) => Self::Machine {
                machine: id,
                name,
                revision,
            },
            Item::ActiveDay(day) => Self::ActiveDay { day },
            Item::ClientCount(count) => Self::ClientCount(count),
        }
    }
}

impl TryFrom<Row> for Item {
    type Error = Error;

    fn try_from(row: Row) -> Result<Self> {
        match row {
            Row::Session(row) => row.into_item(),
            Row::Reply(row) | Row::DroppedVersion(row) => row.into_event().map(Self::Reply),
            Row::Reminder(row) => row.into_event().map(Self::Tag),
            Row::Mention(row) => {
                let mut event = row.into_event()?;
                event.body.mention = true;
                Ok(Self::Tag(event))
            }
            Row::Compaction(row) => row.into_event().map(Self::Compaction),
            Row::ToolCall(row) => row.into_event().map(Self::ToolCall),
            Row::SideCall(row) => row.into_event().map(Self::SideCall),
            Row::LimitHit(row) => row.into_event().map(Self::Hit),
            Row::Move(row) => row.into_event().map(Self::Move),
            Row::PullRequest(row) => row.into_event().map(Self::PullRequest),
            Row::Throttle(row) => {
                let mut event = row.into_event()?;
                event.body.transient = true;
                Ok(Self::Hit(event))
            }
            Row::Machine {
                machine,
                name,
                revision,
            } => {
                check::counts([revision], LARGEST_READING)?;
                Ok(Self::Machine(Machine {
                    id: check::name(machine)?,
                    name: check::name(name)?,
                    revision,
                }))
            }
            Row::LimitReading(mut reading) => {
                reading.session.as_deref().map_or(Ok(()), check::key)?;
                check::names([&reading.window].into_iter().chain(&reading.machine))?;
                ensure!(
                    (0.0..=1000.0).contains(&reading.used_percent),
                    "a percentage is out of range"
                );
                reading.account = check::folder(&reading.account)?;
                Ok(Self::Reading(reading))
            }
            Row::ActiveDay { day } => Ok(Self::ActiveDay(check::day(day)?)),
            Row::ClientCount(mut count) => {
                count.account = check::folder(&count.account)?;
                check::day(count.first_day).and(check::day(count.last_day))?;
                check::counts(count.tokens.counters(), LARGEST_READING)?;
                Ok(Self::ClientCount(count))
            }
            Row::Header { .. } | Row::End { .. } => {
                bail!("the export is cut short: another begins before its closing count")
            }
        }
    }
}
