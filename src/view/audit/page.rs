//! The lines and short lists that the sections of an audit are made of.

use std::collections::BTreeMap;

use crate::audit::{Audit, Evidence, Location};
use crate::model::totals::Tokens;
use crate::text::escape;
use crate::view::messages::COUNTER_LABELS;
use crate::view::number::exact;
use crate::view::{Paint, table};

pub const INDENT: usize = 16;
pub const FEW: usize = 3;
pub const SOME: usize = 6;

pub struct Page<'a> {
    pub audit: &'a Audit,
    pub evidence: Option<&'a Evidence>,
    pub paint: Paint,
}

pub fn with_counters(cells: impl IntoIterator<Item = String>, tokens: Tokens) -> Vec<String> {
    cells
        .into_iter()
        .chain(tokens.counters().map(exact))
        .collect()
}

pub fn counter_heading<'a>(titles: &[&'a str]) -> Vec<&'a str> {
    [titles, &COUNTER_LABELS].concat()
}

impl Page<'_> {
    pub fn name(&self, text: &str) -> String {
        self.paint.cut_end(&escape(text), 30)
    }

    pub fn at(&self, location: &Location) -> String {
        format!(
            "{}:{}",
            self.paint.cut_end(&escape(&location.agent), 14),
            location.line
        )
    }

    pub fn line(&self, label: &str, items: impl IntoIterator<Item = String>) -> String {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.paint.labelled(&format!("  {label}"), INDENT, items)
        } else {
            String::new()
        }
    }

    pub fn first(&self, mut items: impl Iterator<Item = String>, most: usize) -> Vec<String> {
        let mut shown: Vec<String> = items.by_ref().take(most).collect();
        shown.extend(
            Some(items.count())
                .filter(|&left| left > 0)
                .map(|left| format!("{} more", exact(left as i64))),
        );
        shown
    }

    pub fn commonest(&self, counts: &BTreeMap<String, i64>, most: usize) -> Vec<String> {
        let mut sorted: Vec<_> = counts.iter().collect();
        sorted.sort_by_key(|(_, count)| -**count);
        self.first(
            sorted.into_iter().map(|(name, count)| {
                format!(
                    "{} {}",
                    self.paint.cut_end(&escape(name), 50),
                    exact(*count)
                )
            }),
            most,
        )
    }

    pub fn listing(
        &self,
        heading: &[&str],
        rows: impl ExactSizeIterator<Item = Vec<String>>,
        text_columns: usize,
        most: usize,
        field: &str,
    ) -> String {
        match rows.len() {
            0 => String::new(),
            all => {
                table::with_heading(self.paint, heading, rows.take(most), text_columns)
                    + &self.rest(all, most, field)
            }
        }
    }

    pub fn rest(&self, all: usize, shown: usize, field: &str) -> String {
        let note = |left: usize| {
            format!(
                "  {}\n",
                self.paint.dim(format!(
                    "and {} more: --json | jq {field}",
                    exact(left as i64)
                ))
            )
        };
        all.checked_sub(shown)
            .filter(|&left| left > 0)
            .map(note)
            .unwrap_or_default()
    }
}
