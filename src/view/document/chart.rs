//! Figures that are meant to be drawn.

use jiff::civil::Date;

/// Stacked columns of tokens, one for each label, from left to right.
#[derive(Clone, Debug)]
pub struct Chart {
    /// What each column stands for, such as a day or a reply's time.
    pub labels: Vec<String>,
    /// From the bottom up.
    pub series: Vec<Series>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug)]
pub struct Series {
    pub name: String,
    /// One for each label.
    pub values: Vec<f64>,
}

/// Something that happened at some of the columns.
#[derive(Clone, Debug)]
pub struct Mark {
    /// In the singular, such as `compaction`.
    pub noun: &'static str,
    pub symbol: char,
    pub columns: Vec<usize>,
}

impl Chart {
    /// The height of a column.
    pub fn total(&self, column: usize) -> f64 {
        self.series.iter().map(|one| one.values[column]).sum()
    }
}

/// A calendar with a column for each week. Where room is short, the earliest weeks go.
#[derive(Clone, Debug)]
pub struct HeatMap {
    /// Each from Monday to Sunday. A day outside the span is None.
    pub weeks: Vec<[Option<HeatMapDay>; 7]>,
}

#[derive(Clone, Copy, Debug)]
pub struct HeatMapDay {
    pub date: Date,
    pub xp: i64,
    pub shade: Shade,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shade {
    Idle,
    /// Active by the client's own history, with no XP.
    BeforeLogs,
    /// From 0 to 3. Shades are quartiles, so that one huge day does not flatten the rest.
    Quartile(usize),
}

impl HeatMap {
    /// The name of each month, with the week of its first Monday, where there is room after it. A calendar that has
    /// no such week is named by its first day.
    pub fn months(&self) -> impl Iterator<Item = (usize, String)> {
        let named = self.weeks.iter().take(self.weeks.len().saturating_sub(2));
        let mondays = named.enumerate().filter_map(|(column, week)| {
            Some((column, week[0].filter(|day| day.date.day() <= 7)?))
        });
        let mut days = Vec::from_iter(mondays);
        if days.is_empty() {
            days.extend(self.weeks.iter().flatten().find_map(|&day| Some((0, day?))));
        }
        days.into_iter()
            .map(|(column, day)| (column, day.date.strftime("%b").to_string()))
    }
}
