//! Moves by `/cd`, and links to pull requests.

use std::sync::Arc;

use super::{Extractor, Seen};
use crate::model::event::{Event, Time, TimeSource};
use crate::model::key::short_key;
use crate::model::place::{Move, PullRequest};
use crate::model::session::folder_name;
use crate::model::totals::LARGEST_COUNTER;
use crate::transcript::{remote, usage};

impl Extractor {
    /// The record has no time and no id. One that comes before any time holds from the session's start.
    pub(super) fn relocated(&mut self, seen: &Seen) {
        let Some(folder) = seen.record.whole.field("relocatedCwd").text() else {
            return;
        };
        let hash = Some(crc32fast::hash(folder.as_bytes()));
        if std::mem::replace(&mut self.carry.moved_to, hash) == hash {
            return;
        }
        self.carry.branch = None;
        let time = Time {
            source: TimeSource::PreviousRecord,
            at: self.carry.last_time.unwrap_or(0),
        };
        let key = short_key(format!("{} {} {folder}", seen.session, time.at).as_bytes());
        let body = Move {
            folder: Some(folder_name(&folder)),
            ..Move::default()
        };
        let event = self.event(seen, key, self.counter_facts(), body);
        self.found.events.moves.push(Event { time, ..event });
    }

    pub(super) fn pull_request(&mut self, seen: &Seen) {
        let [url, repository, number] =
            seen.record
                .whole
                .fields(["prUrl", "prRepository", "prNumber"]);
        let number = usage::whole(number, LARGEST_COUNTER)
            .or_else(|| number.text()?.parse::<u32>().ok().map(i64::from));
        let (Some(url), Some(repository), Some(number)) =
            (url.text(), self.names.of(repository), number)
        else {
            return;
        };
        let Some((host, _)) = remote::host_and_path(&url) else {
            return;
        };
        let link = PullRequest {
            linked_at: seen.time.at,
            host: self.names.name(&host.to_lowercase()),
            repository,
            number,
            branch: self.carry.branch.clone(),
        };
        let mut facts = self.counter_facts();
        Arc::make_mut(&mut facts).cwd.clone_from(&self.carry.cwd);
        let event = self.event(seen, short_key(url.as_bytes()), facts, link);
        self.found.events.pull_requests.push(event);
    }
}
