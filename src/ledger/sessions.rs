//! The sessions' table: facts, running totals, and what the user has been told.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::Ledger;
use super::names::{Ids, Interner};
use super::rows::{self, numbers, tokens};
use crate::model::event::{Compaction, Meter, Project, Session};
use crate::model::totals::{Name, Tokens, Totals};

/// The id of the row that adds up all sessions. Its name is empty.
pub(super) const LIFETIME: i64 = 0;

const FACTS: &str = "fork, names.name, project_indirect, project_at,
    meter_input, meter_output, meter_write, meter_read, meter_start, meter_micro_usd";
const WITH_PROJECT: &str = "FROM sessions LEFT JOIN names ON names.id = project";

/// What the user last saw, so that each piece of news is told once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Told {
    /// The session's XP when its last turn ended.
    pub xp: Option<i64>,
    /// The highest level announced; kept for the lifetime only.
    pub level: i64,
    pub compactions: i64,
    /// Whether the context has been over the warning mark since the warning.
    pub context: bool,
    /// The size of the context window, as the status line was last given it.
    pub window_size: Option<i64>,
}

/// The running totals of one session or of the lifetime.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    pub totals: Totals,
    pub compactions: i64,
    pub told: Told,
}

#[derive(Clone, Debug)]
pub struct SessionRow {
    pub id: i64,
    pub name: Name,
    pub facts: Session,
    /// What its own replies used.
    pub tokens: Tokens,
}

impl Ledger {
    /// The lifetime's standing, without its tags.
    pub fn lifetime(&self) -> Result<Standing> {
        Ok(self.standing_row("")?.unwrap_or_default().1)
    }

    /// The standing of a session, or with an empty name of the lifetime. None if the ledger has not met the session.
    pub fn standing(&self, session: &str) -> Result<Option<Standing>> {
        let Some((id, mut standing)) = self.standing_row(session)? else {
            return Ok(None);
        };
        let sql = "SELECT names.name, mention, count FROM session_tags JOIN names ON id = session_tags.name WHERE session = ?";
        for row in self
            .db
            .prepare_cached(sql)?
            .query_map([id], |row| row.try_into())?
        {
            let (name, mention, count): (Name, bool, i64) = row?;
            standing.totals.add_tags(&name, mention, count);
        }
        Ok(Some(standing))
    }

    fn standing_row(&self, session: &str) -> Result<Option<(i64, Standing)>> {
        let mut select = self.db.prepare_cached(
            "SELECT input, output, write, read, id, replies, compactions, told_level, told_compactions, told_context,
             told_xp, window_size FROM sessions WHERE name = ?",
        )?;
        let standing = |row: &Row| {
            let [id, replies, compactions, level, told_compactions, context] = numbers(row, 4)?;
            let told = Told {
                xp: row.get(10)?,
                level,
                compactions: told_compactions,
                context: context != 0,
                window_size: row.get(11)?,
            };
            Ok((
                id,
                Standing {
                    totals: Totals {
                        replies,
                        tokens: tokens(row, 0)?,
                        ..Totals::default()
                    },
                    compactions,
                    told,
                },
            ))
        };
        Ok(select.query_row([session], standing).optional()?)
    }

    /// Changes what a session, or with an empty name the lifetime, has been told. Returns what it was before.
    pub fn tell(&self, session: &str, change: impl FnOnce(&mut Told)) -> Result<Told> {
        self.write(|| {
            let row = self.standing_row(session)?;
            let before = row.as_ref().map(|(_, standing)| standing.told).unwrap_or_default();
            let mut told = before;
            change(&mut told);
            if told != before {
                let id = row.map_or_else(|| Interner::sessions(&self.db).id(session), |(id, _)| Ok(id))?;
                let sql = "UPDATE sessions SET told_xp = ?, told_level = ?, told_compactions = ?, told_context = ?, window_size = ? WHERE id = ?";
                self.db.prepare_cached(sql)?.execute(params![told.xp, told.level, told.compactions, told.context, told.window_size, id])?;
            }
            Ok(before)
        })
    }

    /// Notes that a level has been shown. Tells whether it is the first time.
    pub fn announce_level(&self, level: i64) -> Result<bool> {
        Ok(self
            .tell("", |told| told.level = told.level.max(level))?
            .level
            < level)
    }

    pub fn latest_compaction(&self, session: &str) -> Result<Option<Compaction>> {
        let clause =
            "WHERE session = (SELECT id FROM sessions WHERE name = ?) ORDER BY at DESC LIMIT 1";
        Ok(
            rows::last(&self.db, &mut Ids::new(&self.db), (clause, &[&session]))?
                .map(|event| event.body),
        )
    }

    pub fn sessions(&self) -> Result<Vec<SessionRow>> {
        let sql = format!(
            "SELECT {FACTS}, sessions.id, sessions.name, input, output, write, read {WITH_PROJECT} WHERE sessions.id > {LIFETIME}"
        );
        let session = |row: &Row| {
            Ok(SessionRow {
                facts: read_facts(row)?,
                id: row.get(10)?,
                name: row.get(11)?,
                tokens: tokens(row, 12)?,
            })
        };
        Ok(self
            .db
            .prepare(&sql)?
            .query_map([], session)?
            .collect::<Result<_, _>>()?)
    }

    /// The time of the first reply of each of these sessions that has one. This reads every reply.
    pub fn first_replies(&self, sessions: &[i64]) -> Result<HashMap<i64, i64>> {
        let ids = sessions
            .iter()
            .map(i64::to_string)
            .collect::<Vec<_>>()
            .join(",");
        let mut select = self.db.prepare(&format!(
            "SELECT session, min(at) FROM replies WHERE session IN ({ids}) GROUP BY session"
        ))?;
        Ok(select
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?)
    }
}

fn read_facts(row: &Row) -> rusqlite::Result<Session> {
    let [fork] = numbers(row, 0)?;
    let [indirect, at] = numbers(row, 2)?;
    let project = row.get::<_, Option<Name>>(1)?.map(|path| Project {
        indirect: indirect != 0,
        at,
        path,
    });
    let (tokens, start) = (tokens(row, 4)?, row.get(8)?);
    let meter = row.get::<_, Option<i64>>(9)?.map(|micro_usd| Meter {
        tokens,
        start,
        micro_usd,
    });
    Ok(Session {
        project,
        fork: fork != 0,
        meter,
    })
}

pub(super) fn facts(db: &Connection, id: i64) -> Result<Session> {
    Ok(db
        .prepare_cached(&format!(
            "SELECT {FACTS} {WITH_PROJECT} WHERE sessions.id = ?"
        ))?
        .query_row([id], read_facts)?)
}

pub(super) fn is_fork(db: &Connection, id: i64) -> Result<bool> {
    Ok(db
        .prepare_cached("SELECT fork IS 1 FROM sessions WHERE id = ?")?
        .query_row([id], |row| row.get(0))?)
}

pub(super) fn set_facts(
    db: &Connection,
    names: &mut Interner,
    id: i64,
    facts: &Session,
) -> Result<()> {
    let (project, meter) = (facts.project.as_ref(), facts.meter);
    let path = project.map(|project| names.id(&project.path)).transpose()?;
    let [input, output, write, read] = meter
        .map(|meter| meter.tokens)
        .unwrap_or_default()
        .counters();
    let mut update = db.prepare_cached(
        "UPDATE sessions SET fork = ?, project = ?, project_indirect = ?, project_at = ?, meter_input = ?, meter_output = ?,
         meter_write = ?, meter_read = ?, meter_start = ?, meter_micro_usd = ? WHERE id = ?",
    )?;
    let (indirect, at) = project
        .map(|project| (project.indirect, project.at))
        .unzip();
    let (start, micro_usd) = (
        meter.and_then(|meter| meter.start),
        meter.map(|meter| meter.micro_usd),
    );
    update.execute(params![
        facts.fork, path, indirect, at, input, output, write, read, start, micro_usd, id
    ])?;
    Ok(())
}
