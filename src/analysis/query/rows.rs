//! Sums by one key or several.

use foldhash::HashMap;

use super::context::Context;
use super::group::Group;
use super::key::{By, MOST_KEYS, Subject};
use super::label::{Label, Labeler};
use super::sum::Sum;
use crate::model::totals::Name;

pub struct SumRow {
    /// For each key, a place in [`Rows::names`].
    pub labels: [Label; MOST_KEYS],
    pub sum: Sum,
}

pub struct Rows {
    pub keys: Vec<By>,
    pub subject: Subject,
    /// In the order in which they were first met. Nothing may be added once they are reordered.
    pub list: Vec<SumRow>,
    labelers: Vec<Labeler>,
    places: HashMap<[Label; MOST_KEYS], u32>,
}

impl Rows {
    pub fn new(keys: &[By]) -> Self {
        Self {
            keys: keys.into(),
            subject: Subject::of(keys),
            list: Vec::new(),
            labelers: keys.iter().map(|&by| Labeler::new(by)).collect(),
            places: HashMap::default(),
        }
    }

    /// Every group has exactly one row, so rows always add up to the whole.
    pub fn sum_for(&mut self, group: &Group, context: &Context) -> &mut Sum {
        let mut labels = [0; MOST_KEYS];
        for (label, labeler) in labels.iter_mut().zip(&mut self.labelers) {
            *label = labeler.label(group, context);
        }
        let place = *self.places.entry(labels).or_insert_with(|| {
            let sum = Sum::default();
            self.list.push(SumRow { labels, sum });
            self.list.len() as u32 - 1
        });
        &mut self.list[place as usize].sum
    }

    pub fn has(&self, by: By) -> bool {
        self.keys.contains(&by)
    }

    /// Whether these are rows of replies whose keys can also tell where the reminders were.
    pub fn places_reminders(&self) -> bool {
        let places = |by: &By| by.only_of().is_none() && *by != By::Block;
        self.subject == Subject::Replies && self.keys.iter().all(places)
    }

    /// The values that the key at this place has.
    pub fn names(&self, key: usize) -> &[Name] {
        self.labelers[key].names()
    }

    /// A row's value for each key.
    pub fn values<'a>(&'a self, row: &SumRow) -> impl Iterator<Item = &'a Name> + use<'a> {
        let labels = self.labelers.iter().zip(row.labels);
        labels.map(|(labeler, label)| &labeler.names()[label as usize])
    }

    pub fn value(&self, row: &SumRow, by: By) -> Option<&Name> {
        let place = self.keys.iter().position(|&key| key == by)?;
        self.values(row).nth(place)
    }

    /// The sum of the row that has this value for its only key.
    pub fn sum_of(&self, value: &str) -> Option<&Sum> {
        let mut rows = self.list.iter();
        rows.find(|row| self.values(row).all(|name| **name == *value))
            .map(|row| &row.sum)
    }

    /// Each row's value for the first key, with its sum: the costliest first, then by XP and by name.
    pub fn by_cost(&self) -> Vec<(&Name, &Sum)> {
        let names = self.names(0);
        let rows = self.list.iter();
        let mut rows: Vec<_> = rows
            .map(|row| (&names[row.labels[0] as usize], &row.sum))
            .collect();
        rows.sort_by_key(|&(name, sum)| (sum.costliest_first(), name));
        rows
    }
}
