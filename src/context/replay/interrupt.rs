//! Ctrl-C, which reaches the client too. Noting it tells a client that was stopped from one that failed.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::SIGINT;

static HAS_COME: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// From now on Ctrl-C does not end this process, but makes [`check`] fail.
pub fn watch() -> io::Result<()> {
    signal_hook::flag::register(SIGINT, Arc::clone(&HAS_COME)).map(drop)
}

pub fn check() -> Result<(), Interrupted> {
    if HAS_COME.load(Ordering::SeqCst) {
        return Err(Interrupted);
    }
    Ok(())
}
