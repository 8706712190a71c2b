//! One headless session of the client, spoken to in its stream of JSON lines.
//!
//! All questions go to one process. Resuming for each would run the SessionStart hooks again, which no real session
//! does.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::interrupt;
use super::plan::{Condition, ReplayPlan};
use crate::model::totals::Tokens;
use crate::os;

pub const FLAGS: [&str; 6] = [
    "-p",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
];
const POLL: Duration = Duration::from_millis(20);
/// After Ctrl-C the client has this long to end what it started.
const GRACE: Duration = Duration::from_secs(2);
const STDERR_SHOWN: u64 = 1000;

/// What the client said of a session.
#[derive(Default)]
pub struct ClientSession {
    pub id: String,
    pub answers: Vec<String>,
    /// The client's own totals, with subagents and side calls. None if it gave none.
    pub tokens: Option<Tokens>,
    pub denied_tool_calls: usize,
}

/// Asks the plan's questions in one fresh session, and calls `asking` with each one's number.
pub fn converse(
    plan: &ReplayPlan,
    condition: &Condition,
    asking: impl Fn(usize),
) -> Result<ClientSession> {
    interrupt::check()?;
    let mut stderr = tempfile::tempfile().context("cannot make a temporary file")?;
    let mut client = RunningClient::start(&plan.client, condition, stderr.try_clone()?.into())?;
    let session = client.converse(plan, asking);
    if let Err(interrupted) = interrupt::check() {
        client.wait_until(Instant::now() + GRACE);
        return Err(interrupted.into());
    }
    session.map_err(|error| {
        let mut said = Vec::new();
        let _ = stderr
            .rewind()
            .and_then(|()| stderr.take(STDERR_SHOWN).read_to_end(&mut said));
        match String::from_utf8_lossy(&said).trim() {
            "" => error,
            said => anyhow!("{error:#}; it printed: {said}"),
        }
    })
}

struct RunningClient {
    child: Child,
    /// The `result` lines, one at the end of each turn.
    results: Receiver<Value>,
}

impl RunningClient {
    fn start(program: &Path, condition: &Condition, stderr: Stdio) -> Result<Self> {
        let mut child = os::command(program)
            .args(FLAGS)
            .args(&condition.flags)
            .envs(&condition.env)
            .current_dir(&condition.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr)
            .spawn()
            .with_context(|| {
                format!(
                    "cannot start {}; name the client with --client",
                    program.display()
                )
            })?;
        let stdout = child.stdout.take().context("the client has no output")?;
        let (sender, results) = mpsc::channel();
        thread::spawn(move || {
            for line in BufReader::new(stdout).split(b'\n').map_while(Result::ok) {
                if let Ok(message) = serde_json::from_slice::<Value>(&line)
                    && message["type"] == "result"
                {
                    let _ = sender.send(message);
                }
            }
        });
        Ok(Self { child, results })
    }

    fn converse(&mut self, plan: &ReplayPlan, asking: impl Fn(usize)) -> Result<ClientSession> {
        let mut stdin = self.child.stdin.take().context("the client has no input")?;
        // On a thread, so that a client which does not read cannot outlast the timeout. One that has ended gives no
        // result, and is reported for that.
        let (prompts, waiting) = mpsc::channel::<Value>();
        thread::spawn(move || {
            waiting
                .iter()
                .try_for_each(|prompt| stdin.write_all(format!("{prompt}\n").as_bytes()))
        });

        let mut session = ClientSession::default();
        for (question, number) in plan.questions.iter().zip(1..) {
            asking(number);
            let _ = prompts
                .send(json!({"type": "user", "message": {"role": "user", "content": question}}));
            let deadline = Instant::now() + plan.timeout();
            while session.answers.len() < number {
                interrupt::check()?;
                match self.results.recv_timeout(POLL) {
                    Ok(result) => session
                        .add(&result)
                        .with_context(|| format!("question {number} failed"))?,
                    Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
                    Err(RecvTimeoutError::Timeout) => {
                        bail!("question {number} took longer than timeout_seconds")
                    }
                    Err(RecvTimeoutError::Disconnected) => {
                        bail!("the client ended before it answered question {number}")
                    }
                }
            }
        }
        drop(prompts);
        self.finish(&mut session, Instant::now() + plan.timeout())?;
        Ok(session)
    }

    /// None if the client still runs at the deadline.
    fn wait_until(&mut self, deadline: Instant) -> Option<ExitStatus> {
        loop {
            let status = self.child.try_wait().ok().flatten();
            if status.is_some() || Instant::now() >= deadline {
                return status;
            }
            thread::sleep(POLL);
        }
    }

    /// Waits for work in the background to end, and for the transcript to be written.
    fn finish(&mut self, session: &mut ClientSession, deadline: Instant) -> Result<()> {
        let status = loop {
            interrupt::check()?;
            if let Some(status) = self.wait_until(Instant::now() + POLL) {
                break status;
            }
            if Instant::now() >= deadline {
                bail!("the client did not end within timeout_seconds of its last answer");
            }
        };
        while let Ok(result) = self.results.recv_timeout(Duration::from_secs(1)) {
            session.add(&result)?;
        }
        if !status.success() {
            bail!("the client ended with {status}");
        }
        Ok(())
    }
}

impl Drop for RunningClient {
    /// A run that is given up must not go on spending tokens.
    fn drop(&mut self) {
        let _ = os::kill(&mut self.child);
        let _ = self.child.wait();
    }
}

impl ClientSession {
    fn add(&mut self, result: &Value) -> Result<()> {
        let text = result["result"].as_str();
        if result["is_error"] == true {
            bail!(
                "{}",
                text.or(result["subtype"].as_str()).unwrap_or("an error")
            );
        }
        let id = result["session_id"]
            .as_str()
            .context("the client named no session")?;
        ensure!(
            self.id.is_empty() || self.id == id,
            "it began a new session, and replay counts one for each run"
        );
        self.id = id.into();
        self.tokens = totals(&result["modelUsage"]);
        self.denied_tool_calls += result["permission_denials"].as_array().map_or(0, Vec::len);
        let text = text.unwrap_or_default();
        // A task in the background starts a turn of its own when it ends, which answers no new question.
        let is_afterthought = result["origin"]["kind"] == "task-notification";
        match self.answers.last_mut() {
            Some(answer) if is_afterthought => *answer += &format!("\n\n{text}"),
            _ => self.answers.push(text.into()),
        }
        Ok(())
    }
}

/// `modelUsage` is of the whole session so far.
fn totals(by_model: &Value) -> Option<Tokens> {
    let models = by_model.as_object()?;
    let sum = |counter: &str| {
        let counts = models.values().filter_map(|usage| usage[counter].as_u64());
        counts.map(|count| count.min(u32::MAX.into()) as i64).sum()
    };
    Some(Tokens {
        input: sum("inputTokens"),
        output: sum("outputTokens"),
        cache_write: sum("cacheCreationInputTokens"),
        cache_read: sum("cacheReadInputTokens"),
    })
}
