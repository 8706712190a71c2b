//! `gaps`. A gap's key is what it says, so that reading again adds none.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::types::ValueRef;
use serde::Serialize;

use super::dictionary::Dictionary;
use crate::ledger::columns::Cell;
use crate::ledger::ids::{FileId, NameId, SessionId};
use crate::ledger::transaction::{Reader, Writer};
use crate::model::calendar::{self, DAY, Window};
use crate::model::gap::{FileGap, Gap, GapKind};
use crate::transcript::scan::Batch;

const ROWS_FOR_A_FILE: i64 = 500;
pub const INDEX: &str = "CREATE UNIQUE INDEX gap_keys ON gaps (file, kind, line, detail)";
const IN_FILE: &str = "WHERE file = ? AND kind = ?";

impl Cell for GapKind {
    const SQL_TYPE: &'static str = "TEXT";

    fn to_value(&self) -> ValueRef<'_> {
        ValueRef::Text(name(*self).as_bytes())
    }

    fn from_value(value: ValueRef) -> Option<Self> {
        value.as_str().ok()?.parse().ok()
    }
}

fn name(kind: GapKind) -> &'static str {
    kind.into()
}

columns! {
    pub struct GapRow {
        file: NameId,
        kind: GapKind,
        line: i64,
        detail: NameId,
        count: i64,
        /// When it was recorded.
        at: i64,
        line_at: Option<i64>,
    }
}
table!(GapRow, "gaps", has_id: false);

/// A gap as the ledger keeps it.
pub struct RecordedGap {
    pub gap: FileGap,
    pub count: i64,
    pub at: i64,
}

impl GapRow {
    pub fn into_gap(self, dictionary: &impl Dictionary) -> Result<RecordedGap> {
        let gap = Gap {
            line_at: self.line_at,
            ..Gap::new(self.kind, self.line, &*dictionary.name(self.detail)?)
        };
        let gap = FileGap {
            file: dictionary.name(self.file)?.to_string(),
            gap,
        };
        Ok(RecordedGap {
            gap,
            count: self.count,
            at: self.at,
        })
    }
}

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

columns! {
    struct KindTotal {
        kind: GapKind,
        count: i64,
        latest: i64,
    }
}

impl Reader<'_> {
    pub fn gap_groups(&self, examples: i64) -> Result<Vec<GapGroup>> {
        let mut details = self.db.prepare(
            "SELECT name, sum(count) FROM gaps JOIN names ON id = detail WHERE kind = ?
             GROUP BY detail ORDER BY 2 DESC, 1 LIMIT ?",
        )?;
        let latest_first = format!(
            "WHERE kind = ? ORDER BY at / {} DESC, (SELECT name FROM names WHERE id = file), line,
             (SELECT name FROM names WHERE id = detail) LIMIT ?",
            DAY
        );
        let mut groups = Vec::new();
        let by_kind = "SELECT kind, sum(count), max(at) FROM gaps GROUP BY kind";
        for total in self.results::<KindTotal>(by_kind, [])? {
            let parameters = (name(total.kind), examples);
            let details = details.query_map(parameters, |row| row.try_into())?;
            let examples = self.gaps(&latest_first, parameters)?;
            groups.push(GapGroup {
                kind: total.kind,
                count: total.count,
                latest: total.latest,
                details: details.collect::<Result<_, _>>()?,
                examples: examples.into_iter().map(|each| each.gap).collect(),
            });
        }
        groups.sort_by_key(|group| group.kind);
        Ok(groups)
    }

    pub(in crate::ledger) fn gaps(
        &self,
        clause: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<Vec<RecordedGap>> {
        self.map_rows(clause, parameters, |row: GapRow| row.into_gap(self))
    }

    pub fn gap_count(&self, kind: GapKind) -> Result<i64> {
        let sql = "SELECT ifnull(sum(count), 0) FROM gaps WHERE kind = ?";
        Ok(self.db.query_row(sql, [name(kind)], |row| row.get(0))?)
    }

    /// How many lines of this time may have held usage that was not counted, in each file, with its session.
    pub fn skipped_lines(&self, window: Window) -> Result<Vec<(Option<SessionId>, i64)>> {
        let mut by_file: BTreeMap<NameId, i64> = BTreeMap::new();
        self.each_row("", [], |row: GapRow, _| {
            // Older formats did not say when a line was written.
            let is_within = row
                .line_at
                .map_or(window == Window::default(), |at| window.contains(at));
            if row.kind.loses_data() && is_within {
                *by_file.entry(row.file).or_default() += row.count;
            }
            Ok(())
        })?;
        let with_session = |(file, lines)| {
            let cursor = self.cursor_row(FileId::of(Path::new(&*self.name(file)?)))?;
            Ok((cursor.and_then(|cursor| cursor.session), lines))
        };
        by_file.into_iter().map(with_session).collect()
    }

    /// The gaps that describe a file as it is now.
    pub fn conditions(&self) -> Result<BTreeSet<FileGap>> {
        let gaps = self.gaps("WHERE kind IN (?, ?, ?)", GapKind::CONDITIONS.map(name))?;
        Ok(gaps.into_iter().map(|recorded| recorded.gap).collect())
    }

    pub fn files_with_gaps_of_content(&self) -> Result<Vec<PathBuf>> {
        let kinds = GapKind::OF_CONTENT.map(name).join("','");
        let sql = format!(
            "SELECT name FROM names WHERE id IN (SELECT file FROM gaps WHERE kind IN ('{kinds}'))"
        );
        let files = self.results::<String>(&sql, [])?;
        Ok(files.into_iter().map(PathBuf::from).collect())
    }
}

impl Writer<'_> {
    /// Adds none whose file's name spells something forgotten.
    pub fn add_gap(&self, gap: &FileGap) -> Result<()> {
        if self.names_forgotten(Path::new(&gap.file))? {
            return Ok(());
        }
        self.count_gap(&gap.file, &gap.gap, 1)
    }

    pub(in crate::ledger) fn put_gap(&self, recorded: &RecordedGap) -> Result<()> {
        let FileGap { file, gap } = &recorded.gap;
        self.put(&GapRow {
            at: recorded.at,
            ..self.gap_row(file, gap, recorded.count)?
        })
    }

    pub fn remove_gaps(&self, file: &Path, kinds: &[GapKind]) -> Result<()> {
        let file = NameId::of(&file.to_string_lossy());
        if self.exists("SELECT 1 FROM gaps WHERE file = ?", [file])? {
            for &kind in kinds {
                self.delete::<GapRow>(IN_FILE, (file, name(kind)))?;
            }
        }
        Ok(())
    }

    /// Counts are not idempotent, so only a batch that `follows_on` from the stored cursor adds to them.
    pub(in crate::ledger) fn add_gaps_of(&self, batch: &Batch, follows_on: bool) -> Result<()> {
        if follows_on && batch.from_start {
            self.remove_gaps(&batch.path, &GapKind::OF_CONTENT)?;
        }
        let (file, gaps) = (batch.path.to_string_lossy(), &batch.found.gaps);
        for kind in gaps.iter().map(|gap| gap.kind).collect::<BTreeSet<_>>() {
            self.add_lines(&file, gaps.iter().filter(|gap| gap.kind == kind).collect())?;
        }
        if follows_on {
            for (gap, &count) in &batch.found.unknown {
                self.count_gap(&file, gap, count)?;
            }
        }
        Ok(())
    }

    /// Adds gaps of one kind, in the order of their lines. Once a file has many, its last row stands for all the rest, so
    /// that a file that is no transcript cannot flood the ledger.
    pub(in crate::ledger) fn add_lines(&self, file: &str, gaps: Vec<&Gap>) -> Result<()> {
        let Some(last) = gaps.last() else {
            return Ok(());
        };
        let in_file = (NameId::of(file), name(last.kind));
        let count_rows = format!("SELECT count(*) FROM gaps {IN_FILE}");
        if self.result(&count_rows, in_file)? < Some(ROWS_FOR_A_FILE) {
            return gaps.iter().try_for_each(|gap| self.count_gap(file, gap, 1));
        }
        for (highest, id) in
            self.rows::<GapRow>(&format!("{IN_FILE} ORDER BY line DESC LIMIT 1"), in_file)?
        {
            let more = gaps.iter().filter(|gap| gap.line > highest.line).count() as i64;
            if more > 0 {
                self.delete_row::<GapRow>(id)?;
                self.put(&self.gap_row(file, last, highest.count + more)?)?;
            }
        }
        Ok(())
    }

    fn count_gap(&self, file: &str, gap: &Gap, count: i64) -> Result<()> {
        let row = self.gap_row(file, gap, count)?;
        let same = format!("{IN_FILE} AND line = ? AND detail = ?");
        match self.row::<GapRow>(&same, (row.file, name(row.kind), row.line, row.detail))? {
            None => self.put(&row),
            Some(known) if GapKind::COUNTED.contains(&gap.kind) => self.put(&GapRow {
                count: known.count + count,
                ..row
            }),
            Some(_) => Ok(()),
        }
    }

    fn gap_row(&self, file: &str, gap: &Gap, count: i64) -> Result<GapRow> {
        Ok(GapRow {
            file: self.name_id(file)?,
            kind: gap.kind,
            line: gap.line,
            detail: self.name_id(&gap.detail)?,
            count,
            at: calendar::now(),
            line_at: gap.line_at,
        })
    }
}
