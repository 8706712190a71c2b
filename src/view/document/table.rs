//! A table of typed values, and which of its rows and columns matter most.

use super::Link;
use super::value::Value;
use crate::view::number::exact;

#[derive(Clone, Debug, Default)]
pub struct Table {
    /// On a terminal it stands in place of the first column's title.
    pub title: Option<String>,
    /// The columns of words come before those of numbers. Without any title there is no heading.
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    pub rest: Option<Rest>,
    /// The rows are in order of time, so those that are left out came before them.
    pub is_sequence: bool,
    /// A last row, with its own label.
    pub total: Option<Vec<Value>>,
    /// The column that each row's bar shows.
    pub bar: Option<usize>,
    /// Rows that follow one another share their first cell, which need only be said once.
    pub is_grouped: bool,
    /// A screen may leave out rows so that the whole document fits on it.
    pub gives_way: bool,
    /// How to see all rows, for under a table that has a rest.
    pub to_see_all: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub title: String,
    pub kind: Kind,
    /// Where room is short the numbers with the highest go first, and those with 0 always stay.
    pub spare: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Like the label of a fact, and in line with those.
    Label,
    Text,
    /// Text whose end says the most.
    Path,
    /// Text that may stand under its row where room is short.
    Detail,
    Number,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub cells: Vec<Value>,
    /// The rows with the highest are left out first.
    pub rank: usize,
    /// What the row opens in the pane. Empty if nothing.
    pub link: Link,
}

/// The rows that were left out, added up.
#[derive(Clone, Debug)]
pub struct Rest {
    pub rows: usize,
    pub cells: Vec<Value>,
}

impl Column {
    pub fn new(title: &str, kind: Kind) -> Self {
        Self {
            title: title.into(),
            kind,
            spare: 0,
        }
    }

    pub fn text(title: &str) -> Self {
        Self::new(title, Kind::Text)
    }

    pub fn number(title: &str) -> Self {
        Self::new(title, Kind::Number)
    }

    pub fn spare(self, spare: u8) -> Self {
        Self { spare, ..self }
    }
}

impl Table {
    /// The first rows are taken to matter most.
    pub fn new(
        columns: impl IntoIterator<Item = Column>,
        rows: impl IntoIterator<Item = Vec<Value>>,
    ) -> Self {
        let row = |(rank, cells)| Row {
            cells,
            rank,
            link: Link::new(),
        };
        Self {
            columns: columns.into_iter().collect(),
            rows: rows.into_iter().enumerate().map(row).collect(),
            ..Self::default()
        }
    }

    pub fn titled(self, title: &str) -> Self {
        Self {
            title: Some(title.into()),
            ..self
        }
    }

    /// Takes a link for each row, in their order.
    pub fn linked(mut self, links: impl IntoIterator<Item = Link>) -> Self {
        for (row, link) in self.rows.iter_mut().zip(links) {
            row.link = link;
        }
        self
    }

    pub fn with_bar(self, column: usize) -> Self {
        Self {
            bar: Some(column),
            ..self
        }
    }

    /// Keeps the rows that matter most and adds up the others. A single other row simply stays.
    pub fn keep(mut self, count: usize) -> Self {
        if self.rows.len() <= count + usize::from(self.rest.is_none()) {
            return self;
        }
        let mut ranks: Vec<usize> = self.rows.iter().map(|row| row.rank).collect();
        let (_, &mut first_to_go, _) = ranks.select_nth_unstable(count);
        let rest = self.rest.get_or_insert_with(|| Rest {
            rows: 0,
            cells: vec![Value::Empty; self.columns.len()],
        });
        for row in self.rows.extract_if(.., |row| row.rank >= first_to_go) {
            rest.rows += 1;
            for (sum, cell) in rest.cells.iter_mut().zip(row.cells) {
                *sum = std::mem::take(sum).plus(cell);
            }
        }
        self
    }

    /// The rest as a row, labelled `12 more` or `12 earlier`.
    pub fn rest_row(&self) -> Option<Vec<Value>> {
        let rest = self.rest.as_ref()?;
        let word = if self.is_sequence { "earlier" } else { "more" };
        let mut kinds = self.columns.iter().map(|column| column.kind);
        let mut cells = rest.cells.clone();
        cells[kinds.position(|kind| kind != Kind::Label)?] =
            Value::Text(format!("{} {word}", exact(rest.rows as i64)));
        Some(cells)
    }
}
