//! Rows by one key or two.

use foldhash::HashMap;

use super::group::Group;
use super::key::{By, Keys, Subject};
use super::label::{Label, Labeler};
use super::selection::Selection;
use super::tally::Tally;
use crate::calendar::{Calendar, Window};
use crate::model::totals::Name;

pub struct Row {
    /// One for each key. Without a second key, the second is 0.
    pub(super) labels: [Label; 2],
    pub tally: Tally,
}

/// The rows that were left out, added up.
pub struct Rest {
    pub rows: usize,
    /// They come before the rows that were kept, and are not the smallest.
    pub is_earlier: bool,
    pub tally: Tally,
}

pub struct Rows {
    pub keys: Keys,
    /// For each key, what its labels stand for.
    pub(super) names: Vec<Vec<Name>>,
    pub list: Vec<Row>,
    pub rest: Option<Rest>,
}

impl Rows {
    /// A row's value for each key.
    pub fn values<'a>(&'a self, row: &Row) -> impl Iterator<Item = &'a Name> + use<'a> {
        self.names
            .iter()
            .zip(row.labels)
            .map(|(names, label)| &names[label as usize])
    }

    pub fn value(&self, row: &Row, by: By) -> Option<&Name> {
        let place = self.keys.iter().position(|key| key == by)?;
        self.values(row).nth(place)
    }

    /// False for a row that is only there to make the rows add up, such as that of the replies in a
    /// report on tools.
    pub fn is_on_subject(&self, row: &Row) -> bool {
        let subject = self.keys.subject();
        let (_, count) = row.tally.size(subject);
        count > 0 || (subject == Subject::Replies && self.shows_reminders())
    }

    /// Whether its keys can tell where the reminders were, as well as the replies.
    pub fn shows_reminders(&self) -> bool {
        !self.keys.has(By::Model) && !self.keys.has(By::Block)
    }
}

/// Rows while they are added up.
pub struct Breakdown<'a> {
    keys: Keys,
    labelers: Vec<Labeler<'a>>,
    rows: Vec<Row>,
    places: HashMap<[Label; 2], u32>,
}

impl<'a> Breakdown<'a> {
    pub fn new(
        keys: Keys,
        calendar: &'a Calendar,
        selection: &'a Selection,
        blocks: &'a [Window],
    ) -> Self {
        Self {
            keys,
            labelers: keys
                .iter()
                .map(|by| Labeler::new(by, calendar, selection, blocks))
                .collect(),
            rows: Vec::new(),
            places: HashMap::default(),
        }
    }

    /// Every group has exactly one row, so rows always add up to the totals.
    pub fn row_of(&mut self, group: Group) -> &mut Tally {
        let mut labels = [0; 2];
        for (label, labeler) in labels.iter_mut().zip(&mut self.labelers) {
            *label = labeler.label(group);
        }
        let place = *self.places.entry(labels).or_insert_with(|| {
            let tally = Tally::default();
            self.rows.push(Row { labels, tally });
            self.rows.len() as u32 - 1
        });
        &mut self.rows[place as usize].tally
    }

    /// In no order.
    pub fn into_rows(self) -> Rows {
        Rows {
            keys: self.keys,
            names: self.labelers.into_iter().map(Labeler::into_names).collect(),
            list: self.rows,
            rest: None,
        }
    }
}
