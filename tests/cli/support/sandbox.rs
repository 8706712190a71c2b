//! A temporary machine to run the binary on.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Record, lines};

pub const BINARY: &str = env!("CARGO_BIN_EXE_xptally");
const NOBODY: u32 = 65534;

pub struct Sandbox {
    _dir: TempDir,
    /// It has a space in it.
    pub home: PathBuf,
    binary: PathBuf,
    user: Option<u32>,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code, code,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("not JSON:\n{}\n{}", self.stdout, self.stderr))
    }
}

pub fn run(command: Command, stdin: impl AsRef<[u8]>) -> Ran {
    let mut command = assert_cmd::Command::from_std(command);
    let output = command
        .write_stdin(stdin.as_ref())
        .timeout(Duration::from_secs(300))
        .output()
        .unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    Ran {
        code: output.status.code().expect("it was killed"),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

pub fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

pub fn set_age(path: &Path, hours: i64) {
    let shift = Duration::from_secs(hours.unsigned_abs() * 3600);
    let time = if hours < 0 {
        SystemTime::now() + shift
    } else {
        SystemTime::now() - shift
    };
    File::open(path).unwrap().set_modified(time).unwrap();
}

pub fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    File::options()
        .append(true)
        .create(true)
        .open(path)
        .unwrap()
        .write_all(bytes.as_ref())
        .unwrap();
}

impl Sandbox {
    pub fn new() -> Self {
        let dir = TempDir::new_in("/tmp").unwrap();
        let home = dir.path().canonicalize().unwrap().join("my home");
        fs::create_dir(&home).unwrap();
        Self {
            _dir: dir,
            home,
            binary: BINARY.into(),
            user: None,
        }
    }

    /// With session `s1` holding these records.
    pub fn with(records: &[Record]) -> Self {
        let sandbox = Self::new();
        sandbox.add("s1", records);
        sandbox
    }

    /// A sandbox in which permissions bind, as they do not for root.
    pub fn unprivileged() -> Self {
        let mut sandbox = Self::new();
        if rustix::process::geteuid().is_root() {
            chmod(sandbox.home.parent().unwrap(), 0o755);
            chmod(&sandbox.home, 0o777);
            sandbox.binary = sandbox.home.join("xptally");
            // By another process: a file that this one holds open for writing cannot be run while any thread forks.
            assert!(
                Command::new("cp")
                    .arg(BINARY)
                    .arg(&sandbox.binary)
                    .status()
                    .unwrap()
                    .success()
            );
            sandbox.user = Some(NOBODY);
        }
        sandbox
    }

    pub fn client(&self, name: &str) -> PathBuf {
        self.home.join("client").join(name)
    }

    pub fn own(&self, name: &str) -> PathBuf {
        self.home.join("tally").join(name)
    }

    pub fn transcript(&self, session: &str) -> PathBuf {
        self.client(&format!("projects/-work-app/{session}.jsonl"))
    }

    pub fn add(&self, session: &str, records: &[Record]) {
        append(&self.transcript(session), lines(records));
    }

    pub fn configure(&self, toml: &str) {
        fs::create_dir_all(self.own("")).unwrap();
        fs::write(self.own("config.toml"), toml).unwrap();
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(&self.home)
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", &self.home);
        command
            .env("CLAUDE_CONFIG_DIR", self.home.join("client"))
            .env("XPTALLY_HOME", self.home.join("tally"));
        command.env("TZ", "UTC").env("NO_COLOR", "1");
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(args);
        command
    }

    /// The binary under a `ulimit`.
    pub fn limited(&self, limit: &str, args: &[&str]) -> Command {
        let mut command = self.program("/bin/sh");
        command
            .arg("-c")
            .arg(format!("ulimit {limit} && exec \"$0\" \"$@\""))
            .arg(&self.binary)
            .args(args);
        command
    }

    pub fn spawn(&self, args: &[&str], stdin: &Value) -> Child {
        let mut child = self
            .command(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child
            .stdin
            .take()
            .unwrap()
            .write_all(stdin.to_string().as_bytes());
        child
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        run(self.command(args), "")
    }

    #[track_caller]
    pub fn text(&self, args: &[&str]) -> String {
        self.run(args)
            .exits(0)
            .stdout
            .replace(self.home.to_str().unwrap(), "~")
    }

    #[track_caller]
    pub fn narrow(&self, columns: usize, args: &[&str]) -> String {
        let mut command = self.command(args);
        command.env("COLUMNS", columns.to_string());
        run(command, "").exits(0).stdout
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[args, &["--json"]].concat()).exits(0).json()
    }

    #[track_caller]
    pub fn backfill(&self) -> Value {
        self.json(&["backfill"])
    }

    /// What the ledger holds now, without catching up.
    #[track_caller]
    pub fn totals(&self) -> Value {
        self.json(&["report", "--no-sync"])["totals"].take()
    }

    /// One of the doctor's findings, or null.
    pub fn finding(&self, check: &str) -> Value {
        let report = self.run(&["doctor", "--json"]).json();
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["check"] == check)
            .cloned()
            .unwrap_or_default()
    }

    /// A payload as the client sent it, for a session here.
    pub fn payload(&self, name: &str, session: &str) -> Value {
        let mut payload: Value = serde_json::from_slice(
            &fs::read(repository(&format!("tests/payloads/{name}.json"))).unwrap(),
        )
        .unwrap();
        payload["session_id"] = json!(session);
        payload["transcript_path"] = json!(self.transcript(session));
        payload
    }

    #[track_caller]
    pub fn badge_for(&self, payload: &Value) -> String {
        run(self.command(&["statusline"]), payload.to_string())
            .exits(0)
            .stdout
            .trim_end()
            .into()
    }

    #[track_caller]
    pub fn badge(&self) -> String {
        self.badge_for(&self.payload("statusline", "s1"))
    }

    /// What the hook shows the user. Anything else on stdout would reach the model, and fails the test.
    #[track_caller]
    pub fn hook_for(&self, payload: &Value) -> String {
        let ran = run(self.command(&["hook"]), payload.to_string()).exits(0);
        assert_eq!(ran.stderr, "");
        if ran.stdout.is_empty() {
            return String::new();
        }
        let output = ran.json();
        assert_eq!(
            output.as_object().unwrap().keys().collect::<Vec<_>>(),
            ["systemMessage"]
        );
        output["systemMessage"].as_str().unwrap().into()
    }

    /// A hook of session `s1`. It starts no background catch-up.
    #[track_caller]
    pub fn hook(&self, name: &str) -> String {
        if name == "session-start" {
            append(&self.own("catch-up.stamp"), "x");
        }
        self.hook_for(&self.payload(name, "s1"))
    }

    pub fn sql(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.own("ledger.db")).unwrap()
    }
}
