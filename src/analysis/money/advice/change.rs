//! A setting that was changed, and the verdict of the sessions since.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::amount::{Amount, Saving};
use super::history::{History, SESSIONS_THAT_SHOW_A_CHANGE};
use super::item::{AdviceItem, both};
use super::setup::{FileKind, Setting};
use crate::claude::edit::{self, Edit};
use crate::ledger::{ChangeRow, Ledger, Reader};
use crate::model::calendar;
use crate::model::number::counted;

#[derive(Clone)]
pub struct Change {
    pub row: ChangeRow,
    /// Those that the file still has.
    pub edits: Vec<Edit>,
    /// Those that the user has changed since.
    pub overwritten: Vec<Edit>,
    pub(super) baseline: Value,
}

impl Change {
    /// All that were ever made and not undone, the oldest first.
    pub fn all(ledger: &Reader) -> Result<Vec<Self>> {
        let read = |row: ChangeRow| {
            let all: Vec<Edit> = serde_json::from_str(&row.edits)?;
            // A file that cannot be read just now may well have them all.
            let edits = edit::standing(row.file.as_ref(), &all).unwrap_or_else(|_| all.clone());
            Ok(Self {
                overwritten: all.into_iter().filter(|it| !edits.contains(it)).collect(),
                edits,
                baseline: serde_json::from_str(&row.baseline)?,
                row,
            })
        };
        ledger.changes()?.into_iter().map(read).collect()
    }

    fn new(item: &AdviceItem, setting: &Setting, by_hand: bool, now: i64) -> Result<Self> {
        let edits = match by_hand {
            true => Vec::from_iter(setting.made.iter().cloned().map(Edit::without_past)),
            false => setting.edits.clone(),
        };
        let row = ChangeRow {
            advice: item.id.into(),
            applied_at: now,
            by_hand,
            file: setting.file.to_string_lossy().into(),
            edits: serde_json::to_string(&edits)?,
            baseline: item.baseline.to_string(),
        };
        Ok(Self {
            row,
            edits,
            overwritten: Vec::new(),
            baseline: item.baseline.clone(),
        })
    }

    /// What the user has set by hand of a piece of advice, if anything.
    pub(super) fn found(item: &AdviceItem, now: i64) -> Option<Result<Self>> {
        let setting = item.setting.as_ref().filter(|_| item.saving.is_some())?;
        (!setting.made.is_empty() && setting.kind != FileKind::Managed)
            .then(|| Self::new(item, setting, true, now))
    }

    /// The ledger is told first, so that no edit is ever without its way back.
    pub fn apply(ledger: &Ledger, item: &AdviceItem, setting: &Setting, now: i64) -> Result<()> {
        let change = Self::new(item, setting, false, now)?;
        change.save(ledger)?;
        edit::apply(change.file(), &change.edits).inspect_err(|_| drop(change.forget(ledger)))
    }

    pub fn undo(&self, ledger: &Ledger) -> Result<()> {
        edit::undo(self.file(), &self.edits)?;
        self.forget(ledger)
    }

    pub(super) fn save(&self, ledger: &Ledger) -> Result<()> {
        ledger.write(|writer| writer.add_change(&self.row))
    }

    pub(super) fn forget(&self, ledger: &Ledger) -> Result<()> {
        ledger.write(|writer| writer.remove_change(&self.row))
    }

    pub fn id(&self) -> &str {
        &self.row.advice
    }

    pub fn file(&self) -> &Path {
        self.row.file.as_ref()
    }

    pub fn stands(&self) -> bool {
        !self.edits.is_empty()
    }
}

pub struct ChangeVerdict {
    pub change: Change,
    pub outcome: Outcome,
    /// The sessions that the outcome rests on.
    pub sessions: usize,
    /// None unless it is in effect, and something is known to compare with.
    pub saved: Option<Saving>,
    /// What keeps it from working, or may.
    pub cause: Option<String>,
    /// All but the cause, so it names no file.
    pub sentence: String,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    TooEarly,
    NoEffect,
    InEffect,
}

impl ChangeVerdict {
    /// The latest sessions decide, since a setting can be defeated or mended after it was made.
    pub(super) fn new(change: Change, item: &AdviceItem, history: &History) -> Self {
        let mut since: Vec<_> = history.since(&change).collect();
        since.sort_by_key(|(_, session)| Reverse(session.began));
        let cost: Amount = since.iter().map(|(_, session)| session.cost).sum();
        let signs = Vec::from_iter(since.iter().filter_map(|(id, _)| item.signs.0.get(id)));
        let showing = signs.iter().filter(|sign| sign.shows);
        let (outcome, sessions) = match signs.first_chunk::<SESSIONS_THAT_SHOW_A_CHANGE>() {
            None => (Outcome::TooEarly, signs.len()),
            Some(latest) if 2 * latest.iter().filter(|it| it.shows).count() > latest.len() => {
                (Outcome::InEffect, showing.clone().count())
            }
            Some(_) => (Outcome::NoEffect, signs.len() - showing.clone().count()),
        };
        let saved = showing.map(|sign| sign.saved).reduce(both);
        let saved = saved.filter(|ends| outcome == Outcome::InEffect && ends[1].usd != 0.0);
        let obstacle = item.setting.as_ref().and_then(|it| it.obstacle.clone());
        let mut verdict = Self {
            cause: match outcome {
                Outcome::NoEffect => obstacle.or_else(|| Some(likely_cause(item))),
                _ => obstacle,
            },
            saved: saved.map(|ends| Saving::new(ends, |saved| cost + saved)),
            sentence: String::new(),
            change,
            outcome,
            sessions,
        };
        verdict.sentence = verdict.in_words(item, history);
        verdict
    }

    pub fn leans_to_a_loss(&self) -> bool {
        self.saved
            .is_some_and(|saved| saved.worth.low + saved.worth.high < 0.0)
    }

    fn in_words(&self, item: &AdviceItem, history: &History) -> String {
        let sessions = counted(self.sessions as i64, "session");
        let outcome = match (self.outcome, self.saved) {
            (Outcome::TooEarly, _) => format!(
                "too early to tell, with {} of {SESSIONS_THAT_SHOW_A_CHANGE} sessions to judge by",
                self.sessions
            ),
            (Outcome::NoEffect, _) => format!("no effect in {sessions}"),
            (Outcome::InEffect, None) => format!("in effect in {sessions}"),
            (Outcome::InEffect, Some(saved)) => {
                let link = if self.leans_to_a_loss() { "but" } else { "and" };
                format!("in effect in {sessions}, {link} {}", saved.outcome("≈"))
            }
        };
        let calendar = history.query.context.calendar;
        let day = |at: i64| calendar.date(at).strftime("%-d %b").to_string();
        let (made_at, window) = (self.change.row.applied_at, history.query.window);
        let counted = match (window.from, window.to) {
            (_, Some(to)) if to <= calendar::now() => format!(", counting up to {}", day(to - 1)),
            (Some(from), _) if from > made_at => format!(", counting from {}", day(from)),
            _ => String::new(),
        };
        format!("{} since {}: {outcome}{counted}.", item.made, day(made_at))
    }
}

fn likely_cause(item: &AdviceItem) -> String {
    let lacking = item.setting.as_ref().and_then(|it| it.edits.first());
    match lacking {
        Some(edit) => format!(
            "It also needs {}: see `--apply {}`.",
            edit.keys.join("."),
            item.id
        ),
        None => {
            "A variable, an option or a project's settings may have won in those sessions.".into()
        }
    }
}
