//! Keeps the running totals equal to the events, and checks that they are.
//!
//! Each table of running totals is a map from some numbers to sums. A transaction gathers its changes here and applies
//! them at the end; the check and the repair gather the whole ledger the same way.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::{Connection, params_from_iter};

use super::names::Ids;
use super::rollup::{Band, QUARTER_HOUR};
use super::rows::{self, Table, numbers, placeholders};
use super::sessions::LIFETIME;
use crate::model::event::{Compaction, Reply, Tag};

const ROLLUP_SUMS: [&str; 8] = [
    "replies",
    "unfinished",
    "input",
    "output",
    "write",
    "read",
    "write_1h",
    "searches",
];
const SESSION_SUMS: [&str; 6] = ["replies", "input", "output", "write", "read", "compactions"];

/// The quarter-hour and the session that an event is added to.
#[derive(Clone, Copy)]
pub struct Bucket {
    quarter: i64,
    session: i64,
}

impl Bucket {
    pub fn new(at: i64, session: i64) -> Self {
        Self {
            quarter: at.div_euclid(QUARTER_HOUR),
            session,
        }
    }
}

#[derive(Default, PartialEq)]
struct Sums<const KEYS: usize, const SUMS: usize>(BTreeMap<[i64; KEYS], [i64; SUMS]>);

impl<const KEYS: usize, const SUMS: usize> Sums<KEYS, SUMS> {
    fn add(&mut self, key: [i64; KEYS], values: [i64; SUMS]) {
        let sums = self.0.entry(key).or_insert([0; SUMS]);
        sums.iter_mut()
            .zip(values)
            .for_each(|(sum, value)| *sum += value);
    }

    fn nonzero(&self) -> impl Iterator<Item = (&[i64; KEYS], &[i64; SUMS])> {
        self.0.iter().filter(|(_, sums)| **sums != [0; SUMS])
    }

    /// Adds to a table whose first sum counts events, and drops the rows that are left with none.
    fn apply(&self, db: &Connection, table: &str, keys: &str, sums: [&str; SUMS]) -> Result<()> {
        if self.nonzero().next().is_none() {
            return Ok(());
        }
        let add = sums
            .map(|sum| format!("{sum} = {sum} + excluded.{sum}"))
            .join(",");
        let values = placeholders(KEYS + SUMS);
        let mut upsert = db.prepare_cached(&format!(
            "INSERT INTO {table} VALUES ({values}) ON CONFLICT DO UPDATE SET {add}"
        ))?;
        for (key, values) in self.nonzero() {
            upsert.execute(params_from_iter(key.iter().chain(values)))?;
            if values[0] < 0 {
                let sql = format!(
                    "DELETE FROM {table} WHERE ({keys}) = ({}) AND {} = 0",
                    placeholders(KEYS),
                    sums[0]
                );
                db.prepare_cached(&sql)?.execute(params_from_iter(key))?;
            }
        }
        Ok(())
    }

    fn equals_query(&self, db: &Connection, sql: &str) -> Result<bool> {
        let mut stored = Self(BTreeMap::new());
        for row in db
            .prepare(sql)?
            .query_map([], |row| Ok((numbers(row, 0)?, numbers(row, KEYS)?)))?
        {
            let (key, sums) = row?;
            stored.add(key, sums);
        }
        Ok(self.nonzero().eq(stored.nonzero()))
    }
}

#[derive(Default)]
pub struct Running {
    rollup: Sums<6, 8>,
    tag_rollup: Sums<5, 1>,
    sessions: Sums<1, 6>,
    session_tags: Sums<3, 1>,
}

impl Running {
    pub fn add_reply(
        &mut self,
        bucket: Bucket,
        [model, speed]: [i64; 2],
        reply: &Reply,
        sign: i64,
    ) {
        let usage = &reply.usage;
        let [input, output, write, read] = usage.tokens.counters();
        let key = [
            bucket.quarter,
            bucket.session,
            model,
            speed,
            Band::of(usage.tokens) as i64,
            reply.subagent.into(),
        ];
        let sums = [
            1,
            reply.unfinished.into(),
            input,
            output,
            write,
            read,
            usage.cache_write_1h.min(write),
            usage.web_searches,
        ];
        self.rollup.add(key, sums.map(|sum| sum * sign));
        for session in [bucket.session, LIFETIME] {
            self.sessions.add(
                [session],
                [1, input, output, write, read, 0].map(|sum| sum * sign),
            );
        }
    }

    pub fn add_tag(&mut self, bucket: Bucket, [mention, name, attachment]: [i64; 3], count: i64) {
        self.tag_rollup.add(
            [bucket.quarter, bucket.session, mention, name, attachment],
            [count],
        );
        for session in [bucket.session, LIFETIME] {
            self.session_tags.add([session, mention, name], [count]);
        }
    }

    pub fn add_compaction(&mut self, bucket: Bucket, count: i64) {
        for session in [bucket.session, LIFETIME] {
            self.sessions.add([session], [0, 0, 0, 0, 0, count]);
        }
    }

    pub fn apply(&self, db: &Connection) -> Result<()> {
        self.rollup.apply(
            db,
            "rollup",
            "quarter, session, model, speed, band, subagent",
            ROLLUP_SUMS,
        )?;
        self.tag_rollup.apply(
            db,
            "tag_rollup",
            "quarter, session, mention, name, attachment",
            ["count"],
        )?;
        self.session_tags
            .apply(db, "session_tags", "session, mention, name", ["count"])?;
        let add = SESSION_SUMS
            .map(|sum| format!("{sum} = ifnull({sum}, 0) + ?"))
            .join(",");
        let update = format!("UPDATE sessions SET {add} WHERE id = ?");
        for (id, sums) in self.sessions.nonzero() {
            db.prepare_cached(&update)?
                .execute(params_from_iter(sums.iter().chain(id)))?;
        }
        Ok(())
    }

    fn of_all_events(db: &Connection) -> Result<Self> {
        fn add<B: Table>(db: &Connection, running: &mut Running) -> Result<()> {
            rows::each::<B>(db, &mut Ids::new(db), ("", &[]), |event, ids| {
                rows::tally(&event, 1, running, ids)
            })
        }
        let mut running = Self::default();
        add::<Reply>(db, &mut running)?;
        add::<Tag>(db, &mut running)?;
        add::<Compaction>(db, &mut running)?;
        Ok(running)
    }
}

pub fn equal_their_rows(db: &Connection) -> Result<bool> {
    let running = Running::of_all_events(db)?;
    Ok(running.rollup.equals_query(db, "SELECT * FROM rollup")?
        && running
            .tag_rollup
            .equals_query(db, "SELECT * FROM tag_rollup")?
        && running
            .session_tags
            .equals_query(db, "SELECT * FROM session_tags")?
        && running.sessions.equals_query(
            db,
            &format!("SELECT id, {} FROM sessions", SESSION_SUMS.join(",")),
        )?)
}

pub fn rebuild(db: &Connection) -> Result<()> {
    let zero = SESSION_SUMS.map(|sum| format!("{sum} = 0")).join(",");
    db.execute_batch(&format!(
        "DELETE FROM rollup; DELETE FROM tag_rollup; DELETE FROM session_tags; UPDATE sessions SET {zero};"
    ))?;
    Running::of_all_events(db)?.apply(db)
}
