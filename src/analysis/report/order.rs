//! The order of rows, and which of them matter most.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::analysis::query::{
    By, Label, MOST_KEYS, NO_COMMAND, NO_FILE, Rows, Subject, Sum, SumRow,
};
use crate::model::price::settled;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Sort {
    Xp,
    Cost,
    Key,
}

/// What makes one row larger than another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    Cost,
    /// XP, or the size of misses, reminders or results.
    Size,
}

/// Billionths of a dollar, a size and a count. Each tells apart the rows that are equal in those before it.
type Magnitude = [i64; 3];

impl Weight {
    pub fn of(self, sum: &Sum, subject: Subject) -> Magnitude {
        let (usd, size, count) = match subject {
            Subject::Replies => (sum.usd(), sum.xp(), sum.replies),
            Subject::Sources => return [(sum.usd() * 1e9) as i64, 0, 1],
            Subject::StartUp => return [(settled(sum.carried_usd) * 1e9) as i64, 0, 1],
            Subject::Misses => (sum.misses.cost_usd, sum.misses.tokens, sum.misses.count),
            Subject::Reminders => (
                sum.carried_usd,
                sum.reminder_bytes,
                sum.reminders() + sum.mentions(),
            ),
            Subject::Tools => (sum.carried_usd, sum.tools.result_bytes, sum.tools.calls),
        };
        match self {
            Self::Cost => [(settled(usd) * 1e9) as i64, size, count],
            Self::Size => [0, size, count],
        }
    }
}

/// Without a `sort`, times and versions come in order and anything else largest first, and rows that
/// share their first keys stay together.
pub fn arrange(rows: &mut Rows, sort: Option<Sort>, weight: Weight) {
    let by_name: Vec<Vec<u32>> = (0..rows.keys.len())
        .map(|key| ranks_by_name(rows, key))
        .collect();
    let names = |row: &SumRow| -> [u32; MOST_KEYS] {
        std::array::from_fn(|key| {
            by_name
                .get(key)
                .map_or(0, |ranks| ranks[row.labels[key] as usize])
        })
    };
    let unnamed = Vec::from_iter((0..rows.keys.len()).map(|key| unnamed_label(rows, key)));
    let Rows {
        list,
        keys,
        subject,
        ..
    } = rows;
    let amount = |row: &SumRow| weight.of(&row.sum, *subject);
    match sort {
        Some(Sort::Key) => list.sort_by_cached_key(names),
        Some(_) => list.sort_by_cached_key(|row| (Reverse(amount(row)), names(row))),
        // The sort is stable, so it goes from the last key to the first.
        None => {
            for (key, by) in keys.iter().enumerate().rev() {
                let start = |row: &SumRow| -> [u32; MOST_KEYS] {
                    std::array::from_fn(|at| if at <= key { row.labels[at] } else { 0 })
                };
                let mut shared: HashMap<_, Magnitude> = HashMap::default();
                let is_weighed =
                    |row: &&SumRow| !by.is_sequence() && unnamed[key] != Some(row.labels[key]);
                for row in list.iter().filter(is_weighed) {
                    let sums = shared.entry(start(row)).or_default();
                    *sums = std::array::from_fn(|at| sums[at] + amount(row)[at]);
                }
                list.sort_by_cached_key(|row| (Reverse(shared.get(&start(row))), names(row)[key]));
            }
        }
    }
}

/// The label of the calls that have no file or no command. Their row is often the largest and says the least, so it
/// comes last.
fn unnamed_label(rows: &Rows, key: usize) -> Option<Label> {
    let mut names = rows.names(key).iter();
    let place = names.position(|name| matches!(&**name, NO_FILE | NO_COMMAND))?;
    Some(place as Label)
}

/// The place of each of a key's labels in the order of their names.
fn ranks_by_name(rows: &Rows, key: usize) -> Vec<u32> {
    let names = rows.names(key);
    let mut labels: Vec<usize> = (0..names.len()).collect();
    labels.sort_by_cached_key(|&label| {
        let parts = names[label]
            .split('.')
            .take_while(|_| rows.keys[key] == By::Version);
        let numbers: Vec<u64> = parts.map_while(|part| part.parse().ok()).collect();
        (numbers, &names[label])
    });
    let mut ranks = vec![0; names.len()];
    for (rank, label) in (0..).zip(labels) {
        ranks[label] = rank;
    }
    ranks
}

/// Reorders the places of rows in their usual order, so that those come first that a table of `top` rows keeps:
/// the latest of a sequence, and otherwise the largest.
pub fn most_telling_first(places: &mut Vec<usize>, rows: &Rows, top: usize, weight: Weight) {
    match rows.keys[..] {
        [only] if only.is_sequence() => places.reverse(),
        [first, second] if second.is_sequence() && !first.is_sequence() => {
            *places = latest_of_each_series_first(places, rows, top);
        }
        _ => places
            .sort_by_cached_key(|&place| Reverse(weight.of(&rows.list[place].sum, rows.subject))),
    }
}

/// A series is the rows that share a first key. The largest series come first, each with enough of its
/// latest rows to show a trend.
fn latest_of_each_series_first(places: &[usize], rows: &Rows, top: usize) -> Vec<usize> {
    const ROWS_OF_A_TREND: usize = 3;
    let first_key = |place: &usize| rows.list[*place].labels[0];
    let all_series: Vec<&[usize]> = places
        .chunk_by(|a, b| first_key(a) == first_key(b))
        .collect();
    let share = (top / all_series.len().max(1)).max(ROWS_OF_A_TREND);
    let mut with_rounds: Vec<(usize, usize)> = all_series
        .iter()
        .flat_map(|series| series.iter().rev().enumerate())
        .map(|(age, &place)| (age / share, place))
        .collect();
    with_rounds.sort_by_key(|(round, _)| *round);
    with_rounds.into_iter().map(|(_, place)| place).collect()
}
