//! Adds the ledger's running totals up into totals and rows.

pub mod about;
mod breakdown;
mod filter;
pub mod group;
mod key;
mod label;
pub mod lookup;
pub mod measure;
mod order;
pub mod selection;
pub mod tally;
pub mod unlogged;

use anyhow::Result;
use foldhash::HashMap;

pub use about::About;
pub use breakdown::{Row, Rows};
pub use group::UNKNOWN;
pub use key::{By, Keys, Subject};
pub use lookup::NoMatch;
pub use measure::{Extras, Measure};
pub use order::Sort;
pub use selection::{Matched, Query};
pub use tally::{Tally, ToolSums, estimated_tokens};

use crate::calendar::{Calendar, Window};
use crate::ledger::{Reader, Scope, SessionId};
use crate::limits::blocks;
use crate::model::gap::GapKind;
use crate::model::level::Level;
use crate::model::totals::{Name, Tokens};
use crate::price::Prices;
use about::{Branches, Transcripts};
use breakdown::Breakdown;
use group::Group;
use measure::Cost;
use selection::Selection;
use unlogged::Unlogged;

/// Which rows are wanted.
#[derive(Clone, Copy)]
pub struct Layout {
    pub keys: Keys,
    pub sort: Option<Sort>,
    /// How many to keep. The others are added up.
    pub top: Option<usize>,
}

pub struct Report {
    pub whole: Tally,
    pub unlogged: Tokens,
    /// What the client's own meters show beyond the list price of the sessions' replies.
    pub unlogged_cost_usd: f64,
    /// Of the lifetime, whatever the query.
    pub level: Level,
    /// Of the lifetime, whatever the query.
    pub bad_lines: i64,
    pub matched: Matched,
    pub rows: Option<Rows>,
    /// The sessions that the rows name, by id.
    sessions: HashMap<Name, About>,
}

/// A row as JSON and CSV have it.
pub struct Entry<'a> {
    pub keys: Vec<&'a str>,
    pub about: Option<&'a About>,
    pub tally: &'a Tally,
}

impl Report {
    pub fn new(
        ledger: &Reader,
        query: &Query,
        layout: Option<Layout>,
        calendar: &Calendar,
        mut prices: Prices,
    ) -> Result<Self> {
        let keys = layout.map(|layout| layout.keys);
        let is_by = |by| keys.is_some_and(|keys| keys.has(by));
        let transcripts = Transcripts::default();
        let selection = Selection::new(ledger, query, calendar, &transcripts)?;
        let blocks = if is_by(By::Block) {
            blocks::of(ledger)?
        } else {
            Vec::new()
        };
        let scope = Scope {
            window: query.window,
            cuts: cuts(ledger, keys, calendar, &blocks)?,
        };

        let mut whole = Tally::default();
        let mut breakdown = keys.map(|keys| Breakdown::new(keys, calendar, &selection, &blocks));
        let mut add = |group: Group, add_to: &dyn Fn(&mut Tally)| {
            add_to(&mut whole);
            if let Some(breakdown) = &mut breakdown {
                add_to(breakdown.row_of(group));
            }
        };
        let mut branches = Branches::default();
        let mut unlogged = Unlogged::new(ledger, &selection)?;
        let (is_by_session, is_whole_history) =
            (is_by(By::Session), query.window == Window::default());
        ledger.each_reply_group(&scope, |group| {
            if is_whole_history {
                unlogged.see(&group);
            }
            if selection.takes(Group::Replies(&group)) {
                let cost = Cost::of(&group, &mut prices);
                add(Group::Replies(&group), &|tally| {
                    tally.add_replies(&group, cost)
                });
                if is_by_session {
                    branches.see(&group);
                }
            }
        })?;
        ledger.each_tag_group(&scope, |group| {
            if selection.takes(Group::Tags(&group)) {
                add(Group::Tags(&group), &|tally| tally.add_tags(&group));
            }
        })?;
        if is_by(By::Tool) {
            ledger.each_tool_group(&scope, |group| {
                if selection.takes(Group::Tools(&group)) {
                    add(Group::Tools(&group), &|tally| tally.add_tools(&group));
                }
            })?;
        }
        if !is_whole_history && unlogged.needs_replies() {
            ledger.each_reply_group(&Scope::default(), |group| unlogged.see(&group))?;
        }

        let mut rows = breakdown.map(Breakdown::into_rows);
        let mut sessions = HashMap::default();
        if let Some((rows, layout)) = rows.as_mut().zip(layout) {
            rows.arrange(layout.sort, layout.top);
            for id in rows
                .list
                .iter()
                .filter_map(|row| rows.value(row, By::Session))
            {
                if !sessions.contains_key(id)
                    && let Some(session) = selection.session(SessionId::of(id))
                {
                    let title = transcripts.title(ledger, session)?;
                    sessions.insert(id.clone(), About::new(session, &branches, title));
                }
            }
        }
        let (unlogged, unlogged_cost_usd) = unlogged.sum();
        Ok(Self {
            whole,
            unlogged,
            unlogged_cost_usd,
            level: Level::at(ledger.lifetime()?.xp()),
            bad_lines: ledger.gap_count(GapKind::BadLine)?,
            matched: selection.into_matched(ledger)?,
            rows,
            sessions,
        })
    }

    pub fn subject(&self) -> Subject {
        self.rows
            .as_ref()
            .map_or(Subject::Replies, |rows| rows.keys.subject())
    }

    /// Every row, and last the sum of any that were left out. Together they make the totals.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.rows.iter().flat_map(move |rows| {
            let kept = rows.list.iter().map(move |row| Entry {
                keys: rows.values(row).map(|value| &**value).collect(),
                about: self.about(row),
                tally: &row.tally,
            });
            kept.chain(rows.rest.iter().map(|rest| Entry {
                keys: rows.keys.iter().map(|_| "(rest)").collect(),
                about: None,
                tally: &rest.tally,
            }))
        })
    }

    /// None unless the rows are by session.
    pub fn about(&self, row: &Row) -> Option<&About> {
        self.sessions
            .get(self.rows.as_ref()?.value(row, By::Session)?)
    }
}

/// The moments at which one row ends and the next begins, where those may lie inside a quarter-hour.
fn cuts(
    ledger: &Reader,
    keys: Option<Keys>,
    calendar: &Calendar,
    blocks: &[Window],
) -> Result<Vec<i64>> {
    let period = keys.and_then(|keys| keys.iter().find(|by| by.is_time()));
    let Some((period, (from, to))) = period.zip(ledger.history()?) else {
        return Ok(Vec::new());
    };
    Ok(match period {
        By::Block => blocks
            .iter()
            .flat_map(|block| [block.from, block.to])
            .flatten()
            .collect(),
        By::Hour => calendar.odd_hours(from, to),
        _ => calendar.odd_midnights(from, to),
    })
}
