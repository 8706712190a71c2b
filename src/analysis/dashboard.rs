//! The rows that the page adds up: usage by every key at once, and each row's cost by what it went on.
//!
//! They have the query's own labels and prices, so any sum of them is a figure that a report gives too.

use std::mem;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::money::{self, Source};
use super::query::{By, Group, Interner, Label, Labeler, Query, Sum};
use super::report::charges::of_part;
use crate::model::price::Prices;
use crate::model::totals::Name;

/// Files are without number, so beyond this many charges the cheapest are added up. Commands go the same way.
const MOST_CHARGES_OF_A_KEY: usize = 30_000;
const OTHERS: &str = "(others)";

pub struct Dashboard {
    pub rows: Vec<KeyColumn>,
    /// One for each row.
    pub sums: Vec<Sum>,
    /// What a cost can go on, such as the results of `Read` for one file.
    pub parts: Vec<KeyColumn>,
    /// For each row, in the order of their parts.
    pub charges: Vec<Vec<Charge>>,
}

/// One key's value in each row of a table.
pub struct KeyColumn {
    pub by: By,
    pub names: Vec<Name>,
    /// Places in `names`.
    pub labels: Vec<Label>,
}

#[derive(Clone, Copy, Default)]
pub struct Charge {
    pub part: u32,
    pub usd: f64,
    /// A call has no model, and is in the row of any model of its thread.
    pub calls: u32,
}

impl Dashboard {
    pub fn new(
        query: &Query,
        row_keys: &[By],
        part_keys: &[By],
        prices: &mut Prices,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Self> {
        let (ledger, scope) = (query.context.ledger, query.scope_for(row_keys)?);
        let (mut rows, mut parts) = (Combinations::new(row_keys), Combinations::new(part_keys));
        let (mut sums, mut threads) = (Vec::<Sum>::new(), HashMap::default());
        ledger.each_reply_group(&scope, |group| {
            if query.takes(&group) {
                let row = rows.place(&(&group).into(), query);
                sums.resize_with(rows.places.len(), Sum::default);
                sums[row as usize].add_replies(&group, prices.cost(&group));
                threads.insert((group.session, group.facts.agent_type.clone()), group);
            }
        })?;

        let mut charges: Vec<Vec<Charge>> = Vec::new();
        let keys = [row_keys, part_keys].concat();
        money::each_charge(query, &keys, prices, progress, |charged| {
            let row = rows.place(&charged.group.into(), query);
            charges.resize_with(rows.places.len(), Vec::new);
            for (part, usd) in charged.parts() {
                let part = parts.place(&of_part(charged, part), query);
                charge_for(&mut charges[row as usize], part).usd += usd;
            }
        })?;
        if part_keys.contains(&By::Tool) {
            ledger.each_tool_call(&scope, |call| {
                let mut group = Group::from(&call);
                if query.takes(group) {
                    group.source = Some(Source::ToolResults.name());
                    group.replies = threads.get(&(call.session, call.facts.agent_type.clone()));
                    let (row, part) = (rows.place(&group, query), parts.place(&group, query));
                    charges.resize_with(rows.places.len(), Vec::new);
                    charge_for(&mut charges[row as usize], part).calls += 1;
                }
            })?;
        }
        sums.resize_with(rows.places.len(), Sum::default);
        charges.resize_with(rows.places.len(), Vec::new);

        let mut dashboard = Self {
            rows: rows.into_columns(),
            sums,
            parts: parts.into_columns(),
            charges,
        };
        dashboard.add_up_the_cheapest();
        Ok(dashboard)
    }

    /// The values that the rows have for a key, and each row's place among those. Both are empty if they lack the key.
    pub fn column(&self, by: By) -> (&[Name], &[Label]) {
        let column = self.rows.iter().find(|column| column.by == by);
        column.map_or((&[], &[]), |column| (&column.names, &column.labels))
    }

    fn add_up_the_cheapest(&mut self) {
        for column in self.parts.iter_mut().filter(|column| column.by.is_target()) {
            let kept = costliest(column, &self.charges);
            column.rename(|name| match kept.contains(name) {
                true => name.clone(),
                false => OTHERS.into(),
            });
        }

        // Parts that are now alike become one.
        let (mut places, mut new_places) = (HashMap::default(), Vec::new());
        let labels: Vec<_> = self
            .parts
            .iter_mut()
            .map(|column| mem::take(&mut column.labels))
            .collect();
        for part in 0..labels[0].len() {
            let (key, next) = (
                Vec::from_iter(labels.iter().map(|all| all[part])),
                places.len() as u32,
            );
            new_places.push(*places.entry(key).or_insert_with_key(|key| {
                self.parts
                    .iter_mut()
                    .zip(key)
                    .for_each(|(column, &label)| column.labels.push(label));
                next
            }));
        }
        for row in &mut self.charges {
            for charge in mem::take(row) {
                let sum = charge_for(row, new_places[charge.part as usize]);
                sum.usd += charge.usd;
                sum.calls += charge.calls;
            }
        }
    }
}

/// There can be over a million charges, and a map for each row would take nearly twice the room.
fn charge_for(row: &mut Vec<Charge>, part: u32) -> &mut Charge {
    let place = row.partition_point(|charge| charge.part < part);
    if row.get(place).is_none_or(|charge| charge.part != part) {
        row.insert(
            place,
            Charge {
                part,
                ..Charge::default()
            },
        );
    }
    &mut row[place]
}

/// As many names as have few enough charges between them. One in brackets stands for no name, and always stays.
fn costliest(column: &KeyColumn, charges: &[Vec<Charge>]) -> HashSet<Name> {
    let mut all: Vec<(&Name, f64, usize)> =
        column.names.iter().map(|name| (name, 0.0, 0)).collect();
    for charge in charges.iter().flatten() {
        let (_, usd, count) = &mut all[column.labels[charge.part as usize] as usize];
        (*usd, *count) = (*usd + charge.usd, *count + 1);
    }
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut so_far = 0;
    all.retain(|&(name, _, count)| {
        name.starts_with('(') || {
            so_far += count;
            so_far - count < MOST_CHARGES_OF_A_KEY
        }
    });
    all.into_iter().map(|(name, ..)| name.clone()).collect()
}

impl KeyColumn {
    /// Values that get the same name become one.
    pub fn rename(&mut self, new_name: impl Fn(&Name) -> Name) {
        let mut names = Interner::default();
        let new_labels = Vec::from_iter(self.names.iter().map(|name| names.label(&new_name(name))));
        self.names = names.list;
        for label in &mut self.labels {
            *label = new_labels[*label as usize];
        }
    }
}

/// Numbers each combination of the keys' values that it meets.
struct Combinations {
    labelers: Vec<Labeler>,
    places: HashMap<Vec<Label>, u32>,
    /// The labels and the place of the latest group, which the next often shares.
    labels: Vec<Label>,
    latest: u32,
}

impl Combinations {
    fn new(keys: &[By]) -> Self {
        Self {
            labelers: keys.iter().map(|&by| Labeler::new(by)).collect(),
            places: HashMap::default(),
            labels: vec![Label::MAX; keys.len()],
            latest: 0,
        }
    }

    fn place(&mut self, group: &Group, query: &Query) -> u32 {
        let mut is_as_before = true;
        for (label, labeler) in self.labels.iter_mut().zip(&mut self.labelers) {
            let before = mem::replace(label, labeler.label(group, &query.context));
            is_as_before &= before == *label;
        }
        if !is_as_before {
            let next = self.places.len() as u32;
            self.latest = match self.places.get(&self.labels) {
                Some(&place) => place,
                None => *self.places.entry(self.labels.clone()).or_insert(next),
            };
        }
        self.latest
    }

    fn into_columns(self) -> Vec<KeyColumn> {
        let mut all = Vec::from_iter(self.places);
        all.sort_unstable_by_key(|&(_, place)| place);
        let column = |(key, labeler): (usize, &Labeler)| KeyColumn {
            by: labeler.by,
            names: labeler.names().to_vec(),
            labels: all.iter().map(|(labels, _)| labels[key]).collect(),
        };
        self.labelers.iter().enumerate().map(column).collect()
    }
}
