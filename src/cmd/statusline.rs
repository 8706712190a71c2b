//! `xptally statusline`: counts what the session gained, and prints the badge.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use once_cell::unsync::Lazy;

use super::background;
use super::output::client_paint;
use super::silent::{Silent, print};
use crate::calendar::{self, Calendar};
use crate::claude::payload::Payload;
use crate::claude::status_command::StatusCommand;
use crate::claude::stdin;
use crate::claude::wrapped::Wrapped;
use crate::context::ContextWindow;
use crate::game::profile;
use crate::ingest::live::Live;
use crate::ledger::{Fault, Ledger, Patience, SessionId};
use crate::level::Level;
use crate::segment::Segment;
use crate::text::escape;
use crate::transcript::lines::Budget;
use crate::view::badge::{Badge, ContextUse, Notice};

const READING: Duration = Duration::from_millis(100);
const PATIENCE: Patience = Patience::EachStep(Duration::from_millis(25));
const RESET: &str = "\x1b[0m";

pub fn run(command: StatusCommand) {
    let silent = match Silent::begin("statusline", Some("xptally: failed; run `xptally doctor`")) {
        Ok(silent) => silent,
        Err(error) => return print(&format!("xptally: {}", escape(&error.to_string()))),
    };
    let stdin = silent.logged(stdin::read()).unwrap_or_default();
    let payload = silent.logged(Payload::parse(&stdin)).unwrap_or_default();
    let wrapped = command
        .wrapped
        .as_ref()
        .and_then(|script| silent.logged(Wrapped::start(script, stdin)));
    let segments = segments(&command, &silent);
    let paint = client_paint(&silent.config);

    let mut badge = Badge {
        context: payload
            .context_percent
            .map(|percent| context_use(percent, &silent)),
        model: payload.model.clone(),
        cost_usd: payload.cost_usd,
        limits: payload.limits.clone(),
        now: calendar::now(),
        ..Badge::default()
    };
    let ledger = count(&silent, &payload, &segments, &mut badge)
        .map_err(|error| badge.notice = Some(silent.notice(&error)));
    print(&badge.render(&segments, paint));
    let _ = ledger.map(|ledger| ledger.map(Ledger::close));

    if let Some(wrapped) = wrapped {
        let (text, outcome) = wrapped.finish(Duration::from_millis(
            silent.config.wrapped_timeout_ms.into(),
        ));
        if !text.is_empty() {
            print(&format!(
                "{text}{}",
                if text.contains('\x1b') { RESET } else { "" }
            ));
        }
        silent.logged(outcome);
    }
}

fn segments(command: &StatusCommand, silent: &Silent) -> Vec<Segment> {
    if let Some(word) = command.unknown.first() {
        silent.notice(&anyhow!("unknown argument `{word}`"));
    }
    let parse =
        |list: &String| Segment::parse_list(list).map_err(|error| anyhow!("--segments: {error}"));
    command
        .segments
        .as_ref()
        .and_then(|list| silent.logged(parse(list)))
        .unwrap_or_else(|| silent.config.segments.clone())
}

fn context_use(percent: f64, silent: &Silent) -> ContextUse {
    ContextUse {
        percent,
        high: silent.config.context_is_high(percent),
    }
}

/// Fills in what the ledger knows, and returns it to be closed once the badge is out.
fn count(
    silent: &Silent,
    payload: &Payload,
    segments: &[Segment],
    badge: &mut Badge,
) -> Result<Option<Ledger>> {
    let started = Instant::now();
    let session = payload.session.as_deref();
    let ledger = match Ledger::open(&silent.home, PATIENCE) {
        Err(error) if Fault::of(&error) == Some(Fault::Outdated) => {
            return show_outdated(silent, session, badge).map(|()| None);
        }
        opened => opened?,
    };
    let live = Live {
        home: &silent.home,
        session: session.unwrap_or_default(),
        budget: Budget {
            deadline: Some(started + READING),
            leave_huge_lines: true,
        },
        lock_deadline: started,
        look_beside: false,
        keep_titles: silent.config.keep_titles,
    };
    let (outcome, notice) = silent.catch_up(&live, &ledger, silent.transcript(payload));
    badge.notice = notice;
    if let Some(Notice::Unusable(_)) = notice {
        return Ok(Some(ledger));
    }
    badge.working = outcome
        .activity
        .is_working(badge.now, outcome.subagent_wrote);

    let id = session.map(SessionId::of);
    let standing = ledger.read(|reader| {
        badge.level = Some(Level::at(reader.lifetime()?.xp()));
        let calendar = Lazy::new(|| Calendar::new(None, badge.now));
        if segments.contains(&Segment::Today) {
            badge.today = Some(profile::xp_today(reader, &calendar)?);
        }
        if segments.contains(&Segment::Streak) {
            badge.streak = Some(profile::streak(reader, &calendar)?);
        }
        id.map(|id| reader.standing(id)).transpose()
    })?;
    let noted = standing.as_ref().and_then(|standing| standing.told.window);
    let window = ContextWindow::latest(payload.window, noted);
    // After a resume the client says 0% until its next request.
    let stated = payload.context_percent.filter(|&percent| percent > 0.0);
    let logged = window.and_then(|window| window.percent(outcome.activity.context));
    badge.context = stated
        .or(logged)
        .or(payload.context_percent)
        .map(|percent| context_use(percent, silent));
    if let Some(id) = id
        && window != noted
        && outcome.found
        && notice.is_none()
    {
        silent.logged(ledger.write(|writer| writer.tell(id, |told| told.window = window)));
    }
    badge.session = standing.map(|standing| standing.totals);
    Ok(Some(ledger))
}

/// The old totals stand while a detached run migrates the ledger.
fn show_outdated(silent: &Silent, session: Option<&str>, badge: &mut Badge) -> Result<()> {
    let [lifetime, own] =
        Ledger::outdated_totals(&silent.home, session.unwrap_or_default(), PATIENCE)?;
    badge.level = Some(Level::at(lifetime.xp()));
    badge.session = session.map(|_| own);
    badge.notice = Some(Notice::CatchingUp);
    background::upgrade(&silent.home)
}
