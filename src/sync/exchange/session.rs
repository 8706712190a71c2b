//! The row of a session.

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::check::{self, optional_millis};
use crate::model::billing::Billing;
use crate::model::calendar::timestamp;
use crate::model::event::TIME_RANGE;
use crate::model::events::Item;
use crate::model::session::{Meter, Project, Session, Title, TitleKind};
use crate::model::totals::{LARGEST_READING, Name};

const TITLE_KINDS: [(TitleKind, &str); 4] = [
    (TitleKind::FirstPrompt, "first_prompt"),
    (TitleKind::Summary, "summary"),
    (TitleKind::Generated, "generated"),
    (TitleKind::Custom, "custom"),
];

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
    repository: Option<Name>,
    remote: Option<Name>,
    first_time: Option<Timestamp>,
    last_time: Option<Timestamp>,
    title_kind: Option<String>,
    title_file: Option<u32>,
    #[serde(default)]
    title_in_own_file: bool,
    title_offset: Option<i64>,
    title: Option<Name>,
    billing: Option<Billing>,
    billing_time: Option<Timestamp>,
    #[serde(default)]
    read_limit: bool,
}

impl SessionRow {
    pub fn new(id: Name, session: Session) -> Self {
        let Session {
            project,
            fork,
            meter,
            first_at,
            last_at,
            title,
            route,
            read_limit,
        } = session;
        let kind = title
            .as_ref()
            .and_then(|title| TITLE_KINDS.iter().find(|(kind, _)| *kind == title.kind));
        Self {
            session: id,
            fork,
            project_indirect: project.as_ref().map(|project| project.indirect),
            project_time: project.as_ref().map(|project| timestamp(project.at)),
            repository: project
                .as_ref()
                .and_then(|project| project.repository.clone()),
            remote: project.as_ref().and_then(|project| project.remote.clone()),
            project: project.map(|project| project.path),
            meter_input_tokens: meter.map(|meter| meter.tokens.input),
            meter_output_tokens: meter.map(|meter| meter.tokens.output),
            meter_cache_creation_input_tokens: meter.map(|meter| meter.tokens.cache_write),
            meter_cache_read_input_tokens: meter.map(|meter| meter.tokens.cache_read),
            meter_micro_usd: meter.map(|meter| meter.micro_usd),
            meter_start: meter.and_then(|meter| meter.start).map(timestamp),
            first_time: first_at.map(timestamp),
            last_time: last_at.map(timestamp),
            title_kind: kind.map(|(_, name)| (*name).to_owned()),
            title_file: title.as_ref().and_then(|title| title.file),
            title_in_own_file: title.as_ref().is_some_and(|title| title.in_own_file),
            title_offset: title.as_ref().map(|title| title.offset),
            title: title.and_then(|title| title.text),
            billing: route.map(|(_, billing)| billing),
            billing_time: route.map(|(at, _)| timestamp(at)),
            read_limit,
        }
    }

    pub fn into_item(self) -> Result<Item> {
        check::key(&self.session)?;
        let session = Session {
            project: self.to_project()?,
            fork: self.fork,
            meter: self.to_meter()?,
            first_at: optional_millis(self.first_time)?,
            last_at: optional_millis(self.last_time)?,
            title: self.to_title()?,
            route: optional_millis(self.billing_time)?.zip(self.billing),
            read_limit: self.read_limit,
        };
        Ok(Item::Session(self.session, session))
    }

    fn to_project(&self) -> Result<Option<Project>> {
        let Some(path) = &self.project else {
            return Ok(None);
        };
        Ok(Some(Project {
            path: check::folder(path)?,
            indirect: self.project_indirect.unwrap_or(true),
            at: optional_millis(self.project_time)?.unwrap_or(*TIME_RANGE.end()),
            repository: check::optional_folder(self.repository.clone())?,
            remote: check::optional_name(self.remote.clone())?,
        }))
    }

    fn to_meter(&self) -> Result<Option<Meter>> {
        let counters = [
            self.meter_input_tokens,
            self.meter_output_tokens,
            self.meter_cache_creation_input_tokens,
            self.meter_cache_read_input_tokens,
        ]
        .map(Option::unwrap_or_default);
        check::counts(
            counters.into_iter().chain(self.meter_micro_usd),
            LARGEST_READING,
        )?;
        let start = optional_millis(self.meter_start)?;
        Ok(self.meter_micro_usd.map(|micro_usd| Meter {
            tokens: counters.into(),
            start,
            micro_usd,
        }))
    }

    fn to_title(&self) -> Result<Option<Title>> {
        check::counts(self.title_offset, LARGEST_READING)?;
        let text = check::optional_name(self.title.clone())?;
        let kind = TITLE_KINDS
            .iter()
            .find(|(_, name)| self.title_kind.as_deref() == Some(name));
        Ok(kind
            .zip(self.title_offset)
            .map(|(&(kind, _), offset)| Title {
                kind,
                file: self.title_file,
                in_own_file: self.title_in_own_file,
                offset,
                text,
            }))
    }
}
