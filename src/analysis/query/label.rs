//! The value that a group has for a key. Each value is spelled out once, and known by a number.

use foldhash::HashMap;
use jiff::civil::DateTime;

use super::context::Context;
use super::group::{Group, NONE};
use super::key::By;
use crate::analysis::money::{is_absolute, relative_path};
use crate::ledger::SessionId;
use crate::model::billing::Billing;
use crate::model::calendar::monday_of;
use crate::model::facts::UNKNOWN;
use crate::model::reply::without_account;
use crate::model::tool::TargetKind;
use crate::model::totals::Name;

pub const NO_BLOCK: &str = "(no block)";
pub const NO_MISS: &str = "(no miss)";
pub const NO_TOOL: &str = "(no tool)";
pub const NO_FILE: &str = "(no file)";
pub const NO_COMMAND: &str = "(no command)";
pub const NO_START_UP: &str = "(no start-up)";
pub const NO_REMINDER: &str = "(no reminder)";

/// A place in [`Labeler::names`].
pub type Label = u32;

/// Numbers names in the order in which it meets them.
#[derive(Default)]
pub struct Interner {
    pub list: Vec<Name>,
    labels: HashMap<Name, Label>,
    /// Most groups have the value of the one before, and comparing is quicker than hashing.
    latest: Label,
}

impl Interner {
    pub fn label(&mut self, name: &str) -> Label {
        let latest = self.list.get(self.latest as usize);
        if latest.is_none_or(|latest| **latest != *name) {
            self.latest = self.look_up(name);
        }
        self.latest
    }

    fn look_up(&mut self, name: &str) -> Label {
        if let Some(&label) = self.labels.get(name) {
            return label;
        }
        let (name, label) = (Name::from(name), self.list.len() as Label);
        self.list.push(name.clone());
        self.labels.insert(name, label);
        label
    }
}

pub struct Labeler {
    pub by: By,
    names: Interner,
    /// Groups come in order of time, so most have the time of the one before.
    latest: Option<(i64, Label)>,
    periods: HashMap<DateTime, Label>,
    /// The sessions that never moved to another folder.
    settled: HashMap<SessionId, Label>,
    reminders: HashMap<(Name, Name), Label>,
}

impl Labeler {
    pub fn new(by: By) -> Self {
        Self {
            by,
            names: Interner::default(),
            latest: None,
            periods: HashMap::default(),
            settled: HashMap::default(),
            reminders: HashMap::default(),
        }
    }

    pub fn names(&self) -> &[Name] {
        &self.names.list
    }

    pub fn label(&mut self, group: &Group, context: &Context) -> Label {
        let facts = group.facts;
        let name = match self.by {
            By::Day | By::Week | By::Month | By::Hour | By::Block => {
                return self.of_time(group.at, context);
            }
            By::Reminder => return self.of_reminder(group),
            By::Session | By::Repo | By::Remote | By::Project => {
                return self.of_session(group, context);
            }
            By::Pr => Some(context.pull_request(group).map_or(NONE, |key| key)),
            By::Machine => facts.machine.as_deref().map(|id| context.machine(id)),
            By::Account => facts.account.as_deref(),
            By::Billing => context.billing(group).map(Billing::name),
            By::Branch => Some(group.branch()),
            By::Agent => Some(group.agent()),
            By::Skill => Some(group.or_absent(facts.skill.as_ref())),
            By::Plugin => Some(group.or_absent(facts.plugin.as_ref())),
            By::Mcp => Some(context.server(group.mcp_server())),
            By::Version => facts.version.as_deref(),
            By::Entrypoint => facts.entrypoint.as_deref(),
            By::Effort if group.replies.is_none() => Some("(no effort)"),
            By::Effort => facts.effort.as_deref(),
            By::Model => match group.replies {
                Some(replies) => return self.names.label(&without_account(&replies.model)),
                None => Some("(no model)"),
            },
            By::Source => group.source,
            By::Tool => Some(group.tool.unwrap_or(NO_TOOL)),
            By::File => return self.of_file(group, context),
            By::Command => Some(group.target_of(TargetKind::Command).unwrap_or(NO_COMMAND)),
            By::Startup => Some(group.start_up.unwrap_or(NO_START_UP)),
            By::Hook => Some(group.hook().unwrap_or_else(|| no_reminder(group))),
            By::Miss => Some(group.miss().unwrap_or(NO_MISS)),
        };
        self.names.label(name.unwrap_or(UNKNOWN))
    }

    fn of_time(&mut self, at: i64, context: &Context) -> Label {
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
        let label = match start_of_period(self.by, at, context) {
            Some(start) => *self
                .periods
                .entry(start)
                .or_insert_with(|| self.names.label(&start.strftime(form).to_string())),
            None => self.names.label(NO_BLOCK),
        };
        self.latest = Some((at, label));
        label
    }

    fn of_session(&mut self, group: &Group, context: &Context) -> Label {
        if let Some(&label) = self.settled.get(&group.session) {
            return label;
        }
        let (session, place) = (context.session(group.session), context.place(group));
        let name = match self.by {
            By::Repo => place.map(|place| place.repository),
            By::Project => place.map(|place| place.project),
            // Never the path, so that a report by remote can be passed on.
            By::Remote => place.map(|place| place.remote.unwrap_or_else(|| NONE.into())),
            _ => session.map(|session| session.name.clone()),
        };
        let label = self.names.label(name.as_deref().unwrap_or(UNKNOWN));
        if session.is_none_or(|session| session.moves.is_empty()) {
            self.settled.insert(group.session, label);
        }
        label
    }

    fn of_file(&mut self, group: &Group, context: &Context) -> Label {
        let Some(path) = group.target_of(TargetKind::File) else {
            return self.names.label(NO_FILE);
        };
        // Most paths are stored relative already.
        match is_absolute(path).then(|| context.place(group)).flatten() {
            Some(place) => self.names.label(&relative_path(path, &place)),
            None => self.names.label(path),
        }
    }

    fn of_reminder(&mut self, group: &Group) -> Label {
        let Some(reminder) = group.reminder else {
            return self.names.label(no_reminder(group));
        };
        let Some(attachment) = reminder.attachment else {
            return self.names.label(reminder.tag);
        };
        *self
            .reminders
            .entry((reminder.tag.clone(), attachment.clone()))
            .or_insert_with(|| self.names.label(&format!("{}/{attachment}", reminder.tag)))
    }
}

/// The value of everything else, under a key that only reminders have.
fn no_reminder(group: &Group) -> &'static str {
    match group.source {
        Some(_) => NO_REMINDER,
        None => "(replies)",
    }
}

/// None for a time between two blocks, which a reminder or a call can have.
fn start_of_period(by: By, at: i64, context: &Context) -> Option<DateTime> {
    let time = context.calendar.local_time(at);
    Some(match by {
        By::Hour => time.date().at(time.hour(), 0, 0, 0),
        By::Week => monday_of(time.date()).into(),
        By::Month => time.date().first_of_month().into(),
        By::Block => {
            let blocks = &context.blocks;
            let ended = blocks.partition_point(|block| block.to.is_some_and(|to| to <= at));
            let block = blocks.get(ended).filter(|block| block.contains(at))?;
            context.calendar.local_time(block.from?)
        }
        _ => time.date().into(),
    })
}
