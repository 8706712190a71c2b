//! The card's days as a calendar, which its text and its picture share.

use super::document::{HeatMap, HeatMapDay, Shade};
use crate::analysis::game::profile::Profile;
use crate::model::calendar::{add_days, monday_of};

const MOST_WEEKS: i64 = 53;
/// A new user's first days stand in a calendar, not alone. As many idle days follow a history that has ended.
const FEWEST_DAYS: i64 = 14;

/// The span that was asked for, or else the history itself. Of either it shows the last year at most.
pub fn of(profile: &Profile) -> HeatMap {
    let last = match profile.days.last_key_value() {
        Some((&day, _)) if profile.is_lifetime() => add_days(day, FEWEST_DAYS).min(profile.today),
        _ => profile.last_day(),
    };
    let first_active = profile.days.keys().next().copied().unwrap_or(last);
    let first = (profile.since)
        .unwrap_or(first_active.min(add_days(last, 1 - FEWEST_DAYS)))
        .clamp(add_days(monday_of(last), 7 - 7 * MOST_WEEKS), last);

    let shown = profile.days.range(first..=last).map(|(_, &xp)| xp);
    let mut sorted_xp: Vec<i64> = shown.filter(|&xp| xp > 0).collect();
    sorted_xp.sort_unstable();
    let day = |date| {
        let xp = profile.days.get(&date).copied();
        let shade = match xp {
            None => Shade::Idle,
            Some(0) => Shade::BeforeLogs,
            Some(xp) => {
                let rank = sorted_xp.partition_point(|&other| other <= xp);
                Shade::Quartile((rank * 4 - 1) / sorted_xp.len())
            }
        };
        let xp = xp.unwrap_or(0);
        HeatMapDay { date, xp, shade }
    };
    let week = |monday| {
        std::array::from_fn(|weekday| {
            let date = add_days(monday, weekday as i64);
            (first..=last).contains(&date).then(|| day(date))
        })
    };
    let mondays = (0..MOST_WEEKS).map(|week| add_days(monday_of(first), week * 7));
    HeatMap {
        weeks: mondays.take_while(|&day| day <= last).map(week).collect(),
    }
}
