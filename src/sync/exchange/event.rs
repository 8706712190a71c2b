//! The fields that the rows of all events share.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::check;
use crate::model::event::{Claim, Event, MOST_RIVALS, Time, TimeSource};
use crate::model::facts::Facts;
use crate::model::key::Key;
use crate::model::millis;
use crate::model::totals::Name;

/// `B` has the fields that are particular to one kind of event. Mostly it is the model's own type.
#[derive(Serialize, Deserialize)]
pub struct EventFields<B> {
    key: Key,
    place: u32,
    #[serde(with = "millis")]
    time: i64,
    time_source: TimeSource,
    session: Name,
    session_named: bool,
    #[serde(default, with = "millis::optional")]
    session_time: Option<i64>,
    #[serde(default)]
    session_rivals: Vec<Name>,
    #[serde(flatten)]
    body: B,
    #[serde(flatten)]
    facts: Arc<Facts>,
}

impl<B> EventFields<B> {
    pub fn new(event: Event<impl Into<B>>) -> Self {
        Self {
            key: event.key,
            place: event.part,
            time: event.time.at,
            time_source: event.time.source,
            session: event.claim.session,
            session_named: event.claim.names_origin,
            session_time: event.claim.at,
            session_rivals: event.claim.rivals,
            body: event.body.into(),
            facts: event.facts,
        }
    }

    pub fn into_event<Body>(self) -> Result<Event<Body>>
    where
        B: TryInto<Body, Error: Into<anyhow::Error>>,
    {
        let claim = Claim {
            session: self.session,
            names_origin: self.session_named,
            at: self.session_time,
            rivals: self.session_rivals,
        };
        ensure!(
            claim.rivals.len() <= MOST_RIVALS,
            "an event has over {MOST_RIVALS} rival sessions"
        );
        claim
            .sessions()
            .map(|session| &**session)
            .chain([&*self.key])
            .try_for_each(check::key)?;
        check::facts(&self.facts)?;
        Ok(Event {
            key: self.key,
            part: self.place,
            time: Time {
                source: self.time_source,
                at: self.time,
            },
            claim,
            facts: self.facts,
            body: self.body.try_into().map_err(Into::into)?,
        })
    }
}
