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

/// The fields that are particular to one kind of event. Most are the model's own type.
pub trait BodyFields: From<Self::Body> {
    type Body;

    /// Fails if a value is out of range.
    fn into_body(self) -> Result<Self::Body>;
}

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

impl<B: BodyFields> EventFields<B> {
    pub fn new(event: Event<B::Body>) -> Self {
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

    pub fn into_event(self) -> Result<Event<B::Body>> {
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
            body: self.body.into_body()?,
        })
    }
}
