//! `state`: small values that are kept from one run to the next, such as what the user has been told. They are no part
//! of the history and are never exported. `forget` copies them as they are, so none may hold a path, a branch or a title.
//!
//! Whoever needs a value declares a [`StateKey`], which fixes its type and whether it is kept once, for each session
//! or for each project. A value whose shape has changed reads as missing.

use std::marker::PhantomData;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::ledger::ids::{self, NameId, SessionId};
use crate::ledger::transaction::{Reader, Writer};

columns! {
    pub struct StateRow {
        /// A hash of the key and its owner.
        id: i64,
        key: String,
        session: Option<SessionId>,
        /// Whether a rebuilt ledger takes it over.
        lasting: bool,
        json: String,
    }
}
table!(StateRow, "state", has_id: true);

impl StateRow {
    pub fn is_lasting_and_of_no_session(&self) -> bool {
        self.lasting && self.session.is_none()
    }
}

/// What a value is kept for: `()` for the whole ledger, a session, or a project's path.
pub trait StateOwner: Copy {
    fn number(self) -> i64;

    fn session(self) -> Option<SessionId> {
        None
    }
}

impl StateOwner for () {
    fn number(self) -> i64 {
        0
    }
}

impl StateOwner for SessionId {
    fn number(self) -> i64 {
        self.0
    }

    fn session(self) -> Option<SessionId> {
        Some(self)
    }
}

impl StateOwner for NameId {
    fn number(self) -> i64 {
        self.0
    }
}

/// Names a value of type `T`, of which each `O` has one.
pub struct StateKey<T, O = ()> {
    name: &'static str,
    lasting: bool,
    types: PhantomData<fn(O) -> T>,
}

impl<T, O: StateOwner> StateKey<T, O> {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            lasting: true,
            types: PhantomData,
        }
    }

    /// For a value that a rebuilt ledger starts without.
    pub const fn transient(name: &'static str) -> Self {
        Self {
            lasting: false,
            ..Self::new(name)
        }
    }

    fn id(&self, owner: O) -> i64 {
        ids::hash(&[self.name.as_bytes(), &owner.number().to_le_bytes()].concat())
    }
}

/// The XP that came to a session from others, or went from it to others, after it had been counted.
pub const INHERITED_XP: StateKey<i64, SessionId> = StateKey::new("inherited_xp");
/// Set by a migration, and cleared once the greeting has said what the upgrade changed.
pub const JUST_UPGRADED: StateKey<bool> = StateKey::new("just_upgraded");

impl Reader<'_> {
    /// The default if there is none.
    pub fn state<T, O>(&self, key: StateKey<T, O>, owner: O) -> Result<T>
    where
        T: DeserializeOwned + Default,
        O: StateOwner,
    {
        self.state_by_id(key.id(owner))
    }

    fn state_by_id<T: DeserializeOwned + Default>(&self, id: i64) -> Result<T> {
        let row = self.row::<StateRow>("WHERE id = ?", [id])?;
        let value = row.and_then(|row| serde_json::from_str(&row.json).ok());
        Ok(value.unwrap_or_default())
    }
}

impl Writer<'_> {
    /// `None`, where `T` is an `Option`, removes the value.
    pub fn set_state<T, O>(&self, key: StateKey<T, O>, owner: O, value: &T) -> Result<()>
    where
        T: Serialize,
        O: StateOwner,
    {
        let (id, json) = (key.id(owner), serde_json::to_string(value)?);
        if json == "null" {
            return self.delete::<StateRow>("WHERE id = ?", [id]);
        }
        self.put(&StateRow {
            id,
            key: key.name.into(),
            session: owner.session(),
            lasting: key.lasting,
            json,
        })
    }

    /// Writes only if `change` changes something.
    pub fn update_state<T, O>(
        &self,
        key: StateKey<T, O>,
        owner: O,
        change: impl FnOnce(&mut T),
    ) -> Result<()>
    where
        T: Serialize + DeserializeOwned + Default + Clone + PartialEq,
        O: StateOwner,
    {
        let before: T = self.state_by_id(key.id(owner))?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(());
        }
        self.set_state(key, owner, &after)
    }

    /// For a rebuilt ledger, once it has its sessions. A forgotten session's values stay behind.
    pub(in crate::ledger) fn copy_state_from(&self, old: &Reader) -> Result<()> {
        old.each_row("WHERE lasting", [], |row: StateRow, _| match row.session {
            Some(session) if self.session(session)?.is_none() => Ok(()),
            _ => self.put(&row),
        })
    }

    /// Takes over a row of `told`, in which formats 1 to 3 kept all values of the lifetime or of a session as the fields
    /// of one object. The session must be stored already.
    pub(in crate::ledger) fn import_told(&self, session: SessionId, json: &str) -> Result<()> {
        let old = serde_json::from_str(json).unwrap_or_default();
        if session == SessionId::LIFETIME {
            self.import_fields(&old, (), TOLD_OF_LIFETIME)
        } else if self.session(session)?.is_some() {
            self.import_fields(&old, session, TOLD_OF_SESSION)
        } else {
            Ok(())
        }
    }

    fn import_fields(
        &self,
        old: &serde_json::Map<String, serde_json::Value>,
        owner: impl StateOwner,
        keys: &[(&'static str, &[&str])],
    ) -> Result<()> {
        for &(name, fields) in keys {
            let value = match fields {
                [] => old.get(name).cloned().unwrap_or_default(),
                _ => {
                    let taken = old.iter().filter(|(field, _)| fields.contains(&&***field));
                    serde_json::Map::from_iter(taken.map(|(a, b)| (a.clone(), b.clone()))).into()
                }
            };
            self.set_state(StateKey::new(name), owner, &value)?;
        }
        Ok(())
    }
}

/// Each key, with the fields of `told` that its struct has. A key without any takes the field of its own name.
const TOLD_OF_LIFETIME: &[(&str, &[&str])] = &[
    ("announced", &["level", "achievements", "unannounced"]),
    (
        "advice",
        &[
            "advice_percent",
            "advice_worked_out_at",
            "advice_mentioned_at",
        ],
    ),
    ("limits", &["limits", "limits_read_to"]),
    ("machine_name", &[]),
];
const TOLD_OF_SESSION: &[(&str, &[&str])] = &[
    (
        "session_news",
        &["xp", "compactions", "context_warning", "long_context"],
    ),
    ("window", &[]),
    ("inherited_xp", &[]),
];
