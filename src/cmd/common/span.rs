//! The one way to take `--since`, `--until` and `--project`.

use std::path::Path;

use clap::builder::NonEmptyStringValueParser;

use super::failure::WrongCall;
use crate::calendar::{Calendar, When, Window, parse_when};
use crate::os;
use crate::query::Filter;

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Times {
    /// From when: 2026-11-03, 2026-11, 2026, 14:30, today, week, month, last-week, last-month, 5h, 7d or 4w
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    pub since: Option<When>,
    /// Up to when, in the same forms; a day or a month is included
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    pub until: Option<When>,
}

#[derive(Clone, Default, clap::Args)]
pub struct Span {
    #[command(flatten)]
    pub times: Times,
    /// Only this project, with its subfolders and worktrees: its path, its last folders, or any part of the path
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    pub project: Option<String>,
}

impl Times {
    /// `otherwise` is the time to cover if neither flag is given, such as the `week` of `report week`.
    pub fn window(self, otherwise: Option<When>, calendar: &Calendar) -> Result<Window, WrongCall> {
        let window = match (self.since, self.until, otherwise) {
            (None, None, Some(when)) => calendar.span(Some(when), when.own_end()),
            (since, until, _) => calendar.span(since, until),
        };
        match (window.is_backwards(), self.until) {
            (false, _) => Ok(window),
            (true, Some(_)) => Err(WrongCall("--since is after --until".into())),
            (true, None) => Err(WrongCall("that time is still to come today".into())),
        }
    }
}

impl Span {
    pub fn filter(
        &self,
        otherwise: Option<When>,
        calendar: &Calendar,
    ) -> Result<Filter, WrongCall> {
        Ok(Filter {
            project: self.project.as_deref().map(absolute_if_dotted),
            ..self.times.window(otherwise, calendar)?.into()
        })
    }
}

/// `.` and `../app` name folders here; the ledger knows projects by their full paths.
fn absolute_if_dotted(project: &str) -> String {
    let path =
        Some(Path::new(project)).filter(|path| path.starts_with(".") || path.starts_with(".."));
    path.and_then(|path| os::canonicalize(path).ok())
        .map_or(project.into(), |path| path.to_string_lossy().into_owned())
}
