//! The row of a session.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::check;
use crate::model::billing::Billing;
use crate::model::event::TIME_RANGE;
use crate::model::events::Item;
use crate::model::key::Key;
use crate::model::millis;
use crate::model::session::{
    ForkPoint, Meter, MeterCosts, Project, Session, Startup, Title, TitleKind,
};
use crate::model::totals::{LARGEST_READING, Name};

#[derive(Serialize, Deserialize)]
pub struct SessionFields {
    session: Name,
    fork: bool,
    project: Option<Name>,
    project_indirect: Option<bool>,
    #[serde(default, with = "millis::optional")]
    project_time: Option<i64>,
    meter_input_tokens: Option<i64>,
    meter_output_tokens: Option<i64>,
    meter_cache_creation_input_tokens: Option<i64>,
    meter_cache_read_input_tokens: Option<i64>,
    meter_micro_usd: Option<i64>,
    #[serde(default, with = "millis::optional")]
    meter_start: Option<i64>,
    repository: Option<Name>,
    remote: Option<Name>,
    #[serde(default, with = "millis::optional")]
    first_time: Option<i64>,
    #[serde(default, with = "millis::optional")]
    last_time: Option<i64>,
    title_kind: Option<TitleKind>,
    title_file: Option<u32>,
    #[serde(default)]
    title_in_own_file: bool,
    title_offset: Option<i64>,
    title: Option<Name>,
    billing: Option<Billing>,
    #[serde(default, with = "millis::optional")]
    billing_time: Option<i64>,
    #[serde(default)]
    read_limit: bool,
    /// In place of a `billing`, which version 3 could not read.
    #[serde(default)]
    gateway: bool,
    forked_from: Option<Name>,
    fork_reply: Option<Key>,
    #[serde(default, with = "millis::optional")]
    fork_time: Option<i64>,
    startup: Option<Startup>,
    meter_costs: Option<MeterCosts>,
}

impl SessionFields {
    pub fn new(id: Name, session: Session) -> Self {
        let Session {
            project,
            fork,
            forked_from,
            startup,
            meter,
            costs,
            first_at,
            last_at,
            title,
            route,
            read_limit,
        } = session;
        let billing = route.map(|(_, billing)| billing);
        let gateway = billing == Some(Billing::Gateway);
        Self {
            session: id,
            fork,
            project_indirect: project.as_ref().map(|project| project.indirect),
            project_time: project.as_ref().map(|project| project.at),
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
            meter_start: meter.and_then(|meter| meter.start),
            first_time: first_at,
            last_time: last_at,
            title_kind: title.as_ref().map(|title| title.kind),
            title_file: title.as_ref().and_then(|title| title.file),
            title_in_own_file: title.as_ref().is_some_and(|title| title.in_own_file),
            title_offset: title.as_ref().map(|title| title.offset),
            title: title.and_then(|title| title.text),
            billing: billing.filter(|_| !gateway),
            gateway,
            fork_time: forked_from.as_ref().map(|point| point.at),
            fork_reply: forked_from.as_ref().map(|point| point.reply.clone()),
            forked_from: forked_from.map(|point| point.session),
            startup,
            meter_costs: costs.filter(|_| meter.is_some()),
            billing_time: route.map(|(at, _)| at),
            read_limit,
        }
    }

    pub fn into_item(self) -> Result<Item> {
        check::key(&self.session)?;
        let billing = self.gateway.then_some(Billing::Gateway).or(self.billing);
        let session = Session {
            project: self.to_project()?,
            fork: self.fork,
            meter: self.to_meter()?,
            first_at: self.first_time,
            last_at: self.last_time,
            title: self.to_title()?,
            route: self.billing_time.zip(billing),
            read_limit: self.read_limit,
            forked_from: self.to_fork_point()?,
            startup: self.startup.map(check::startup).transpose()?,
            costs: self.meter_costs.map(check::meter_costs).transpose()?,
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
            at: self.project_time.unwrap_or(*TIME_RANGE.end()),
            repository: check::optional_folder(self.repository.clone())?,
            remote: check::optional_name(self.remote.clone())?,
        }))
    }

    fn to_fork_point(&self) -> Result<Option<ForkPoint>> {
        let (Some(session), Some(reply), Some(time)) =
            (&self.forked_from, &self.fork_reply, self.fork_time)
        else {
            return Ok(None);
        };
        check::key(session).and(check::key(reply))?;
        Ok(Some(ForkPoint {
            at: time,
            session: session.clone(),
            reply: reply.clone(),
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
        Ok(self.meter_micro_usd.map(|micro_usd| Meter {
            tokens: counters.into(),
            start: self.meter_start,
            micro_usd,
        }))
    }

    fn to_title(&self) -> Result<Option<Title>> {
        check::counts(self.title_offset, LARGEST_READING)?;
        let text = check::optional_name(self.title.clone())?;
        Ok(self
            .title_kind
            .zip(self.title_offset)
            .map(|(kind, offset)| Title {
                kind,
                file: self.title_file,
                in_own_file: self.title_in_own_file,
                offset,
                text,
            }))
    }
}
