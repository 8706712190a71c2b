//! The columns of text that say which row is which.

use crate::calendar::Calendar;
use crate::report::{About, By, Report, Row, Rows};
use crate::text::escape;
use crate::view::Paint;
use crate::view::names::{last_folder, short_id};

/// From this width on, a session's repository and branch have columns.
const WIDTH_FOR_PLACE: usize = 72;
/// And from this width on, its title has one.
const WIDTH_FOR_TITLE: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Label {
    Key(By),
    Date,
    Repository,
    Branch,
    Title,
}

impl Label {
    pub fn title(self) -> String {
        match self {
            Self::Key(by) => by.to_string(),
            Self::Date => "date".into(),
            Self::Repository => "repo".into(),
            Self::Branch => "branch".into(),
            Self::Title => "title".into(),
        }
    }

    /// A session's repository and branch leave room for its title.
    pub fn widest(self) -> usize {
        match self {
            Self::Repository | Self::Branch => 18,
            _ => 60,
        }
    }

    /// Of a path, the last folders say the most.
    pub fn cut(self, text: &str, width: usize, paint: Paint) -> String {
        match self {
            Self::Key(By::Repo | By::Project | By::Reminder | By::Tool | By::Model) => {
                paint.cut_start(text, width)
            }
            _ => paint.cut_end(text, width),
        }
    }
}

pub struct Labels<'a> {
    report: &'a Report,
    rows: &'a Rows,
    calendar: &'a Calendar,
    pub columns: Vec<Label>,
    /// What has no room for a column, and stands on a line under its row.
    below: Vec<Label>,
}

impl<'a> Labels<'a> {
    pub fn new(report: &'a Report, rows: &'a Rows, calendar: &'a Calendar, width: usize) -> Self {
        let mut columns: Vec<Label> = rows.keys.iter().map(Label::Key).collect();
        let mut below = Vec::new();
        if columns == [Label::Key(By::Session)] {
            columns.extend([Label::Date, Label::Repository, Label::Branch, Label::Title]);
            below = columns.split_off(match width {
                WIDTH_FOR_TITLE.. => 5,
                WIDTH_FOR_PLACE.. => 4,
                _ => 2,
            });
        }
        Self {
            report,
            rows,
            calendar,
            columns,
            below,
        }
    }

    pub fn of(&self, row: &Row) -> Vec<String> {
        self.columns
            .iter()
            .map(|&label| self.text(label, row))
            .collect()
    }

    pub fn below(&self, row: &Row) -> Vec<String> {
        let texts = self.below.iter().map(|&label| self.text(label, row));
        texts.filter(|text| !text.is_empty()).collect()
    }

    fn text(&self, label: Label, row: &Row) -> String {
        let about = self.report.about(row);
        let text = match label {
            Label::Key(by) => self
                .rows
                .value(row, by)
                .map(|value| self.key(by, value, about)),
            Label::Date => about
                .and_then(|about| about.last_at)
                .map(|at| self.calendar.date(at.as_millisecond()).to_string()),
            Label::Repository => about.and_then(repository).map(String::from),
            Label::Branch => about
                .and_then(|about| about.branch.as_deref())
                .map(String::from),
            Label::Title => about.and_then(|about| about.title.clone()),
        };
        escape(&text.unwrap_or_default())
    }

    fn key(&self, by: By, value: &str, about: Option<&About>) -> String {
        let is_pair = self.rows.keys.second.is_some();
        match (by, about.and_then(repository)) {
            (By::Session, Some(repository)) if is_pair => {
                format!("{} {repository}", short_id(value))
            }
            (By::Session, _) => short_id(value).into(),
            (By::Reminder, _) if is_pair => value.trim_start_matches("system-reminder/").into(),
            _ => value.into(),
        }
    }
}

fn repository(about: &About) -> Option<&str> {
    about.repository.as_deref().map(last_folder)
}
