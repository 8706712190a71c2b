//! A machine is a random id with a name.

use serde::{Deserialize, Serialize};

use super::totals::Name;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    #[serde(rename = "machine")]
    pub id: Name,
    pub name: Name,
    /// The later one wins, so that a renaming spreads whatever the machines' clocks say.
    pub revision: i64,
}
