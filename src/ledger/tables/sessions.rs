//! `sessions`: what is known of each.

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::dictionary::Dictionary;
use crate::ledger::fault::damaged;
use crate::ledger::ids::{NameId, SessionId};
use crate::ledger::transaction::{Reader, Writer};
use crate::model::billing::Billing;
use crate::model::key::Key;
use crate::model::session::{
    ForkPoint, KeepTitles, Meter, MeterCosts, ModelCost, Project, Session, Title, TitleKind,
};
use crate::model::totals::{Name, Tokens};

enum_cell!(Billing);
enum_cell!(TitleKind);

columns! {
    pub struct SessionRow {
        id: SessionId,
        fork: bool,
        project: Option<NameId>,
        project_indirect: Option<bool>,
        project_at: Option<i64>,
        repository: Option<NameId>,
        /// All 0 without a meter.
        meter: Tokens,
        meter_start: Option<i64>,
        meter_micro_usd: Option<i64>,
        first_at: Option<i64>,
        last_at: Option<i64>,
        title_kind: Option<TitleKind>,
        title_offset: Option<i64>,
        title: Option<Name>,
        route_at: Option<i64>,
        route: Option<Billing>,
        /// NULL for no.
        read_limit: Option<bool>,
        remote: Option<NameId>,
        title_file: Option<u32>,
        /// NULL for no.
        title_in_own_file: Option<bool>,
        forked_from: Option<SessionId>,
        fork_at: Option<i64>,
        fork_reply: Option<Key>,
        /// JSON.
        startup: Option<String>,
        /// JSON.
        costs: Option<String>,
        costs_guessed: Option<bool>,
    }
}
table!(SessionRow, "sessions", has_id: true);

pub const FORKS_INDEX: &str =
    "CREATE INDEX forks ON sessions (forked_from) WHERE forked_from NOT NULL";
pub const COSTS_INDEX: &str = "CREATE INDEX metered ON sessions (last_at) WHERE NOT costs_guessed";

fn from_json<T: DeserializeOwned>(json: Option<String>) -> Result<Option<T>> {
    let parsed = json.as_deref().map(serde_json::from_str).transpose();
    parsed.map_err(|_| damaged("a session makes no sense"))
}

impl SessionRow {
    pub fn into_session(self, dictionary: &impl Dictionary) -> Result<Session> {
        let repository = dictionary.optional_name(self.repository)?;
        let remote = dictionary.optional_name(self.remote)?;
        let project = dictionary.optional_name(self.project)?.map(|path| Project {
            path,
            indirect: self.project_indirect.unwrap_or_default(),
            at: self.project_at.unwrap_or_default(),
            repository,
            remote,
        });
        let meter = |micro_usd| Meter {
            tokens: self.meter,
            start: self.meter_start,
            micro_usd,
        };
        let title = |(kind, offset)| Title {
            kind,
            file: self.title_file,
            in_own_file: self.title_in_own_file.unwrap_or(false),
            offset,
            text: self.title,
        };
        let parent = dictionary.optional_name(self.forked_from.map(SessionId::name))?;
        let fork_point = |((session, at), reply)| ForkPoint { at, session, reply };
        Ok(Session {
            forked_from: parent
                .zip(self.fork_at)
                .zip(self.fork_reply)
                .map(fork_point),
            startup: from_json(self.startup)?,
            costs: from_json(self.costs)?
                .zip(self.costs_guessed)
                .map(|(models, guessed)| MeterCosts { guessed, models }),
            project,
            fork: self.fork,
            meter: self.meter_micro_usd.map(meter),
            first_at: self.first_at,
            last_at: self.last_at,
            title: self.title_kind.zip(self.title_offset).map(title),
            route: self.route_at.zip(self.route),
            read_limit: self.read_limit.unwrap_or(false),
        })
    }
}

impl Reader<'_> {
    pub fn session(&self, id: SessionId) -> Result<Option<Session>> {
        self.row::<SessionRow>("WHERE id = ?", [id])?
            .map(|row| row.into_session(self))
            .transpose()
    }

    /// What the latest meters that guessed no price say of the models whose ids contain a pattern of SQL's `LIKE`, and of
    /// any others that were used beside those.
    pub fn metered_costs(&self, model: &str) -> Result<Vec<ModelCost>> {
        let sql = "SELECT costs FROM (SELECT costs FROM sessions WHERE NOT costs_guessed ORDER BY last_at DESC LIMIT 200)
            WHERE costs LIKE '%' || ? || '%' LIMIT 50";
        let mut all = Vec::new();
        for json in self.results(sql, [model])? {
            all.extend(from_json::<Vec<ModelCost>>(json)?.into_iter().flatten());
        }
        Ok(all)
    }

    /// The titles that should be kept and are not, of the sessions that may still have a transcript.
    pub fn titles_not_kept(&self, keep: KeepTitles) -> Result<Vec<(Name, Title)>> {
        let clause = format!(
            "WHERE title IS NULL AND {} AND (id IN (SELECT session FROM cursors)
                OR title_file NOT NULL AND title_in_own_file IS NULL)",
            is_kept(keep)
        );
        let mut titles = Vec::new();
        self.each_row(&clause, [], |row: SessionRow, _| {
            let session = self.name(row.id.name())?;
            titles.extend(row.into_session(self)?.title.map(|title| (session, title)));
            Ok(())
        })?;
        Ok(titles)
    }

    pub fn has_titles_beyond(&self, keep: KeepTitles) -> Result<bool> {
        self.exists(
            &format!("SELECT 1 FROM sessions {}", titles_beyond(keep)),
            [],
        )
    }
}

/// The SQL for whether a row's title is of a kind that is kept.
fn is_kept(keep: KeepTitles) -> String {
    let kinds = (0..)
        .map_while(TitleKind::from_repr)
        .filter(|&kind| keep.keeps(kind));
    let numbers = Vec::from_iter(kinds.map(|kind| (kind as i64).to_string()));
    format!("title_kind IN ({})", numbers.join(","))
}

fn titles_beyond(keep: KeepTitles) -> String {
    format!("WHERE title NOT NULL AND NOT {}", is_kept(keep))
}

impl Writer<'_> {
    /// Erases the titles that are not to be kept, and overwrites their bytes in the file.
    pub fn erase_titles_beyond(&self, keep: KeepTitles) -> Result<()> {
        self.db.pragma_update(None, "secure_delete", true)?;
        for (row, _) in self.rows::<SessionRow>(&titles_beyond(keep), [])? {
            self.put(&SessionRow { title: None, ..row })?;
        }
        Ok(self.db.pragma_update(None, "secure_delete", false)?)
    }

    pub(in crate::ledger) fn put_session(&self, name: &str, session: &Session) -> Result<()> {
        let Session {
            project,
            fork,
            forked_from,
            startup,
            meter,
            costs,
            first_at,
            last_at,
            title,
            route,
            read_limit,
        } = session;
        let (project, title) = (project.as_ref(), title.as_ref());
        self.put_shared(&SessionRow {
            id: self.session_id(name)?,
            fork: *fork,
            forked_from: forked_from
                .as_ref()
                .map(|point| self.session_id(&point.session))
                .transpose()?,
            fork_at: forked_from.as_ref().map(|point| point.at),
            fork_reply: forked_from.as_ref().map(|point| point.reply.clone()),
            startup: startup.as_ref().map(serde_json::to_string).transpose()?,
            costs: costs
                .as_ref()
                .map(|costs| serde_json::to_string(&costs.models))
                .transpose()?,
            costs_guessed: costs.as_ref().map(|costs| costs.guessed),
            project: self.optional_name_id(&project.map(|project| project.path.clone()))?,
            project_indirect: project.map(|project| project.indirect),
            project_at: project.map(|project| project.at),
            repository: self
                .optional_name_id(&project.and_then(|project| project.repository.clone()))?,
            remote: self.optional_name_id(&project.and_then(|project| project.remote.clone()))?,
            meter: meter.map(|meter| meter.tokens).unwrap_or_default(),
            meter_start: meter.and_then(|meter| meter.start),
            meter_micro_usd: meter.map(|meter| meter.micro_usd),
            first_at: *first_at,
            last_at: *last_at,
            title_kind: title.map(|title| title.kind),
            title_file: title.and_then(|title| title.file),
            title_in_own_file: title.and_then(|title| title.in_own_file.then_some(true)),
            title_offset: title.map(|title| title.offset),
            title: title.and_then(|title| title.text.clone()),
            route_at: route.map(|(at, _)| at),
            route: route.map(|(_, billing)| billing),
            read_limit: read_limit.then_some(true),
        })
    }
}
