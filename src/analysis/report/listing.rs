//! The rows of a report, in order and cut to length.

use anyhow::Result;
use foldhash::HashMap;

use super::order::{self, Sort, Weight};
use crate::analysis::query::{About, Branches, By, Query, Rows, Sum, SumRow};
use crate::model::totals::Name;

/// Which rows are wanted.
pub struct Layout {
    pub keys: Vec<By>,
    pub sort: Option<Sort>,
    /// How many to keep. The others are added up.
    pub top: Option<usize>,
}

pub struct RankedRows {
    pub rows: Rows,
    /// For each row, how soon a shorter table would leave it out. None if it is only there to make
    /// the rows add up, as that of the replies is in a report on tools.
    pub ranks: Vec<Option<usize>>,
    /// How many rows were left out, and their sum.
    pub rest: Option<(usize, Sum)>,
    /// The rows are periods or versions in order, so any that are left out came earlier.
    pub is_sequence: bool,
    pub weight: Weight,
    pub total: Sum,
    /// The sessions that the rows name, by id.
    pub sessions: HashMap<Name, About>,
}

/// A row as JSON and CSV have it.
pub struct KeyedSum<'a> {
    pub keys: Vec<&'a str>,
    pub about: Option<&'a About>,
    pub sum: &'a Sum,
}

impl RankedRows {
    pub(super) fn new(
        mut rows: Rows,
        layout: &Layout,
        whole: &Sum,
        query: &Query,
        branches: &Branches,
    ) -> Result<Self> {
        let mut total = whole.clone();
        total.carried_usd = rows
            .list
            .iter()
            .fold(0.0, |usd, row| usd + row.sum.carried_usd);
        let has_cost = Weight::Cost.of(&total, rows.subject)[0] > 0;
        let weight = match layout.sort {
            Some(Sort::Xp) => Weight::Size,
            _ if has_cost => Weight::Cost,
            _ => Weight::Size,
        };
        order::arrange(&mut rows, layout.sort, weight);

        let mut places: Vec<usize> = (0..rows.list.len()).collect();
        places.retain(|&place| is_on_subject(&rows, &rows.list[place]));
        let top = layout.top.unwrap_or(places.len());
        if layout.sort.is_none() {
            order::most_telling_first(&mut places, &rows, top, weight);
        }
        let mut listing = Self {
            ranks: vec![None; rows.list.len()],
            rest: None,
            is_sequence: layout.sort.is_none()
                && matches!(rows.keys[..], [only] if only.is_sequence()),
            weight,
            total,
            sessions: HashMap::default(),
            rows,
        };
        for (rank, &place) in places.iter().enumerate().take(top) {
            listing.ranks[place] = Some(rank);
        }
        if places.len() > top {
            listing.add_up_the_unranked(places.len() - top);
        }
        listing.describe_sessions(query, branches)?;
        Ok(listing)
    }

    fn add_up_the_unranked(&mut self, count: usize) {
        let (mut rest, mut ranks) = (Sum::default(), self.ranks.iter());
        let is_unranked = |_: &mut SumRow| ranks.next() == Some(&None);
        for row in self.rows.list.extract_if(.., is_unranked) {
            rest += &row.sum;
        }
        self.ranks.retain(Option::is_some);
        self.rest = Some((count, rest));
    }

    fn describe_sessions(&mut self, query: &Query, branches: &Branches) -> Result<()> {
        let rows = self.rows.list.iter();
        for id in rows.filter_map(|row| self.rows.value(row, By::Session)) {
            if !self.sessions.contains_key(id)
                && let Some(session) = query.session(id)
            {
                self.sessions
                    .insert(id.clone(), query.about(session, branches)?);
            }
        }
        Ok(())
    }

    /// The rows that a person is shown, each with its rank.
    pub fn shown(&self) -> impl Iterator<Item = (&SumRow, usize)> {
        let rows = self.rows.list.iter().zip(&self.ranks);
        rows.filter_map(|(row, rank)| Some((row, (*rank)?)))
    }

    /// Every row, and last the sum of any that were left out. Together they make the totals.
    pub fn entries(&self) -> impl Iterator<Item = KeyedSum<'_>> {
        let kept = self.rows.list.iter().map(|row| KeyedSum {
            keys: self.rows.values(row).map(|value| &**value).collect(),
            about: self.about(row),
            sum: &row.sum,
        });
        kept.chain(self.rest.iter().map(|(_, sum)| KeyedSum {
            keys: vec!["(rest)"; self.rows.keys.len()],
            about: None,
            sum,
        }))
    }

    /// None unless the rows are by session.
    pub fn about(&self, row: &SumRow) -> Option<&About> {
        self.sessions.get(self.rows.value(row, By::Session)?)
    }
}

fn is_on_subject(rows: &Rows, row: &SumRow) -> bool {
    let [nano_usd, _, count] = Weight::Cost.of(&row.sum, rows.subject);
    count > 0 || nano_usd > 0 || rows.places_reminders()
}
