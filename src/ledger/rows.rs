//! How each kind of event lies in its table.

use anyhow::Result;
use rusqlite::{Connection, Row, Statement};
use sha2::{Digest, Sha256};

use super::fault::damaged;
use super::names::{Ids, Interner};
use super::running::{Bucket, Running};
use crate::model::event::{
    Body, Claim, Compaction, Event, Origin, Reply, Tag, Time, TimeSource, Usage,
};
use crate::model::totals::Tokens;

/// The columns that every event table begins with.
const SHARED_COLUMNS: usize = 8;

pub trait Table: Body {
    const NAME: &'static str;
    const OWN_COLUMNS: usize;

    fn values(&self, names: &mut Interner) -> Result<impl IntoIterator<Item = Option<i64>>>;
    fn from_row(row: &Row, first: usize, names: &mut Interner) -> Result<Self>;
    /// Adds the event to the running totals, or with a negative sign takes it out.
    fn tally(
        &self,
        bucket: Bucket,
        sign: i64,
        running: &mut Running,
        names: &mut Interner,
    ) -> Result<()>;
}

impl Table for Reply {
    const NAME: &'static str = "replies";
    const OWN_COLUMNS: usize = 13;

    fn values(&self, names: &mut Interner) -> Result<impl IntoIterator<Item = Option<i64>>> {
        let usage = &self.usage;
        let details = [
            usage.cache_write_5m,
            usage.cache_write_1h,
            usage.web_searches,
            names.id(&usage.model)?,
            names.id(&usage.speed)?,
        ];
        let flags = [
            self.subagent,
            self.unfinished,
            self.without_id,
            self.conflict,
        ]
        .map(i64::from);
        Ok(usage
            .tokens
            .counters()
            .into_iter()
            .chain(details)
            .chain(flags)
            .map(Some))
    }

    fn from_row(row: &Row, first: usize, names: &mut Interner) -> Result<Self> {
        let [cache_write_5m, cache_write_1h, web_searches, model, speed] = numbers(row, first + 4)?;
        let [subagent, unfinished, without_id, conflict] =
            numbers(row, first + 9)?.map(|flag| flag != 0);
        let (tokens, model, speed) = (tokens(row, first)?, names.name(model)?, names.name(speed)?);
        let usage = Usage {
            tokens,
            cache_write_5m,
            cache_write_1h,
            web_searches,
            model,
            speed,
        };
        Ok(Self {
            usage,
            subagent,
            unfinished,
            without_id,
            conflict,
        })
    }

    fn tally(
        &self,
        bucket: Bucket,
        sign: i64,
        running: &mut Running,
        names: &mut Interner,
    ) -> Result<()> {
        running.add_reply(
            bucket,
            [names.id(&self.usage.model)?, names.id(&self.usage.speed)?],
            self,
            sign,
        );
        Ok(())
    }
}

impl Table for Tag {
    const NAME: &'static str = "tags";
    const OWN_COLUMNS: usize = 4;

    fn values(&self, names: &mut Interner) -> Result<impl IntoIterator<Item = Option<i64>>> {
        Ok([
            self.mention.into(),
            names.id(&self.name)?,
            names.id(&self.attachment)?,
            self.count,
        ]
        .map(Some))
    }

    fn from_row(row: &Row, first: usize, names: &mut Interner) -> Result<Self> {
        let [mention, name, attachment, count] = numbers(row, first)?;
        Ok(Self {
            mention: mention != 0,
            name: names.name(name)?,
            attachment: names.name(attachment)?,
            count,
        })
    }

    fn tally(
        &self,
        bucket: Bucket,
        sign: i64,
        running: &mut Running,
        names: &mut Interner,
    ) -> Result<()> {
        running.add_tag(
            bucket,
            [
                self.mention.into(),
                names.id(&self.name)?,
                names.id(&self.attachment)?,
            ],
            self.count * sign,
        );
        Ok(())
    }
}

impl Table for Compaction {
    const NAME: &'static str = "compactions";
    const OWN_COLUMNS: usize = 3;

    fn values(&self, names: &mut Interner) -> Result<impl IntoIterator<Item = Option<i64>>> {
        Ok([
            self.tokens_before,
            self.tokens_after,
            Some(names.id(&self.trigger)?),
        ])
    }

    fn from_row(row: &Row, first: usize, names: &mut Interner) -> Result<Self> {
        let trigger = names.name(row.get(first + 2)?)?;
        Ok(Self {
            tokens_before: row.get(first)?,
            tokens_after: row.get(first + 1)?,
            trigger,
        })
    }

    fn tally(
        &self,
        bucket: Bucket,
        sign: i64,
        running: &mut Running,
        _: &mut Interner,
    ) -> Result<()> {
        running.add_compaction(bucket, sign);
        Ok(())
    }
}

/// `N` columns from `first` on, with NULL as 0.
pub fn numbers<const N: usize>(row: &Row, first: usize) -> rusqlite::Result<[i64; N]> {
    let mut values = [0; N];
    for (index, value) in values.iter_mut().enumerate() {
        *value = row.get::<_, Option<i64>>(first + index)?.unwrap_or(0);
    }
    Ok(values)
}

pub fn tokens(row: &Row, first: usize) -> rusqlite::Result<Tokens> {
    numbers(row, first).map(Tokens::from)
}

/// An enum from the number that stands for it.
pub fn variant<T>(row: &Row, column: usize, from_repr: fn(usize) -> Option<T>) -> Result<T> {
    from_repr(row.get::<_, u8>(column)?.into())
        .ok_or_else(|| damaged("a row holds an unknown code"))
}

pub fn placeholders(count: usize) -> String {
    vec!["?"; count].join(",")
}

/// The first slot to try for an event. Events are never deleted, so a search can stop at the first free one.
pub fn first_slot<B>(event: &Event<B>) -> i64 {
    let digest = Sha256::new()
        .chain_update(&*event.key)
        .chain_update(event.place.to_be_bytes())
        .finalize();
    i32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]).into()
}

/// The statement that fills a slot. One that is taken is left alone with `IGNORE`, and overwritten with `REPLACE`.
pub fn insert_sql<B: Table>(if_taken: &str) -> String {
    format!(
        "INSERT OR {if_taken} INTO {} VALUES ({})",
        B::NAME,
        placeholders(SHARED_COLUMNS + B::OWN_COLUMNS)
    )
}

/// Runs a statement of [`insert_sql`], and tells whether it changed a row.
pub fn write<B: Table>(
    statement: &mut Statement,
    slot: i64,
    event: &Event<B>,
    ids: &mut Ids,
) -> Result<bool> {
    let Origin { time, claim } = &event.origin;
    let shared = [
        event.place.into(),
        time.at,
        time.source as i64,
        ids.sessions.id(&claim.session)?,
        claim.names_origin.into(),
    ];
    let values = shared
        .map(Some)
        .into_iter()
        .chain([claim.at.map(|at| at - time.at)])
        .chain(event.body.values(&mut ids.names)?);
    statement.raw_bind_parameter(1, slot)?;
    statement.raw_bind_parameter(2, &*event.key)?;
    for (index, value) in values.enumerate() {
        statement.raw_bind_parameter(index + 3, value)?;
    }
    Ok(statement.raw_execute()? > 0)
}

/// Visits the events that a `WHERE` or `ORDER BY` clause picks.
pub fn each<B: Table>(
    db: &Connection,
    ids: &mut Ids,
    (clause, parameters): (&str, &[&dyn rusqlite::ToSql]),
    mut visit: impl FnMut(Event<B>, &mut Ids) -> Result<()>,
) -> Result<()> {
    let mut statement = db.prepare_cached(&format!("SELECT * FROM {} {clause}", B::NAME))?;
    let mut rows = statement.query(parameters)?;
    while let Some(row) = rows.next()? {
        let time = Time {
            at: row.get(3)?,
            source: variant(row, 4, TimeSource::from_repr)?,
        };
        let at = row.get::<_, Option<i64>>(7)?.map(|lag| time.at + lag);
        let claim = Claim {
            session: ids.sessions.name(row.get(5)?)?,
            names_origin: row.get(6)?,
            at,
        };
        let body = B::from_row(row, SHARED_COLUMNS, &mut ids.names)?;
        visit(
            Event {
                key: row.get(1)?,
                place: row.get(2)?,
                origin: Origin { time, claim },
                body,
            },
            ids,
        )?;
    }
    Ok(())
}

/// The last event that a clause picks.
pub fn last<B: Table>(
    db: &Connection,
    ids: &mut Ids,
    clause: (&str, &[&dyn rusqlite::ToSql]),
) -> Result<Option<Event<B>>> {
    let mut found = None;
    each(db, ids, clause, |event, _| {
        found = Some(event);
        Ok(())
    })?;
    Ok(found)
}

pub fn in_slot<B: Table>(db: &Connection, ids: &mut Ids, slot: i64) -> Result<Event<B>> {
    last(db, ids, ("WHERE slot = ?", &[&slot]))?
        .ok_or_else(|| damaged("an event is missing from its slot"))
}

pub fn tally<B: Table>(
    event: &Event<B>,
    sign: i64,
    running: &mut Running,
    ids: &mut Ids,
) -> Result<()> {
    let bucket = Bucket::new(
        event.origin.time.at,
        ids.sessions.id(&event.origin.claim.session)?,
    );
    event.body.tally(bucket, sign, running, &mut ids.names)
}
