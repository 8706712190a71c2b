//! Reads the payload, and never waits long for a writer that stalls or leaves the pipe open.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::os::{self, text};
use crate::transcript::json::Json;

const LARGEST: usize = 16 << 20;
const STDIN_WAIT: Duration = Duration::from_millis(500);

/// Stdin up to its end, a whole payload, or a stall. A terminal gives nothing.
pub fn read() -> Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        return Ok(Vec::new());
    }
    let (bytes, size) = read_until(Instant::now() + STDIN_WAIT).context("cannot read stdin")?;
    ensure!(
        size <= LARGEST,
        "the payload on stdin is larger than 16 MiB"
    );
    Ok(bytes)
}

/// What was kept, and how much came. Too large a payload is still read, for its writer's sake.
fn read_until(deadline: Instant) -> io::Result<(Vec<u8>, usize)> {
    let mut stdin = os::TimedStdin::open()?;
    let (mut bytes, mut size) = (Vec::new(), 0);
    loop {
        let mut count = stdin.read(&mut bytes, Duration::ZERO)?;
        if count.is_none() && !is_whole(&bytes) {
            let wait = deadline.saturating_duration_since(Instant::now());
            count = stdin.read(&mut bytes, wait)?;
        }
        size += count.unwrap_or(0);
        bytes.truncate(LARGEST);
        if matches!(count, None | Some(0)) || Instant::now() >= deadline {
            return Ok((bytes, size));
        }
    }
}

fn is_whole(bytes: &[u8]) -> bool {
    let bytes = text::without_mark(bytes).trim_ascii();
    bytes.ends_with(b"}") && Json::parse(bytes).is_some()
}
