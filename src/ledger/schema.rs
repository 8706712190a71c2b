//! The tables and indexes of the newest format. Times are milliseconds since 1970.

use anyhow::Result;

use super::store::Loading;
use super::table::TableRow;
use super::tables::event::{EventRow, for_each_event_table};
use super::tables::totals::{ReplyKey, SessionKey, SessionTagKey, TagKey, ToolKey, TotalKey};
use super::tables::{
    changes, cursors, dictionary, earlier, forgotten, gaps, machines, readings, replies, sessions,
    splits, state, sync, tool_calls,
};

/// Raise this with every change to a table, have `migrate.rs` rewrite the format before, and add a folder to `tests/formats/`.
pub const VERSION: i64 = 4;

pub fn statements() -> Result<Vec<String>> {
    fn add_events<R: EventRow>(statements: &mut Vec<String>) -> Result<()> {
        statements.push(R::definition());
        if !Loading::TABLES.contains(&R::NAME) {
            statements.push(index(R::NAME, "slot"));
        }
        Ok(())
    }

    let mut statements = vec![
        dictionary::NameRow::definition(),
        dictionary::FactsRow::definition(),
        sessions::SessionRow::definition(),
    ];
    for_each_event_table!(add_events(&mut statements));
    statements.extend([
        sessions::FORKS_INDEX.into(),
        sessions::COSTS_INDEX.into(),
        index("compactions", "session"),
        replies::SIDES_INDEX.into(),
        tool_calls::STARTED_INDEX.into(),
        "CREATE INDEX hits_by_reset ON hits (resets_at)".into(),
        readings::ReadingRow::definition(),
        earlier::ActiveDayRow::definition(),
        earlier::ClientCountRow::definition(),
        machines::MachineRow::definition(),
        forgotten::MarkRow::definition(),
        cursors::CursorRow::definition(),
        gaps::GapRow::definition(),
        gaps::INDEX.into(),
        state::StateRow::definition(),
        changes::ChangeRow::definition(),
        sync::OutboxRow::definition(),
        sync::SyncFileRow::definition(),
        splits::SplitRow::definition(),
        ReplyKey::definition(),
        TagKey::definition(),
        ToolKey::definition(),
        SessionKey::definition(),
        SessionTagKey::definition(),
    ]);
    statements.extend(late_indexes().map(|(table, column)| index(table, column)));
    Ok(statements)
}

/// The tables and columns of the indexes that a ledger which is filled from empty gets last.
pub fn late_indexes() -> impl Iterator<Item = (&'static str, &'static str)> {
    let tables = Loading::TABLES.into_iter();
    tables.flat_map(|table| [(table, "slot"), (table, "session")])
}

pub fn index(table: &str, column: &str) -> String {
    format!("CREATE INDEX {table}_by_{column} ON {table} ({column})")
}

pub fn create(db: &rusqlite::Connection) -> Result<()> {
    db.execute_batch(&statements()?.join(";"))?;
    Ok(db.pragma_update(None, "user_version", VERSION)?)
}

/// Whether the file has exactly these tables and indexes.
pub fn is_in(db: &rusqlite::Connection) -> Result<bool> {
    let mut select =
        db.prepare("SELECT sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT LIKE 'sqlite%'")?;
    let found: Vec<String> = select
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    Ok(found == statements()?)
}
