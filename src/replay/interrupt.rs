//! Ctrl-C, which reaches the client too. Noting it tells a client that was stopped from one that failed.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

/// The same on Linux, macOS and Windows.
const SIGINT: c_int = 2;

static HAS_COME: AtomicBool = AtomicBool::new(false);

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

unsafe extern "C" {
    /// Of standard C, which every system's runtime has.
    fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
}

/// From now on Ctrl-C does not end this process, but makes [`check`] fail.
pub fn watch() {
    extern "C" fn note(_: c_int) {
        HAS_COME.store(true, Ordering::SeqCst);
    }
    // SAFETY: the handler only stores to an atomic, which is allowed in signal context.
    unsafe { signal(SIGINT, note) };
}

pub fn check() -> Result<(), Interrupted> {
    if HAS_COME.load(Ordering::SeqCst) {
        return Err(Interrupted);
    }
    Ok(())
}
