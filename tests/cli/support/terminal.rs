//! Runs the binary with a terminal as its output.

use std::fs::File;
use std::io::Read;
use std::os::fd::FromRawFd;
use std::process::Stdio;
use std::ptr::null_mut;

use super::Sandbox;

impl Sandbox {
    /// What a command shows on a terminal of 80 columns.
    #[track_caller]
    pub fn on_terminal(&self, height: u16, args: &[&str]) -> String {
        let (mut screen, program_end) = open_terminal(height);
        let mut child = self
            .command(args)
            .stdin(Stdio::null())
            .stdout(program_end)
            .spawn()
            .unwrap();
        let mut shown = Vec::new();
        // Linux ends a terminal's output with an error.
        let _ = screen.read_to_end(&mut shown);
        assert!(child.wait().unwrap().success(), "{args:?}");
        String::from_utf8(shown).unwrap().replace("\r\n", "\n")
    }
}

fn open_terminal(height: u16) -> (File, File) {
    let mut size = libc::winsize {
        ws_row: height,
        ws_col: 80,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    let (mut screen, mut program_end) = (0, 0);
    // SAFETY: the pointers are to live values, and each new descriptor gets one owner.
    let ends = unsafe {
        let status = libc::openpty(
            &mut screen,
            &mut program_end,
            null_mut(),
            null_mut(),
            &raw mut size,
        );
        assert_eq!(status, 0);
        [screen, program_end].map(|descriptor| File::from_raw_fd(descriptor))
    };
    // Unlike the originals, copies are not inherited by the programs that other tests start.
    ends.map(|end| end.try_clone().unwrap()).into()
}
