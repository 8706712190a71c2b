//! Starts the work that outlives a hook or the status line.

use std::process::{Child, Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::config::home::{Home, changed_within};
use crate::ingest::first_count;
use crate::model::calendar::{HOUR, MINUTE};
use crate::os;
use crate::sync;

/// Counts what no hook saw, and makes the backup. None if it is not yet due. A first count that was killed is due at once.
pub fn backfill_hourly(home: &Home) -> Result<Option<Child>> {
    let pause = if first_count::has_stopped(home) {
        0
    } else {
        HOUR
    };
    backfill(home, "catch-up.stamp", pause)
}

/// Migrates the ledger, and reads the logs again.
pub fn upgrade(home: &Home) -> Result<()> {
    backfill(home, "upgrade.stamp", MINUTE).map(drop)
}

/// Exchanges with the user's other machines, if sync is on.
pub fn sync(home: &Home) -> Result<()> {
    if sync::remembered(home).is_some() {
        start("sync").context("cannot start the background sync")?;
    }
    Ok(())
}

/// Empties the ledger's long log.
pub fn checkpoint() -> Result<()> {
    start("hook").context("cannot start the background checkpoint")?;
    Ok(())
}

fn backfill(home: &Home, stamp: &str, pause: i64) -> Result<Option<Child>> {
    if changed_within(&home.file(stamp), pause) {
        return Ok(None);
    }
    let stamp_and_start = || -> Result<Child> {
        home.open(stamp)?.set_modified(SystemTime::now())?;
        start("backfill")
    };
    stamp_and_start()
        .map(Some)
        .context("cannot start the background backfill")
}

fn start(verb: &str) -> Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args([verb, "--background"])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    Ok(os::spawn_in_own_group(&mut command)?)
}
