//! A calendar with one character for each day.

use crate::view::document::{HeatMap, Shade};
use crate::view::paint::Paint;

const MARGIN: usize = 4;
const FEWEST_WEEKS: usize = 4;
const WIDTH_FOR_WHOLE_LEGEND: usize = 40;

pub fn render(map: &HeatMap, paint: Paint) -> String {
    let room = paint.width.saturating_sub(MARGIN).max(FEWEST_WEEKS);
    let map = HeatMap {
        weeks: map.weeks[map.weeks.len().saturating_sub(room)..].to_vec(),
    };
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
    for (column, month) in map.months() {
        months = format!("{months:column$}{month}");
    }
    let mut text = format!("{:MARGIN$}{}\n", "", paint.dim(months));
    for (weekday, label) in ["Mon", "", "Wed", "", "Fri", "", "Sun"].iter().enumerate() {
        let days = map.weeks.iter().map(|week| week[weekday]);
        let row: String = days.map(|day| cell(day.map(|day| day.shade))).collect();
        let label = paint.dim(format!("{label:MARGIN$}"));
        text += &format!("{label}{}\n", row.trim_end());
    }
    let (less, more) = (paint.dim("less"), paint.dim("more"));
    let mut legend = format!("{less} {idle}{} {more}", shades.concat());
    let mut days = map.weeks.iter().flatten().flatten();
    if days.any(|day| day.shade == Shade::BeforeLogs) && paint.width >= WIDTH_FOR_WHOLE_LEGEND {
        legend = format!("{}  {legend}", paint.dim("o before the logs"));
    }
    let width = MARGIN + map.weeks.len();
    let legend = console::pad_str(&legend, width, console::Alignment::Right, None);
    format!("{text}{legend}\n")
}
