//! Filters on what can change within a session: the branch, the model and the agent.

use std::cell::RefCell;

use foldhash::HashMap;

use super::group::Group;
use crate::model::totals::Name;

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Fact {
    Branch,
    Model,
    Agent,
}

pub struct Filter {
    pub fact: Fact,
    pub wanted: String,
    /// For each name met so far, whether it passes.
    verdicts: RefCell<HashMap<Name, bool>>,
}

impl Filter {
    pub fn new(fact: Fact, wanted: &str) -> Self {
        Self {
            fact,
            wanted: wanted.into(),
            verdicts: RefCell::default(),
        }
    }

    pub fn passes(&self, group: Group) -> bool {
        let name = match self.fact {
            Fact::Branch => Some(group.branch()),
            Fact::Model => group.model(),
            Fact::Agent => Some(group.agent()),
        };
        let Some(name) = name else {
            return false;
        };
        let mut verdicts = self.verdicts.borrow_mut();
        if let Some(&verdict) = verdicts.get(name) {
            return verdict;
        }
        let verdict = self.fits(name);
        verdicts.insert(name.into(), verdict);
        verdict
    }

    fn fits(&self, name: &str) -> bool {
        let (lower, wanted) = (name.to_lowercase(), self.wanted.to_lowercase());
        match self.fact {
            Fact::Branch => name == self.wanted,
            Fact::Model => lower.contains(&wanted),
            // A shell needs no quotes for `main`, as it does for `(main)`.
            Fact::Agent => lower == wanted || lower == format!("({wanted})"),
        }
    }

    /// The names that have passed, in order.
    pub fn matched(&self) -> Vec<Name> {
        let verdicts = self.verdicts.borrow();
        let passed = verdicts.iter().filter(|(_, passes)| **passes);
        let mut names: Vec<Name> = passed.map(|(name, _)| name.clone()).collect();
        names.sort();
        names
    }
}
