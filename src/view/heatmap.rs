//! Up to a year as a calendar: a column for each week, a row for each weekday.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use jiff::civil::Date;

use super::Paint;
use crate::calendar::{add_days, monday_of};
use crate::game::profile::Profile;

pub const WEEKS: usize = 53;
const MARGIN: usize = 4;

#[derive(Clone, Copy)]
pub enum Shade {
    Idle,
    /// Active by the client's own history, with no XP.
    BeforeLogs,
    /// From 0 to 3. Shades are quartiles, so that one huge day does not flatten the rest.
    Quartile(usize),
}

/// The layout that the text and the picture share.
pub struct Grid<'a> {
    days: &'a BTreeMap<Date, i64>,
    shown: RangeInclusive<Date>,
    mondays: Vec<Date>,
    sorted_xp: Vec<i64>,
}

impl<'a> Grid<'a> {
    pub fn new(profile: &'a Profile, most_weeks: usize) -> Self {
        let last = profile.last_day();
        let earliest = add_days(monday_of(last), 7 - 7 * most_weeks as i64);
        let first = profile
            .since
            .map_or(earliest, |since| since.clamp(earliest, last));
        let mondays = (0..most_weeks as i64).map(|week| add_days(monday_of(first), week * 7));
        let xp = profile.days.range(first..=last).map(|(_, &xp)| xp);
        let mut sorted_xp: Vec<i64> = xp.filter(|&xp| xp > 0).collect();
        sorted_xp.sort_unstable();
        Self {
            days: &profile.days,
            shown: first..=last,
            mondays: mondays.take_while(|&monday| monday <= last).collect(),
            sorted_xp,
        }
    }

    /// Of a day that is shown.
    pub fn shade(&self, day: Date) -> Shade {
        match self.days.get(&day) {
            None => Shade::Idle,
            Some(0) => Shade::BeforeLogs,
            Some(xp) => {
                let rank = self.sorted_xp.partition_point(|other| other <= xp);
                Shade::Quartile((rank * 4 - 1) / self.sorted_xp.len())
            }
        }
    }

    /// Monday is 0. A day outside the span has no shade.
    pub fn row(&self, weekday: i64) -> impl Iterator<Item = Option<Shade>> {
        let days = self
            .mondays
            .iter()
            .map(move |&monday| add_days(monday, weekday));
        days.map(|day| self.shown.contains(&day).then(|| self.shade(day)))
    }

    /// Each month's name, with the column of its first Monday.
    pub fn months(&self) -> impl Iterator<Item = (usize, String)> {
        let columns = self.mondays.iter().enumerate();
        columns
            .filter(|(column, monday)| monday.day() <= 7 && column + 3 <= self.mondays.len())
            .map(|(column, monday)| (column, monday.strftime("%b").to_string()))
    }

    pub fn reaches_before_logs(&self) -> bool {
        self.days.range(self.shown.clone()).any(|(_, &xp)| xp == 0)
    }
}

pub fn render(profile: &Profile, paint: Paint) -> String {
    let grid = Grid::new(
        profile,
        WEEKS.min(paint.width.saturating_sub(MARGIN).max(4)),
    );
    let shades = [("░", "-"), ("▒", "+"), ("▓", "*"), ("█", "#")]
        .map(|(unicode, ascii)| paint.good(paint.glyph(unicode, ascii)));
    let (idle, before) = (paint.dim(paint.glyph("·", ".")), paint.dim("o"));
    let cell = |shade: Option<Shade>| match shade {
        None => " ",
        Some(Shade::Idle) => &*idle,
        Some(Shade::BeforeLogs) => &*before,
        Some(Shade::Quartile(quartile)) => &*shades[quartile],
    };
    let mut months = String::new();
    for (column, month) in grid.months() {
        months = format!("{months:column$}{month}");
    }
    let mut text = format!("{:MARGIN$}{}\n", "", paint.dim(months));
    for (weekday, label) in (0..).zip(["Mon", "", "Wed", "", "Fri", "", "Sun"]) {
        let row: String = grid.row(weekday).map(cell).collect();
        text += &format!(
            "{}{}\n",
            paint.dim(format!("{label:MARGIN$}")),
            row.trim_end()
        );
    }
    let mut legend = format!(
        "{} {idle}{} {}",
        paint.dim("less"),
        shades.concat(),
        paint.dim("more")
    );
    if grid.reaches_before_logs() && paint.width >= 40 {
        legend = format!("{}  {legend}", paint.dim("o before the logs"));
    }
    let width = MARGIN + grid.mondays.len();
    format!(
        "{text}{}\n",
        console::pad_str(&legend, width, console::Alignment::Right, None)
    )
}
