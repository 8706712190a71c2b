//! The ledger as JSON Lines, for merging between machines. The format is in `docs/export.md`.

mod bodies;
mod check;
mod event;
mod part;
mod row;
mod session;

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashSet;

use crate::ledger::{Incoming, Ledger, Reader, Sink, Stored};
use crate::model::events::Item;
use crate::model::session::KeepTitles;
use crate::model::totals::Name;
use crate::os::text;
use crate::transcript::json::{self, Json};
pub use part::Selection;
use row::ExportRow;

const FORMAT: &str = "xptally-export";
const LONGEST_HEADER: u64 = 4096;
/// Raise this when a row changes, keep reading the older rows, and add an export to `tests/formats/`.
const VERSION: i64 = 4;
/// Version 4 only added fields, so the shared folder's files say 3, and machines that know no more go on reading them.
const SHARED_VERSION: i64 = 3;
const LONGEST_LINE: u64 = 256 << 10;

/// It names only the machines that its rows refer to, so that it is the same on every machine that has those rows.
pub fn write_export(
    reader: &Reader,
    part: &Selection,
    keep: KeepTitles,
    out: &mut dyn Write,
) -> Result<()> {
    // The names that are kept by default stay on the machine.
    let titles = if keep == KeepTitles::All {
        keep
    } else {
        KeepTitles::None
    };
    let mut machines: HashSet<Name> = HashSet::default();
    write_rows(out, VERSION, titles, |sink| {
        reader.dump(|item| {
            let Some(item) = part.take(item) else {
                return Ok(());
            };
            match &item {
                Item::Machine(machine) if !machines.contains(&machine.id) => return Ok(()),
                Item::Reading(reading) => machines.extend(reading.machine.clone()),
                _ => machines.extend(item.event().and_then(|event| event.facts.machine.clone())),
            }
            sink(item)
        })
    })
}

/// Writes these items as a file for the shared folder, which never has a title.
pub fn write(out: &mut dyn Write, items: impl FnOnce(Sink) -> Result<()>) -> Result<()> {
    write_rows(out, SHARED_VERSION, KeepTitles::None, items)
}

fn write_rows(
    out: &mut dyn Write,
    version: i64,
    titles: KeepTitles,
    items: impl FnOnce(Sink) -> Result<()>,
) -> Result<()> {
    let mut write = |row: ExportRow| -> Result<String> {
        let line = json::write::line(&row)?;
        out.write_all(line.as_bytes())?;
        Ok(line)
    };
    write(ExportRow::Header {
        format: FORMAT.into(),
        version,
    })?;
    let mut tally = Tally::default();
    items(&mut |item| {
        let line = write(item.with_titles(titles).into())?;
        tally.add(line.trim_ascii().as_bytes());
        Ok(())
    })?;
    write(ExportRow::End {
        rows: tally.rows,
        checksum: Some(tally.checksum()),
    })?;
    Ok(())
}

/// What the last line says of the rows before it.
#[derive(Default)]
struct Tally {
    rows: i64,
    crc: crc32fast::Hasher,
}

impl Tally {
    /// Takes a row without its line ending, which an editor or git may change.
    fn add(&mut self, row: &[u8]) {
        self.rows += 1;
        self.crc.update(row);
    }

    fn checksum(&self) -> String {
        format!("{:08x}", self.crc.clone().finalize())
    }
}

/// What an export holds.
#[derive(Default)]
pub struct Contents {
    pub rows: i64,
    pub titles: i64,
}

/// Reads an export to its end without storing anything.
pub fn check(input: impl BufRead) -> Result<Contents> {
    let mut contents = Contents::default();
    read(input, |item| {
        contents.rows += 1;
        if let Item::Session(_, session) = item {
            contents.titles += i64::from(session.title.is_some_and(|title| title.text.is_some()));
        }
        Ok(())
    })?;
    Ok(contents)
}

#[derive(Clone, Copy)]
pub enum Origin {
    Import(KeepTitles),
    SharedFolder,
}

/// Merges exports that have passed [`check`], in several transactions, so that hooks get their turns.
pub fn import(
    ledger: &mut Ledger,
    inputs: impl IntoIterator<Item = impl BufRead>,
    origin: Origin,
) -> Result<Stored> {
    let keep = match origin {
        Origin::Import(keep) => keep,
        Origin::SharedFolder => KeepTitles::None,
    };
    ledger.begin_bulk()?;
    ledger.store_all(
        |sink| {
            let mut inputs = inputs.into_iter();
            inputs.try_for_each(|input| read(input, |item| sink(item.with_titles(keep))))
        },
        |events| {
            events.drop_folder_remotes();
            match origin {
                Origin::Import(_) => Incoming::Events(events),
                Origin::SharedFolder => Incoming::Received(events),
            }
        },
    )
}

/// Where a reader stands. Several exports may follow each other, as `cat` joins them.
enum State {
    Start,
    Inside(Tally),
    Closed,
}

/// Visits the items of an export. An error can come after any of them, so [`check`] it first to have all or none.
pub fn read(mut input: impl BufRead, mut visit: impl FnMut(Item) -> Result<()>) -> Result<()> {
    let (mut state, mut number, mut line) = (State::Start, 0, Vec::new());
    while input
        .by_ref()
        .take(LONGEST_LINE)
        .read_until(b'\n', &mut line)?
        > 0
    {
        number += 1;
        if let Some(item) = step(&mut state, &line).with_context(|| format!("line {number}"))? {
            visit(item)?;
        }
        line.clear();
    }
    match state {
        State::Start => bail!("line 1: it is empty, not an xptally export"),
        State::Inside(_) => {
            bail!("line {number}: the export is cut short, its closing count is missing")
        }
        State::Closed => Ok(()),
    }
}

fn step(state: &mut State, line: &[u8]) -> Result<Option<Item>> {
    ensure!(
        !text::is_utf16(line),
        "it is UTF-16 text; convert it to UTF-8"
    );
    ensure!(
        !line.starts_with(b"\x1f\x8b"),
        "it is compressed; unpack it with `gunzip`"
    );
    let line = text::without_mark(line).trim_ascii();
    if line.is_empty() {
        return Ok(None);
    }
    let State::Inside(tally) = state else {
        check_header(line)?;
        *state = State::Inside(Tally::default());
        return Ok(None);
    };
    match serde_json::from_slice(line) {
        Err(error) if error.is_eof() => bail!("the row is cut short"),
        Err(error) => bail!(
            "not a row of an export: {}",
            error.to_string().replace(" line 1 ", " ")
        ),
        Ok(ExportRow::End { rows, checksum }) => {
            ensure!(
                rows == tally.rows,
                "the closing count is {rows}, but {} rows came before it",
                tally.rows
            );
            ensure!(
                checksum.is_none_or(|checksum| checksum == tally.checksum()),
                "the rows do not match their checksum, so the file has changed since it was written; \
                 export it again, or remove `checksum` from this line if you changed it yourself"
            );
            *state = State::Closed;
            Ok(None)
        }
        Ok(row) => {
            tally.add(line);
            row.try_into().map(Some)
        }
    }
}

/// Whether a file begins as an export does.
pub fn is_export(path: &Path) -> bool {
    let mut line = Vec::new();
    File::open(path)
        .and_then(|file| BufReader::new(file.take(LONGEST_HEADER)).read_until(b'\n', &mut line))
        .is_ok_and(|_| check_header(&line).is_ok())
}

/// Read leniently, so that a newer header is known as one whatever else it holds.
fn check_header(line: &[u8]) -> Result<()> {
    let [format, version] = Json::parse(line)
        .unwrap_or_default()
        .fields(["format", "version"]);
    ensure!(
        format.is(FORMAT),
        "not an xptally export, which begins with one line that names its format"
    );
    let version = version.number().context("the header has no version")?;
    ensure!(
        version <= VERSION as f64,
        "format version {version} is newer than this xptally knows; upgrade it"
    );
    ensure!(
        version >= 1.0 && version.fract() == 0.0,
        "there is no format version {version}"
    );
    Ok(())
}
