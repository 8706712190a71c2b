//! The order of rows, and which of them are kept.

use std::cmp::Reverse;

use super::breakdown::{Rest, Row, Rows};
use super::key::By;
use super::tally::Tally;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Sort {
    Xp,
    Cost,
    Key,
}

impl Rows {
    /// Unless told otherwise, times and versions come in order and anything else largest first. Rows
    /// that share the first of two keys stay together.
    pub(super) fn arrange(&mut self, sort: Option<Sort>, top: Option<usize>) {
        let subject = self.keys.subject();
        let by_name: Vec<Vec<u32>> = (0..self.names.len())
            .map(|key| self.ranks_by_name(key))
            .collect();
        let name_rank = |row: &Row, key: usize| {
            by_name
                .get(key)
                .map_or(0, |ranks| ranks[row.labels[key] as usize])
        };
        let names = |row: &Row| (name_rank(row, 0), name_rank(row, 1));
        let size = |row: &Row| Reverse(row.tally.size(subject));
        match sort {
            Some(Sort::Key) => self.list.sort_unstable_by_key(names),
            Some(Sort::Xp) => self.list.sort_by_cached_key(|row| (size(row), names(row))),
            Some(Sort::Cost) => self.list.sort_by_cached_key(|row| {
                let nano_usd = (row.tally.cost(subject) * 1e9) as i64;
                (Reverse(nano_usd), size(row), names(row))
            }),
            None => {
                let mut first_sizes = vec![(0, 0); self.names[0].len()];
                if !self.keys.first.is_sequence() {
                    for row in &self.list {
                        let (amount, count) = row.tally.size(subject);
                        let sums = &mut first_sizes[row.labels[0] as usize];
                        *sums = (sums.0 + amount, sums.1 + count);
                    }
                }
                let second_is_sequence = self.keys.second.is_some_and(By::is_sequence);
                self.list.sort_unstable_by_key(|row| {
                    let first_size = Reverse(first_sizes[row.labels[0] as usize]);
                    let own_size = if second_is_sequence {
                        None
                    } else {
                        Some(size(row))
                    };
                    (first_size, name_rank(row, 0), own_size, name_rank(row, 1))
                });
            }
        }
        if let Some(top) = top {
            self.keep(top, sort);
        }
    }

    /// The place of each of a key's labels in the order of their names.
    fn ranks_by_name(&self, key: usize) -> Vec<u32> {
        let names = &self.names[key];
        let is_version = self.keys.iter().nth(key) == Some(By::Version);
        let mut labels: Vec<usize> = (0..names.len()).collect();
        labels.sort_by_cached_key(|&label| {
            let name = &names[label];
            let numbers: Vec<u64> = if is_version {
                name.split('.')
                    .map_while(|part| part.parse().ok())
                    .collect()
            } else {
                Vec::new()
            };
            (numbers, name)
        });
        let mut ranks = vec![0; names.len()];
        for (rank, label) in (0..).zip(labels) {
            ranks[label] = rank;
        }
        ranks
    }

    /// Keeps the first rows of a sorted report, the latest of a sequence, and otherwise the largest.
    fn keep(&mut self, top: usize, sort: Option<Sort>) {
        let mut places: Vec<usize> = (0..self.list.len()).collect();
        places.retain(|&place| self.is_on_subject(&self.list[place]));
        if places.len() <= top {
            return;
        }
        let mut rest = Rest {
            rows: places.len() - top,
            is_earlier: sort.is_none() && self.keys.first.is_sequence(),
            tally: Tally::default(),
        };
        if rest.is_earlier {
            places.reverse();
        } else if sort.is_none() && self.keys.second.is_some_and(By::is_sequence) {
            places = self.latest_of_each_series_first(&places, top);
        } else if sort.is_none() {
            let subject = self.keys.subject();
            places.sort_by_cached_key(|&place| Reverse(self.list[place].tally.size(subject)));
        }
        let mut is_kept = vec![false; self.list.len()];
        for &place in &places[..top] {
            is_kept[place] = true;
        }
        let mut is_kept = is_kept.into_iter();
        self.list.retain(|row| {
            let stays = is_kept.next() == Some(true);
            if !stays {
                rest.tally.absorb(&row.tally);
            }
            stays
        });
        self.rest = Some(rest);
    }

    /// A series is the rows that share a first key. The largest series come first, each with enough
    /// of its latest rows to show a trend.
    fn latest_of_each_series_first(&self, places: &[usize], top: usize) -> Vec<usize> {
        const ROWS_OF_A_TREND: usize = 3;
        let first_key = |place: &usize| self.list[*place].labels[0];
        let all_series: Vec<&[usize]> = places
            .chunk_by(|a, b| first_key(a) == first_key(b))
            .collect();
        let share = (top / all_series.len()).max(ROWS_OF_A_TREND);
        let mut with_rounds: Vec<(usize, usize)> = all_series
            .iter()
            .flat_map(|series| series.iter().rev().enumerate())
            .map(|(age, &place)| (age / share, place))
            .collect();
        with_rounds.sort_by_key(|(round, _)| *round);
        with_rounds.into_iter().map(|(_, place)| place).collect()
    }
}
