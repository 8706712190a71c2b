//! The system's time zone, read straight from its file. `jiff` first lists every zone that the system
//! has, which takes as long as all the rest of a status line.

use std::env;
use std::io::Read;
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
    let (file, _) = os::open_regular(path).ok()?;
    let mut rules = Vec::new();
    file.take(LARGEST_FILE).read_to_end(&mut rules).ok()?;
    TimeZone::tzif("local", &rules).ok()
}

#[cfg(all(test, unix))]
mod tests {
    use jiff::Timestamp;

    use super::*;

    #[test]
    fn a_named_zone_has_the_offsets_that_jiff_finds() {
        for name in ["UTC", "America/New_York", "Asia/Kathmandu"] {
            let (ours, theirs) = (named(Path::new(name)), TimeZone::get(name));
            for at in ["2026-01-15T00:00Z", "2026-07-15T00:00Z"] {
                let at: Timestamp = at.parse().unwrap();
                assert_eq!(
                    ours.as_ref().unwrap().to_offset(at),
                    theirs.as_ref().unwrap().to_offset(at)
                );
            }
        }
    }

    #[test]
    fn anything_but_a_name_is_left_to_jiff() {
        for value in ["", "JST-9", ":UTC", "America", "../zoneinfo/UTC"] {
            assert!(named(Path::new(value)).is_none(), "{value}");
        }
    }
}
