//! The ledger: one SQLite file that outlives the logs. This module holds all the SQL.
//!
//! Events, running totals and cursors change in one transaction, and storing is idempotent. Correctness rests on
//! those two facts; the lock files only save work and keep repair away from open connections. See `docs/storage.md`.
//!
//! From the bottom up: `columns` and `table` turn structs into rows, `tables/` has a file for each table, `store` merges
//! events into them, `groups` and `session_totals` read the running totals, and `handle` is the open ledger. Above it stands
//! `rebuild`, by which `first_load`, `migrate`, `repair` and `forget` replace the whole file.

#[macro_use]
mod columns;
#[macro_use]
mod table;

mod agents;
mod backup;
mod carve;
mod check;
mod chunks;
mod commit_count;
mod connect;
mod dump;
mod entries;
mod fault;
mod files;
mod first_load;
pub mod forget;
mod format_1;
mod formats_2_3;
pub mod groups;
mod handle;
mod ids;
pub mod lock;
mod lost;
mod migrate;
mod open;
mod own_sessions;
mod rebuild;
mod repair;
mod salvage;
mod schema;
mod session_totals;
pub mod stamp;
mod store;
mod tables;
mod take_over;
pub mod threads;
mod transaction;

pub use chunks::{Sink, chunk_size};
pub use entries::{FolderVisit, SessionEntry};
pub use fault::{Fault, explain};
pub use groups::{ReplyGroup, Scope, TagGroup, ToolGroup};
pub use handle::Ledger;
pub use ids::{FileId, SessionId};
pub use lock::Timeout;
pub use repair::{confirm_damage, repair};
pub use session_totals::SessionTotals;
pub use store::{Incoming, Stored};
pub use tables::changes::ChangeRow;
pub use tables::gaps::GapGroup;
pub use tables::state::{self, StateKey};
pub use tables::sync::{FileState, SyncFile};
pub use transaction::{Reader, Writer};
