//! Finds new achievements, which takes a pass over the history, and leaves them for a hook to announce.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::achievements::{self, Progress};
use super::habits::Observer;
use crate::ledger::{Ledger, Scope, SessionId};

/// The ids of achievements, as the ledger keeps them for the hooks.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Announced {
    achievements: BTreeSet<String>,
    unannounced: BTreeSet<String>,
}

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
    let told: Announced = ledger.read(|reader| reader.told(SessionId::LIFETIME))?;
    if (&earned - &told.achievements).is_subset(&told.unannounced) {
        return Ok(());
    }
    ledger.write(|writer| {
        writer.tell(SessionId::LIFETIME, |told: &mut Announced| {
            told.unannounced.extend(&earned - &told.achievements);
        })?;
        Ok(())
    })
}
