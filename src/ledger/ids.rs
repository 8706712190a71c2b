//! Ids. Each is a part of the SHA-256 of what it stands for, so it needs no look-up, and it means
//! the same in a backup as in the ledger. That lets repair take a row from one file and its names
//! from another.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::os;

pub fn hash(bytes: &[u8]) -> i64 {
    let digest: [u8; 32] = Sha256::digest(bytes).into();
    i64::from_be_bytes(digest.as_chunks().0[0])
}

/// For the ids that every event refers to. SQLite keeps 48 bits in six bytes, and among 100,000 names
/// the chance that any two share them is 1 in 50,000.
pub fn short_hash(bytes: &[u8]) -> i64 {
    hash(bytes) >> 16
}

macro_rules! id {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(super) i64);

        number_cell!($name, |id| id.0, |number| Some($name(number)));

        impl rusqlite::ToSql for $name {
            fn to_sql(&self, parameter: rusqlite::types::Assign) -> rusqlite::Result<()> {
                parameter.assign_int(self.0)
            }
        }
    };
}

id!(
    /// A row of `names`.
    NameId
);
id!(
    /// A row of `facts`.
    FactsId
);
id!(
    /// A row of `sessions`, and the row of `names` that has the session's own id.
    SessionId
);
id!(
    /// The row of `names` that has a subagent's id.
    AgentId
);
id!(
    /// A row of `cursors`.
    FileId
);
id!(
    /// A row of `forgotten`.
    MarkId
);

impl NameId {
    pub fn of(name: &str) -> Self {
        Self(short_hash(name.as_bytes()))
    }
}

impl SessionId {
    /// Stands for all sessions together in the running totals.
    pub const LIFETIME: Self = Self(0);

    pub fn of(session: &str) -> Self {
        Self(short_hash(session.as_bytes()))
    }

    pub(super) fn name(self) -> NameId {
        NameId(self.0)
    }
}

impl AgentId {
    pub(super) fn name(self) -> NameId {
        NameId(self.0)
    }
}

impl FileId {
    /// The first 16 bits are the folder's, so that the cursors of one folder share their pages.
    const OWN_BITS: i64 = (1 << 48) - 1;

    pub fn of(path: &Path) -> Self {
        let hash_of = |path: &Path| hash(os::path_bytes(path));
        let folder = path.parent().map_or(0, hash_of);
        Self((folder & !Self::OWN_BITS) | (hash_of(path) & Self::OWN_BITS))
    }

    /// The first and the last id that a file in the same folder can have.
    pub(super) fn folder(self) -> [Self; 2] {
        [self.0 & !Self::OWN_BITS, self.0 | Self::OWN_BITS].map(Self)
    }
}

/// The SQL for whether a row is of one of these sessions. SQLite puts a Bloom filter before `VALUES`, and none before a
/// plain list. `NULL` matches nothing, and keeps it valid without any session.
pub(super) fn session_in(sessions: impl IntoIterator<Item = SessionId>) -> String {
    let rows = sessions.into_iter().map(|id| format!(",({})", id.0));
    format!("session IN (VALUES (NULL){})", String::from_iter(rows))
}
