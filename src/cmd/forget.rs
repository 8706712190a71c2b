//! `xptally forget`.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::common::backfill_first::{BackfillFirst, usual_plan};
use super::common::failure::WrongCall;
use super::common::output::Output;
use super::common::setup::set_up;
use crate::analysis::query::{NoMatch, lookup};
use crate::config::Config;
use crate::config::home::{Home, errorlog};
use crate::ingest::backfill::{self, BackfillPlan, BackfillSummary};
use crate::ledger::forget::{self, ForgetTarget, Removal};
use crate::ledger::{Ledger, Reader, Timeout};
use crate::model::session::{folder_and_ancestors, folder_name};
use crate::model::totals::Name;
use crate::os;
use crate::sync::{self, status::SyncStatus};
use crate::transcript::remote;
use crate::view;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").args(["project", "remote", "session", "machine"]))]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true).args(["project", "remote", "session", "machine", "undo"]))]
pub struct Args {
    /// All work in and under this folder, and in its worktrees: its path, or its last folders
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    project: Option<String>,
    /// All work in any clone of this remote: host/owner/name, its end, or its URL; host/owner takes all of an owner's
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    remote: Option<String>,
    /// One session: its id, or the start of it
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// All that another machine counted
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    machine: Option<String>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Count it again from the logs that are left; takes the full name, or with none undoes every forget
    #[arg(long)]
    undo: bool,
}

impl Args {
    /// As it was given, which may be short for several things or for none.
    fn target(&self) -> Option<ForgetTarget> {
        let project = self.project.as_deref().map(lookup::full_path);
        let remote = self.remote.as_deref().map(|given| {
            remote::of_url(given).unwrap_or_else(|| given.trim_matches('/').to_lowercase().into())
        });
        (project.map(ForgetTarget::Project))
            .or(remote.map(ForgetTarget::Remote))
            .or(self
                .session
                .as_deref()
                .map(|id| ForgetTarget::Session(id.into())))
            .or(self
                .machine
                .as_deref()
                .map(|name| ForgetTarget::Machine(name.into())))
    }
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let given = match args.target() {
        Some(given) if !args.undo => given,
        given => return undo(given.as_ref(), &home, &config, out),
    };
    let target = BackfillFirst::default().read(&home, &config, |ledger| {
        let target = full_target(&given, ledger, &home)?;
        let removal = Removal::of(ledger, &target)?;
        out.show(view::forget::preview(&removal, &forget::old_copies(&home)))?;
        Ok(target)
    })?;
    if !args.yes {
        ensure!(
            io::stdin().is_terminal(),
            WrongCall("nothing was forgotten: there is no terminal to ask on, so add --yes".into())
        );
        if !out.confirm("Go on?")? {
            return out.show(view::forget::declined());
        }
    }

    errorlog::clear(&home)?;
    home.clear_caches().context("cannot empty the cache")?;
    forget::forget(&home, &target)?;
    // Its transcripts get nameless cursors, so that no hook or doctor finds them unread.
    catch_up(&usual_plan(&home, &config))?;
    out.show(view::forget::done(&target))?;
    forget_in_shared_folder(&home, out)
}

/// The ledger is new, so this exchange replaces all of this machine's files there.
fn forget_in_shared_folder(home: &Home, out: &mut Output) -> Result<()> {
    let failed = "it is still in the shared folder, until a sync succeeds";
    let Some(outcome) = sync::exchange(home).context(failed)? else {
        return Ok(());
    };
    let (ledger, machine) = (Ledger::open(home, Timeout::Command)?, home.machine()?);
    let status = ledger.read(|reader| SyncStatus::of(reader, &machine))?;
    out.show(view::forget::shared_folder(&outcome, &status))
}

fn full_target(given: &ForgetTarget, ledger: &Reader, home: &Home) -> Result<ForgetTarget> {
    Ok(match given {
        ForgetTarget::Project(path) => ForgetTarget::Project(one_project(path, ledger)?),
        ForgetTarget::Remote(remote) => ForgetTarget::Remote(one_remote(remote, ledger)?),
        ForgetTarget::Session(id) => {
            ForgetTarget::Session(lookup::with_id(&ledger.sessions()?, id)?.name.clone())
        }
        ForgetTarget::Machine(name) => ForgetTarget::Machine(one_machine(name, ledger, home)?),
    })
}

/// One that has not been counted yet needs its full path, or must be a folder here.
fn one_project(given: &str, ledger: &Reader) -> Result<Name> {
    let path = Path::new(given);
    let not_counted = || match os::canonicalize(path) {
        Ok(real) if real.is_dir() => Some(folder_name(&real.to_string_lossy())),
        _ => path.has_root().then(|| given.into()),
    };
    let found = lookup::one_folder(&ledger.sessions()?, given)?.or_else(not_counted);
    let problem = || NoMatch::among("project", format!("the ledger has no project `{given}`"));
    let is_below_root = |folder: &Name| Path::new(&**folder).parent().is_some();
    Ok(found.filter(is_below_root).ok_or_else(problem)?)
}

fn one_remote(given: &str, ledger: &Reader) -> Result<Name> {
    let mut remotes = BTreeSet::from_iter(
        ledger
            .pull_requests()?
            .iter()
            .map(|link| link.body.remote()),
    );
    for session in ledger.sessions()? {
        remotes.extend(session.remote);
        remotes.extend(session.moves.into_iter().filter_map(|visit| visit.remote));
    }
    let is_named = |remote: &Name| folder_and_ancestors(remote).any(|name| name == given);
    if given.contains('/') && remotes.iter().any(is_named) {
        return Ok(given.into());
    }
    remotes.retain(|remote| remote.ends_with(&format!("/{given}")));
    // A host has a dot, so this is a full name, of a remote that has not been counted yet.
    let is_full = given
        .split_once('/')
        .is_some_and(|(host, _)| host.contains('.'));
    if remotes.is_empty() && is_full {
        return Ok(given.into());
    }
    only_one("remote", given, remotes)
}

fn one_machine(given: &str, ledger: &Reader, home: &Home) -> Result<Name> {
    let (machines, wanted) = (ledger.machine_names()?, given.to_lowercase());
    // Machines that share a name have their ids after it.
    let fits = |name: &&Name| {
        let name = name.to_lowercase();
        name == wanted || name.starts_with(&format!("{wanted} ("))
    };
    let name = only_one(
        "machine",
        given,
        machines.values().filter(fits).cloned().collect(),
    )?;
    ensure!(
        machines.get(&home.machine()?) != Some(&name),
        WrongCall(format!(
            "`{name}` is this machine; `xptally uninstall --purge` deletes its history"
        ))
    );
    Ok(name)
}

fn only_one(kind: &str, given: &str, found: BTreeSet<Name>) -> Result<Name> {
    match &Vec::from_iter(found)[..] {
        [one] => Ok(one.clone()),
        [] => bail!(NoMatch::among(
            kind,
            format!("the ledger has no {kind} `{given}`")
        )),
        several => bail!(NoMatch(format!(
            "`{given}` could be `{}`; give the full name",
            several.join("` or `")
        ))),
    }
}

fn undo(
    target: Option<&ForgetTarget>,
    home: &Home,
    config: &Config,
    out: &mut Output,
) -> Result<()> {
    ensure!(
        forget::undo(home, target)?,
        WrongCall(match target {
            Some(_) => "nothing was forgotten under that name; give it in full, or --undo alone for everything".into(),
            None => "nothing has been forgotten".into(),
        })
    );
    // Any session may have worked there for a while, so all transcripts are read again.
    let mut summary = catch_up(&BackfillPlan {
        rescan: true,
        ..usual_plan(home, config)
    })?;
    if let Some(outcome) = sync::exchange(home)? {
        summary.new_replies += outcome.received.new_replies;
        summary.added += outcome.received.tokens;
    }
    out.show(view::forget::undone(&summary))
}

fn catch_up(plan: &BackfillPlan) -> Result<BackfillSummary> {
    let mut ledger = Ledger::open(&plan.home, Timeout::Command)?;
    let summary = backfill::run(&mut ledger, plan, |_| {})?;
    ledger.close();
    Ok(summary)
}
