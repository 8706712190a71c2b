//! `told`: values by key that others keep for a session or for the lifetime, such as what the user last saw. They are
//! no part of the history and are never exported. `forget` copies them as they are, so none may hold a path, a branch
//! or a title.
//!
//! A caller reads and writes them as the fields of a struct of its own. It leaves the other keys alone, and a value
//! whose shape has changed falls back to its default without taking the others with it.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::ledger::ids::SessionId;
use crate::ledger::transaction::{Reader, Writer};

columns! {
    pub struct ToldRow {
        id: SessionId,
        json: String,
    }
}
table!(ToldRow, "told", has_id: true);

/// The keys that the ledger keeps for itself.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Own {
    /// The XP that came to the session from others, or went from it to others, after it had been counted.
    pub inherited_xp: i64,
}

fn values(json: &str) -> Map<String, Value> {
    serde_json::from_str(json).unwrap_or_default()
}

fn fields<T: DeserializeOwned + Default>(json: &str) -> T {
    serde_json::from_str(json).unwrap_or_else(|_| {
        let fits =
            |entry: &(String, Value)| T::deserialize(Map::from_iter([entry.clone()])).is_ok();
        T::deserialize(Map::from_iter(values(json).into_iter().filter(fits))).unwrap_or_default()
    })
}

impl Reader<'_> {
    /// `T` is a struct with `#[serde(default)]`.
    pub fn told<T: DeserializeOwned + Default>(&self, session: SessionId) -> Result<T> {
        Ok(fields(&self.told_json(session)?))
    }

    fn told_json(&self, session: SessionId) -> Result<String> {
        let row = self.row::<ToldRow>("WHERE id = ?", [session])?;
        Ok(row.map_or_else(|| "{}".into(), |row| row.json))
    }
}

impl Writer<'_> {
    /// Changes the values that are the fields of `T`. Returns what they were before.
    pub fn tell<T>(&self, session: SessionId, change: impl FnOnce(&mut T)) -> Result<T>
    where
        T: Serialize + DeserializeOwned + Default + Clone + PartialEq,
    {
        let json = self.told_json(session)?;
        let before: T = fields(&json);
        let mut after = before.clone();
        change(&mut after);
        if after != before {
            let mut all = values(&json);
            all.extend(values(&serde_json::to_string(&after)?));
            self.put(&ToldRow {
                id: session,
                json: serde_json::to_string(&all)?,
            })?;
        }
        Ok(before)
    }
}
