//! Rows by one key.

use std::cmp::Reverse;

use foldhash::HashMap;
use serde::Serialize;

use super::measure::Measure;
use super::selection::Selection;
use crate::calendar::{self, Calendar};
use crate::ledger::{ReplyGroup, SessionId, TagGroup};
use crate::model::totals::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum By {
    Day,
    Week,
    Month,
    Project,
    Model,
    Session,
    Reminder,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub key: Name,
    /// Only in rows by session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<Name>,
    #[serde(flatten)]
    pub measure: Measure,
}

pub struct Breakdown<'a> {
    by: By,
    calendar: &'a Calendar,
    selection: &'a Selection,
    rows: Vec<Row>,
    by_key: HashMap<Name, usize>,
    /// The row of each quarter-hour or session met so far.
    by_number: HashMap<(Option<i64>, Option<SessionId>), usize>,
}

impl<'a> Breakdown<'a> {
    pub fn new(by: By, calendar: &'a Calendar, selection: &'a Selection) -> Self {
        Self {
            by,
            calendar,
            selection,
            rows: Vec::new(),
            by_key: HashMap::default(),
            by_number: HashMap::default(),
        }
    }

    pub fn row_of_replies(&mut self, group: &ReplyGroup) -> &mut Measure {
        let index = match self.by {
            By::Model => self.index_of(&group.model),
            By::Reminder => self.index_of("(replies)"),
            _ => self.index_at(group.at, group.session),
        };
        &mut self.rows[index].measure
    }

    pub fn row_of_tags(&mut self, group: &TagGroup) -> &mut Measure {
        let index = match self.by {
            By::Model => self.index_of("(no model)"),
            By::Reminder => match &group.attachment {
                None => self.index_of(&group.name),
                Some(attachment) => self.index_of(&format!("{}/{attachment}", group.name)),
            },
            _ => self.index_at(group.at, group.session),
        };
        &mut self.rows[index].measure
    }

    /// Periods in order of time, anything else largest first.
    pub fn into_rows(mut self) -> Vec<Row> {
        self.rows.sort_by_cached_key(|row| {
            let totals = &row.measure.totals;
            let size = match self.by {
                By::Day | By::Week | By::Month => (0, 0),
                By::Reminder => (totals.reminder_count(), totals.mention_count()),
                _ => (totals.xp(), totals.replies),
            };
            (Reverse(size), row.key.clone())
        });
        self.rows
    }

    fn index_at(&mut self, at: i64, session: SessionId) -> usize {
        let number = if matches!(self.by, By::Project | By::Session) {
            (None, Some(session))
        } else {
            (Some(at), None)
        };
        if let Some(&index) = self.by_number.get(&number) {
            return index;
        }
        let selection = self.selection;
        let index = match self.by {
            By::Project => {
                self.index_of(selection.project(session).map_or("(unknown)", |path| path))
            }
            By::Session => self.index_of(
                selection
                    .sessions
                    .get(&session)
                    .map_or("(unknown)", |session| &session.name),
            ),
            By::Week => self.index_of(&calendar::monday_of(self.calendar.date(at)).to_string()),
            By::Month => self.index_of(&self.calendar.date(at).strftime("%Y-%m").to_string()),
            _ => self.index_of(&self.calendar.date(at).to_string()),
        };
        if self.by == By::Session {
            self.rows[index].project = selection.project(session).cloned();
        }
        self.by_number.insert(number, index);
        index
    }

    fn index_of(&mut self, key: &str) -> usize {
        self.by_key.get(key).copied().unwrap_or_else(|| {
            let key = Name::from(key);
            self.by_key.insert(key.clone(), self.rows.len());
            self.rows.push(Row {
                key,
                project: None,
                measure: Measure::default(),
            });
            self.rows.len() - 1
        })
    }
}
