//! The columns of numbers that a table has for each subject.

use crate::report::{By, Rows, Subject, Tally, estimated_tokens};
use crate::view::Paint;
use crate::view::messages::COUNTER_LABELS;
use crate::view::number::{cost, partly_known, percent, usd};

pub type Number = fn(i64) -> String;

/// What a cell is made from.
pub struct Source<'a> {
    pub row: &'a Tally,
    pub whole: &'a Tally,
    pub number: Number,
}

pub struct Column {
    pub title: &'static str,
    /// On a narrow terminal the highest goes first, and 0 always stays.
    pub spare: u8,
    pub cell: fn(&Source) -> String,
}

fn column(title: &'static str, spare: u8, cell: fn(&Source) -> String) -> Column {
    Column { title, spare, cell }
}

pub fn of(rows: &Rows, paint: Paint) -> Vec<Column> {
    let tokens = paint.about_tokens();
    match rows.keys.subject() {
        Subject::Replies => of_replies(rows.shows_reminders()),
        Subject::Misses => vec![
            column("misses", 2, |of| of.count(|row| row.misses().count)),
            column("of XP", 3, |of| {
                percent(of.row.misses().tokens, of.whole.xp())
            }),
            column("cost", 1, |of| miss_cost(of.row)),
            column("tokens", 0, |of| of.count(|row| row.misses().tokens)),
        ],
        Subject::Reminders => of_reminders(!rows.keys.has(By::Hook), tokens),
        Subject::Tools => vec![
            column("calls", 1, |of| of.count(|row| row.tools.calls)),
            column("errors", 3, |of| of.count(|row| row.tools.errors)),
            column("images", 5, |of| of.count(|row| row.tools.images)),
            column("bytes", 2, |of| of.count(|row| row.tools.result_bytes)),
            column("bytes each", 4, |of| {
                of.count(|row| row.tools.result_bytes / row.tools.calls.max(1))
            }),
            column(tokens, 0, |of| {
                of.count(|row| estimated_tokens(row.tools.result_bytes))
            }),
        ],
    }
}

fn of_reminders(with_mentions: bool, tokens: &'static str) -> Vec<Column> {
    let mut columns = Vec::new();
    if with_mentions {
        columns.push(column("mentions", 4, |of| of.count(Tally::mentions)));
    }
    columns.extend([
        column("reminders", 1, |of| of.count(Tally::reminders)),
        column("bytes", 3, |of| of.reminder_size(of.row.reminder_bytes)),
        column("bytes each", 2, |of| of.bytes_of_each_reminder()),
        column(tokens, 0, |of| {
            of.reminder_size(estimated_tokens(of.row.reminder_bytes))
        }),
    ]);
    columns
}

fn of_replies(with_reminders: bool) -> Vec<Column> {
    let [input, output, cache_write, cache_read] = COUNTER_LABELS;
    let mut columns = vec![
        column("replies", 2, |of| {
            of.count(|row| row.usage().totals.replies)
        }),
        column(input, 7, |of| of.count(|row| row.tokens().input)),
        column(output, 4, |of| of.count(|row| row.tokens().output)),
        column(cache_write, 6, |of| {
            of.count(|row| row.tokens().cache_write)
        }),
        column(cache_read, 5, |of| of.count(|row| row.tokens().cache_read)),
    ];
    if with_reminders {
        columns.push(column("reminders", 8, |of| of.count(Tally::reminders)));
    }
    columns.extend([
        column("missed", 3, |of| missed_share(of.row)),
        column("cost", 1, |of| cost(&of.row.usage().extras)),
        column("XP", 0, |of| of.count(Tally::xp)),
    ]);
    columns
}

impl Source<'_> {
    fn count(&self, of: fn(&Tally) -> i64) -> String {
        (self.number)(of(self.row))
    }

    fn reminder_size(&self, size: i64) -> String {
        partly_known(
            (self.number)(size),
            self.row.reminders_without_size,
            self.row.reminders(),
        )
    }

    fn bytes_of_each_reminder(&self) -> String {
        match self.row.reminders() - self.row.reminders_without_size {
            0 => "-".into(),
            sized => (self.number)(self.row.reminder_bytes / sized),
        }
    }
}

/// The part of the row's XP that cache misses made.
fn missed_share(row: &Tally) -> String {
    let share = percent(row.misses().tokens, row.xp());
    partly_known(
        share,
        row.misses().unknown_replies,
        row.usage().totals.replies,
    )
}

fn miss_cost(row: &Tally) -> String {
    let misses = row.misses();
    match misses.unpriced {
        0 => usd(misses.cost_usd),
        unpriced if unpriced == misses.count => "unpriced".into(),
        _ => usd(misses.cost_usd) + "+",
    }
}
