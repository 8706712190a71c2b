//! An event's key as it is stored. The client's ids happen to be valid base64, and decoded they are a
//! quarter smaller. Any other key stays text.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ToSql};

use crate::ledger::columns::Cell;
use crate::model::key::Key;

#[derive(Clone)]
pub enum StoredKey {
    Decoded(Vec<u8>),
    Text(Key),
}

impl StoredKey {
    pub fn new(key: &str) -> Self {
        BASE64_URL_SAFE_NO_PAD
            .decode(key)
            .map_or_else(|_| Self::Text(key.into()), Self::Decoded)
    }

    pub fn into_key(self) -> Key {
        match self {
            Self::Decoded(bytes) => BASE64_URL_SAFE_NO_PAD.encode(bytes).into(),
            Self::Text(key) => key,
        }
    }
}

/// Gives SQL the function `key_text(key)`, by which stored keys sort as the keys do.
pub fn add_key_text(db: &Connection) -> rusqlite::Result<()> {
    db.create_scalar_function("key_text", 1, FunctionFlags::SQLITE_DETERMINISTIC, |call| {
        Ok(StoredKey::from_value(call.get_raw(0)).map(StoredKey::into_key))
    })
}

impl Cell for StoredKey {
    const SQL_TYPE: &'static str = "ANY";

    fn to_value(&self) -> ValueRef<'_> {
        match self {
            Self::Decoded(bytes) => bytes.to_value(),
            Self::Text(key) => key.to_value(),
        }
    }

    fn from_value(value: ValueRef) -> Option<Self> {
        Vec::from_value(value)
            .map(Self::Decoded)
            .or_else(|| Key::from_value(value).map(Self::Text))
    }
}

impl ToSql for StoredKey {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        self.to_value().to_sql(parameter)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::StoredKey;

    proptest! {
        #![proptest_config(crate::properties::seeded(2000))]

        #[test]
        fn every_key_comes_back_as_it_was(key in "[A-Za-z0-9_-]{0,30}|[AQgw=+/ é:]{0,9}") {
            prop_assert_eq!(&*StoredKey::new(&key).into_key(), &key);
        }
    }
}
