//! `xptally statusline`: counts what the session gained, and prints the badge.

mod branch;
mod readings;
mod reftable;
mod zone;

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use once_cell::unsync::Lazy;

use crate::calendar::{self, Calendar, Day, HOUR, QUARTER_HOUR, Window};
use crate::claude::context_window::ContextWindow;
use crate::claude::payload::Payload;
use crate::claude::status_command::StatusCommand;
use crate::claude::stdin;
use crate::claude::wrapped::Wrapped;
use crate::cmd::common::background;
use crate::cmd::common::output::{client_paint, is_east_asian};
use crate::cmd::common::silent::{Silent, account, print};
use crate::config::segment::Segment;
use crate::game::streak::{self, Run};
use crate::ingest::live::Live;
use crate::ledger::{Fault, Ledger, Patience, Reader, SessionId};
use crate::model::level::Level;
use crate::news::told::Told;
use crate::text::escape;
use crate::transcript::lines::Budget;
use crate::view::badge::{Badge, ContextUse, LimitUse, Notice};

const READING: Duration = Duration::from_millis(100);
const PATIENCE: Patience = Patience::EachStep(Duration::from_millis(25));
/// The client shows this many cells fewer than `COLUMNS`.
const CLIENT_MARGIN: usize = 4;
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
    let mut paint = client_paint(&silent.config);
    paint.width = paint.width.saturating_sub(CLIENT_MARGIN).max(1);
    let cwd = payload.cwd.as_deref();

    let mut badge = Badge {
        context: payload
            .context_percent
            .map(|percent| context_use(percent, &silent)),
        model: payload.model.clone(),
        cost_usd: payload.cost_usd,
        limits: payload
            .limits
            .iter()
            .map(|&limit| LimitUse {
                limit,
                full_at: None,
            })
            .collect(),
        cache: payload.cache,
        folder: cwd.map(|cwd| {
            cwd.file_name()
                .unwrap_or(cwd.as_os_str())
                .to_string_lossy()
                .into_owned()
        }),
        branch: cwd
            .filter(|_| segments.contains(&Segment::Branch))
            .and_then(branch::of),
        unknown_segments,
        is_east_asian: is_east_asian(),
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
        segments.clone_from(&silent.config.segments);
    }
    (segments, unknown)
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
    let path = silent.transcript(payload);
    let (outcome, notice) = silent.catch_up(&live, &ledger, path.clone());
    badge.notice = notice;
    if let Some(Notice::Unusable(_)) = notice {
        return Ok(Some(ledger));
    }
    badge.working = outcome
        .activity
        .is_working(badge.now, outcome.subagent_wrote);

    let id = session.map(SessionId::of);
    let (standing, noted, lifetime_told, streak) = ledger.read(|reader| {
        let told: Told = reader.told(SessionId::LIFETIME)?;
        let streak = fill_in_lifetime(reader, segments, &told, badge)?;
        let of_session = id.map(|id| reader.told::<Told>(id)).transpose()?;
        let noted = of_session.and_then(|told| told.window);
        Ok((
            id.map(|id| reader.standing(id)).transpose()?,
            noted,
            told,
            streak,
        ))
    })?;
    if streak.is_some() && notice.is_none() {
        silent.logged(ledger.write(|writer| {
            writer.tell(SessionId::LIFETIME, |told: &mut Told| told.streak = streak)
        }));
    }
    if !payload.limits.is_empty() || !lifetime_told.limits.is_empty() {
        let stated = readings::Stated {
            account: account(path.as_deref()),
            limits: &payload.limits,
            // A transcript that is not read to its end would date the figures too early.
            at: outcome.activity.last_reply.filter(|_| !outcome.behind),
            now: badge.now,
        };
        let mut trails = lifetime_told.limits;
        silent.logged(stated.keep(&ledger, &mut trails));
        badge.limits = stated.latest(&trails);
    }
    let window = ContextWindow::latest(payload.window, noted);
    // After a resume the client says 0% until its next request.
    let stated = payload.context_percent.filter(|&percent| percent > 0.0);
    let logged = payload
        .window
        .and(window)
        .and_then(|window| window.percent(outcome.activity.context));
    badge.context = stated
        .or(logged)
        .or(payload.context_percent)
        .map(|percent| context_use(percent, silent));
    if let Some(id) = id
        && window != noted
        && outcome.found
        && notice.is_none()
    {
        silent
            .logged(ledger.write(|writer| writer.tell(id, |told: &mut Told| told.window = window)));
    }
    badge.session = standing.map(|standing| standing.totals);
    Ok(Some(ledger))
}

/// Returns the streak's run if it should be kept.
fn fill_in_lifetime(
    reader: &Reader,
    segments: &[Segment],
    told: &Told,
    badge: &mut Badge,
) -> Result<Option<Run>> {
    let (lifetime, now) = (reader.lifetime()?, badge.now);
    badge.level = Some(Level::at(lifetime.xp()));
    let calendar = Lazy::new(|| Calendar::new(zone::of_system(), now));
    if segments.contains(&Segment::Today) {
        let today = Some(Day::Ago(0));
        badge.today = Some(reader.xp_in(calendar.window(today, today))?);
    }
    if segments.contains(&Segment::Burn) {
        // The totals are kept by quarter-hour, so the last hour is widened to begin with one.
        let from = now - HOUR - now.rem_euclid(QUARTER_HOUR);
        let xp = reader.xp_in(Window {
            from: Some(from),
            to: Some(now + 1),
        })?;
        badge.burn = Some((xp as f64 * HOUR as f64 / (now - from) as f64) as i64);
    }
    if !segments.contains(&Segment::Streak) {
        return Ok(None);
    }
    let streak = streak::current(reader, &calendar, told.streak, lifetime.replies)?;
    badge.streak = Some(streak.days);
    Ok(streak.to_keep)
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
