//! A temporary machine to run the binary on.

use std::fs::{self, File};
use std::io::Write;
#[cfg(unix)]
use std::os::unix::{fs::PermissionsExt, process::CommandExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Record, lines};

pub const BINARY: &str = env!("CARGO_BIN_EXE_xptally");
#[cfg(unix)]
pub const NOBODY: u32 = 65534;

pub struct Sandbox {
    _dir: TempDir,
    /// It has a space in it.
    pub home: PathBuf,
    binary: PathBuf,
    clock: Mutex<Option<String>>,
    #[cfg(unix)]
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

#[cfg(unix)]
pub fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[cfg(unix)]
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
    // Windows sets a time only through a handle that may write.
    let file = File::options().read(true).write(cfg!(windows)).open(path);
    file.unwrap().set_modified(time).unwrap();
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

/// Copies a program, with `trailer` added at its end.
pub fn copy_program(from: &Path, to: &Path, trailer: &[u8]) {
    let staged = to.with_extension("staged");
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    fs::copy(from, &staged).unwrap();
    append(&staged, trailer);
    if cfg!(windows) {
        return fs::rename(staged, to).unwrap();
    }
    // By another process: a file that this one has written cannot be run while any thread forks.
    assert!(
        Command::new("cp")
            .arg(&staged)
            .arg(to)
            .status()
            .unwrap()
            .success()
    );
    fs::remove_file(staged).unwrap();
}

/// A relative path with this system's separators.
fn native(name: &str) -> String {
    name.replace('/', std::path::MAIN_SEPARATOR_STR)
}

impl Sandbox {
    pub fn new() -> Self {
        Self::within(&std::env::temp_dir())
    }

    fn within(folder: &Path) -> Self {
        let dir = TempDir::new_in(folder).unwrap();
        let home = dunce::canonicalize(dir.path()).unwrap().join("my home");
        fs::create_dir(&home).unwrap();
        Self {
            _dir: dir,
            home,
            binary: BINARY.into(),
            clock: Mutex::default(),
            #[cfg(unix)]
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
    #[cfg(unix)]
    pub fn unprivileged() -> Self {
        if !rustix::process::geteuid().is_root() {
            return Self::new();
        }
        // Root's temporary folder may be closed to the user that the binary will run as.
        let folder = std::env::temp_dir();
        let is_open = folder.ancestors().all(|above| mode(above) & 1 == 1);
        let mut sandbox = Self::within(if is_open { &folder } else { Path::new("/tmp") });
        chmod(sandbox.home.parent().unwrap(), 0o777);
        chmod(&sandbox.home, 0o777);
        sandbox.binary = sandbox.home.join("xptally");
        copy_program(Path::new(BINARY), &sandbox.binary, b"");
        sandbox.user = Some(NOBODY);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.join(native(name))
    }

    pub fn client(&self, name: &str) -> PathBuf {
        self.path("client").join(native(name))
    }

    pub fn own(&self, name: &str) -> PathBuf {
        self.path("tally").join(native(name))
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

    /// Stops the clock of every later run at this time, such as `2026-03-01T12:00:00Z`. Files keep their real times.
    pub fn set_clock(&self, time: impl ToString) {
        *self.clock.lock().unwrap() = Some(time.to_string());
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
        command.env("TMPDIR", self.home.parent().unwrap());
        command.env("TZ", "UTC").env("NO_COLOR", "1");
        command.env("XPTALLY_MANAGED_SETTINGS_DIR", self.path("managed"));
        if let Some(time) = &*self.clock.lock().unwrap() {
            command.env("XPTALLY_NOW", time);
        }
        if cfg!(windows) {
            // Every variable that could lead to a real profile leads here.
            for name in ["USERPROFILE", "APPDATA", "LOCALAPPDATA"] {
                command.env(name, &self.home);
            }
            command.env("TMP", self.home.parent().unwrap());
            let system = ["SystemRoot", "PATH"].map(|name| Some((name, std::env::var_os(name)?)));
            command.envs(system.into_iter().flatten());
        }
        #[cfg(unix)]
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
    #[cfg(unix)]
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
        self.portable(&self.run(args).exits(0).stdout)
    }

    /// The text with `~` for the home, and with the paths under it as Unix writes them.
    pub fn portable(&self, text: &str) -> String {
        let home = self.home.to_str().unwrap();
        let mut text = text.to_owned();
        // As it is, inside JSON, and as a status line's command has it.
        for separator in ["\\", "\\\\", "/"] {
            text = text.replace(&home.replace('\\', separator), "~");
        }
        let portable = |word: &str| {
            if cfg!(windows) && word.contains("~\\") {
                word.replace("\\\\", "/").replace('\\', "/")
            } else {
                word.into()
            }
        };
        text.split_inclusive([' ', '\n']).map(portable).collect()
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

    /// With its paths as they are, unlike `text`.
    #[track_caller]
    pub fn export(&self) -> String {
        self.run(&["export"]).exits(0).stdout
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

    /// Moves all that the write-ahead log holds into the ledger's own file.
    pub fn checkpoint(&self) {
        self.sql()
            .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
            .unwrap();
    }
}
