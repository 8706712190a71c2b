//! `xptally statusline`: counts what the session gained, and prints the badge.

mod answer;
mod branch;
mod cache;
mod preview;
mod question;
mod reftable;
pub(super) mod zone;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::analysis::budget::BudgetUse;
use crate::analysis::news::spending::Spent;
use crate::claude::payload::Payload;
use crate::claude::status_command::StatusCommand;
use crate::claude::stdin;
use crate::claude::wrapped::Wrapped;
use crate::cmd::common::background;
use crate::cmd::common::output::{client_paint, is_east_asian};
use crate::cmd::common::silent::{Silent, print};
use crate::config::Config;
use crate::config::segment::Segment;
use crate::ingest::first_count;
use crate::ledger::{Fault, Ledger, Timeout};
use crate::model::calendar;
use crate::os::text::escape;
use crate::view::badge::{Badge, ContextUse, Notice};
use answer::Answer;
pub use preview::preview;
use question::Question;

/// The client shows this many cells fewer than `COLUMNS`.
const CLIENT_MARGIN: usize = 4;
const TIMEOUT: Timeout = Timeout::EachStep(Duration::from_millis(25));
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
    let (segments, unknown_segments) = segments(&command, &silent);
    let mut style = client_paint(&silent.config);
    style.width = style.width.saturating_sub(CLIENT_MARGIN).max(1);

    let now = calendar::now();
    let question = Question::new(&silent, &payload, &segments, now);
    let mut ledger = None;
    // This is no part of the answer, because a first count leaves the ledger as it is until its end.
    let counting = first_count::is_unfinished(&silent.home).then_some(Notice::CatchingUp);
    let answer = answer(&question, &silent, &mut ledger);
    let subagent_wrote = question
        .files
        .as_ref()
        .map_or(0, |files| files.subagent_wrote);
    let mut badge = Badge {
        working: answer.activity.is_working(now, subagent_wrote),
        notice: answer.notice.or(counting),
        unknown_segments,
        is_east_asian: is_east_asian(),
        ..badge(&payload, answer, &silent.config, now)
    };
    // Without a transcript there is only the client's own figure.
    if let (None, Some(usd @ 0.005..)) = (&question.files, payload.cost_usd) {
        badge.figures.cost = Some(Spent::of_usd(usd));
    }
    if segments.contains(&Segment::Branch) {
        badge.branch = payload.cwd.as_deref().and_then(branch::of);
    }
    print(&badge.render(&segments, style));
    if let Some(ledger) = ledger {
        ledger.close();
    }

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

/// The segments to show, and the words that name none. If no word names one, the config's are shown.
fn segments(command: &StatusCommand, silent: &Silent) -> (Vec<Segment>, Vec<String>) {
    if let Some(word) = command.unknown.first() {
        silent.notice(&anyhow!("unknown argument `{word}`"));
    }
    let (mut segments, mut unknown) = (Vec::new(), Vec::new());
    let names = command.segments.iter().flat_map(|list| list.split(','));
    for name in names.map(str::trim).filter(|name| !name.is_empty()) {
        match Segment::parse(name) {
            Ok(segment) => segments.push(segment),
            Err(error) => {
                silent.notice(&anyhow!("--segments: {error}"));
                unknown.push(name.into());
            }
        }
    }
    if segments.is_empty() {
        segments = silent.config.segments().into();
    }
    (segments, unknown)
}

/// From the cache if nothing has changed, and otherwise from the ledger, which is then left in `opened`.
fn answer(question: &Question, silent: &Silent, opened: &mut Option<Ledger>) -> Answer {
    let (home, session, key) = (&silent.home, question.session(), question.key());
    if let Some(answer) = key.and_then(|key| cache::load(home, session, key)) {
        return answer;
    }
    let asked = open(silent).and_then(|ledger| question.ask(opened.insert(ledger), Instant::now()));
    let answer = asked.unwrap_or_else(|error| Answer {
        notice: Some(silent.notice(&error)),
        ..Answer::default()
    });
    if let Some(key) = key
        && answer.was_idle
        && answer.notice.is_none()
    {
        cache::save(home, session, key, &answer);
    }
    answer
}

/// A ledger of an older format is left to the background job.
fn open(silent: &Silent) -> Result<Ledger> {
    let opened = Ledger::open(&silent.home, TIMEOUT);
    if opened
        .as_ref()
        .is_err_and(|error| Fault::of(error) == Some(Fault::Outdated))
    {
        background::upgrade(&silent.home)?;
    }
    opened
}

/// Counts what the session has gained, as for a badge, and gives the budgets alone.
pub fn budgets(
    silent: &Silent,
    payload: &Payload,
    ledger: &Ledger,
    lock_deadline: Instant,
) -> Result<Vec<BudgetUse>> {
    let question = Question::new(silent, payload, &[Segment::Budget], calendar::now());
    Ok(question.ask(ledger, lock_deadline)?.figures.budgets)
}

fn badge(payload: &Payload, mut answer: Answer, config: &Config, now: i64) -> Badge {
    let last_name = |cwd: &Path| {
        let name = cwd.file_name().unwrap_or(cwd.as_os_str());
        name.to_string_lossy().into_owned()
    };
    let is_nearly_cold = payload.cache.is_some_and(|cache| cache.is_nearly_cold(now));
    if !is_nearly_cold || answer.activity.is_compacted {
        answer.figures.cold_usd = None;
    }
    Badge {
        context: context_percent(payload, &answer).map(|percent| ContextUse {
            percent,
            high: config.context_is_high(percent),
        }),
        limits: answer.limits.shown(&payload.limits, now),
        figures: answer.figures,
        model: payload.model.clone(),
        cache: payload.cache,
        folder: payload.cwd.as_deref().map(last_name),
        now,
        ..Badge::default()
    }
}

fn context_percent(payload: &Payload, answer: &Answer) -> Option<f64> {
    let window = payload.window.and(answer.window);
    let logged = window.and_then(|window| window.percent(answer.activity.context));
    // Until its next request, the client may repeat its figure from before a compaction, and after a resume says 0%.
    match payload.context_percent {
        _ if answer.activity.is_compacted => logged,
        Some(stated) if stated > 0.0 => Some(stated),
        stated => logged.or(stated),
    }
}
