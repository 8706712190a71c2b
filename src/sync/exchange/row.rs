//! The rows of an export. Where a type of the model has the same fields it serves as the row, so the names that it gives
//! serde are part of the format. A field that version 1 lacks is optional, and missing means unknown.

use anyhow::{Error, Result, bail};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::bodies::{ReplyFields, ToolCallFields};
use super::check;
use super::event::EventFields;
use super::session::SessionFields;
use crate::model::compaction::Compaction;
use crate::model::earlier::ClientCount;
use crate::model::event::Event;
use crate::model::events::Item;
use crate::model::limit::{Hit, Reading};
use crate::model::machine::Machine;
use crate::model::place::{Move, PullRequest};
use crate::model::reply::SideCall;
use crate::model::tag::Tag;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ExportRow {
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
    Machine(Machine),
    ActiveDay {
        day: Date,
    },
    ClientCount(ClientCount),
    End {
        rows: i64,
        checksum: Option<String>,
    },
}

impl From<Item> for ExportRow {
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
            Item::Machine(machine) => Self::Machine(machine),
            Item::ActiveDay(day) => Self::ActiveDay { day },
            Item::ClientCount(count) => Self::ClientCount(count),
        }
    }
}

impl TryFrom<ExportRow> for Item {
    type Error = Error;

    fn try_from(row: ExportRow) -> Result<Self> {
        let mut item = match row {
            ExportRow::Session(row) => row.into_item()?,
            ExportRow::Reply(row) | ExportRow::DroppedVersion(row) => {
                Self::Reply(row.into_event()?)
            }
            ExportRow::Reminder(row) => Self::Tag(row.into_event()?),
            ExportRow::Mention(row) => {
                let mut event: Event<Tag> = row.into_event()?;
                event.body.mention = true;
                Self::Tag(event)
            }
            ExportRow::Compaction(row) => Self::Compaction(row.into_event()?),
            ExportRow::ToolCall(row) => Self::ToolCall(row.into_event()?),
            ExportRow::SideCall(row) => Self::SideCall(row.into_event()?),
            ExportRow::LimitHit(row) => Self::Hit(row.into_event()?),
            ExportRow::Throttle(row) => {
                let mut event: Event<Hit> = row.into_event()?;
                event.body.transient = true;
                Self::Hit(event)
            }
            ExportRow::Move(row) => Self::Move(row.into_event()?),
            ExportRow::PullRequest(row) => Self::PullRequest(row.into_event()?),
            ExportRow::LimitReading(reading) => Self::Reading(reading),
            ExportRow::Machine(machine) => Self::Machine(machine),
            ExportRow::ActiveDay { day } => Self::ActiveDay(day),
            ExportRow::ClientCount(count) => Self::ClientCount(count),
            ExportRow::Header { .. } | ExportRow::End { .. } => {
                bail!("the export is cut short: another begins before its closing count")
            }
        };
        check::item(&mut item)?;
        Ok(item)
    }
}
