//! `xptally hook`: counts what the session gained, and tells the user what is new.

mod guard;
mod slash;
mod stop;
mod tell;

use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::claude::payload::{HookEvent, Payload};
use crate::claude::{folders, output, stdin};
use crate::cmd::common::background;
use crate::cmd::common::output::client_paint;
use crate::cmd::common::silent::{Silent, print};
use crate::config::{Config, When};
use crate::ingest::live::{Live, Outcome};
use crate::ledger::{Fault, Ledger, Patience};
use crate::news::Moment;
use crate::transcript::files;
use crate::transcript::lines::Budget;
use crate::view::Paint;
use crate::view::badge::Notice;
use crate::view::messages;

const READING: Duration = Duration::from_millis(600);
const WAITING: Duration = Duration::from_millis(800);
/// An interactive Stop fires before the turn's last reply is in the file.
const LAST_REPLY_WAIT: Duration = Duration::from_millis(400);
const POLL: Duration = Duration::from_millis(10);

pub fn run(runner: slash::Runner) {
    let started = Instant::now();
    let Ok(silent) = Silent::begin("hook", None) else {
        return;
    };
    let Some(payload) = silent.logged(stdin::read().and_then(|stdin| Payload::parse(&stdin)))
    else {
        return;
    };
    let paint = client_paint(&silent.config);
    let when = match &payload.event {
        HookEvent::Command { name, arguments } => {
            return slash::answer(name, arguments, &silent, &payload, runner)
                .iter()
                .for_each(|text| print(&output::command_answer(text)));
        }
        HookEvent::PreCompact => return guard::guide_compaction(&silent),
        HookEvent::SideCallStop => return guard::note_summary(&silent, &payload),
        HookEvent::SubagentStart => return guard::brief_agent(&silent, &payload),
        HookEvent::SessionStart { .. } => silent.config.greeting,
        HookEvent::Stop => silent.config.summary,
        HookEvent::Other if payload.session.is_none() => return,
        HookEvent::Other => When::Never,
    };
    let mut ledger = None;
    let lines = open(&silent, started).and_then(|opened| {
        let hook = Hook {
            silent: &silent,
            payload: &payload,
            ledger: ledger.insert(opened),
            started,
            paint,
        };
        hook.handle()
    });
    let mut lines = lines.unwrap_or_else(|error| match silent.notice(&error) {
        notice @ (Notice::Unusable(_) | Notice::NotCounting) if when != When::Never => {
            vec![notice.alone(paint)]
        }
        _ => Vec::new(),
    });
    if payload.event
        == (HookEvent::SessionStart {
            after_compaction: false,
        })
        && let Err(error) = Config::load(&silent.home.config)
    {
        lines.push(messages::config_ignored(&error, paint));
    }
    if let Some(names) = guard::names_for_model(&silent, &payload) {
        print(&output::session_context(&names, &lines));
    } else if !lines.is_empty() {
        print(&output::message(&lines.join("\n")));
    }
    // Closing may wait for the disk, so it comes after the output.
    if let Some(ledger) = ledger {
        ledger.close();
    }
}

/// A ledger of an older format is left to a detached run, which a small one does not keep waiting.
fn open(silent: &Silent, started: Instant) -> Result<Ledger> {
    loop {
        match Ledger::open(&silent.home, Patience::Until(started + WAITING)) {
            Err(error)
                if Fault::of(&error) == Some(Fault::Outdated)
                    && started.elapsed() < LAST_REPLY_WAIT =>
            {
                background::upgrade(&silent.home)?;
                std::thread::sleep(POLL);
            }
            opened => return opened,
        }
    }
}

struct Hook<'a> {
    silent: &'a Silent,
    payload: &'a Payload,
    ledger: &'a Ledger,
    started: Instant,
    paint: Paint,
}

impl Hook<'_> {
    fn handle(&self) -> Result<Vec<String>> {
        let session = self.payload.session.as_deref();
        match (&self.payload.event, session) {
            (&HookEvent::SessionStart { after_compaction }, _) => {
                self.start(session, after_compaction)
            }
            (HookEvent::Stop, Some(session)) => self.stop(session),
            (_, Some(session)) => {
                self.catch_up(session, self.silent.transcript(self.payload), true);
                Ok(Vec::new())
            }
            (_, None) => Ok(Vec::new()),
        }
    }

    fn catch_up(
        &self,
        session: &str,
        main: Option<PathBuf>,
        look_beside: bool,
    ) -> (Outcome, Option<Notice>) {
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
            keep_titles: self.silent.config.keep_titles,
        };
        self.silent.catch_up(&live, self.ledger, main)
    }

    fn start(&self, session: Option<&str>, after_compaction: bool) -> Result<Vec<String>> {
        let session = session.unwrap_or_default();
        let is_first_start = self.ledger.read(|reader| reader.lifetime())?.replies == 0;
        let (_, notice) = self.catch_up(session, self.silent.transcript(self.payload), false);
        if let Some(notice @ Notice::Unusable(_)) = notice {
            return Ok(vec![notice.alone(self.paint)]);
        }
        let backfill = self
            .silent
            .logged(background::backfill_hourly(&self.silent.home));
        if let Some(backfill) = backfill.flatten()
            && is_first_start
            && self.history_takes_longer(backfill)?
        {
            let greets = self.silent.config.greeting.shows(false);
            return Ok(Vec::from_iter(
                greets.then(|| messages::counting_history(self.paint)),
            ));
        }
        self.tell(
            session,
            Moment::Start {
                after_compaction,
                caught_up: notice.is_none(),
            },
            notice,
            None,
        )
    }

    /// Waits a little for the first backfill, so that a user with a history is not greeted at level 1.
    fn history_takes_longer(&self, mut backfill: Child) -> Result<bool> {
        let roots = folders::existing_roots(&self.silent.config);
        if roots
            .iter()
            .all(|root| files::transcripts(root).next().is_none())
        {
            return Ok(false);
        }
        while backfill.try_wait()?.is_none() {
            if self.started.elapsed() >= READING {
                return Ok(true);
            }
            std::thread::sleep(POLL);
        }
        Ok(false)
    }
}
