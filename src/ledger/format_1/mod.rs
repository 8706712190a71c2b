//! Format 1, whose schema is in `tests/formats/v1/ledger.db`.

mod rows;

use anyhow::Result;
use serde_json::json;

use super::chunks::Sink;
use super::columns::Columns;
use super::fault::damaged;
use super::handle::Ledger;
use super::ids::SessionId;
use super::own_sessions::OwnSessions;
use super::store::Incoming;
use super::tables::gaps::RecordedGap;
use super::transaction::{Reader, Writer};
use crate::model::gap::{FileGap, Gap, GapKind};
use crate::model::totals::{Name, Totals};
use crate::os;
use crate::transcript::repository;
use rows::{OldCompaction, OldEvent, OldIds, OldName, OldReply, OldSession, OldTag, OldTie};

columns! {
    struct OldGap {
        kind: GapKind,
        file: i64,
        line: i64,
        detail: i64,
        count: i64,
        at: i64,
    }
}

columns! {
    struct OldTagCount {
        name: Name,
        mention: bool,
        count: i64,
    }
}

/// The lifetime's running totals, which stand in the row of a session without a name.
fn totals(reader: &Reader) -> Result<Totals> {
    let mut totals = Totals::default();
    let own = format!(
        "SELECT {} FROM sessions WHERE name = ''",
        OldSession::names()
    );
    reader.each_result(&own, [], |row: OldSession| {
        totals.add_replies(row.replies.unwrap_or(0), row.tokens());
        let tags = "SELECT names.name, mention, count FROM session_tags
            JOIN names ON id = session_tags.name WHERE session = ?";
        reader.each_result(tags, [row.id], |tag: OldTagCount| {
            totals.add_tags(&tag.name, tag.mention, tag.count);
            Ok(())
        })
    })?;
    Ok(totals)
}

/// The rows have no checksums and are about to get some, so they must add up to the old running totals.
pub fn rewrite(old: &Reader, new: &mut Ledger, mut own: OwnSessions) -> Result<()> {
    let (before, ids) = (totals(old)?, read_ids(old)?);
    new.write(|writer| {
        old.each_result("SELECT path FROM cursors", [], |path: Vec<u8>| {
            let path = os::path_from_bytes(&path);
            own.add_cursor(&path, None);
            writer.read_again(&path)
        })
    })?;
    each_old(old, "sessions", |row: OldSession| {
        if row.told_xp.is_some() {
            own.add_told(SessionId::of(&row.name));
        }
        Ok(())
    })?;
    let mut repositories = repository::Finder::default();
    new.store_all(
        |sink| read_items(old, &ids, sink),
        |events| {
            repositories.complete(events);
            own.complete(events);
            Incoming::Events(events)
        },
    )?;
    new.end_loading()?;
    let after = new
        .read(|reader| reader.session_totals(SessionId::LIFETIME))?
        .totals;
    let sums = |totals: &Totals| {
        (
            totals.replies,
            totals.tokens,
            totals.reminder_count(),
            totals.mention_count(),
        )
    };
    if sums(&after) != sums(&before) {
        return Err(damaged("the running totals differ from their rows"));
    }
    new.write(|writer| copy_notes(old, writer, &ids))
}

fn each_old<T: Columns>(
    reader: &Reader,
    table: &str,
    visit: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    reader.each_result(&format!("SELECT {} FROM {table}", T::names()), [], visit)
}

fn read_ids(reader: &Reader) -> Result<OldIds> {
    let mut ids = OldIds::default();
    for (table, names) in [("names", &mut ids.names), ("sessions", &mut ids.sessions)] {
        each_old(reader, table, |row: OldName| {
            names.insert(row.id, row.name);
            Ok(())
        })?;
    }
    each_old(reader, "ties", |tie: OldTie| {
        ids.ties
            .entry((ids.name_or(tie.kind, ""), tie.slot))
            .or_default()
            .push(tie);
        Ok(())
    })?;
    Ok(ids)
}

fn read_items(reader: &Reader, ids: &OldIds, sink: Sink) -> Result<()> {
    fn events<R: OldEvent>(reader: &Reader, ids: &OldIds, sink: Sink) -> Result<()> {
        each_old(reader, R::TABLE, |row: R| {
            sink(
                row.into_item(ids)
                    .ok_or_else(|| damaged(format!("a row of {} cannot be true", R::TABLE)))?,
            )
        })
    }

    each_old(reader, "sessions", |row: OldSession| {
        row.to_item(ids).map_or(Ok(()), &mut *sink)
    })?;
    events::<OldReply>(reader, ids, sink)?;
    events::<OldTag>(reader, ids, sink)?;
    events::<OldCompaction>(reader, ids, sink)
}

/// What the user was told, and the gaps.
fn copy_notes(old: &Reader, writer: &Writer, ids: &OldIds) -> Result<()> {
    each_old(old, "sessions", |row: OldSession| {
        let session = if row.name.is_empty() {
            SessionId::LIFETIME
        } else {
            SessionId::of(&row.name)
        };
        let told = json!({
            "xp": row.told_xp,
            "level": row.told_level.unwrap_or(0),
            "compactions": row.told_compactions.unwrap_or(0),
            "context_warning": row.told_context.unwrap_or(false),
        });
        writer.import_told(session, &told.to_string())
    })?;
    each_old(old, "gaps", |row: OldGap| {
        let gap = Gap::new(row.kind, row.line, &*ids.name_or(row.detail, ""));
        let gap = FileGap {
            file: ids.name_or(row.file, "").to_string(),
            gap,
        };
        writer.put_gap(&RecordedGap {
            gap,
            count: row.count,
            at: row.at,
        })
    })
}
