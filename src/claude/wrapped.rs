//! Runs the status line that the user had before ours. We wait for it as the client would have, unless it hangs, and
//! it ends with us if the client cancels the run.

use std::io::{Read, Write};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

use crate::os;

const LARGEST_OUTPUT: u64 = 64 << 10;
/// After it has ended, a child of its own may keep the pipe open.
const LAST_OUTPUT_WAIT: Duration = Duration::from_millis(200);
const POLL: Duration = Duration::from_millis(10);

pub struct Wrapped {
    child: Child,
    tree: os::ProcessTree,
    output: Receiver<Vec<u8>>,
    started: Instant,
}

impl Wrapped {
    /// Starts the user's own command, to run while we count.
    pub fn start(script: &str, payload: Vec<u8>) -> Result<Self> {
        let mut command = os::shell(script);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let (mut child, tree) =
            os::ProcessTree::spawn(&mut command).context("cannot start the wrapped status line")?;
        let (mut stdin, stdout) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .context("the wrapped status line has no pipes")?;
        let (sender, output) = mpsc::channel();
        thread::Builder::new().spawn(move || stdin.write_all(&payload))?;
        thread::Builder::new().spawn(move || {
            let (mut stdout, mut chunk) = (stdout.take(LARGEST_OUTPUT), [0; 4096]);
            while let Ok(count @ 1..) = stdout.read(&mut chunk) {
                let _ = sender.send(chunk[..count].to_vec());
            }
        })?;
        Ok(Self {
            child,
            tree,
            output,
            started: Instant::now(),
        })
    }

    /// What it printed, and what went wrong if anything did.
    pub fn finish(mut self, timeout: Duration) -> (String, Result<()>) {
        let mut bytes = Vec::new();
        let mut exit: Option<(ExitStatus, Instant)> = None;
        while self.started.elapsed() <= timeout {
            let chunk = self.output.recv_timeout(POLL);
            let is_closed = chunk == Err(RecvTimeoutError::Disconnected);
            bytes.extend(chunk.unwrap_or_default());
            let ended = || Some((self.child.try_wait().ok()??, Instant::now()));
            exit = exit.or_else(ended);
            match exit {
                Some((_, at)) if is_closed || at.elapsed() > LAST_OUTPUT_WAIT => break,
                None if is_closed => thread::sleep(Duration::from_micros(200)),
                _ => {}
            }
        }
        let text = String::from_utf8_lossy(&bytes).trim_end().to_owned();
        let Some((status, _)) = exit else {
            self.tree.kill();
            let error = anyhow!(
                "the wrapped status line took over {} ms; raise wrapped_timeout_ms in config.toml",
                timeout.as_millis()
            );
            return (text, Err(error));
        };
        // It may have left a child behind on purpose, to fill a cache for its next run.
        self.tree.release();
        if status.success() {
            (text, Ok(()))
        } else {
            (
                text,
                Err(anyhow!("the wrapped status line failed ({status})")),
            )
        }
    }
}
