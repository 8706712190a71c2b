//! `xptally sync`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::common::backfill_first::BackfillFirst;
use super::common::failure::{WrongCall, wrong_call};
use super::common::output::{Output, warn};
use super::common::setup::set_up;
use super::common::silent::Silent;
use crate::config::home::Home;
use crate::ledger::{Ledger, Timeout};
use crate::model::level::Level;
use crate::os::{self, text};
use crate::sync::status::SyncStatus;
use crate::sync::{self, SyncOutcome};
use crate::view::messages::greeting;
use crate::view::number::{counted, exact};

const UNREAD_SHOWN: usize = 5;
const WHAT_GOES_THERE: &str = "\
Into it go your counts and their times, the ids of sessions, the paths of your
projects, and the names of machines, remotes, branches, models, tools and hooks.
Titles and all other text of your conversations stay out. Anyone who can read
the folder can read the rest.
Run the same command on your other machines. From now on, each session's start
and end exchange what is new.
";

#[derive(clap::Args)]
pub struct Args {
    /// A folder that Dropbox, iCloud, Syncthing or a network share keeps in step; it is remembered
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Stop exchanging; what has been counted stays
    #[arg(long, conflicts_with = "folder")]
    off: bool,
    /// How a session's start and end run it: errors go to the doctor
    #[arg(long, hide = true)]
    background: bool,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    if args.background {
        return sync::exchange(&Silent::begin("sync", None)?.home).map(drop);
    }
    let (home, config) = set_up(out)?;
    if args.off {
        return switch_off(&home, out);
    }
    if let Some(folder) = &args.folder {
        switch_on(&home, &os::expand_tilde(folder), out)?;
    }
    let is_off =
        || WrongCall("sync is off; `xptally sync DIR` names the folder to share through".into());
    ensure!(sync::remembered(&home).is_some(), is_off());
    BackfillFirst::default().open(&home, &config, |_| Ok(()))?;
    let outcome = sync::exchange(&home)?.context(is_off())?;
    report(&home, &outcome, out)
}

fn switch_on(home: &Home, named: &Path, out: &mut Output) -> Result<()> {
    let word = named.to_string_lossy();
    ensure!(
        word.contains(std::path::is_separator) || named.exists(),
        WrongCall(format!(
            "there is no folder `{word}` here; `xptally sync ./{word}` makes it, \
             `xptally sync --off` stops syncing, and `xptally doctor` shows how it is going"
        ))
    );
    let folder = std::path::absolute(named)?;
    ensure!(
        !home.dir.starts_with(&folder),
        WrongCall(format!(
            "the ledger lies in {}, and must not be shared itself; name another folder",
            folder.display()
        ))
    );
    let folder = sync::prepare_folder(&folder).map_err(wrong_call)?;
    let earlier = sync::remembered(home);
    sync::switch_on(home, &folder)?;
    if let Some(earlier) = earlier.filter(|earlier| *earlier != folder) {
        out.say(format!("Sync no longer uses {}.", earlier.display()))?;
        say_what_stays(home, &earlier, out)?;
    }
    out.say(format!(
        "This machine now shares its history through {}.",
        folder.display()
    ))?;
    out.write(WHAT_GOES_THERE)?;
    Ok(out.writer.flush()?)
}

fn switch_off(home: &Home, out: &mut Output) -> Result<()> {
    let Some(folder) = sync::remembered(home) else {
        return out.say("Sync is off already.");
    };
    sync::switch_off(home)?;
    out.say("Sync is off. The history that came from your other machines stays.")?;
    say_what_stays(home, &folder, out)
}

fn say_what_stays(home: &Home, folder: &Path, out: &mut Output) -> Result<()> {
    out.say(
        "This machine's files stay in that folder, where `xptally forget` no longer reaches them.",
    )?;
    out.say(format!(
        "To remove them, delete {}.",
        folder.join(sync::subfolder_of(&home.machine()?)).display()
    ))
}

fn report(home: &Home, outcome: &SyncOutcome, out: &mut Output) -> Result<()> {
    let (ledger, machine) = (Ledger::open(home, Timeout::Command)?, home.machine()?);
    let (status, xp) =
        ledger.read(|reader| Ok((SyncStatus::of(reader, &machine)?, reader.lifetime()?.xp())))?;
    let unread: Vec<_> = status
        .machines
        .iter()
        .flat_map(|machine| &machine.unread)
        .collect();
    for (file, problem) in unread.iter().take(UNREAD_SHOWN) {
        warn(&format!(
            "xptally: {}\n",
            text::escape(&format!("{file} is left for later: {problem}"))
        ));
    }
    if unread.len() > UNREAD_SHOWN {
        warn(&format!(
            "xptally: so are {} more\n",
            unread.len() - UNREAD_SHOWN
        ));
    }
    out.say(exchanged(outcome, &status))?;
    out.write(greeting(Level::at(xp), false, out.style) + "\n")
}

fn exchanged(outcome: &SyncOutcome, status: &SyncStatus) -> String {
    let machines = status.machines.iter();
    let senders = machines.filter(|machine| outcome.senders.contains(&machine.id));
    let senders = Vec::from_iter(senders.map(|machine| &*machine.name));
    let received = if !senders.is_empty() {
        format!(
            "Received {}, +{} XP, from {}.",
            counted(outcome.received.new_replies, "new reply"),
            exact(outcome.received.tokens.xp()),
            senders.join(", ")
        )
    } else if status.others().is_empty() {
        "No other machine has written there yet.".into()
    } else if outcome.sent_replies == 0 {
        return "Nothing is new: no replies were sent or received.".into();
    } else {
        "Received no new replies.".into()
    };
    format!(
        "Sent {}. {received}",
        counted(outcome.sent_replies, "reply")
    )
}
