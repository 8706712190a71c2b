//! The system's time zone, read straight from its file. `jiff` first lists every zone that the system
//! has, which takes as long as all the rest of a status line.

use std::env;
use std::path::{Component, Path};

use jiff::tz::TimeZone;

use crate::os;

const ZONES: &str = "/usr/share/zoneinfo";
const LARGEST_FILE: u64 = 64 << 10;

/// It has the right offsets, but not its name. None where only `jiff` can tell.
pub fn of_system() -> Option<TimeZone> {
    if !cfg!(unix) || env::var_os("TZDIR").is_some() {
        return None;
    }
    match env::var_os("TZ") {
        Some(name) => named(Path::new(&name)),
        None => read(Path::new("/etc/localtime")),
    }
}

/// `TZ` may also hold a rule or a path.
fn named(name: &Path) -> Option<TimeZone> {
    let is_plain = |part| matches!(part, Component::Normal(_));
    if !name.components().all(is_plain) {
        return None;
    }
    read(&Path::new(ZONES).join(name))
}

fn read(path: &Path) -> Option<TimeZone> {
    TimeZone::tzif("local", &os::read_start(path, LARGEST_FILE).ok()?).ok()
}

#[cfg(all(test, unix))]
mod tests {
    use jiff::Timestamp;

    use super::*;

    #[test]
    fn a_zones_file_gives_its_offset() {
        // The header of a file with one kind of local time, and that kind: 5:45 ahead.
        let rules = [
            &b"TZif"[..],
            &[0; 32],
            &1_u32.to_be_bytes(),
            &4_u32.to_be_bytes(),
            &20_700_i32.to_be_bytes(),
            b"\0\0NPT\0",
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, rules.concat()).unwrap();
        let offset = read(file.path()).unwrap().to_offset(Timestamp::UNIX_EPOCH);
        assert_eq!(offset.seconds(), 20_700);
    }

    #[test]
    fn anything_but_a_name_is_left_to_jiff() {
        for value in ["", "JST-9", ":UTC", "America", "../zoneinfo/UTC"] {
            assert!(named(Path::new(value)).is_none(), "{value}");
        }
    }
}
