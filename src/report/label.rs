//! The value that a group has for a key. Each value is spelled out once, and known by a number.

use foldhash::HashMap;
use jiff::civil::DateTime;

use super::group::{Group, UNKNOWN};
use super::key::By;
use super::selection::Selection;
use crate::calendar::{Calendar, Window, monday_of};
use crate::ledger::{SessionEntry, SessionId};
use crate::model::totals::Name;

/// Holds the replies under a key that only reminders have.
const REPLIES: &str = "(replies)";

/// A place in [`Labeler::into_names`].
pub type Label = u32;

#[derive(Default)]
struct Names {
    list: Vec<Name>,
    labels: HashMap<Name, Label>,
}

impl Names {
    fn label(&mut self, name: &str) -> Label {
        if let Some(&label) = self.labels.get(name) {
            return label;
        }
        let (name, label) = (Name::from(name), self.list.len() as Label);
        self.list.push(name.clone());
        self.labels.insert(name, label);
        label
    }
}

pub struct Labeler<'a> {
    by: By,
    calendar: &'a Calendar,
    selection: &'a Selection,
    blocks: &'a [Window],
    names: Names,
    /// Groups come in order of time, so most have the time of the one before.
    latest: Option<(i64, Label)>,
    periods: HashMap<DateTime, Label>,
    sessions: HashMap<SessionId, Label>,
    reminders: HashMap<(Name, Name), Label>,
}

impl<'a> Labeler<'a> {
    pub fn new(
        by: By,
        calendar: &'a Calendar,
        selection: &'a Selection,
        blocks: &'a [Window],
    ) -> Self {
        Self {
            by,
            calendar,
            selection,
            blocks,
            names: Names::default(),
            latest: None,
            periods: HashMap::default(),
            sessions: HashMap::default(),
            reminders: HashMap::default(),
        }
    }

    pub fn into_names(self) -> Vec<Name> {
        self.names.list
    }

    pub fn label(&mut self, group: Group) -> Label {
        let name = match self.by {
            By::Day | By::Week | By::Month | By::Hour | By::Block => {
                return self.of_time(group.at());
            }
            By::Repo | By::Project | By::Session => return self.of_session(group.session()),
            By::Reminder => return self.of_reminder(group),
            By::Branch => group.branch(),
            By::Agent => group.agent(),
            By::Skill => group.skill(),
            By::Mcp => group.mcp_server(),
            By::Version => group.version(),
            By::Model => group.model().unwrap_or("(no model)"),
            By::Tool => group.tool().unwrap_or("(no tool)"),
            By::Hook => group.hook().unwrap_or(REPLIES),
            By::Miss => group.miss().unwrap_or("(no miss)"),
        };
        self.names.label(name)
    }

    fn of_time(&mut self, at: i64) -> Label {
        if let Some((latest, label)) = self.latest
            && latest == at
        {
            return label;
        }
        let form = match self.by {
            By::Month => "%Y-%m",
            By::Hour | By::Block => "%Y-%m-%d %H:%M",
            _ => "%Y-%m-%d",
        };
        let label = match self.start_of_period(at) {
            Some(start) => *self
                .periods
                .entry(start)
                .or_insert_with(|| self.names.label(&start.strftime(form).to_string())),
            None => self.names.label("(no block)"),
        };
        self.latest = Some((at, label));
        label
    }

    /// None for a time between two blocks, which a reminder or a call can have.
    fn start_of_period(&self, at: i64) -> Option<DateTime> {
        let time = self.calendar.local_time(at);
        Some(match self.by {
            By::Hour => time.date().at(time.hour(), 0, 0, 0),
            By::Week => monday_of(time.date()).into(),
            By::Month => time.date().first_of_month().into(),
            By::Block => {
                let ended = self
                    .blocks
                    .partition_point(|block| block.to.is_some_and(|to| to <= at));
                let block = self.blocks.get(ended).filter(|block| block.contains(at))?;
                self.calendar.local_time(block.from?)
            }
            _ => time.date().into(),
        })
    }

    fn of_session(&mut self, id: SessionId) -> Label {
        let name_of = |session: &'a SessionEntry| match self.by {
            By::Repo => session.repository.as_deref(),
            By::Project => session.known.project.as_ref().map(|project| &*project.path),
            _ => Some(&*session.name),
        };
        *self.sessions.entry(id).or_insert_with(|| {
            let name = self.selection.session(id).and_then(name_of);
            self.names.label(name.unwrap_or(UNKNOWN))
        })
    }

    fn of_reminder(&mut self, group: Group) -> Label {
        let Group::Tags(tags) = group else {
            return self.names.label(REPLIES);
        };
        let Some(attachment) = &tags.attachment else {
            return self.names.label(&tags.name);
        };
        *self
            .reminders
            .entry((tags.name.clone(), attachment.clone()))
            .or_insert_with(|| self.names.label(&format!("{}/{attachment}", tags.name)))
    }
}
