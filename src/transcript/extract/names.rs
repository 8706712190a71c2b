//! Shares the texts that repeat from one record to the next.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::model::facts::Facts;
use crate::model::key::{LONGEST_NAME, LONGEST_PATH, cut};
use crate::model::totals::Name;
use crate::transcript::json::Json;

const MOST_SHARED: usize = 1024;

#[derive(Default)]
pub struct NameCache {
    names: HashSet<Name>,
    /// By the bytes of the fields that they were read from.
    pub facts: HashMap<Vec<u8>, Arc<Facts>>,
}

impl NameCache {
    pub fn name(&mut self, text: &str) -> Name {
        let text = cut(text, LONGEST_NAME);
        if let Some(name) = self.names.get(text) {
            return name.clone();
        }
        let name = Name::from(text);
        if self.names.len() < MOST_SHARED {
            self.names.insert(name.clone());
        }
        name
    }

    pub fn of(&mut self, value: Json) -> Option<Name> {
        value.text().map(|text| self.name(&text))
    }

    pub fn of_or(&mut self, value: Json, default: &str) -> Name {
        self.name(value.text().as_deref().unwrap_or(default))
    }

    pub fn share_facts(&mut self, written: Vec<u8>, facts: &Arc<Facts>) {
        if self.facts.len() < MOST_SHARED && written.len() <= LONGEST_PATH {
            self.facts.insert(written, facts.clone());
        }
    }
}
