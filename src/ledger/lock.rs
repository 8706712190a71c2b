//! The lock files. None is ever unlinked, and the system releases a lock when its holder dies.
//!
//! `fs2`'s methods are called by their full names, because `std` has methods of the same names.

use std::fs::File;
use std::io;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fs2::FileExt;

use super::Fault;
use crate::home::Home;
use crate::os;

const LEDGER: &str = "ledger.lock";
const BULK: &str = "locks/bulk";
const SESSION_LOCKS: u32 = 64;
pub(super) const POLL: Duration = Duration::from_millis(1);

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

fn retry(deadline: Instant, mut attempt: impl FnMut() -> Result<bool>) -> Result<()> {
    while !attempt()? {
        if Instant::now() >= deadline {
            return Err(Fault::Busy.into());
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}

/// Holds `ledger.lock` shared, having first run `create` under the exclusive lock if there is no ledger.
pub(super) fn share(
    home: &Home,
    deadline: Instant,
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
    retry(deadline, || {
        if !exists() && taken(FileExt::try_lock_exclusive(&file)) && !exists() {
            create()?;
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
pub(super) fn exclude(home: &Home, deadline: Instant) -> Result<File> {
    let file =
        open(home, LEDGER).with_context(|| format!("cannot write in {}", home.dir.display()))?;
    retry(deadline, || Ok(taken(FileExt::try_lock_exclusive(&file))))?;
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
    retry(deadline, || Ok(taken(FileExt::try_lock_exclusive(&file))))?;
    Ok(Some(file))
}

pub(super) fn announce_bulk(home: &Home) -> Option<File> {
    open(home, BULK)
        .ok()
        .filter(|file| FileExt::lock_shared(file).is_ok())
}

pub(super) fn bulk_is_running(home: &Home) -> bool {
    open(home, BULK).is_ok_and(|file| !taken(FileExt::try_lock_exclusive(&file)))
}

/// None if another process is making a backup.
pub(super) fn backup(home: &Home) -> Option<File> {
    open(home, "locks/backup")
        .ok()
        .filter(|file| taken(FileExt::try_lock_exclusive(file)))
}
