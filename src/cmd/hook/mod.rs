//! `xptally hook`: counts what the session gained, and tells the user what is new.

mod guard;
mod running;
mod slash;
mod start;
mod step;
mod stop;
mod tell;

use std::time::Instant;

use anyhow::Result;

use crate::claude::output::{self, HookOutput};
use crate::claude::payload::{HookEvent, Payload};
use crate::claude::stdin;
use crate::cmd::background::Task;
use crate::cmd::common::background;
use crate::cmd::common::output::client_paint;
use crate::cmd::common::silent::{Silent, print};
use crate::config::ShowWhen;
use crate::ledger::{Fault, Ledger, Timeout};
use crate::view::badge::Notice;
use crate::view::messages;
use running::{Hook, LAST_REPLY_WAIT, POLL, SESSION_END_WAIT, WAITING};

pub fn run(runner: slash::Runner) {
    let started = Instant::now();
    let Ok(silent) = Silent::begin("hook", None) else {
        return;
    };
    let Some(payload) = silent.logged(stdin::read().and_then(|stdin| Payload::parse(&stdin)))
    else {
        return;
    };
    let style = client_paint(&silent.config);
    let when = match &payload.event {
        HookEvent::Command { name, arguments } => {
            return slash::answer(name, arguments, &silent, &payload, runner)
                .iter()
                .for_each(|text| print(&output::command_answer(text)));
        }
        HookEvent::ModuleStart => return print(&output::config_path(&silent.home.config)),
        HookEvent::OwnPrompt => return,
        HookEvent::Step(_) if !step::is_due(&silent, &payload) => return,
        HookEvent::PreCompact => return guard::guide_compaction(&silent),
        HookEvent::SideCallStop => return guard::note_summary(&silent, &payload),
        HookEvent::SubagentStart => return guard::brief_agent(&silent, &payload),
        HookEvent::SessionStart { .. } => silent.config.greeting,
        HookEvent::Stop => silent.config.summary,
        HookEvent::Other if payload.session.is_none() => return,
        HookEvent::Other | HookEvent::Step(_) => ShowWhen::Never,
    };
    let mut ledger = None;
    let said = open(&silent, started).and_then(|opened| {
        let hook = Hook {
            silent: &silent,
            payload: &payload,
            ledger: ledger.insert(opened),
            started,
            style,
        };
        handle(&hook)
    });
    let mut said = said.unwrap_or_else(|error| match silent.notice(&error) {
        notice @ (Notice::Unusable(_) | Notice::NotCounting) if when != ShowWhen::Never => {
            HookOutput::saying(notice.alone(style))
        }
        _ => HookOutput::default(),
    });
    let is_start = payload.event
        == HookEvent::SessionStart {
            after_compaction: false,
        };
    if is_start {
        let faults = silent.config_faults.iter();
        said.lines
            .extend(faults.map(|fault| messages::config_fault(fault, style)));
    }
    if let Some(names) = guard::names_for_model(&silent, &payload) {
        said.context = Some(("SessionStart", names));
    }
    said.to_json().iter().for_each(|json| print(json));
    let is_end = payload.event == HookEvent::Other;
    if let Some(ledger) = ledger.as_ref().filter(|_| is_end) {
        let deadline = started + SESSION_END_WAIT;
        silent.logged(background::sync_at_end(&silent.home, ledger, deadline));
    } else if is_start || is_end {
        silent.logged(background::sync(&silent.home));
    }
    // Emptying the log waits for the disk, and the client drops the words of a hook that passes its timeout.
    if ledger.is_some_and(|ledger| ledger.has_long_log()) {
        silent.logged(background::start(Task::Checkpoint));
    }
}

/// A ledger of an older format is left to a detached run, which a small one does not keep waiting.
fn open(silent: &Silent, started: Instant) -> Result<Ledger> {
    loop {
        match Ledger::open(&silent.home, Timeout::Until(started + WAITING)) {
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

fn handle(hook: &Hook) -> Result<HookOutput> {
    let session = hook.payload.session.as_deref();
    match (&hook.payload.event, session) {
        (&HookEvent::SessionStart { after_compaction }, _) => hook.start(session, after_compaction),
        (HookEvent::Stop, Some(session)) => hook.stop(session),
        (HookEvent::Step(step), Some(session)) => hook.step(session, step),
        (_, Some(session)) => {
            hook.catch_up(session, hook.silent.transcript(hook.payload), true);
            Ok(HookOutput::default())
        }
        (_, None) => Ok(HookOutput::default()),
    }
}
