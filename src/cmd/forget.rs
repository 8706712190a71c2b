//! `xptally forget`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::common::backfill_first::{BackfillFirst, usual_plan};
use super::common::failure::WrongCall;
use super::common::output::{Output, confirm};
use super::common::setup::set_up;
use crate::config::Config;
use crate::config::home::Home;
use crate::config::home::errorlog;
use crate::ingest::backfill::{self, BackfillSummary};
use crate::ledger::forget::{self, Named};
use crate::ledger::{FolderVisit, Ledger, Reader, SessionEntry, Timeout};
use crate::model::session::{folder_and_ancestors, folder_name};
use crate::model::totals::Name;
use crate::os;
use crate::sync::{self, status::SyncStatus};
use crate::view::number::{counted, exact};

const PROJECTS_LISTED: usize = 10;
const PROJECTS_OFFERED: usize = 3;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true).args(["project", "session", "undo"]))]
pub struct Args {
    /// All sessions in and under this folder, and in its worktrees: its path, or its last folders
    #[arg(long, value_name = "PATH", conflicts_with = "session", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    project: Option<String>,
    /// One session: its id, or the start of it
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Count it again from the logs that are left; takes the full path or id, or with neither undoes every forget
    #[arg(long)]
    undo: bool,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    if args.undo {
        return undo(args, &home, &config, out);
    }
    let (all, named, moved) = BackfillFirst::default().read(&home, &config, |reader| {
        let all = reader.sessions()?;
        let named = match (&args.project, &args.session) {
            (Some(project), _) => Named::Project(one_project(&all, project)?),
            (None, session) => {
                Named::Session(one_session(&all, session.as_deref().unwrap_or_default())?)
            }
        };
        let moved = Moved::of(reader, &all, &named)?;
        Ok((all, named, moved))
    })?;
    let going: Vec<&SessionEntry> = all
        .iter()
        .filter(|session| belongs(session, &named))
        .collect();
    preview(&named, &going, &moved, &home, out)?;
    if !args.yes && !confirmed(out)? {
        return out.say("Nothing was forgotten.");
    }

    errorlog::clear(&home)?;
    home.clear_caches().context("cannot empty the cache")?;
    let sessions: Vec<Name> = going.iter().map(|session| session.name.clone()).collect();
    forget::forget(&home, &named, &sessions)?;
    // Its transcripts get nameless cursors, so that no hook or doctor finds them unread.
    catch_up(&home, &config)?;
    let (flag, name) = match &named {
        Named::Project(path) => ("--project", path),
        Named::Session(id) => ("--session", id),
    };
    out.say("Forgotten. Its transcripts, earlier exports, and folders that sync used earlier are yours to delete.")?;
    let shared = forget_in_shared_folder(&home, out);
    out.say(format!(
        "To count it again from its transcripts: xptally forget --undo {flag} {}",
        shlex::try_quote(name)?
    ))?;
    shared
}

/// The ledger is new, so this exchange replaces all of this machine's files there.
fn forget_in_shared_folder(home: &Home, out: &mut Output) -> Result<()> {
    let failed = "it is still in the shared folder, until a sync succeeds";
    if sync::exchange(home).context(failed)?.is_none() {
        return Ok(());
    }
    let (ledger, machine) = (Ledger::open(home, Timeout::Command)?, home.machine()?);
    let status = ledger.read(|reader| SyncStatus::of(reader, &machine))?;
    let own = status.machines.iter().filter(|machine| machine.is_this);
    match own.flat_map(|machine| &machine.unread).next() {
        Some((file, problem)) => out.say(format!(
            "It may still be in the shared folder's {file}, which cannot be read: {problem}."
        )),
        None => out.say("It is gone from this machine's files in the shared folder too."),
    }?;
    match &status.others()[..] {
        [] => Ok(()),
        others => out.say(format!(
            "These machines may still hold it, until you forget it there too: {}.",
            others.join(", ")
        )),
    }
}

fn folders(session: &SessionEntry) -> impl Iterator<Item = &str> {
    let project = session.known.project.as_ref().map(|project| &project.path);
    project
        .into_iter()
        .chain(&session.repository)
        .flat_map(|folder| folder_and_ancestors(folder))
}

/// Where it went by `/cd`.
fn later_folders(session: &SessionEntry) -> impl Iterator<Item = &str> {
    session.moves.iter().flat_map(folders_of_stay)
}

fn folders_of_stay(stay: &FolderVisit) -> impl Iterator<Item = &str> {
    folder_and_ancestors(&stay.project).chain(folder_and_ancestors(&stay.repository))
}

/// The replies that go although they were not made where their session began.
#[derive(Default)]
struct Moved {
    /// Those that other sessions made in the project.
    replies_in: i64,
    xp_in: i64,
    /// Those that its own sessions made elsewhere, by folder.
    replies_out: BTreeMap<Name, i64>,
}

impl Moved {
    fn of(reader: &Reader, all: &[SessionEntry], named: &Named) -> Result<Self> {
        let mut moved = Self::default();
        let Named::Project(path) = named else {
            return Ok(moved);
        };
        let movers = all.iter().filter(|session| !session.moves.is_empty());
        let movers: foldhash::HashMap<_, _> = movers.map(|session| (session.id, session)).collect();
        for (id, at, xp) in reader.replies_in(&Vec::from_iter(movers.keys().copied()))? {
            let Some(stay) = movers[&id].place_at(at) else {
                continue;
            };
            let is_there = folders_of_stay(&stay).any(|folder| folder == &**path);
            match (belongs(movers[&id], named), is_there) {
                (false, true) => {
                    moved.replies_in += 1;
                    moved.xp_in += xp;
                }
                (true, false) => *moved.replies_out.entry(stay.project).or_default() += 1,
                _ => {}
            }
        }
        Ok(moved)
    }
}

fn belongs(session: &SessionEntry, named: &Named) -> bool {
    match named {
        Named::Project(path) => folders(session).any(|folder| folder == &**path),
        Named::Session(id) => session.name == *id,
    }
}

/// `.` and `../app` name folders here; the ledger knows projects by their full paths.
fn full_path(project: &str) -> Name {
    let dotted =
        Some(Path::new(project)).filter(|path| path.starts_with(".") || path.starts_with(".."));
    match dotted.and_then(|path| os::canonicalize(path).ok()) {
        Some(path) => folder_name(&path.to_string_lossy()),
        None => folder_name(project.trim_end_matches(['/', '\\'])),
    }
}

/// Unlike a report, this takes no part of a folder's name, and never several folders.
fn one_project(all: &[SessionEntry], project: &str) -> Result<Name> {
    let wanted = full_path(project);
    let is_named = |folder: &&str| {
        let before = folder.strip_suffix(&*wanted);
        before.is_some_and(|before| before.is_empty() || before.ends_with(['/', '\\']))
    };
    let found: BTreeSet<&str> = all
        .iter()
        .flat_map(|session| folders(session).chain(later_folders(session)))
        .filter(is_named)
        .collect();
    match Vec::from_iter(found)[..] {
        [one] if !wanted.is_empty() => Ok(one.into()),
        [] | [_] => bail!(WrongCall(format!(
            "the ledger has no project `{project}`; `xptally report --by project` lists them"
        ))),
        ref several if several.contains(&&*wanted) => Ok(wanted),
        ref several if several.len() > PROJECTS_OFFERED => bail!(WrongCall(format!(
            "`{project}` could be {} folders, such as {}; give the full path",
            several.len(),
            several[0]
        ))),
        ref several => bail!(WrongCall(format!(
            "`{project}` could be {}; give the full path",
            several.join(" or ")
        ))),
    }
}

fn one_session(all: &[SessionEntry], id: &str) -> Result<Name> {
    let found: Vec<&Name> = all
        .iter()
        .map(|session| &session.name)
        .filter(|name| name.starts_with(id))
        .collect();
    match found[..] {
        [one] => Ok(one.clone()),
        [] => bail!(WrongCall(format!(
            "the ledger has no session `{id}`; `xptally report --by session` lists them"
        ))),
        _ if found.iter().any(|name| &***name == id) => Ok(id.into()),
        _ => bail!(WrongCall(format!(
            "{} sessions begin with `{id}`",
            found.len()
        ))),
    }
}

fn preview(
    named: &Named,
    going: &[&SessionEntry],
    moved: &Moved,
    home: &Home,
    out: &mut Output,
) -> Result<()> {
    let (Named::Project(name) | Named::Session(name)) = named;
    let sessions = match going.len() {
        0 => String::new(),
        count => counted(count as i64, "session") + ", ",
    };
    let replies: i64 = going.iter().map(|session| session.replies).sum();
    let xp: i64 = going.iter().map(|session| session.tokens.xp()).sum();
    out.say(format!(
        "This removes {name} for good: {sessions}{}, {} XP.",
        counted(replies + moved.replies_in, "reply"),
        exact(xp + moved.xp_in)
    ))?;
    let projects: BTreeSet<&Name> = going
        .iter()
        .flat_map(|session| &session.known.project)
        .map(|project| &project.path)
        .collect();
    for project in projects.iter().take(PROJECTS_LISTED) {
        out.say(format!("  in {project}"))?;
    }
    if projects.len() > PROJECTS_LISTED {
        out.say(format!(
            "  and in {} more folders",
            projects.len() - PROJECTS_LISTED
        ))?;
    }
    if moved.replies_in > 0 {
        out.say(format!(
            "That includes {} made there after a /cd from another project. The rest of such a session stays.",
            counted(moved.replies_in, "reply")
        ))?;
    }
    for (folder, &replies) in &moved.replies_out {
        out.say(format!(
            "That includes {} made in {folder} after a /cd, because a session that began in {name} goes as a whole.",
            counted(replies, "reply")
        ))?;
    }
    if let Named::Project(_) = named {
        out.say("Later sessions there will not be counted either.")?;
    }
    out.say("The backups are made anew, and the error log is emptied.")?;
    forget::old_copies(home)
        .iter()
        .try_for_each(|path| out.say(format!("This older copy is deleted: {}", path.display())))
}

fn confirmed(out: &mut Output) -> Result<bool> {
    ensure!(
        io::stdin().is_terminal(),
        WrongCall("nothing was forgotten: there is no terminal to ask on, so add --yes".into())
    );
    out.writer.flush()?;
    Ok(confirm("Go on?"))
}

fn undo(args: &Args, home: &Home, config: &Config, out: &mut Output) -> Result<()> {
    let project = args
        .project
        .as_deref()
        .map(|project| Named::Project(full_path(project)));
    let named = project.or_else(|| args.session.as_deref().map(|id| Named::Session(id.into())));
    ensure!(
        forget::lift(home, named.as_ref())?,
        WrongCall(match named {
            Some(_) => "nothing was forgotten under that name; give the full path or id, or --undo alone for everything".into(),
            None => "nothing has been forgotten".into(),
        })
    );
    let mut summary = catch_up(home, config)?;
    if let Some(outcome) = sync::exchange(home)? {
        summary.new_replies += outcome.received.new_replies;
        summary.added += outcome.received.tokens;
    }
    out.say(format!(
        "Counted again: {}, +{} XP.",
        counted(summary.new_replies, "reply"),
        exact(summary.added.xp())
    ))
}

fn catch_up(home: &Home, config: &Config) -> Result<BackfillSummary> {
    let mut ledger = Ledger::open(home, Timeout::Command)?;
    let summary = backfill::run(&mut ledger, &usual_plan(home, config), |_| {})?;
    ledger.close();
    Ok(summary)
}
