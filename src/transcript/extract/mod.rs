//! Turns a record into its events.

mod facts;
mod names;
mod others;
mod places;
mod replies;
mod tags;
mod titles;
mod tools;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use once_cell::unsync::OnceCell;

use super::carry::Carry;
use super::lines::Line;
use super::record::{Record, RecordKind};
use super::repository::WorkTrees;
use super::{files, split};
use crate::model::event::{Claim, Event, Time, TimeSource};
use crate::model::events::Events;
use crate::model::facts::Facts;
use crate::model::gap::{Gap, GapKind};
use crate::model::key::{Key, LONGEST_NAME, cut, key_of};
use crate::model::session::{KeepTitles, Project, Session, folder_name};
use crate::model::totals::{Name, Tokens};
use names::NameCache;

/// What some lines held.
#[derive(Debug, Default)]
pub struct Found {
    pub events: Events,
    pub gaps: Vec<Gap>,
    /// Records of unknown kinds, counted by kind and client version.
    pub unknown: BTreeMap<Gap, i64>,
    /// What adding up every line's usage would give.
    pub line_sum: Tokens,
}

impl Found {
    pub fn count(&self) -> usize {
        self.events.count() + self.gaps.len() + self.unknown.len()
    }
}

/// A record, where and when it stands.
pub struct Seen<'r, 'a> {
    pub record: &'r Record<'a>,
    pub kind: RecordKind,
    pub line: i64,
    pub time: Time,
    pub subagent: bool,
    /// The session that the record says it is in.
    session: Name,
    /// Where its line begins.
    offset: u64,
}

pub struct Extractor {
    pub carry: Carry,
    pub found: Found,
    pub keep_titles: KeepTitles,
    /// The facts `machine` and `counted`.
    pub counter: Option<(Name, Name)>,
    path: PathBuf,
    file_session: Name,
    agent_file: bool,
    side_call_file: bool,
    /// From the note beside an agent's file, which is read only if a record does not say.
    agent_type: OnceCell<Option<Name>>,
    counter_facts: OnceCell<Arc<Facts>>,
    mtime: i64,
    names: NameCache,
    work_trees: WorkTrees,
}

impl Extractor {
    pub fn new(path: &Path, mtime: i64, carry: Carry) -> Self {
        Self {
            carry,
            found: Found::default(),
            keep_titles: KeepTitles::None,
            counter: None,
            path: path.to_owned(),
            file_session: key_of(&files::session_of(path)).into(),
            agent_file: files::is_agent_file(path),
            side_call_file: files::holds_side_calls(path),
            agent_type: OnceCell::new(),
            counter_facts: OnceCell::new(),
            mtime,
            names: NameCache::default(),
            work_trees: WorkTrees::default(),
        }
    }

    /// Adds what a line holds to `found`, and shows each record to `observe` once its events are there.
    /// Returns what is wrong with the line, if a part of it is not a whole record.
    pub fn line(
        &mut self,
        line: Line,
        mut observe: impl FnMut(&Seen, &mut Found),
    ) -> Option<&'static str> {
        let number = self.carry.lines + 1;
        self.carry.lines += i64::from(line.finished);
        let Some(bytes) = line.bytes else {
            self.gap(GapKind::LongLine, number, "longer than 64 MiB");
            return None;
        };
        let before = (!line.finished).then(|| self.carry.clone());
        let fault = split::records(bytes, line.finished, |record| {
            let seen = self.see(record, number, line.offset);
            self.record(&seen, line.finished);
            observe(&seen, &mut self.found);
        });
        // An unfinished line is read again, and must then meet what it met now.
        if let Some(before) = before {
            self.carry = Carry {
                activity: self.carry.activity,
                ..before
            };
        }
        if let Some(cause) = fault.filter(|_| line.finished) {
            self.gap(GapKind::BadLine, number, cause);
        }
        fault
    }

    fn see<'r, 'a>(&mut self, record: &'r Record<'a>, line: i64, offset: u64) -> Seen<'r, 'a> {
        let own = record.time();
        let time = match (own, self.carry.last_time) {
            (Some(at), _) => Time {
                source: TimeSource::Record,
                at,
            },
            (None, Some(at)) => Time {
                source: TimeSource::PreviousRecord,
                at,
            },
            (None, None) => Time {
                source: TimeSource::Mtime,
                at: self.mtime,
            },
        };
        self.carry.last_time = own.or(self.carry.last_time);
        let session = match record.session_id.text() {
            Some(id) => self.session_named(&id),
            None => self.file_session.clone(),
        };
        let subagent = self.agent_file || record.is_sidechain.is_true();
        Seen {
            record,
            kind: record.kind(),
            line,
            time,
            subagent,
            session,
            offset,
        }
    }

    fn record(&mut self, seen: &Seen, finished: bool) {
        if self.carry.session.as_ref() != Some(&seen.session) {
            let has_project = self.offer_project(&seen.session, seen, seen.subagent);
            if has_project && self.is_in_thread(seen) {
                self.carry.begin_session(&seen.session);
                let cwd = crc32fast::hash(seen.record.cwd.raw());
                self.carry.first_cwd = Some(cwd).filter(|_| !self.agent_file);
            }
        }
        if self.side_call_file {
            return self.side_call(seen);
        }
        match seen.kind {
            RecordKind::User => self.user(seen),
            RecordKind::Assistant => self.assistant(seen),
            RecordKind::Progress => self.relayed_reply(seen),
            RecordKind::System => self.system(seen),
            RecordKind::CostState => self.meter(seen),
            RecordKind::Route => self.route(seen),
            RecordKind::Shape => self.shape(seen),
            RecordKind::Relocated => self.relocated(seen),
            RecordKind::PullRequest => self.pull_request(seen),
            RecordKind::Title(_) => self.title(seen),
            // An unfinished line is read again, and these counts are the one thing that would then double.
            RecordKind::Unknown if finished => self.unknown(seen.record),
            _ => {}
        }
        if !seen.subagent {
            self.meet_leaf(seen);
        }
        self.tool_calls(seen);
        self.tags(seen);
    }

    /// A sidechain inside a main transcript does not speak for the file's own thread.
    fn is_in_thread(&self, seen: &Seen) -> bool {
        seen.subagent == self.agent_file
    }

    fn event<B>(&mut self, seen: &Seen, key: Key, facts: Arc<Facts>, body: B) -> Event<B> {
        let named = seen.record.named_origin().map(|id| self.session_named(&id));
        // The named session's own transcript may be gone, and this copy the only word on its project.
        if let Some(other) = named.as_ref().filter(|&named| *named != seen.session) {
            self.offer_project(other, seen, true);
        }
        let claim = Claim {
            names_origin: named.is_some(),
            session: named.unwrap_or_else(|| seen.session.clone()),
            at: Some(seen.time.at).filter(|_| seen.time.source != TimeSource::Mtime),
            rivals: Vec::new(),
        };
        self.found
            .events
            .add_session(&claim.session, Session::default());
        Event {
            key,
            part: 0,
            time: seen.time,
            claim,
            facts,
            body,
        }
    }

    /// Offers the record's `cwd`, if it has one, as the session's project.
    fn offer_project(&mut self, session: &Name, seen: &Seen, indirect: bool) -> bool {
        let Some(cwd) = seen.record.cwd.text() else {
            return false;
        };
        let project = Project {
            path: folder_name(&cwd),
            indirect,
            at: seen.time.at,
            repository: None,
            remote: None,
        };
        self.found.events.add_session(
            session,
            Session {
                project: Some(project),
                ..Session::default()
            },
        );
        true
    }

    fn gap(&mut self, kind: GapKind, line: i64, detail: impl Into<String>) {
        self.found.gaps.push(Gap {
            line_at: Some(self.carry.last_time.unwrap_or(self.mtime)),
            ..Gap::new(kind, line, detail)
        });
    }

    /// Nearly every record names the session of the one before it.
    fn session_named(&self, id: &str) -> Name {
        let same = self
            .carry
            .session
            .as_ref()
            .filter(|session| ***session == *id);
        same.cloned().unwrap_or_else(|| key_of(id).into())
    }
}

/// For a gap's detail.
fn version_of(record: &Record) -> String {
    let version = record.facts.version.text();
    format!(
        "client {}",
        cut(version.as_deref().unwrap_or("unknown"), LONGEST_NAME)
    )
}
