//! Reads the running totals by time. They are kept by UTC quarter-hour, and a quarter-hour that a
//! report has to cut in two is read from its events instead.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::ids::{AgentId, NameId, SessionId, session_in};
use super::tables::dictionary::Dictionary;
use super::tables::event::EventRow;
use super::tables::replies::ReplyRow;
use super::tables::sessions::SessionRow;
use super::tables::tags::TagRow;
use super::tables::tool_calls::ToolCallRow;
use super::tables::totals::{ReplyKey, ReplySums, ToolKey, ToolSums, TotalKey};
use super::transaction::Reader;
use crate::model::calendar::{QUARTER_HOUR, Window};

use crate::model::facts::Facts;
use crate::model::group::Requests;
use crate::model::group::SizeTier;
use crate::model::reply::{Cache, STANDARD_SPEED, UNKNOWN_MODEL};
use crate::model::session::Meter;
use crate::model::totals::{Name, Tokens};

/// The times to read. An edge or a cut inside a quarter-hour that has events costs a pass over all
/// events, so hooks and the status line keep to whole quarter-hours.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub window: Window,
    /// Moments that no group may straddle, such as the midnights of an odd time zone.
    pub cuts: Vec<i64>,
}

impl From<Window> for Scope {
    fn from(window: Window) -> Self {
        Self {
            window,
            ..Self::default()
        }
    }
}

/// Replies that are alike in all that a report asks about.
#[derive(Clone, Debug)]
pub struct ReplyGroup {
    /// The start of the quarter-hour, or within one that is cut the reply's own time.
    pub at: i64,
    pub session: SessionId,
    pub facts: Arc<Facts>,
    pub model: Name,
    pub speed: Name,
    pub geo: Option<Name>,
    pub band: SizeTier,
    pub subagent: bool,
    /// All of them missed the cache for this cause, or none did.
    pub cache: Cache,
    pub replies: i64,
    pub unfinished: i64,
    pub tokens: Tokens,
    /// The part of the cache write that is kept for an hour.
    pub cache_write_1h: i64,
    pub web_searches: i64,
    pub miss_tokens: i64,
    pub miss_tokens_1h: i64,
}

impl<'a> From<&'a ReplyGroup> for Requests<'a> {
    fn from(group: &'a ReplyGroup) -> Self {
        Self {
            model: &group.model,
            speed: &group.speed,
            geo: group.geo.as_deref(),
            band: group.band,
            tokens: group.tokens,
            cache_write_1h: group.cache_write_1h,
            web_searches: group.web_searches,
            miss_tokens: group.miss_tokens,
            miss_tokens_1h: group.miss_tokens_1h,
        }
    }
}

/// A session that has a meter and is no fork.
#[derive(Clone, Copy, Debug)]
pub struct Metered {
    pub session: SessionId,
    pub meter: Meter,
    pub first_at: Option<i64>,
    pub last_at: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct TagGroup {
    pub at: i64,
    pub session: SessionId,
    pub facts: Arc<Facts>,
    pub agent: Option<AgentId>,
    pub mention: bool,
    pub name: Name,
    pub attachment: Option<Name>,
    pub hook: Option<Name>,
    pub count: i64,
    /// Of the reminders whose size is known.
    pub bytes: i64,
    pub without_size: i64,
}

#[derive(Clone, Debug)]
pub struct ToolGroup {
    pub at: i64,
    pub session: SessionId,
    pub facts: Arc<Facts>,
    pub subagent: bool,
    pub name: Name,
    /// What they were called on.
    pub target: Option<Name>,
    pub calls: i64,
    pub errors: i64,
    pub result_bytes: i64,
    pub images: i64,
}

columns! {
    struct SingleCall {
        at: i64,
        target: Option<NameId>,
        key: ToolKey,
        sums: ToolSums,
    }
}

/// Groups are visited in order of time.
impl Reader<'_> {
    pub fn each_reply_group(&self, scope: &Scope, mut visit: impl FnMut(ReplyGroup)) -> Result<()> {
        self.each_in(
            scope,
            ReplyRow::share,
            |key| key.quarter,
            |at, key, sums| {
                visit(self.reply_group(at, key, sums)?);
                Ok(())
            },
        )
    }

    /// One session's groups, from the quarter-hour of `first` through that of `last`.
    pub fn session_groups(
        &self,
        session: SessionId,
        first: i64,
        last: i64,
    ) -> Result<Vec<ReplyGroup>> {
        let mut groups = Vec::new();
        let [first, last] = [first, last].map(|at| at.div_euclid(QUARTER_HOUR));
        let clause = "WHERE quarter BETWEEN ? AND ? AND session = ?";
        self.each_total::<ReplyKey>(clause, (first, last, session), |key, sums| {
            groups.push(self.reply_group(key.quarter * QUARTER_HOUR, key, sums)?);
            Ok(())
        })?;
        Ok(groups)
    }

    /// All the groups of some sessions. Only the times at which they were active are read, unless
    /// their running totals show that they have replies at other times too.
    pub fn groups_of(&self, sessions: &[Metered]) -> Result<Vec<ReplyGroup>> {
        let firsts = sessions.iter().filter_map(|one| one.first_at);
        let lasts = sessions.iter().filter_map(|one| one.last_at);
        let active = [firsts.min(), lasts.max()].map(|at| at.unwrap_or(0).div_euclid(QUARTER_HOUR));
        let chosen = session_in(sessions.iter().map(|one| one.session));
        let clause = format!("WHERE quarter BETWEEN ? AND ? AND {chosen}");
        let mut replies = 0;
        for one in sessions {
            replies += self.used_by(one.session)?.0;
        }
        let mut groups: Vec<ReplyGroup> = Vec::new();
        for quarters in [active, [i64::MIN, i64::MAX]] {
            if groups.iter().map(|group| group.replies).sum::<i64>() == replies {
                break;
            }
            groups.clear();
            self.each_total::<ReplyKey>(&clause, quarters, |key, sums| {
                groups.push(self.reply_group(key.quarter * QUARTER_HOUR, key, sums)?);
                Ok(())
            })?;
        }
        Ok(groups)
    }

    /// How many replies a session has, and their tokens.
    pub fn used_by(&self, session: SessionId) -> Result<(i64, Tokens)> {
        let sums = self.session_sums(session)?;
        Ok((sums.replies, sums.tokens))
    }

    pub fn metered_sessions(&self) -> Result<Vec<Metered>> {
        let mut sessions = Vec::new();
        self.each_row(
            "WHERE meter_micro_usd NOT NULL AND NOT fork",
            [],
            |row: SessionRow, _| {
                sessions.push(Metered {
                    session: row.id,
                    meter: Meter {
                        tokens: row.meter,
                        start: row.meter_start,
                        micro_usd: row.meter_micro_usd.unwrap_or(0),
                    },
                    first_at: row.first_at,
                    last_at: row.last_at,
                });
                Ok(())
            },
        )?;
        Ok(sessions)
    }

    pub fn session_name(&self, session: SessionId) -> Result<Name> {
        self.name(session.name())
    }

    /// The MCP servers that the client has named.
    pub fn mcp_servers(&self) -> Result<Vec<Name>> {
        let mut servers = Vec::new();
        let sql = "SELECT DISTINCT mcp_server FROM facts WHERE mcp_server NOT NULL ORDER BY 1";
        self.each_result(sql, [], |server: Name| {
            servers.push(server);
            Ok(())
        })?;
        Ok(servers)
    }

    pub(super) fn reply_group(
        &self,
        at: i64,
        key: ReplyKey,
        sums: ReplySums,
    ) -> Result<ReplyGroup> {
        let all = self.facts_of(key.facts, key.agent.0)?;
        Ok(ReplyGroup {
            at,
            session: key.session,
            facts: all.facts.clone(),
            model: all.model.clone().unwrap_or_else(|| UNKNOWN_MODEL.into()),
            speed: all.speed.clone().unwrap_or_else(|| STANDARD_SPEED.into()),
            geo: all.geo.clone(),
            band: key.band,
            subagent: key.subagent,
            cache: key.cache,
            replies: sums.replies,
            unfinished: sums.unfinished,
            tokens: sums.tokens,
            cache_write_1h: sums.write_1h,
            web_searches: sums.searches,
            miss_tokens: sums.miss_tokens,
            miss_tokens_1h: sums.miss_tokens_1h,
        })
    }

    pub fn each_tag_group(&self, scope: &Scope, mut visit: impl FnMut(TagGroup)) -> Result<()> {
        self.each_in(
            scope,
            TagRow::share,
            |key| key.quarter,
            |at, key, sums| {
                visit(TagGroup {
                    at,
                    session: key.session,
                    facts: self.facts_of(key.facts, key.agent.0)?.facts.clone(),
                    agent: key.agent.0,
                    mention: key.mention,
                    name: self.name(key.name)?,
                    attachment: self.optional_name(key.attachment.0)?,
                    hook: self.optional_name(key.hook.0)?,
                    count: sums.count,
                    bytes: sums.bytes,
                    without_size: sums.without_size,
                });
                Ok(())
            },
        )
    }

    /// They come without their targets.
    pub fn each_tool_group(&self, scope: &Scope, mut visit: impl FnMut(ToolGroup)) -> Result<()> {
        self.each_in(
            scope,
            ToolCallRow::share,
            |key| key.quarter,
            |at, key, sums| {
                visit(self.tool_group(at, key, sums)?);
                Ok(())
            },
        )
    }

    /// Each call alone, with its target, in no order. Running totals by target would be nearly as many as the calls.
    pub fn each_tool_call(&self, scope: &Scope, mut visit: impl FnMut(ToolGroup)) -> Result<()> {
        let cut = self.cut_quarters::<ToolKey>(scope)?;
        let mut sql = format!(
            "SELECT at, target, at / {QUARTER_HOUR}, session, facts, ifnull(agent, 0), subagent, name,
                1, failed, ifnull(bytes, 0), images FROM tool_calls WHERE name NOT NULL"
        );
        if scope.window != Window::default() {
            let [first, last] = touched_quarters(scope.window);
            sql += &format!(
                " AND session IN (SELECT session FROM tool_totals WHERE quarter BETWEEN {first} AND {last})"
            );
        }
        self.each_result(&sql, [], |call: SingleCall| {
            if scope.window.contains(call.at) {
                let at = match cut.contains(&call.key.quarter) {
                    true => call.at,
                    false => call.key.quarter * QUARTER_HOUR,
                };
                visit(ToolGroup {
                    target: self.optional_name(call.target)?,
                    ..self.tool_group(at, call.key, call.sums)?
                });
            }
            Ok(())
        })
    }

    fn tool_group(&self, at: i64, key: ToolKey, sums: ToolSums) -> Result<ToolGroup> {
        Ok(ToolGroup {
            at,
            session: key.session,
            facts: self.facts_of(key.facts, key.agent.0)?.facts.clone(),
            subagent: key.subagent,
            name: self.name(key.name)?,
            target: None,
            calls: sums.calls,
            errors: sums.errors,
            result_bytes: sums.bytes,
            images: sums.images,
        })
    }

    fn each_in<R: EventRow, K: TotalKey>(
        &self,
        scope: &Scope,
        share: impl Fn(&R) -> Option<(K, K::Sums)>,
        quarter_of: fn(&K) -> i64,
        mut visit: impl FnMut(i64, K, K::Sums) -> Result<()>,
    ) -> Result<()> {
        if scope.window == Window::default() {
            self.learn_all_facts()?;
        }
        let cut = self.cut_quarters::<K>(scope)?;
        let mut singles = Vec::new();
        if !cut.is_empty() {
            let quarters: Vec<String> = cut.iter().map(i64::to_string).collect();
            self.each_row(
                &format!("WHERE at / {QUARTER_HOUR} IN ({})", quarters.join(",")),
                [],
                |row: R, _| {
                    if let Some((key, sums)) =
                        share(&row).filter(|_| scope.window.contains(row.head().at))
                    {
                        singles.push((row.head().at, key, sums));
                    }
                    Ok(())
                },
            )?;
        }
        singles.sort_by_key(|&(at, key, _)| (at, key));
        let mut singles = singles.into_iter().peekable();
        self.each_total::<K>(IN_QUARTERS, quarters(scope.window), |key, sums| {
            let start = quarter_of(&key) * QUARTER_HOUR;
            while let Some((at, key, sums)) = singles.next_if(|&(at, ..)| at < start) {
                visit(at, key, sums)?;
            }
            if cut.contains(&quarter_of(&key)) {
                Ok(())
            } else {
                visit(start, key, sums)
            }
        })?;
        singles.try_for_each(|(at, key, sums)| visit(at, key, sums))
    }

    /// The quarter-hours that have events, and an edge or a cut inside them.
    fn cut_quarters<K: TotalKey>(&self, scope: &Scope) -> Result<BTreeSet<i64>> {
        let edges = [scope.window.from, scope.window.to].into_iter().flatten();
        let moments = edges
            .chain(
                scope
                    .cuts
                    .iter()
                    .copied()
                    .filter(|&at| scope.window.contains(at)),
            )
            .filter(|at| at % QUARTER_HOUR != 0);
        let has_events = format!("SELECT 1 FROM {} WHERE quarter = ?", K::TABLE);
        let mut cut = BTreeSet::new();
        for quarter in moments.map(|at| at.div_euclid(QUARTER_HOUR)) {
            if self.exists(&has_events, [quarter])? {
                cut.insert(quarter);
            }
        }
        Ok(cut)
    }

    /// In the quarter-hours that start in the window.
    pub fn has_replies_in(&self, window: Window) -> Result<bool> {
        self.exists(
            &format!("SELECT 1 FROM reply_totals {IN_QUARTERS}"),
            quarters(window),
        )
    }

    /// A start and an end between which all replies and tags lie.
    pub fn history(&self) -> Result<Option<(i64, i64)>> {
        let ends = |function: &str| {
            let tables = ["reply_totals", "tag_totals"]
                .map(|table| format!("SELECT {function}(quarter) q FROM {table}"));
            let sql = format!("SELECT {function}(q) FROM ({})", tables.join(" UNION ALL "));
            self.db
                .query_row(&sql, [], |row| row.get::<_, Option<i64>>(0))
        };
        let span = ends("min")?.zip(ends("max")?);
        Ok(span.map(|(first, last)| (first * QUARTER_HOUR, (last + 1) * QUARTER_HOUR)))
    }
}

const IN_QUARTERS: &str = "WHERE quarter >= ? AND quarter < ?";

/// The first quarter-hour that starts in the window, and the first that starts after it.
fn quarters(window: Window) -> [i64; 2] {
    let from = |at: i64| (at + QUARTER_HOUR - 1).div_euclid(QUARTER_HOUR);
    [
        window.from.map_or(i64::MIN, from),
        window.to.map_or(i64::MAX, from),
    ]
}

/// The first and the last quarter-hour that the window touches.
pub(super) fn touched_quarters(window: Window) -> [i64; 2] {
    let ends = [
        window.from.unwrap_or(i64::MIN),
        window.to.unwrap_or(i64::MAX),
    ];
    ends.map(|at| at.div_euclid(QUARTER_HOUR))
}
