//! Reads the totals by UTC quarter-hour, of which a day in any time zone is a short sum.

use anyhow::Result;
use strum::FromRepr;

use super::Ledger;
use super::names::Interner;
use super::rows::{numbers, tokens, variant};
use crate::calendar::Window;
use crate::model::totals::{Name, Tokens};

pub(super) const QUARTER_HOUR: i64 = 15 * 60 * 1000;

/// The size of a request, as far as any price depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, FromRepr)]
pub enum Band {
    UpTo100k = 0,
    UpTo200k = 1,
    Above200k = 2,
}

impl Band {
    pub fn of(tokens: Tokens) -> Self {
        match tokens.request_size() {
            ..=100_000 => Self::UpTo100k,
            100_001..=200_000 => Self::UpTo200k,
            _ => Self::Above200k,
        }
    }
}

/// Replies that are alike in all that a report asks about.
#[derive(Clone, Debug)]
pub struct ReplyGroup {
    /// The start of the quarter-hour.
    pub at: i64,
    pub session: i64,
    pub model: Name,
    pub speed: Name,
    pub band: Band,
    pub subagent: bool,
    pub replies: i64,
    pub unfinished: i64,
    pub tokens: Tokens,
    /// The part of the cache write that is kept for an hour.
    pub cache_write_1h: i64,
    pub web_searches: i64,
}

#[derive(Clone, Debug)]
pub struct TagGroup {
    pub at: i64,
    pub session: i64,
    pub mention: bool,
    pub name: Name,
    pub attachment: Name,
    pub count: i64,
}

/// The first quarter-hour that starts in the window, and the first that starts after it.
fn quarters(window: Window) -> [i64; 2] {
    let from = |at: i64| (at + QUARTER_HOUR - 1).div_euclid(QUARTER_HOUR);
    [
        window.from.map_or(i64::MIN, from),
        window.to.map_or(i64::MAX, from),
    ]
}

impl Ledger {
    /// Visits the groups in order of time.
    pub fn each_reply_group(
        &self,
        window: Window,
        mut visit: impl FnMut(ReplyGroup),
    ) -> Result<()> {
        self.each_in("rollup", window, |row, names| {
            let [
                quarter,
                session,
                model,
                speed,
                _,
                subagent,
                replies,
                unfinished,
            ] = numbers(row, 0)?;
            let [cache_write_1h, web_searches] = numbers(row, 12)?;
            visit(ReplyGroup {
                at: quarter * QUARTER_HOUR,
                session,
                model: names.name(model)?,
                speed: names.name(speed)?,
                band: variant(row, 4, Band::from_repr)?,
                subagent: subagent != 0,
                replies,
                unfinished,
                tokens: tokens(row, 8)?,
                cache_write_1h,
                web_searches,
            });
            Ok(())
        })
    }

    pub fn each_tag_group(&self, window: Window, mut visit: impl FnMut(TagGroup)) -> Result<()> {
        self.each_in("tag_rollup", window, |row, names| {
            let [quarter, session, mention, name, attachment, count] = numbers(row, 0)?;
            let (name, attachment) = (names.name(name)?, names.name(attachment)?);
            visit(TagGroup {
                at: quarter * QUARTER_HOUR,
                session,
                mention: mention != 0,
                name,
                attachment,
                count,
            });
            Ok(())
        })
    }

    pub fn xp_in(&self, window: Window) -> Result<i64> {
        let sql = "SELECT ifnull(sum(input + output + write), 0) FROM rollup WHERE quarter >= ? AND quarter < ?";
        Ok(self.db.query_row(sql, quarters(window), |row| row.get(0))?)
    }

    pub fn has_replies_in(&self, window: Window) -> Result<bool> {
        Ok(self
            .db
            .prepare_cached("SELECT 1 FROM rollup WHERE quarter >= ? AND quarter < ?")?
            .exists(quarters(window))?)
    }

    fn each_in(
        &self,
        table: &str,
        window: Window,
        mut visit: impl FnMut(&rusqlite::Row, &mut Interner) -> Result<()>,
    ) -> Result<()> {
        let mut names = Interner::names(&self.db);
        let mut select = self.db.prepare(&format!(
            "SELECT * FROM {table} WHERE quarter >= ? AND quarter < ?"
        ))?;
        let mut rows = select.query(quarters(window))?;
        while let Some(row) = rows.next()? {
            visit(row, &mut names)?;
        }
        Ok(())
    }
}
