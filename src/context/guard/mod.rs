//! What a compaction dropped: the names of the stretch before it that its summary lacks.
//!
//! The names are conversation text. They are read from the transcript each time, and never stored.

pub mod guidance;
pub mod handover;
mod names;
pub mod secrets;
pub mod shape;
mod spaced;
mod tally;

use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use crate::model::calendar::{Window, timestamp};
use crate::transcript::lines::Budget;
use crate::transcript::stretch::{self, Speaker, StretchItem};
use tally::NameTally;

/// What one compaction did to the names before it.
#[derive(Debug, Serialize)]
pub struct Loss {
    pub time: Option<Timestamp>,
    pub kept: Vec<String>,
    /// The most important first.
    pub dropped: Vec<String>,
}

impl Loss {
    pub fn names(&self) -> usize {
        self.kept.len() + self.dropped.len()
    }

    fn new(time: Option<i64>, tally: &NameTally, summary: &str) -> Self {
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        for (name, uses) in tally.ranked() {
            if uses.preserved || names::occurs_in(name, summary) {
                kept.push(name.into());
            } else {
                dropped.push(name.into());
            }
        }
        Self {
            time: time.map(timestamp),
            kept,
            dropped,
        }
    }
}

/// A compaction whose stretch is being read.
struct Compacted {
    time: Option<i64>,
    summary: Option<String>,
    tally: NameTally,
}

impl Compacted {
    fn loss(self) -> Option<Loss> {
        Some(Loss::new(self.time, &self.tally, &self.summary?))
    }
}

/// The losses of the last `most` compactions, the latest first. One is left out if the file lacks its summary, or if
/// the budget ends within its stretch.
pub fn losses(transcript: &Path, most: usize, budget: Budget) -> io::Result<Vec<Loss>> {
    let mut losses = Vec::new();
    let mut compactions = 0;
    let mut summary = None;
    let mut current: Option<Compacted> = None;
    let is_whole = stretch::read_backwards(transcript, budget, |item| {
        match item {
            StretchItem::Summary(text) => summary = Some(text.to_owned()),
            StretchItem::Passage(passage) => {
                if let Some(compacted) = &mut current {
                    compacted.tally.add(&passage);
                }
            }
            StretchItem::Compaction { time } => {
                losses.extend(current.take().and_then(Compacted::loss));
                if compactions == most {
                    return ControlFlow::Break(());
                }
                compactions += 1;
                current = Some(Compacted {
                    time,
                    summary: summary.take(),
                    tally: NameTally::default(),
                });
            }
        }
        ControlFlow::Continue(())
    })?;
    if is_whole {
        losses.extend(current.and_then(Compacted::loss));
    }
    Ok(losses)
}

/// The losses of all compactions in the window that had names to lose, the earliest first.
pub fn losses_within(transcript: &Path, window: Window) -> io::Result<Vec<Loss>> {
    let mut losses = losses(transcript, usize::MAX, Budget::default())?;
    losses.retain(|loss| {
        loss.names() > 0
            && loss
                .time
                .is_none_or(|time| window.contains(time.as_millisecond()))
    });
    losses.reverse();
    Ok(losses)
}

/// What the compaction that is just happening leaves of the whole session's names, as far back as the budget reaches.
/// Names of earlier stretches count too, since a summary or a list that brought them here is now summarized in turn.
///
/// Without a `summary`, the transcript's is taken if it has this compaction already, as it does if no reply follows.
pub fn session_loss(transcript: &Path, summary: Option<&str>, budget: Budget) -> io::Result<Loss> {
    let mut tally = NameTally::default();
    let mut written_summary = String::new();
    let mut may_be_written = summary.is_none();
    stretch::read_backwards(transcript, budget, |item| {
        match item {
            StretchItem::Passage(passage) => {
                may_be_written &= passage.source != Speaker::Replied;
                tally.add(&passage);
            }
            StretchItem::Summary(text) if may_be_written => written_summary = text.into(),
            StretchItem::Summary(_) => {}
            StretchItem::Compaction { .. } if may_be_written => {
                may_be_written = false;
                tally = NameTally::default();
            }
            StretchItem::Compaction { .. } => tally.go_back_a_stretch(),
        }
        ControlFlow::Continue(())
    })?;
    Ok(Loss::new(None, &tally, summary.unwrap_or(&written_summary)))
}
