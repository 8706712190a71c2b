//! The rows of an export, to and from the ledger's items. A row from outside is checked before it becomes one.

use anyhow::{Error, Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::calendar::timestamp;
use crate::ledger::Item;
use crate::model::event::{
    Claim, Compaction, Event, Key, Meter, Origin, Project, Reply, Session, TIME_RANGE, Tag, Time,
    TimeSource,
};
use crate::model::totals::Name;
use crate::transcript::usage::{LARGEST_COUNTER, LARGEST_READING};

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Row {
    Header { format: String, version: i64 },
    Session(SessionRow),
    Reply(EventRow<Reply>),
    Reminder(EventRow<TagRow>),
    Mention(EventRow<TagRow>),
    Compaction(EventRow<Compaction>),
    End { rows: i64 },
}

#[derive(Serialize, Deserialize)]
pub struct EventRow<B> {
    key: Key,
    place: u32,
    time: Timestamp,
    time_source: TimeSource,
    session: Name,
    session_named: bool,
    session_time: Option<Timestamp>,
    #[serde(flatten)]
    body: B,
}

#[derive(Serialize, Deserialize)]
pub struct TagRow {
    tag: Name,
    attachment: Option<Name>,
    count: i64,
}

#[derive(Serialize, Deserialize)]
pub struct SessionRow {
    session: Name,
    fork: bool,
    project: Option<Name>,
    project_indirect: Option<bool>,
    project_time: Option<Timestamp>,
    meter_input_tokens: Option<i64>,
    meter_output_tokens: Option<i64>,
    meter_cache_creation_input_tokens: Option<i64>,
    meter_cache_read_input_tokens: Option<i64>,
    meter_micro_usd: Option<i64>,
    meter_start: Option<Timestamp>,
}

impl From<Item> for Row {
    fn from(item: Item) -> Self {
        match item {
            Item::Session(id, facts) => Self::Session(SessionRow::new(id, facts)),
            Item::Reply(event) => Self::Reply(EventRow::new(event, |reply| reply)),
            Item::Compaction(event) => {
                Self::Compaction(EventRow::new(event, |compaction| compaction))
            }
            Item::Tag(event) => {
                let kind = if event.body.mention {
                    Self::Mention
                } else {
                    Self::Reminder
                };
                kind(EventRow::new(
                    event,
                    |Tag {
                         name,
                         attachment,
                         count,
                         ..
                     }| TagRow {
                        tag: name,
                        attachment: Some(attachment).filter(|name| !name.is_empty()),
                        count,
                    },
                ))
            }
        }
    }
}

impl TryFrom<Row> for Item {
    type Error = Error;

    fn try_from(row: Row) -> Result<Self> {
        let mention = matches!(row, Row::Mention(_));
        match row {
            Row::Session(row) => row.into_item(),
            Row::Reply(row) => {
                let usage = &row.body.usage;
                let details = [
                    usage.cache_write_5m,
                    usage.cache_write_1h,
                    usage.web_searches,
                ];
                check_counts(
                    usage.tokens.counters().into_iter().chain(details),
                    LARGEST_COUNTER,
                )?;
                ensure!(usage.tokens.sum() > 0, "a reply has no tokens");
                row.into_event(|reply| reply).map(Self::Reply)
            }
            Row::Reminder(row) | Row::Mention(row) => {
                check_counts([row.body.count.saturating_sub(1)], LARGEST_COUNTER)?;
                let tag = |row: TagRow| Tag {
                    mention,
                    name: row.tag,
                    attachment: row.attachment.unwrap_or_default(),
                    count: row.count,
                };
                row.into_event(tag).map(Self::Tag)
            }
            Row::Compaction(row) => {
                check_counts(
                    row.body
                        .tokens_before
                        .into_iter()
                        .chain(row.body.tokens_after),
                    LARGEST_COUNTER,
                )?;
                row.into_event(|compaction| compaction)
                    .map(Self::Compaction)
            }
            Row::Header { .. } | Row::End { .. } => {
                bail!("the export is cut short: another begins before its closing count")
            }
        }
    }
}

impl<B> EventRow<B> {
    fn new<E>(
        Event {
            key,
            place,
            origin: Origin { time, claim },
            body,
        }: Event<E>,
        to_row: impl Fn(E) -> B,
    ) -> Self {
        Self {
            key,
            place,
            time: timestamp(time.at),
            time_source: time.source,
            session: claim.session,
            session_named: claim.names_origin,
            session_time: claim.at.map(timestamp),
            body: to_row(body),
        }
    }

    fn into_event<E>(self, to_event: impl Fn(B) -> E) -> Result<Event<E>> {
        ensure!(
            !self.key.is_empty() && !self.session.is_empty(),
            "a key or a session is empty"
        );
        let time = Time {
            source: self.time_source,
            at: millis(self.time)?,
        };
        let claim = Claim {
            session: self.session,
            names_origin: self.session_named,
            at: self.session_time.map(millis).transpose()?,
        };
        Ok(Event {
            key: self.key,
            place: self.place,
            origin: Origin { time, claim },
            body: to_event(self.body),
        })
    }
}

impl SessionRow {
    fn new(
        session: Name,
        Session {
            project,
            fork,
            meter,
        }: Session,
    ) -> Self {
        Self {
            session,
            fork,
            project_indirect: project.as_ref().map(|project| project.indirect),
            project_time: project.as_ref().map(|project| timestamp(project.at)),
            project: project.map(|project| project.path),
            meter_input_tokens: meter.map(|meter| meter.tokens.input),
            meter_output_tokens: meter.map(|meter| meter.tokens.output),
            meter_cache_creation_input_tokens: meter.map(|meter| meter.tokens.cache_write),
            meter_cache_read_input_tokens: meter.map(|meter| meter.tokens.cache_read),
            meter_micro_usd: meter.map(|meter| meter.micro_usd),
            meter_start: meter.and_then(|meter| meter.start).map(timestamp),
        }
    }

    fn into_item(self) -> Result<Item> {
        ensure!(!self.session.is_empty(), "a session is empty");
        let counters = [
            self.meter_input_tokens,
            self.meter_output_tokens,
            self.meter_cache_creation_input_tokens,
            self.meter_cache_read_input_tokens,
        ]
        .map(Option::unwrap_or_default);
        check_counts(
            counters.into_iter().chain(self.meter_micro_usd),
            LARGEST_READING,
        )?;
        let start = self.meter_start.map(millis).transpose()?;
        let meter = self.meter_micro_usd.map(|micro_usd| Meter {
            tokens: counters.into(),
            start,
            micro_usd,
        });
        let (indirect, at) = (
            self.project_indirect.unwrap_or(true),
            self.project_time.map_or(Ok(*TIME_RANGE.end()), millis)?,
        );
        let project = self.project.map(|path| Project { indirect, at, path });
        Ok(Item::Session(
            self.session,
            Session {
                project,
                fork: self.fork,
                meter,
            },
        ))
    }
}

fn millis(time: Timestamp) -> Result<i64> {
    ensure!(
        TIME_RANGE.contains(&time.as_millisecond()),
        "the time {time} is out of range"
    );
    Ok(time.as_millisecond())
}

fn check_counts(counts: impl IntoIterator<Item = i64>, largest: i64) -> Result<()> {
    ensure!(
        counts
            .into_iter()
            .all(|count| (0..=largest).contains(&count)),
        "a count is out of range"
    );
    Ok(())
}
