//! Starts `xptally background`, where its work is due.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::cmd::background::Task;
use crate::config::home::{CATCH_UP_STAMP, Home, changed_within};
use crate::ingest::first_count;
use crate::ledger::Ledger;
use crate::model::calendar::{HOUR, MINUTE};
use crate::os;
use crate::sync;

const POLL: Duration = Duration::from_millis(5);
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Counts what no hook saw. None if that is not yet due. A first count that was killed is due at once.
pub fn backfill_hourly(home: &Home) -> Result<Option<Child>> {
    let is_due =
        first_count::has_stopped(home) || !changed_within(&home.file(CATCH_UP_STAMP), HOUR);
    is_due.then(|| catch_up(home)).transpose()
}

/// Migrates a ledger of an older format: at once, and after a failure once a minute.
pub fn upgrade(home: &Home) -> Result<()> {
    let has_tried = home.read_small(CATCH_UP_STAMP).as_deref() == Some(VERSION);
    if !has_tried || !changed_within(&home.file(CATCH_UP_STAMP), MINUTE) {
        catch_up(home)?;
    }
    Ok(())
}

/// Exchanges with the user's other machines, if sync is on.
pub fn sync(home: &Home) -> Result<()> {
    if sync::remembered(home).is_some() {
        start(Task::Sync)?;
    }
    Ok(())
}

/// The same, but it waits until what is new has been sent, or until the deadline. A container that ends with the
/// client takes the job with it.
pub fn sync_at_end(home: &Home, ledger: &Ledger, deadline: Instant) -> Result<()> {
    if sync::remembered(home).is_none() {
        return Ok(());
    }
    let mut job = start(Task::Sync)?;
    while Instant::now() < deadline
        && job.try_wait()?.is_none()
        && ledger.read(sync::is_about_to_send)?
    {
        std::thread::sleep(POLL);
    }
    Ok(())
}

fn catch_up(home: &Home) -> Result<Child> {
    let stamped = home.open(CATCH_UP_STAMP).and_then(|mut stamp| {
        stamp.set_len(0)?;
        stamp.write_all(VERSION.as_bytes())
    });
    stamped.context("cannot start the background job")?;
    start(Task::CatchUp)
}

pub fn start(task: Task) -> Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["background", task.into()])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    os::spawn_in_own_group(&mut command).context("cannot start the background job")
}
