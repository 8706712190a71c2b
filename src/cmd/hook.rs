//! `xptally hook`: counts what the session gained, and tells the user what is new.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow};

use super::output::client_paint;
use super::silent::{Silent, print};
use super::{guard, slash};
use crate::claude::output;
use crate::claude::payload::{HookEvent, Payload};
use crate::claude::stdin;
use crate::config::When;
use crate::home::{HOUR, Home, changed_within};
use crate::ingest::live::{Live, Outcome};
use crate::ledger::{Ledger, Patience, Standing, Told};
use crate::level::Level;
use crate::os;
use crate::transcript::lines::Budget;
use crate::view::Paint;
use crate::view::badge::Notice;
use crate::view::messages::{self, Summary};

const READING: Duration = Duration::from_millis(600);
const WAITING: Duration = Duration::from_millis(800);
/// An interactive Stop fires before the turn's last reply is in the file.
const LAST_REPLY_WAIT: Duration = Duration::from_millis(400);
const POLL: Duration = Duration::from_millis(10);
const CATCH_UP_STAMP: &str = "catch-up.stamp";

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
    let opened = Ledger::open(&silent.home, Patience::Until(started + WAITING));
    let lines = opened.and_then(|ledger| {
        let hook = Hook {
            silent: &silent,
            payload: &payload,
            ledger,
            started,
            paint,
        };
        let lines = hook.handle()?;
        hook.ledger.close();
        Ok(lines)
    });
    let lines = lines.unwrap_or_else(|error| match silent.notice(&error) {
        notice @ (Notice::Unusable(_) | Notice::NotCounting) if when != When::Never => {
            vec![notice.alone(paint)]
        }
        _ => Vec::new(),
    });
    if let Some(names) = guard::names_for_model(&silent, &payload) {
        print(&output::session_context(&names, &lines));
    } else if !lines.is_empty() {
        print(&output::message(&lines.join("\n")));
    }
}

struct Hook<'a> {
    silent: &'a Silent,
    payload: &'a Payload,
    ledger: Ledger,
    started: Instant,
    paint: Paint,
}

impl Hook<'_> {
    fn handle(&self) -> Result<Vec<String>> {
        match self.payload.event {
            HookEvent::SessionStart { after_compaction } => self.start(after_compaction),
            HookEvent::Stop => self
                .payload
                .session
                .as_ref()
                .map_or(Ok(Vec::new()), |session| self.stop(session)),
            _ => {
                self.catch_up(true);
                Ok(Vec::new())
            }
        }
    }

    fn catch_up(&self, look_beside: bool) -> (Outcome, Option<Notice>) {
        let (deadline, session) = (
            self.started + READING,
            self.payload.session.as_deref().unwrap_or_default(),
        );
        let budget = Budget {
            deadline: Some(deadline),
            leave_huge_lines: false,
        };
        let live = Live {
            home: &self.silent.home,
            session,
            budget,
            lock_deadline: deadline,
            look_beside,
        };
        self.silent.catch_up(&live, &self.ledger, self.payload)
    }

    fn start(&self, after_compaction: bool) -> Result<Vec<String>> {
        let (_, notice) = self.catch_up(false);
        if let Some(notice @ Notice::Unusable(_)) = notice {
            return Ok(vec![notice.alone(self.paint)]);
        }
        self.silent
            .logged(catch_up_in_background(&self.silent.home));
        let mut lines = Vec::new();
        if let Some(session) = &self.payload.session {
            let standing = self.standing(session)?;
            // Compaction can come in the middle of a turn. Any other start makes all that went before old news.
            let xp = if after_compaction {
                standing.told.xp
            } else {
                notice.is_none().then(|| standing.totals.xp())
            };
            let context = standing.told.context && !after_compaction;
            let before = self.tell(
                session,
                &standing,
                Told {
                    xp,
                    compactions: standing.compactions,
                    context,
                    ..standing.told
                },
            );
            lines.extend(self.compaction_news(
                session,
                &standing,
                before.filter(|_| after_compaction),
            )?);
        }
        let when = self.silent.config.greeting;
        // While both are shown in full, a level-up is the summary's news.
        let (level, level_up) = self.level(
            when == When::LevelUp
                || (when == When::Always && self.silent.config.summary == When::Never),
        )?;
        lines.extend(
            (when.shows(level_up) && (level_up || !after_compaction))
                .then(|| messages::greeting(level, level_up, self.paint)),
        );
        Ok(lines)
    }

    fn stop(&self, session: &str) -> Result<Vec<String>> {
        let config = &self.silent.config;
        let at_start = self.standing(session)?;
        let turn_began = at_start.told.xp.unwrap_or(at_start.totals.xp());
        let (outcome, notice, standing) = loop {
            let (outcome, notice) = self.catch_up(true);
            let standing = self.standing(session)?;
            // The turn before may have ended with the same words, so there must also be something new.
            let arrived = outcome.found
                && outcome
                    .activity
                    .ends_turn(self.payload.last_message.as_deref())
                && at_start.told.xp != Some(standing.totals.xp());
            if arrived
                || notice.is_some()
                || config.summary == When::Never
                || self.started.elapsed() >= LAST_REPLY_WAIT
            {
                break (outcome, notice, standing);
            }
            std::thread::sleep(POLL);
        };
        if let Some(notice @ Notice::Unusable(_)) = notice {
            return Ok(vec![notice.alone(self.paint)]);
        }
        if !outcome.found && notice.is_none() {
            self.silent.notice(&anyhow!(
                "no transcript of session {session} at {}",
                self.payload
                    .transcript
                    .clone()
                    .unwrap_or_default()
                    .display()
            ));
        }
        let percent = outcome.activity.context_percent(
            self.payload
                .window_size
                .into_iter()
                .chain(standing.told.window_size)
                .min(),
        );
        let high = percent.filter(|&percent| config.context_is_high(percent));
        let told = Told {
            xp: Some(standing.totals.xp()),
            compactions: standing.compactions,
            context: high.is_some(),
            ..standing.told
        };
        let before = self.tell(session, &standing, told);
        let (level, level_up) = self.level(config.summary != When::Never)?;
        let summary = Summary {
            gained: (standing.totals.xp() - turn_began).max(0),
            level,
            level_up,
            session: &standing,
            notice,
        };

        let mut lines = Vec::from_iter(
            config
                .summary
                .shows(level_up)
                .then(|| summary.render(self.paint)),
        );
        lines.extend(self.compaction_news(session, &standing, before)?);
        let crossed = before
            .is_some_and(|before| !before.context || before.compactions < standing.compactions);
        lines.extend(
            high.filter(|_| crossed)
                .map(|percent| messages::context_warning(percent, self.paint)),
        );
        Ok(lines)
    }

    fn standing(&self, session: &str) -> Result<Standing> {
        Ok(self.ledger.standing(session)?.unwrap_or_default())
    }

    /// Notes what the user is about to be told, and returns what they knew before. None if it could not be noted, in
    /// which case news is held back rather than repeated on every turn.
    fn tell(&self, session: &str, standing: &Standing, told: Told) -> Option<Told> {
        if told == standing.told {
            return Some(told);
        }
        self.silent
            .logged(self.ledger.tell(session, |stored| *stored = told))
    }

    /// The level, and whether this hook is the one to announce it.
    fn level(&self, may_announce: bool) -> Result<(Level, bool)> {
        let lifetime = self.ledger.lifetime()?;
        let level = Level::at(lifetime.totals.xp());
        let is_news = may_announce && level.level > lifetime.told.level.max(1);
        Ok((
            level,
            is_news && self.silent.logged(self.ledger.announce_level(level.level)) == Some(true),
        ))
    }

    fn compaction_news(
        &self,
        session: &str,
        standing: &Standing,
        before: Option<Told>,
    ) -> Result<Option<String>> {
        if self.silent.config.context_warning_percent == 0
            || before.is_none_or(|before| before.compactions >= standing.compactions)
        {
            return Ok(None);
        }
        let loss = guard::latest_loss(self.silent, self.payload);
        Ok(self
            .ledger
            .latest_compaction(session)?
            .map(|compaction| messages::compacted(&compaction, loss.as_ref(), self.paint)))
    }
}

/// At most once an hour, starts a backfill that outlives the hook. It counts what no hook saw and makes the backup.
fn catch_up_in_background(home: &Home) -> Result<()> {
    if changed_within(&home.file(CATCH_UP_STAMP), HOUR) {
        return Ok(());
    }
    let start = || -> Result<()> {
        home.open(CATCH_UP_STAMP)?.set_modified(SystemTime::now())?;
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["backfill", "--background"])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Ok(os::spawn_in_own_group(&mut command).map(drop)?)
    };
    start().context("cannot start the background catch-up")
}
