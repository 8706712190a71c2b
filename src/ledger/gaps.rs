//! The gaps' table. A gap's key is what it says, so that reading again adds none.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use rusqlite::{Connection, Row, params};
use serde::Serialize;

use super::Ledger;
use super::fault::damaged;
use super::names::Interner;
use crate::calendar;
use crate::home::DAY;
use crate::model::gap::{FileGap, Gap, GapKind};
use crate::transcript::scan::Batch;

const ROWS_FOR_A_FILE: i64 = 500;
const LISTED: &str = "SELECT files.name, line, details.name FROM gaps
    JOIN names files ON files.id = file JOIN names details ON details.id = detail WHERE kind = ?";

/// All the gaps of one kind.
#[derive(Debug, Serialize)]
pub struct GapGroup {
    pub kind: GapKind,
    pub count: i64,
    /// When the latest was recorded.
    #[serde(skip)]
    pub latest: i64,
    /// The commonest details, each with its count.
    pub details: Vec<(String, i64)>,
    /// The gaps of the latest days, in the order of their files and lines.
    pub examples: Vec<FileGap>,
}

impl Ledger {
    pub fn gap_groups(&self, examples: i64) -> Result<Vec<GapGroup>> {
        let mut kinds = self
            .db
            .prepare("SELECT kind, sum(count), max(at) FROM gaps GROUP BY kind")?;
        let day = DAY.as_millis();
        let mut listed = self.db.prepare(&format!(
            "{LISTED} ORDER BY at / {day} DESC, 1, 2, 3 LIMIT ?"
        ))?;
        let mut details = self.db.prepare(
            "SELECT name, sum(count) FROM gaps JOIN names ON id = detail WHERE kind = ? GROUP BY detail ORDER BY 2 DESC, 1 LIMIT ?",
        )?;
        let mut groups = Vec::new();
        for row in kinds.query_map([], |row| row.try_into())? {
            let (name, count, latest): (String, i64, i64) = row?;
            let kind = name
                .parse()
                .map_err(|_| damaged("a gap has an unknown kind"))?;
            let details = details
                .query_map(params![name, examples], |row| row.try_into())?
                .collect::<Result<_, _>>()?;
            let examples = listed
                .query_map(params![name, examples], |row| file_gap(kind, row))?
                .collect::<Result<_, _>>()?;
            groups.push(GapGroup {
                kind,
                count,
                latest,
                details,
                examples,
            });
        }
        groups.sort_by_key(|group| group.kind);
        Ok(groups)
    }

    pub fn gap_count(&self, kind: GapKind) -> Result<i64> {
        Ok(self.db.query_row(
            "SELECT ifnull(sum(count), 0) FROM gaps WHERE kind = ?",
            [name(kind)],
            |row| row.get(0),
        )?)
    }

    pub fn add_gap(&self, gap: &FileGap) -> Result<()> {
        self.write(|| {
            add(
                &self.db,
                &mut Interner::names(&self.db),
                &gap.file,
                &gap.gap,
                1,
            )
        })
    }

    /// Makes `now` the only conditions under a root. An unreadable file that is gone becomes a vanished one.
    pub fn set_conditions(
        &self,
        root: &Path,
        now: &BTreeSet<FileGap>,
        is_gone: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let root = root.to_string_lossy();
        let mut before = BTreeSet::new();
        for kind in GapKind::CONDITIONS {
            for gap in self
                .db
                .prepare_cached(LISTED)?
                .query_map([name(kind)], |row| file_gap(kind, row))?
            {
                before.extend(Some(gap?).filter(|gap| Path::new(&gap.file).starts_with(&*root)));
            }
        }
        if before == *now {
            return Ok(());
        }
        self.write(|| {
            for FileGap { file, gap } in before.difference(now) {
                remove(&self.db, &mut Interner::names(&self.db), gap.kind, file)?;
                if gap.kind == GapKind::Unreadable && is_gone(Path::new(file)) {
                    self.add_gap(&FileGap {
                        file: file.clone(),
                        gap: Gap::new(GapKind::Vanished, 0, "it could not be read before it went"),
                    })?;
                }
            }
            now.iter().try_for_each(|gap| self.add_gap(gap))
        })
    }
}

fn name(kind: GapKind) -> &'static str {
    kind.into()
}

fn file_gap(kind: GapKind, row: &Row) -> rusqlite::Result<FileGap> {
    Ok(FileGap {
        file: row.get(0)?,
        gap: Gap {
            kind,
            line: row.get(1)?,
            detail: row.get(2)?,
        },
    })
}

pub(super) fn add(
    db: &Connection,
    names: &mut Interner,
    file: &str,
    gap: &Gap,
    count: i64,
) -> Result<()> {
    let again = if GapKind::COUNTED.contains(&gap.kind) {
        "UPDATE SET count = count + excluded.count, at = excluded.at"
    } else {
        "NOTHING"
    };
    let values = params![
        name(gap.kind),
        names.id(file)?,
        gap.line,
        names.id(&gap.detail)?,
        count,
        calendar::now()
    ];
    db.prepare_cached(&format!(
        "INSERT INTO gaps VALUES (?,?,?,?,?,?) ON CONFLICT DO {again}"
    ))?
    .execute(values)?;
    Ok(())
}

fn remove(db: &Connection, names: &mut Interner, kind: GapKind, file: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM gaps WHERE kind = ? AND file = ?")?
        .execute(params![name(kind), names.id(file)?])?;
    Ok(())
}

/// Adds gaps of one kind, in the order of their lines. Once a file has many, its last row stands for all the rest, so
/// that a file that is no transcript cannot flood the ledger.
fn add_lines(db: &Connection, names: &mut Interner, file: &str, gaps: Vec<&Gap>) -> Result<()> {
    let Some(last) = gaps.last() else {
        return Ok(());
    };
    let (kind, file_id) = (name(last.kind), names.id(file)?);
    let mut select = db.prepare_cached(
        "SELECT count(*), ifnull(max(line), 0) FROM gaps WHERE kind = ? AND file = ?",
    )?;
    let (rows, last_line): (i64, i64) =
        select.query_row(params![kind, file_id], |row| row.try_into())?;
    if rows < ROWS_FOR_A_FILE {
        return gaps.iter().try_for_each(|gap| add(db, names, file, gap, 1));
    }
    let more = gaps.iter().filter(|gap| gap.line > last_line).count() as i64;
    if more > 0 {
        let sql = "UPDATE OR REPLACE gaps SET count = count + ?, line = ?, detail = ?, at = ? WHERE kind = ? AND file = ? AND line = ?";
        db.prepare_cached(sql)?.execute(params![
            more,
            last.line,
            names.id(&last.detail)?,
            calendar::now(),
            kind,
            file_id,
            last_line
        ])?;
    }
    Ok(())
}

/// Counts are not idempotent, so only a batch that `follows_on` from the stored cursor adds to them.
pub(super) fn add_batch(
    db: &Connection,
    names: &mut Interner,
    batch: &Batch,
    follows_on: bool,
) -> Result<()> {
    let file = batch.path.to_string_lossy();
    for kind in batch
        .found
        .gaps
        .iter()
        .map(|gap| gap.kind)
        .collect::<BTreeSet<_>>()
    {
        add_lines(
            db,
            names,
            &file,
            batch
                .found
                .gaps
                .iter()
                .filter(|gap| gap.kind == kind)
                .collect(),
        )?;
    }
    if follows_on {
        if batch.from_start && batch.began.is_some() {
            GapKind::COUNTED
                .into_iter()
                .try_for_each(|kind| remove(db, names, kind, &file))?;
        }
        for (gap, &count) in &batch.found.unknown {
            add(db, names, &file, gap, count)?;
        }
    }
    Ok(())
}
