//! The one way to take a time, `--since` and `--until`.

use super::failure::WrongCall;
use crate::model::calendar::{Calendar, When, Window, parse_when};

#[derive(Clone, Default, clap::Args)]
pub struct Times {
    /// The time to cover, such as today, week, last-month or 2026-11; any form of --since
    #[arg(conflicts_with_all = ["since", "until"])]
    when: Option<String>,
    /// Taken only so that a slip such as `last week` can be explained.
    #[arg(hide = true)]
    further_words: Vec<String>,
    /// From when: 2026-11-03, 2026-11, 2026, 14:30, today, week, month, last-week, last-month, 5h, 7d or 4w
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    since: Option<When>,
    /// Up to when, in the same forms; a day or a month is included
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    until: Option<When>,
}

impl Times {
    /// What was given without a flag.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.when
            .iter()
            .chain(&self.further_words)
            .map(String::as_str)
    }

    /// The time that is named without a flag, such as the `week` of `report week`.
    pub fn when(&self) -> Result<Option<When>, WrongCall> {
        let words = Vec::from_iter(self.words());
        let (given, joined) = (words.join(" "), words.join("-"));
        let problem = match (words.len(), parse_when(&joined)) {
            (0, _) => return Ok(None),
            (1, Ok(when)) => return Ok(Some(when)),
            (_, Ok(_)) => format!("write `{joined}`"),
            (_, Err(forms)) => forms,
        };
        Err(WrongCall(format!("`{given}` is not a time; {problem}")))
    }

    pub fn window(&self, calendar: &Calendar) -> Result<Window, WrongCall> {
        let window = match (self.since, self.until, self.when()?) {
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
