//! What the main thread of a session is doing, as far as its transcript shows.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::record::Record;
use super::said::Said;
use crate::model::calendar::MINUTE;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    Waiting,
    Prompted,
    UsingTools,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    pub phase: Phase,
    /// The time of the record that set the phase.
    pub since: i64,
    /// The [`fingerprint`] of the text that ended the turn, if the last record is such a reply.
    pub last_words: Option<u16>,
    /// The tokens in the context.
    pub context: i64,
    /// The tokens in the first reply's context.
    pub start_up: i64,
    /// Whether no reply has followed the last compaction.
    pub is_compacted: bool,
    /// The time of the latest reply.
    pub last_reply: Option<i64>,
}

impl Activity {
    pub(super) fn see_user(&mut self, said: Said, at: i64) {
        let phase = match said {
            Said::Added => return,
            Said::Prompt | Said::Notice => Phase::Prompted,
            Said::LocalCommand | Said::Interruption => Phase::Waiting,
            Said::ToolResult => Phase::UsingTools,
        };
        *self = Self {
            phase,
            since: at,
            last_words: None,
            ..*self
        };
    }

    pub(super) fn see_assistant(&mut self, record: &Record, at: i64) {
        let (phase, last_words) = if record.message.stop_reason.is("tool_use") {
            (Phase::UsingTools, None)
        } else {
            (
                Phase::Waiting,
                record.message.last_text().map(|text| fingerprint(&text)),
            )
        };
        *self = Self {
            phase,
            since: at,
            last_words,
            ..*self
        };
    }

    pub(super) fn see_reply(&mut self, at: i64, request_size: i64) {
        self.last_reply = Some(at);
        if request_size > 0 {
            (self.context, self.is_compacted) = (request_size, false);
        }
        if self.start_up == 0 {
            self.start_up = request_size;
        }
    }

    pub(super) fn see_compaction(&mut self, tokens_after: Option<i64>) {
        (self.context, self.is_compacted) = (tokens_after.unwrap_or(0), true);
    }

    /// Whether Claude is working at `now`. An early Esc writes nothing, so silence has to end the work.
    /// `subagent_wrote` is when a subagent's file last changed, which shows that a long tool call is alive.
    pub fn is_working(&self, now: i64, subagent_wrote: i64) -> bool {
        let (minutes, sign_of_life) = match self.phase {
            Phase::Waiting => return false,
            Phase::Prompted => (2, self.since),
            Phase::UsingTools => (5, self.since.max(subagent_wrote)),
        };
        (now - sign_of_life).abs() < minutes * MINUTE
    }

    /// Whether the transcript ends with the reply that ended a turn, and with `message` if that is known.
    pub fn ends_turn(&self, message: Option<&str>) -> bool {
        self.phase == Phase::Waiting
            && message.is_none_or(|message| self.last_words == Some(fingerprint(message)))
    }
}

/// Enough to recognise a reply by its last line, and far too little to recover a word of it.
fn fingerprint(text: &str) -> u16 {
    let digest = Sha256::digest(
        text.trim_end()
            .lines()
            .next_back()
            .unwrap_or_default()
            .trim(),
    );
    u16::from_be_bytes([digest[0], digest[1]])
}
