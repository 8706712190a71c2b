//! `xptally statusline`: counts what the session gained, and prints the badge.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use once_cell::unsync::Lazy;

use super::output::client_paint;
use super::silent::{Silent, print};
use crate::calendar::{self, Calendar};
use crate::claude::payload::Payload;
use crate::claude::status_command::StatusCommand;
use crate::claude::stdin;
use crate::claude::wrapped::Wrapped;
use crate::config::Segment;
use crate::ingest::live::Live;
use crate::ledger::{Ledger, Patience};
use crate::level::Level;
use crate::report::profile;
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
    let _ = ledger.map(Ledger::close);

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

/// Fills in what the ledger knows.
fn count(
    silent: &Silent,
    payload: &Payload,
    segments: &[Segment],
    badge: &mut Badge,
) -> Result<Ledger> {
    let started = Instant::now();
    let ledger = Ledger::open(&silent.home, PATIENCE)?;
    let session = payload.session.as_deref();
    let budget = Budget {
        deadline: Some(started + READING),
        leave_huge_lines: true,
    };
    let live = Live {
        home: &silent.home,
        session: session.unwrap_or_default(),
        budget,
        lock_deadline: started,
        look_beside: false,
    };
    let (outcome, notice) = silent.catch_up(&live, &ledger, payload);
    badge.notice = notice;
    if let Some(Notice::Unusable(_)) = notice {
        return Ok(ledger);
    }
    badge.working = outcome
        .activity
        .is_working(badge.now, outcome.subagent_wrote);
    let logged_percent = outcome.activity.context_percent(payload.window_size);
    badge.context = badge
        .context
        .or(logged_percent.map(|percent| context_use(percent, silent)));

    let standing = ledger.snapshot(|| {
        badge.level = Some(Level::at(ledger.lifetime()?.totals.xp()));
        let calendar = Lazy::new(|| Calendar::new(None, badge.now));
        let today = segments
            .contains(&Segment::Today)
            .then(|| profile::xp_today(&ledger, &calendar))
            .transpose()?;
        let streak = segments
            .contains(&Segment::Streak)
            .then(|| profile::streak(&ledger, &calendar))
            .transpose()?;
        (badge.today, badge.streak) = (today, streak);
        Ok(session
            .map(|session| ledger.standing(session))
            .transpose()?
            .flatten())
    })?;
    // Stop's own payload gives the model's whole window, or in older clients none.
    if let (Some(session), Some(standing), Some(size), None) =
        (session, &standing, payload.window_size, notice)
        && standing.told.window_size != Some(size)
    {
        silent.logged(ledger.tell(session, |told| told.window_size = Some(size)));
    }
    badge.session = session.map(|_| standing.unwrap_or_default().totals);
    Ok(ledger)
}
