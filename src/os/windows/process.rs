//! This process and its children on Windows.

use std::io::{self, Read};
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, ptr, thread};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

use crate::os::windows_choices;
pub use crate::os::windows_choices::program_names;

const READ_SIZE: usize = 64 << 10;

/// Standard input, read with a time limit. A pipe cannot be polled, so a thread reads it.
pub struct TimedStdin(Receiver<io::Result<Vec<u8>>>);

impl TimedStdin {
    pub fn open() -> io::Result<Self> {
        let (sender, receiver) = mpsc::sync_channel(1);
        thread::Builder::new().spawn(move || {
            let mut chunk = vec![0; READ_SIZE];
            loop {
                let read = match io::stdin().read(&mut chunk) {
                    Ok(0) => return,
                    read => read.map(|count| chunk[..count].to_vec()),
                };
                if sender.send(read).is_err() {
                    return;
                }
            }
        })?;
        Ok(Self(receiver))
    }

    /// Appends what comes within `wait`, and tells how much: 0 at the end, None if nothing came.
    pub fn read(&mut self, bytes: &mut Vec<u8>, wait: Duration) -> io::Result<Option<usize>> {
        let chunk = match self.0.recv_timeout(wait) {
            Ok(chunk) => chunk?,
            Err(RecvTimeoutError::Disconnected) => Vec::new(),
            Err(RecvTimeoutError::Timeout) => return Ok(None),
        };
        bytes.extend_from_slice(&chunk);
        Ok(Some(chunk.len()))
    }
}

/// A console reads colour codes only once it is asked to, which this also does.
pub fn stdout_shows_colour() -> bool {
    console::Term::stdout().features().colors_supported()
}

/// The script, in the shell that the client would give it: Git Bash, or else PowerShell.
pub fn shell(script: &str) -> Command {
    let folders = [r"C:\Program Files", r"C:\Program Files (x86)"].map(Path::new);
    let (program, flags) = windows_choices::shell(|name| env::var_os(name), folders);
    let mut command = Command::new(program);
    command.args(flags).arg(script);
    command
}

/// A program that the user named. By itself, `Command` would look only for an `.exe`.
pub fn command(program: &Path) -> Command {
    Command::new(crate::os::on_path(program).unwrap_or_else(|| program.into()))
}

/// Ends what `command` started. For a `.cmd` that is a shell, and the program is its child.
pub fn kill(child: &mut Child) -> io::Result<()> {
    if child.try_wait()?.is_none() {
        let id = child.id().to_string();
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", id.as_str()])
            .output();
    }
    child.kill()
}

/// A child would inherit our standard handles beside its own, and the client would wait for it to
/// close them.
fn keep_standard_handles_from_children() {
    for handle in [
        io::stdin().as_raw_handle(),
        io::stdout().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ] {
        // SAFETY: the call takes no pointer to memory, and fails on a handle that is not valid.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Starts a child that outlives this process and the client.
pub fn spawn_in_own_group(command: &mut Command) -> io::Result<Child> {
    keep_standard_handles_from_children();
    command
        .creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW)
        .spawn()
}

/// A child and all that it starts. They end when this process does, unless they are released.
///
/// They are in a job that ends when our handle on it closes.
pub struct ProcessTree {
    job: OwnedHandle,
}

impl ProcessTree {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        // SAFETY: both arguments may be null, and the result is null or a handle of our own.
        let job =
            unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let tree = Self {
            job: job.try_into().map_err(|_| io::Error::last_os_error())?,
        };
        tree.set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
        let child = spawn_in_own_group(command)?;
        // SAFETY: both handles are open. The call fails if the child has ended, which is as good.
        unsafe { AssignProcessToJobObject(tree.job.as_raw_handle(), child.as_raw_handle()) };
        Ok((child, tree))
    }

    pub fn kill(self) {
        drop(self.job);
    }

    /// Lets what still runs go on without us.
    pub fn release(self) {
        self.set_limits(0);
    }

    fn set_limits(&self, flags: u32) {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        // SAFETY: the handle is open, and pointer and size are of the type that the class names.
        unsafe {
            SetInformationJobObject(
                self.job.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                ptr::from_ref(&limits).cast(),
                size_of_val(&limits) as u32,
            )
        };
    }
}

/// Windows has no limit on the size of a process's files.
pub fn survive_file_size_limit() {}

/// Windows has no cap on address space.
pub fn share_heap_if_capped() {}
