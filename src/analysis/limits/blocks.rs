//! Cuts the history into 5-hour blocks: the limit's own windows where readings show them, and
//! elsewhere by ccusage's rule.

use anyhow::Result;

use super::histories::reading_of;
use super::window::{FIVE_HOUR, is_same_reset};
use crate::ledger::Reader;
use crate::model::calendar::{HOUR, Window};
use crate::model::totals::Name;

const LENGTH: i64 = 5 * HOUR;

/// The blocks that have replies, in order. They never overlap, and every reply is in one.
pub fn of(ledger: &Reader) -> Result<Vec<Window>> {
    Ok(around(&ledger.reply_times()?, &resets(ledger, 0)?))
}

/// The end of each 5-hour window since a time, in order, as its latest reading or hit gives it.
pub(super) fn resets(ledger: &Reader, since: i64) -> Result<Vec<i64>> {
    let mut readings = ledger.readings_since(since)?;
    let hits = ledger.hits_resetting_after(since)?;
    readings.extend(
        hits.iter()
            .filter_map(|hit| reading_of(hit, &Name::default())),
    );
    let mut stated: Vec<(i64, i64)> = readings
        .iter()
        .filter(|reading| &*reading.window == FIVE_HOUR)
        .filter_map(|reading| Some((reading.resets_at?, reading.at)))
        .collect();
    stated.sort_unstable();
    Ok(stated
        .chunk_by(|(a, _), (b, _)| is_same_reset(*a, *b))
        .filter_map(|drifting| drifting.iter().max_by_key(|(_, read_at)| read_at))
        .map(|&(reset, _)| reset)
        .collect())
}

/// Both lists are in order. Where the windows of two accounts overlap, the earlier keeps its time.
pub(super) fn around(mut times: &[i64], resets: &[i64]) -> Vec<Window> {
    let mut blocks = Vec::new();
    let mut previous_end = i64::MIN;
    while let Some(&first) = times.first() {
        let next_reset = resets.get(resets.partition_point(|&reset| reset <= first));
        let (start, end) = match next_reset {
            Some(&reset) if reset - LENGTH <= first => (reset - LENGTH, reset),
            _ => {
                let (start, end) = inferred(first, times);
                (
                    start,
                    next_reset.map_or(end, |reset| end.min(reset - LENGTH)),
                )
            }
        };
        blocks.push(Window {
            from: Some(start.max(previous_end)),
            to: Some(end),
        });
        previous_end = end;
        times = &times[times.partition_point(|&at| at < end)..];
    }
    blocks
}

/// Only a reply more than five hours after the start begins the next block, so one at exactly
/// five hours lengthens this one by its millisecond.
fn inferred(first: i64, times: &[i64]) -> (i64, i64) {
    let start = first - first.rem_euclid(HOUR);
    let end = start + LENGTH;
    (start, end + i64::from(times.binary_search(&end).is_ok()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::calendar::MINUTE;

    fn edges(times: &[i64], resets: &[i64]) -> Vec<(i64, i64)> {
        let blocks = around(times, resets).into_iter();
        blocks
            .filter_map(|block| block.from.zip(block.to))
            .collect()
    }

    #[test]
    fn a_block_begins_on_the_hour_and_keeps_a_reply_at_exactly_five_hours() {
        assert_eq!(
            edges(&[70 * MINUTE, 6 * HOUR, 6 * HOUR + 5, 20 * HOUR], &[]),
            [
                (HOUR, 6 * HOUR + 1),
                (6 * HOUR + 1, 11 * HOUR),
                (20 * HOUR, 25 * HOUR)
            ]
        );
    }

    #[test]
    fn a_window_that_was_read_cuts_short_the_blocks_around_it() {
        let reset = 8 * HOUR + 10 * MINUTE;
        assert_eq!(
            edges(&[HOUR, 4 * HOUR, reset], &[reset]),
            [
                (HOUR, reset - LENGTH),
                (reset - LENGTH, reset),
                (reset, 13 * HOUR)
            ]
        );
    }

    #[test]
    fn the_windows_of_two_accounts_do_not_overlap() {
        assert_eq!(
            edges(&[HOUR, 6 * HOUR], &[5 * HOUR, 7 * HOUR]),
            [(0, 5 * HOUR), (5 * HOUR, 7 * HOUR)]
        );
    }
}
