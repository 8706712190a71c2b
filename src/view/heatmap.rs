//! The past year as a calendar: a column for each week, a row for each weekday.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::Paint;
use crate::calendar::{add_days, monday_of};

const WEEKS: usize = 53;
const MARGIN: usize = 4;

pub fn render(days: &BTreeMap<Date, i64>, today: Date, paint: Paint) -> String {
    let weeks = WEEKS.min(paint.width.saturating_sub(MARGIN).max(4)) as i64;
    let mondays: Vec<Date> = (1 - weeks..=0)
        .map(|week| add_days(monday_of(today), week * 7))
        .collect();
    // Shades are quartiles, so that one huge day does not flatten the rest.
    let mut sorted: Vec<i64> = days.range(mondays[0]..=today).map(|(_, &xp)| xp).collect();
    sorted.sort_unstable();
    let shades = [("░", "-"), ("▒", "+"), ("▓", "*"), ("█", "#")]
        .map(|(unicode, ascii)| paint.good(paint.glyph(unicode, ascii)));
    let idle = paint.dim(paint.glyph("·", "."));
    let cell = |day: Date| match days.get(&day) {
        Some(xp) => &*shades[(sorted.partition_point(|other| other <= xp) * 4 - 1) / sorted.len()],
        None => &*idle,
    };
    let mut text = format!("{:MARGIN$}{}\n", "", paint.dim(months(&mondays)));
    for (weekday, label) in (0..).zip(["Mon", "", "Wed", "", "Fri", "", "Sun"]) {
        let row: String = mondays
            .iter()
            .map(|&monday| add_days(monday, weekday))
            .filter(|&day| day <= today)
            .map(cell)
            .collect();
        text += &format!("{}{row}\n", paint.dim(format!("{label:MARGIN$}")));
    }
    let legend = format!(
        "{} {idle}{} {}",
        paint.dim("less"),
        shades.concat(),
        paint.dim("more")
    );
    format!(
        "{text}{}\n",
        console::pad_str(
            &legend,
            MARGIN + mondays.len(),
            console::Alignment::Right,
            None
        )
    )
}

/// Each month's name over its first Monday.
fn months(mondays: &[Date]) -> String {
    let mut line = String::new();
    for (column, monday) in mondays
        .iter()
        .enumerate()
        .filter(|(column, monday)| monday.day() <= 7 && column + 3 <= mondays.len())
    {
        line = format!("{line:column$}{}", monday.strftime("%b"));
    }
    line
}
