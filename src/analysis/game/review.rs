//! Finds new achievements, which takes a pass over the history, and leaves them for a hook to announce.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::achievements::{self, Progress};
use super::habits::Observer;
use crate::ledger::{Ledger, Scope, StateKey};

/// What the user has been told of the game.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Announced {
    /// The highest that was announced.
    pub level: i64,
    pub achievements: BTreeSet<String>,
    /// Those that are earned, and wait for a hook to announce them.
    pub unannounced: BTreeSet<String>,
}

pub const ANNOUNCED: StateKey<Announced> = StateKey::new("announced");

pub fn run(ledger: &Ledger, now: i64) -> Result<()> {
    let habits = ledger.read(|reader| {
        let mut observer = Observer::new(now);
        reader.each_reply_group(&Scope::default(), |group| observer.see(&group))?;
        observer.finish(reader, &reader.sessions()?)
    })?;
    note(ledger, &achievements::progress(&habits))
}

/// Writes only if something is new.
pub fn note(ledger: &Ledger, all: &[Progress]) -> Result<()> {
    let earned = all.iter().filter(|progress| progress.earned_on.is_some());
    let earned: BTreeSet<String> = earned
        .map(|progress| progress.achievement.id.into())
        .collect();
    let told = ledger.read(|reader| reader.state(ANNOUNCED, ()))?;
    if (&earned - &told.achievements).is_subset(&told.unannounced) {
        return Ok(());
    }
    ledger.write(|writer| {
        writer.update_state(ANNOUNCED, (), |told| {
            told.unannounced.extend(&earned - &told.achievements);
        })?;
        Ok(())
    })
}
