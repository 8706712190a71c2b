//! Reads the payload, and never waits long for a writer that stalls.

use std::io::{self, IsTerminal, Read};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::os;

const LARGEST: usize = 16 << 20;
const STDIN_WAIT: Duration = Duration::from_millis(500);
/// A pipe's whole buffer, and more than `Stdin` would buffer out of sight of `poll`.
const READ: usize = 16 << 10;

/// All of stdin, or what has come when its writer stalls. A terminal gives nothing.
pub fn read() -> Result<Vec<u8>> {
    let mut stdin = io::stdin();
    let (mut bytes, mut size, mut chunk) = (Vec::new(), 0, [0; READ]);
    let deadline = Instant::now() + STDIN_WAIT;
    let is_terminal = stdin.is_terminal();
    while !is_terminal
        && Instant::now() < deadline
        && os::readable(&stdin, deadline.saturating_duration_since(Instant::now()))
    {
        let count = stdin.read(&mut chunk).context("cannot read stdin")?;
        if count == 0 {
            break;
        }
        size += count;
        if size <= LARGEST {
            bytes.extend_from_slice(&chunk[..count]);
        }
    }
    ensure!(
        size <= LARGEST,
        "the payload on stdin is larger than 16 MiB"
    );
    Ok(bytes)
}
