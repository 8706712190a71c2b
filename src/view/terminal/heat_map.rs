//! A calendar with a column for each week.

use crate::view::document::{HeatMap, HeatMapDay, Shade};
use crate::view::style::Style;

const MARGIN: usize = 4;
/// A short history gets two cells and a space for each day, so that it is no sliver.
const WIDE_DAY: usize = 3;
const WEEKS_OF_A_YEAR: usize = 53;
const FEWEST_WEEKS: usize = 4;
const WIDTH_FOR_WHOLE_LEGEND: usize = 40;

pub fn render(map: &HeatMap, style: Style) -> String {
    let room = style.width.saturating_sub(MARGIN).max(FEWEST_WEEKS);
    let map = HeatMap {
        weeks: map.weeks[map.weeks.len().saturating_sub(room)..].to_vec(),
    };
    let is_wide = map.weeks.len() * WIDE_DAY <= room.min(WEEKS_OF_A_YEAR);
    let day_width = if is_wide { WIDE_DAY } else { 1 };
    let shades = [("░", "-"), ("▒", "+"), ("▓", "*"), ("█", "#")]
        .map(|(unicode, ascii)| style.good(style.glyph(unicode, ascii)));
    let (idle, before) = (style.dim(style.glyph("·", ".")), style.dim("o"));
    let cell = |shade: Option<Shade>| match shade {
        None => " ",
        Some(Shade::Idle) => &*idle,
        Some(Shade::BeforeLogs) => &*before,
        Some(Shade::Quartile(quartile)) => &*shades[quartile],
    };
    let drawn = |day: Option<HeatMapDay>| match cell(day.map(|day| day.shade)) {
        cell if is_wide => format!("{cell}{cell} "),
        cell => cell.into(),
    };
    let mut months = String::new();
    for (column, month) in map.months() {
        months = format!("{months:0$}{month}", column * day_width);
    }
    let mut text = format!("{:MARGIN$}{}\n", "", style.dim(months));
    for (weekday, label) in ["Mon", "", "Wed", "", "Fri", "", "Sun"].iter().enumerate() {
        let days = map.weeks.iter().map(|week| week[weekday]);
        let row: String = days.map(drawn).collect();
        let label = style.dim(format!("{label:MARGIN$}"));
        text += &format!("{label}{}\n", row.trim_end());
    }
    let (less, more) = (style.dim("less"), style.dim("more"));
    let mut legend = format!("{less} {idle}{} {more}", shades.concat());
    let mut days = map.weeks.iter().flatten().flatten();
    if days.any(|day| day.shade == Shade::BeforeLogs) && style.width >= WIDTH_FOR_WHOLE_LEGEND {
        legend = format!("{}  {legend}", style.dim("o before the logs"));
    }
    let width = MARGIN + map.weeks.len() * day_width;
    let legend = console::pad_str(&legend, width, console::Alignment::Right, None);
    format!("{text}{legend}\n")
}
