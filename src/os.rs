//! Every call that only Unix has. A port to another system replaces this file.

#[cfg(not(unix))]
compile_error!("xptally needs a Unix-like system (on Windows, use WSL)");

#[cfg(unix)]
pub use unix::*;

#[cfg(unix)]
mod unix {
    use std::ffi::OsStr;
    use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
    use std::io::{self, Stdin};
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    use std::path::{Path, PathBuf};
    use std::process::{Child, Command};
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::process::{Pid, Signal, kill_process_group};

    pub use std::os::unix::fs::symlink;

    /// Options under which a new file gets mode 600, and opening a FIFO does not wait for its other end.
    pub fn open_options() -> OpenOptions {
        let mut options = OpenOptions::new();
        options.mode(0o600).custom_flags(libc::O_NONBLOCK);
        options
    }

    pub fn create_private_dir(path: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        fs::set_permissions(path, Permissions::from_mode(mode))
    }

    /// Makes the renames in a folder outlast a power cut.
    pub fn sync_folder(path: &Path) -> io::Result<()> {
        File::open(path)?.sync_all()
    }

    /// Gives what root made to the owner of `model`, so that `sudo` locks nobody out of their own files.
    pub fn give_to_owner_of(path: &Path, model: &Path) {
        if rustix::process::geteuid().is_root()
            && let Ok(meta) = fs::metadata(model)
        {
            let _ = std::os::unix::fs::lchown(path, Some(meta.uid()), Some(meta.gid()));
        }
    }

    pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        file.read_at(buffer, offset)
    }

    /// A number that changes whenever the file does, even if a tool puts its mtime back.
    pub fn change_stamp(meta: &Metadata) -> i64 {
        let nanos =
            |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest);
        nanos(meta.mtime(), meta.mtime_nsec()).wrapping_add(nanos(meta.ctime(), meta.ctime_nsec()))
    }

    pub fn is_same_file(a: &Path, b: &Path) -> bool {
        let identity = |path: &Path| fs::metadata(path).ok().map(|meta| (meta.dev(), meta.ino()));
        identity(a).is_some() && identity(a) == identity(b)
    }

    pub fn path_bytes(path: &Path) -> &[u8] {
        path.as_os_str().as_bytes()
    }

    pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
        OsStr::from_bytes(bytes).into()
    }

    /// Whether stdin has bytes, or its end, to offer within `wait`.
    pub fn readable(stdin: &Stdin, wait: Duration) -> bool {
        let timeout = Timespec::try_from(wait).ok();
        poll(&mut [PollFd::new(stdin, PollFlags::IN)], timeout.as_ref()) != Ok(0)
    }

    pub fn shell(script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(script);
        command
    }

    pub fn spawn_in_own_group(command: &mut Command) -> io::Result<Child> {
        command.process_group(0).spawn()
    }

    /// Ends a child of [`spawn_in_own_group`] and all that it started.
    pub fn kill_group(child: &Child) {
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }

    /// Makes a file size limit an ordinary write error instead of a fatal signal.
    pub fn survive_file_size_limit() {
        // SAFETY: ignoring a signal installs no handler, so no code of ours runs in signal context.
        unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    }

    /// glibc reserves 64 MiB of address space per thread, which under `ulimit -v` leaves none for a long line.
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

    /// The name of the network file system that holds `path`, if it is on one.
    #[cfg(target_os = "linux")]
    pub fn network_file_system(path: &Path) -> Option<&'static str> {
        match rustix::fs::statfs(path).ok()?.f_type as u32 {
            0x6969 => Some("NFS"),
            0x517b | 0xfe53_4d42 | 0xff53_4d42 => Some("SMB"),
            0x0102_1997 => Some("9P"),
            0x00c3_6400 => Some("Ceph"),
            0x5346_414f | 0x6b41_4653 => Some("AFS"),
            0x0bd0_0bd0 => Some("Lustre"),
            _ => None,
        }
    }

    /// The name of the network file system that holds `path`, if it is on one.
    #[cfg(not(target_os = "linux"))]
    pub fn network_file_system(path: &Path) -> Option<&'static str> {
        let name = rustix::fs::statfs(path)
            .ok()?
            .f_fstypename
            .map(|byte| byte as u8);
        ["nfs", "smbfs", "afpfs", "webdav"]
            .into_iter()
            .find(|known| name.starts_with(known.as_bytes()))
    }
}
