//! The running totals. Each is a function of the events, and changes in the same transaction.
//!
//! Each table maps a key to sums. A transaction gathers its changes here and applies them at the
//! end; the check gathers the whole ledger the same way, so these rows need no checksum.

use std::hash::Hash;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use crate::ledger::columns::{self, Columns, placeholders};
use crate::ledger::ids::{AgentId, FactsId, NameId, SessionId};
use crate::ledger::transaction::{Reader, Writer};
use crate::model::group::SizeTier;
use crate::model::reply::{Cache, Cause};
use crate::model::totals::Tokens;

enum_cell!(SizeTier);

number_cell!(
    Cache,
    |cache| match cache {
        Cache::Unknown => 0,
        Cache::Kept => 1,
        Cache::Missed(cause) => cause as i64,
    },
    |number| match number {
        0 => Some(Cache::Unknown),
        1 => Some(Cache::Kept),
        cause => Cause::from_repr(cause.try_into().ok()?).map(Cache::Missed),
    }
);

/// A key cannot hold NULL, so 0 stands for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OrNone<Id>(pub Option<Id>);
number_cell!(
    OrNone<NameId>,
    |name| name.0.map_or(0, |id| id.0),
    |number| { Some(OrNone((number != 0).then_some(NameId(number)))) }
);
number_cell!(
    OrNone<AgentId>,
    |agent| agent.0.map_or(0, |id| id.0),
    |number| { Some(OrNone((number != 0).then_some(AgentId(number)))) }
);

pub trait Sums: Columns + Copy + Default + PartialEq {
    fn add(&mut self, other: Self, sign: i64);
}

pub trait TotalKey: Columns + Copy + Ord + Hash {
    const TABLE: &'static str;
    type Sums: Sums;

    fn definition() -> String {
        let columns = Self::columns().into_iter().chain(Self::Sums::columns());
        let columns: Vec<String> = columns
            .map(|column| format!("{} INT", column.name))
            .collect();
        let (table, columns, key) = (Self::TABLE, columns.join(", "), Self::names());
        format!("CREATE TABLE {table} ({columns}, PRIMARY KEY ({key})) STRICT, WITHOUT ROWID")
    }
}

macro_rules! totals {
    ($table:literal, $key:ident { $($key_fields:tt)* }, $sums:ident { $($(#[$meta:meta])* $sum:ident: $type:ty),* $(,)? }) => {
        columns! {
            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $key { $($key_fields)* }
        }
        columns! {
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct $sums { $($(#[$meta])* $sum: $type),* }
        }

        impl Sums for $sums {
            fn add(&mut self, other: Self, sign: i64) {
                $(self.$sum += other.$sum * sign;)*
            }
        }

        impl TotalKey for $key {
            const TABLE: &'static str = $table;
            type Sums = $sums;
        }
    };
}

totals!(
    "reply_totals",
    ReplyKey {
        quarter: i64,
        session: SessionId,
        facts: FactsId,
        agent: OrNone<AgentId>,
        band: SizeTier,
        subagent: bool,
        cache: Cache
    },
    ReplySums {
        replies: i64,
        unfinished: i64,
        tokens: Tokens,
        write_1h: i64,
        searches: i64,
        miss_tokens: i64,
        miss_tokens_1h: i64,
    }
);
totals!(
    "tag_totals",
    TagKey {
        quarter: i64,
        session: SessionId,
        facts: FactsId,
        agent: OrNone<AgentId>,
        mention: bool,
        name: NameId,
        attachment: OrNone<NameId>,
        hook: OrNone<NameId>,
    },
    TagSums {
        count: i64,
        bytes: i64,
        without_size: i64
    }
);
totals!(
    "tool_totals",
    ToolKey {
        quarter: i64,
        session: SessionId,
        facts: FactsId,
        agent: OrNone<AgentId>,
        subagent: bool,
        name: NameId
    },
    ToolSums {
        calls: i64,
        errors: i64,
        bytes: i64,
        images: i64
    }
);
totals!(
    "session_totals",
    SessionKey { session: SessionId },
    SessionSums {
        replies: i64,
        tokens: Tokens,
        compactions: i64,
        /// The events that have rivals.
        tied: i64,
    }
);
totals!(
    "session_tags",
    SessionTagKey {
        session: SessionId,
        mention: bool,
        name: NameId
    },
    SessionTagSums { count: i64 }
);

/// A key with its sums.
struct TotalRow<K: TotalKey>(K, K::Sums);

impl<K: TotalKey> Columns for TotalRow<K> {
    fn declare(name: &'static str, columns: &mut Vec<columns::ColumnDefinition>) {
        K::declare(name, columns);
        K::Sums::declare(name, columns);
    }

    fn put<'a>(&'a self, sink: &mut impl FnMut(rusqlite::types::ValueRef<'a>)) {
        self.0.put(sink);
        self.1.put(sink);
    }

    fn take<'a>(source: &mut impl FnMut() -> rusqlite::types::ValueRef<'a>) -> Option<Self> {
        Some(Self(K::take(source)?, K::Sums::take(source)?))
    }
}

impl Reader<'_> {
    pub(in crate::ledger) fn each_total<K: TotalKey>(
        &self,
        clause: &str,
        parameters: impl rusqlite::Params,
        mut visit: impl FnMut(K, K::Sums) -> Result<()>,
    ) -> Result<()> {
        let sql = format!(
            "SELECT {} FROM {} {clause}",
            TotalRow::<K>::names(),
            K::TABLE
        );
        self.each_result(&sql, parameters, |TotalRow(key, sums)| visit(key, sums))
    }

    pub(in crate::ledger) fn session_sums(&self, session: SessionId) -> Result<SessionSums> {
        let mut found = SessionSums::default();
        self.each_total::<SessionKey>("WHERE session = ?", [session], |_, sums| {
            found = sums;
            Ok(())
        })?;
        Ok(found)
    }
}

/// The changes to one table.
pub struct TotalChanges<K: TotalKey> {
    sums: HashMap<K, K::Sums>,
    has_subtracted: bool,
}

impl<K: TotalKey> Default for TotalChanges<K> {
    fn default() -> Self {
        Self {
            sums: HashMap::default(),
            has_subtracted: false,
        }
    }
}

impl<K: TotalKey> TotalChanges<K> {
    pub fn add(&mut self, key: K, sums: K::Sums, sign: i64) {
        self.sums.entry(key).or_default().add(sums, sign);
        self.has_subtracted |= sign < 0;
    }

    /// Adds to the table, and drops the rows that are left with nothing.
    fn apply(self, writer: &Writer) -> Result<()> {
        let mut entries: Vec<TotalRow<K>> = self
            .sums
            .into_iter()
            .map(|(key, sums)| TotalRow(key, sums))
            .collect();
        entries.retain(|TotalRow(_, sums)| *sums != K::Sums::default());
        if entries.is_empty() {
            return Ok(());
        }
        entries.sort_unstable_by_key(|TotalRow(key, _)| *key);
        let (table, names, values) = (
            K::TABLE,
            TotalRow::<K>::names(),
            placeholders(TotalRow::<K>::columns().len()),
        );
        let additions: Vec<String> = K::Sums::columns()
            .iter()
            .map(|sum| format!("{0}={0}+excluded.{0}", sum.name))
            .collect();
        let mut upsert = writer.db.prepare_cached(&format!(
            "INSERT INTO {table} ({names}) VALUES ({values}) ON CONFLICT DO UPDATE SET {}",
            additions.join(",")
        ))?;
        for entry in &entries {
            columns::bind(&mut upsert, 1, entry)?;
            upsert.raw_execute()?;
        }
        if self.has_subtracted {
            let mut delete = writer
                .db
                .prepare_cached(&format!("DELETE FROM {table} WHERE ({names}) = ({values})"))?;
            for TotalRow(key, _) in entries {
                columns::bind(&mut delete, 1, &TotalRow(key, K::Sums::default()))?;
                delete.raw_execute()?;
            }
        }
        Ok(())
    }

    fn equals_table(mut self, reader: &Reader) -> Result<bool> {
        let mut equal = true;
        reader.each_total::<K>("", [], |key, sums| {
            equal &= self.sums.remove(&key) == Some(sums);
            Ok(())
        })?;
        Ok(equal && self.sums.is_empty())
    }
}

#[derive(Default)]
pub struct Running {
    /// The sessions that have changed, even if their totals have not.
    pub touched: HashSet<SessionId>,
    replies: TotalChanges<ReplyKey>,
    tags: TotalChanges<TagKey>,
    pub tools: TotalChanges<ToolKey>,
    sessions: TotalChanges<SessionKey>,
    session_tags: TotalChanges<SessionTagKey>,
}

impl Running {
    pub fn add_replies(&mut self, key: ReplyKey, sums: ReplySums, sign: i64) {
        self.replies.add(key, sums, sign);
        let sums = SessionSums {
            replies: sums.replies,
            tokens: sums.tokens,
            ..SessionSums::default()
        };
        self.add_to_session(key.session, sums, sign);
    }

    pub fn add_tags(&mut self, key: TagKey, sums: TagSums, sign: i64) {
        self.tags.add(key, sums, sign);
        for session in [key.session, SessionId::LIFETIME] {
            let key = SessionTagKey {
                session,
                mention: key.mention,
                name: key.name,
            };
            self.session_tags
                .add(key, SessionTagSums { count: sums.count }, sign);
        }
    }

    pub fn add_to_session(&mut self, session: SessionId, sums: SessionSums, sign: i64) {
        for session in [session, SessionId::LIFETIME] {
            self.sessions.add(SessionKey { session }, sums, sign);
        }
    }

    /// What the lifetime gains by these changes.
    pub fn lifetime_gain(&self) -> SessionSums {
        let key = SessionKey {
            session: SessionId::LIFETIME,
        };
        self.sessions.sums.get(&key).copied().unwrap_or_default()
    }

    pub fn apply(self, writer: &Writer) -> Result<()> {
        writer.drop_splits(self.touched)?;
        self.replies.apply(writer)?;
        self.tags.apply(writer)?;
        self.tools.apply(writer)?;
        self.sessions.apply(writer)?;
        self.session_tags.apply(writer)
    }

    /// Whether the tables hold exactly what has been gathered.
    pub fn equals_tables(self, reader: &Reader) -> Result<bool> {
        Ok(self.replies.equals_table(reader)?
            && self.tags.equals_table(reader)?
            && self.tools.equals_table(reader)?
            && self.sessions.equals_table(reader)?
            && self.session_tags.equals_table(reader)?)
    }
}
