//! A machine is a random id with a name.

use super::totals::Name;

/// The later revision wins, so that a renaming spreads whatever the machines' clocks say.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Machine {
    pub id: Name,
    pub revision: i64,
    pub name: Name,
}
