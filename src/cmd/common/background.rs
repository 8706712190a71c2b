//! Starts a backfill that outlives a hook or the status line.

use std::process::{Child, Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::calendar::{HOUR, MINUTE};
use crate::home::{Home, changed_within};
use crate::os;

/// Counts what no hook saw, and makes the backup. None if it is not yet due.
pub fn backfill_hourly(home: &Home) -> Result<Option<Child>> {
    backfill(home, "catch-up.stamp", HOUR)
}

/// Migrates the ledger, and reads the logs again.
pub fn upgrade(home: &Home) -> Result<()> {
    backfill(home, "upgrade.stamp", MINUTE).map(drop)
}

fn backfill(home: &Home, stamp: &str, pause: i64) -> Result<Option<Child>> {
    if changed_within(&home.file(stamp), pause) {
        return Ok(None);
    }
    let start = || -> Result<Child> {
        home.open(stamp)?.set_modified(SystemTime::now())?;
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["backfill", "--background"])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Ok(os::spawn_in_own_group(&mut command)?)
    };
    start()
        .map(Some)
        .context("cannot start the background backfill")
}
