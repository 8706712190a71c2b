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
        let counters = [
            self.meter_input_tokens,
            self.meter_output_tokens,
            self.meter_cache_creation_input_tokens,
            self.meter_cache_read_input_tokens,
        ]
        .map(Option::unwrap_or_default);
        let others = self.meter_micro_usd.into_iter().chain(self.title_offset);
        check::counts(others.chain(counters), LARGEST_READING)?;

        let project = |path| Project {
            path,
            indirect: self.project_indirect.unwrap_or(true),
            at: self.project_time.unwrap_or(*TIME_RANGE.end()),
            repository: self.repository,
            remote: self.remote,
        };
        let meter = |micro_usd| Meter {
            tokens: counters.into(),
            start: self.meter_start,
            micro_usd,
        };
        let title = |(kind, offset)| Title {
            kind,
            file: self.title_file,
            in_own_file: self.title_in_own_file,
            offset,
            text: self.title,
        };
        let fork = self.forked_from.zip(self.fork_time).zip(self.fork_reply);
        let billing = self.gateway.then_some(Billing::Gateway).or(self.billing);
        let session = Session {
            project: self.project.map(project),
            fork: self.fork,
            meter: self.meter_micro_usd.map(meter),
            first_at: self.first_time,
            last_at: self.last_time,
            title: self.title_kind.zip(self.title_offset).map(title),
            route: self.billing_time.zip(billing),
            read_limit: self.read_limit,
            forked_from: fork.map(|((session, at), reply)| ForkPoint { at, session, reply }),
            startup: self.startup,
            costs: self.meter_costs,
        };
        Ok(Item::Session(self.session, session))
    }
}
