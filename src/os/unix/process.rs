//! This process and its children on Linux and macOS.

use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

/// More than `Stdin` would buffer out of sight of `poll`.
const READ_SIZE: usize = 16 << 10;

/// Standard input, read with a time limit.
pub struct TimedStdin(io::Stdin);

impl TimedStdin {
    pub fn open() -> io::Result<Self> {
        Ok(Self(io::stdin()))
    }

    /// Appends what comes within `wait`, and tells how much: 0 at the end, None if nothing came.
    pub fn read(&mut self, bytes: &mut Vec<u8>, wait: Duration) -> io::Result<Option<usize>> {
        let timeout = Timespec::try_from(wait).ok();
        if poll(&mut [PollFd::new(&self.0, PollFlags::IN)], timeout.as_ref()) == Ok(0) {
            return Ok(None);
        }
        let mut chunk = [0; READ_SIZE];
        let count = self.0.read(&mut chunk)?;
        bytes.extend_from_slice(&chunk[..count]);
        Ok(Some(count))
    }
}

pub fn stdout_shows_colour() -> bool {
    io::stdout().is_terminal()
}

/// The script, in the shell that the client would give it.
pub fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(script);
    command
}

/// The file names that a program may have.
pub fn program_names(name: &Path) -> Vec<PathBuf> {
    vec![name.into()]
}

/// A program that the user named.
pub fn command(program: &Path) -> Command {
    Command::new(program)
}

/// Ends what `command` started.
pub fn kill(child: &mut Child) -> io::Result<()> {
    child.kill()
}

/// Starts a child that outlives this process and the client.
pub fn spawn_in_own_group(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// A child and all that it starts. They end when this process does, unless they are released.
///
/// Their process group is led by a shell that waits on a pipe from us. The pipe closes however we
/// end, even by a signal that no handler could catch.
pub struct ProcessTree {
    leader: Child,
}

impl ProcessTree {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let leader = shell("read -r released || kill -s KILL 0")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let child = command.process_group(leader.id().cast_signed()).spawn()?;
        Ok((child, Self { leader }))
    }

    pub fn kill(self) {
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
    }

    /// Lets what still runs go on without us.
    pub fn release(self) {
        if let Some(mut pipe) = self.leader.stdin {
            let _ = pipe.write_all(b"\n");
        }
    }
}

/// Makes a file size limit an ordinary write error instead of a fatal signal.
pub fn survive_file_size_limit() {
    // SAFETY: ignoring a signal installs no handler, so no code of ours runs in signal context.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// glibc reserves 64 MiB of address space per thread, which under `ulimit -v` leaves none for a
/// long line.
pub fn share_heap_if_capped() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if rustix::process::getrlimit(rustix::process::Resource::As)
        .current
        .is_some()
    {
        // SAFETY: `mallopt` takes two integers and does its own locking.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}
