//! Format 2, whose schema is in `tests/formats/v2/ledger.db`.
//!
//! Its rows are those of the newest format less their last columns, so their checksums still hold. Its facts had the
//! subagent's id among them, so the events are stored anew.

use anyhow::Result;

use super::fault::damaged;
use super::ids::SessionId;
use super::own_sessions::OwnSessions;
use super::table::Table;
use super::tables::cursors::CursorRow;
use super::tables::dictionary::FactsRow;
use super::tables::event::{EventRow, for_each_event_table};
use super::tables::told::ToldRow;
use super::tables::totals::Running;
use super::transaction::{Reader, Writer};
use super::{check, schema};
use crate::transcript::repository::Finder;

const COPIED_TABLES: [&str; 9] = [
    "names",
    "sessions",
    "readings",
    "active_days",
    "client_counts",
    "forgotten",
    "cursors",
    "gaps",
    "told",
];
/// The running totals are applied after this many events, which bounds the memory that they take.
const EVENTS_AT_ONCE: usize = 100_000;

pub fn rewrite(writer: &Writer, mut own: OwnSessions) -> Result<()> {
    check::pages(writer.db)?;
    let before = writer.standing(SessionId::LIFETIME)?.totals;
    for index in named_in_schema(writer, "index")? {
        writer.db.execute_batch(&format!("DROP INDEX {index}"))?;
    }
    let tables = named_in_schema(writer, "table")?;
    for table in &tables {
        writer
            .db
            .execute_batch(&format!("ALTER TABLE {table} RENAME TO old_{table}"))?;
    }
    schema::create(writer.db)?;
    for table in COPIED_TABLES {
        let columns = columns_of_old(writer, table)?.join(",");
        writer.db.execute_batch(&format!(
            "INSERT INTO {table} ({columns}) SELECT * FROM old_{table}"
        ))?;
    }
    each_old(writer, |row: FactsRow| {
        writer
            .known
            .borrow_mut()
            .facts
            .insert(row.id, row.into_facts());
        Ok(())
    })?;
    let mut paths = Vec::new();
    writer.each_row("", [], |row: CursorRow, _| {
        if let Some(path) = row.path() {
            own.add_cursor(&path, row.session);
            paths.push(path);
        }
        Ok(())
    })?;
    writer.each_row("", [], |row: ToldRow, _| {
        own.add_told(row.id);
        Ok(())
    })?;
    for_each_event_table!(store_anew(writer, &own));
    find_remotes(writer, &own)?;
    if writer.standing(SessionId::LIFETIME)?.totals != before {
        return Err(damaged("the running totals differ from their rows"));
    }
    for path in paths {
        writer.read_again(&path)?;
    }
    for table in tables {
        writer
            .db
            .execute_batch(&format!("DROP TABLE old_{table}"))?;
    }
    writer.check_notes()
}

/// Also for the sessions whose logs are gone, while their folders are not.
fn find_remotes(writer: &Writer, own: &OwnSessions) -> Result<()> {
    let mut finder = Finder::default();
    for mut session in writer.sessions()? {
        if let Some(project) = session
            .known
            .project
            .as_mut()
            .filter(|_| own.has(session.id))
        {
            let folder = project.repository.as_ref().unwrap_or(&project.path);
            (_, project.remote) = finder.repository_and_remote(folder);
            writer.put_session(&session.name, &session.known)?;
        }
    }
    Ok(())
}

fn store_anew<R: EventRow>(writer: &Writer, own: &OwnSessions) -> Result<()> {
    let (mut running, mut stored) = (Running::default(), 0);
    let mut insert = writer.insert::<R>()?;
    each_old(writer, |old: R| {
        let mut event = old.into_event(&**writer)?;
        own.mark(&mut event);
        let row = R::new(&event, writer)?;
        row.tally(&mut running, 1);
        stored += 1;
        if stored % EVENTS_AT_ONCE == 0 {
            std::mem::take(&mut running).apply(writer)?;
        }
        insert.put(&row)
    })?;
    running.apply(writer)
}

/// Visits the rows of the old table of this name. A table that format 2 lacks has none.
fn each_old<T: Table>(reader: &Reader, mut visit: impl FnMut(T) -> Result<()>) -> Result<()> {
    if columns_of_old(reader, T::NAME)?.is_empty() {
        return Ok(());
    }
    let select = format!("SELECT rowid, * FROM old_{}", T::NAME);
    reader.each_selected(&select, [], |row, _| visit(row))
}

fn named_in_schema(reader: &Reader, kind: &str) -> Result<Vec<String>> {
    let sql = "SELECT name FROM sqlite_schema WHERE type = ? AND name NOT LIKE 'sqlite%'";
    texts(reader, sql, kind)
}

fn columns_of_old(reader: &Reader, table: &str) -> Result<Vec<String>> {
    texts(
        reader,
        "SELECT name FROM pragma_table_info(?)",
        &format!("old_{table}"),
    )
}

fn texts(reader: &Reader, sql: &str, parameter: &str) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    reader.each_result(sql, [parameter], |text: String| {
        texts.push(text);
        Ok(())
    })?;
    Ok(texts)
}
