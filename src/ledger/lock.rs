//! The lock files. None is ever unlinked, and the system releases a lock when its holder dies.
//!
//! `fs2`'s methods are called by their full names, because `std` has methods of the same names.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Once;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fs2::FileExt;

use super::fault::Fault;
use crate::config::home::Home;
use crate::os;

const LEDGER: &str = "ledger.lock";
const BULK: &str = "locks/bulk";
const REBUILD: &str = "locks/rebuild";
const SESSION_LOCKS: u32 = 64;
const POLL: Duration = Duration::from_millis(1);
const COMMAND_WAIT: Duration = Duration::from_secs(60);
const SILENT_WAIT: Duration = Duration::from_millis(500);

/// How long to wait for other processes.
#[derive(Clone, Copy, PartialEq)]
pub enum Timeout {
    /// A minute for each step, and the user is told why nothing happens.
    Command,
    EachStep(Duration),
    Until(Instant),
}

impl Timeout {
    pub const NONE: Self = Self::EachStep(Duration::ZERO);

    /// Pauses before the next try of a step that began then, or tells that it is time to give up.
    /// `is_moving` tells whether other processes are committing, in which case the wait is not mentioned.
    pub(super) fn wait_on(self, began: Instant, is_moving: impl Fn() -> bool) -> bool {
        static TOLD: Once = Once::new();
        if self == Self::Command && began.elapsed() > SILENT_WAIT && !is_moving() {
            TOLD.call_once(|| {
                drop(writeln!(
                    io::stderr(),
                    "xptally: waiting for another process that holds the ledger"
                ))
            });
        }
        let deadline = match self {
            Self::Command => began + COMMAND_WAIT,
            Self::EachStep(wait) => began + wait,
            Self::Until(deadline) => deadline,
        };
        let go_on = Instant::now() < deadline;
        if go_on {
            std::thread::sleep(POLL);
        }
        go_on
    }
}

/// Locking needs no write access, so this also works in a read-only home.
fn open(home: &Home, name: &str) -> io::Result<File> {
    os::open_options()
        .read(true)
        .open(home.file(name))
        .or_else(|_| home.open(name))
}

/// Whether the lock was taken. A file system without locks lets everyone in.
fn taken(attempt: io::Result<()>) -> bool {
    !attempt.is_err_and(|error| error.kind() == fs2::lock_contended_error().kind())
}

fn retry(timeout: Timeout, mut attempt: impl FnMut() -> Result<bool>) -> Result<()> {
    let began = Instant::now();
    while !attempt()? {
        if !timeout.wait_on(began, || false) {
            return Err(Fault::Busy.into());
        }
    }
    Ok(())
}

/// Holds `ledger.lock` shared, having first run `create` under the exclusive lock if there is no ledger.
pub(super) fn share(
    home: &Home,
    timeout: Timeout,
    create: impl Fn() -> Result<()>,
) -> Result<Option<File>> {
    let exists = || home.ledger().exists();
    let file = match open(home, LEDGER) {
        Ok(file) => file,
        Err(_) if exists() => return Ok(None),
        Err(error) => {
            return Err(error).with_context(|| format!("cannot write in {}", home.dir.display()));
        }
    };
    // Never a blocking wait for the exclusive lock: whoever created the ledger first may then share it for hours.
    retry(timeout, || {
        if !exists() && taken(FileExt::try_lock_exclusive(&file)) {
            if !exists() {
                create()?;
            }
            // Windows does not turn an exclusive lock into a shared one.
            let _ = FileExt::unlock(&file);
        }
        let shared = taken(FileExt::try_lock_shared(&file)) && exists();
        if !shared {
            let _ = FileExt::unlock(&file);
        }
        Ok(shared)
    })?;
    Ok(Some(file))
}

/// Holds `ledger.lock` exclusively, so that no other process has the ledger open.
pub(super) fn exclude(home: &Home, timeout: Timeout) -> Result<File> {
    exclusive(home, LEDGER, timeout)
}

fn exclusive(home: &Home, name: &str, timeout: Timeout) -> Result<File> {
    let file =
        open(home, name).with_context(|| format!("cannot write in {}", home.dir.display()))?;
    retry(timeout, || Ok(taken(FileExt::try_lock_exclusive(&file))))?;
    Ok(file)
}

/// Keeps two processes from reading the same session at once. Fails only if another holds it past the deadline.
pub fn session(home: &Home, session: &str, deadline: Instant) -> Result<Option<File>> {
    let slot = session.bytes().fold(0_u32, |hash, byte| {
        hash.wrapping_mul(31).wrapping_add(byte.into())
    }) % SESSION_LOCKS;
    let Ok(file) = open(home, &format!("locks/{slot:02}")) else {
        return Ok(None);
    };
    retry(Timeout::Until(deadline), || {
        Ok(taken(FileExt::try_lock_exclusive(&file)))
    })?;
    Ok(Some(file))
}

pub(super) fn announce_bulk(home: &Home) -> Option<File> {
    open(home, BULK)
        .ok()
        .filter(|file| FileExt::lock_shared(file).is_ok())
}

pub(super) fn bulk_is_running(home: &Home) -> bool {
    is_held(home, BULK)
}

pub fn is_rebuilding(home: &Home) -> bool {
    is_held(home, REBUILD)
}

fn is_held(home: &Home, name: &str) -> bool {
    open(home, name).is_ok_and(|file| !taken(FileExt::try_lock_exclusive(&file)))
}

/// Held while the ledger is copied for a backup.
pub(super) fn copying(home: &Home, timeout: Timeout) -> Result<File> {
    exclusive(home, "locks/backup", timeout)
}

/// Held by the one process that writes in the shared folder. It keeps nobody else from the ledger.
pub fn sending(home: &Home) -> Result<File> {
    exclusive(home, "locks/sync", Timeout::EachStep(COMMAND_WAIT))
}

/// Held by the one process that reads the other machines' files.
pub fn receiving(home: &Home) -> Result<File> {
    exclusive(home, "locks/receive", Timeout::EachStep(COMMAND_WAIT))
}

pub(super) fn rebuilding(home: &Home) -> Result<File> {
    exclusive(home, REBUILD, Timeout::Command)
}
