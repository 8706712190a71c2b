//! Most of a long history's folders are those of old sessions' subagents, and listing them is most of a report's time.
//! So a report leaves them out, if a walk of everything was finished within a day and no run has broken off since.

use std::fs;
use std::time::SystemTime;

use crate::config::home::{Home, changed_within};
use crate::model::calendar::{self, DAY};

const STAMP: &str = "walk.stamp";

/// Until it is put back, the stamp is gone.
pub struct Stamp<'a> {
    home: &'a Home,
    walked_at: Option<SystemTime>,
}

impl<'a> Stamp<'a> {
    pub fn take(home: &'a Home) -> Self {
        let path = home.file(STAMP);
        let time = fs::metadata(&path).and_then(|meta| meta.modified()).ok();
        let walked_at =
            time.filter(|_| changed_within(&path, DAY) && fs::remove_file(&path).is_ok());
        Self { home, walked_at }
    }

    /// A subagent can outlast its session's last record, though not by a day.
    pub fn rests_before(&self) -> Option<i64> {
        self.walked_at.map(|time| calendar::millis(time) - DAY)
    }

    pub fn put_back(self, after_full_walk: bool) {
        let time = if after_full_walk {
            Some(SystemTime::now())
        } else {
            self.walked_at
        };
        if let Some(time) = time {
            let _ = self
                .home
                .open(STAMP)
                .and_then(|file| file.set_modified(time));
        }
    }
}
