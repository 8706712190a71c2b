//! Finds rows in the pages of an SQLite file or its log, without SQLite.
//!
//! SQLite reaches a row through the header, the schema and the pages above it, and one bad byte in
//! any of them hides all that lies below. Here each page is read by itself, as though it were a leaf
//! of a table (<https://sqlite.org/fileformat.html>). Much of what that gives is nonsense, which
//! checksums then tell from rows. A row too long for its page, as one with a path of 4 kB is, is not found.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::types::ValueRef;

use super::connect::PAGE_SIZE;
use crate::os;

const LOG_HEADER: u64 = 32;
const FRAME_HEADER: u64 = 24;
const LEAF_HEADER: usize = 8;
const TRIES: usize = 3;

/// Visits the rowid and the values of all that looks like a row. A log's latest pages come first.
pub fn each_record(
    path: &Path,
    mut visit: impl FnMut(i64, &[ValueRef]) -> Result<()>,
) -> Result<()> {
    let (file, meta) =
        os::open_regular(path).with_context(|| format!("cannot read {}", path.display()))?;
    let is_log = path
        .extension()
        .is_some_and(|extension| extension == "db-wal");
    let (first, stride) = match is_log {
        true => (LOG_HEADER + FRAME_HEADER, FRAME_HEADER + PAGE_SIZE as u64),
        false => (0, PAGE_SIZE as u64),
    };
    let count = meta.len().saturating_sub(first).div_ceil(stride);
    for index in 0..count {
        let index = if is_log { count - 1 - index } else { index };
        let Some(page) = read_page(&file, first + index * stride) else {
            continue;
        };
        let mut values = Vec::new();
        for cell in cells(&page) {
            values.clear();
            if let Some(rowid) = read_cell(cell, &mut values) {
                visit(rowid, &values)?;
            }
        }
    }
    Ok(())
}

/// None for a page that the disk will not give, which must not cost the other pages.
fn read_page(file: &File, offset: u64) -> Option<[u8; PAGE_SIZE]> {
    let mut page = [0; PAGE_SIZE];
    (0..TRIES)
        .find_map(|_| os::read_fully(file, &mut page, offset).ok())
        .map(|_| page)
}

/// The count of cells may be the bad byte, so pointers are followed until they run into the cells.
fn cells(page: &[u8]) -> impl Iterator<Item = &[u8]> {
    let count = usize::from(u16::from_be_bytes([page[3], page[4]]));
    let pointers = page[LEAF_HEADER..]
        .as_chunks()
        .0
        .iter()
        .map(|&pointer| usize::from(u16::from_be_bytes(pointer)));
    let plausible = pointers.enumerate().take_while(move |&(index, start)| {
        index < count || (LEAF_HEADER + 2 * index..PAGE_SIZE).contains(&start)
    });
    plausible.filter_map(|(_, start)| page.get(start..))
}

fn read_cell<'p>(mut cell: &'p [u8], values: &mut Vec<ValueRef<'p>>) -> Option<i64> {
    let length = usize::try_from(varint(&mut cell)?).ok()?;
    let rowid = varint(&mut cell)?;
    let record = cell.get(..length)?;
    let mut header = record;
    let header_length = usize::try_from(varint(&mut header)?).ok()?;
    let mut types = record.get(record.len() - header.len()..header_length)?;
    let mut body = &record[header_length..];
    while !types.is_empty() {
        values.push(read_value(varint(&mut types)?, &mut body)?);
    }
    body.is_empty().then_some(rowid)
}

fn read_value<'p>(serial_type: i64, body: &mut &'p [u8]) -> Option<ValueRef<'p>> {
    let mut integer = |length: usize| {
        let bytes = body.split_off(..length)?;
        let sign = i64::from(bytes[0].cast_signed() >> 7);
        Some(ValueRef::Integer(
            bytes
                .iter()
                .fold(sign, |number, &byte| number << 8 | i64::from(byte)),
        ))
    };
    match serial_type {
        0 => Some(ValueRef::Null),
        1..=4 => integer(serial_type as usize),
        5 => integer(6),
        6 => integer(8),
        8 | 9 => Some(ValueRef::Integer(serial_type - 8)),
        12.. => {
            let bytes = body.split_off(..usize::try_from((serial_type - 12) / 2).ok()?)?;
            Some(if serial_type % 2 == 0 {
                ValueRef::Blob(bytes)
            } else {
                ValueRef::Text(bytes)
            })
        }
        _ => None,
    }
}

/// Seven bits from each byte whose top bit is set and from the one after, or all eight of a ninth.
fn varint(bytes: &mut &[u8]) -> Option<i64> {
    let mut number = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        number = number << 7 | i64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(number);
        }
    }
    Some(number << 8 | i64::from(*bytes.split_off_first()?))
}

/// The values with the rowid in the column that stands for it, where the page holds NULL.
pub fn with_rowid<'p>(rowid: i64, values: &[ValueRef<'p>]) -> Option<Vec<ValueRef<'p>>> {
    match values {
        [ValueRef::Null, rest @ ..] => Some([&[ValueRef::Integer(rowid)], rest].concat()),
        _ => None,
    }
}
