//! One run of a hook that counts, and how long it may take.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::claude::payload::Payload;
use crate::cmd::common::silent::Silent;
use crate::ingest::live::{Files, Live, LiveOutcome};
use crate::ledger::Ledger;
use crate::transcript::lines::Budget;
use crate::view::Style;
use crate::view::badge::Notice;

pub const READING: Duration = Duration::from_millis(600);
pub const WAITING: Duration = Duration::from_millis(800);
/// An interactive Stop fires before the turn's last reply is in the file.
pub const LAST_REPLY_WAIT: Duration = Duration::from_millis(400);
/// The client cancels SessionEnd after 1.5 s.
pub const SESSION_END_WAIT: Duration = Duration::from_millis(1200);
pub const POLL: Duration = Duration::from_millis(10);

pub struct Hook<'a> {
    pub silent: &'a Silent,
    pub payload: &'a Payload,
    pub ledger: &'a Ledger,
    pub started: Instant,
    pub style: Style,
}

impl Hook<'_> {
    pub fn catch_up(
        &self,
        session: &str,
        main: Option<PathBuf>,
        look_beside: bool,
    ) -> (LiveOutcome, Option<Notice>) {
        let deadline = self.started + READING;
        let live = Live {
            home: &self.silent.home,
            session,
            budget: Budget {
                deadline: Some(deadline),
                leave_huge_lines: false,
            },
            lock_deadline: deadline,
            look_beside,
            keep_titles: self.silent.config.titles_to_keep(),
        };
        self.silent
            .catch_up(&live, self.ledger, main.map(Files::of).as_ref())
    }
}
