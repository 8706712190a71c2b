//! What every trial is told: the sessions that the filter takes, what each part of them cost, and the changes made.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use serde_json::Value;

use super::amount::{Amount, Saving, Tariff};
use super::change::Change;
use super::item::Signs;
use super::setup::Setup;
use super::step::Step;
use super::things::Things;
use crate::analysis::money::{Charged, Part};
use crate::analysis::query::Query;
use crate::ledger::{ReplyGroup, SessionEntry, SessionId};
use crate::model::calendar::DAY;
use crate::model::totals::Name;
use crate::os;

pub const SESSIONS_THAT_SHOW_A_CHANGE: usize = 3;
/// A skill or a server is unused only after this many sessions that offered it, over this long.
pub const SESSIONS_THAT_SHOW_NO_USE: usize = 20;
const TIME_THAT_SHOWS_NO_USE: i64 = 14 * DAY;
/// A change is advised if its low end is at least this share of the cost, and this many dollars.
const SMALLEST_SHARE: f64 = 0.02;
const SMALLEST_USD: f64 = 1.0;

pub struct History<'a> {
    pub query: &'a Query<'a>,
    pub setup: &'a Setup,
    pub with_titles: bool,
    /// Those that still stand, the oldest first.
    pub changes: Vec<Change>,
    pub sessions: BTreeMap<SessionId, SessionCost>,
    pub cost: Amount,
    /// The same cost by what it can be put down to. It is empty until all threads have been seen.
    pub things: Things,
}

pub struct SessionCost {
    pub began: i64,
    pub ended: i64,
    /// How a script or a plugin began it. None if a person did.
    pub automation: Option<Name>,
    machine: Option<Name>,
    account: Option<Name>,
    pub cost: Amount,
    pub parts: HashMap<Part, PartCost>,
}

#[derive(Clone, Copy, Default)]
pub struct PartCost {
    pub cost: Amount,
    /// How often it came into the context, and its size in all.
    pub times: i64,
    pub bytes: i64,
}

impl History<'_> {
    pub fn add_charge(&mut self, charged: &Charged, tariff: Option<Tariff>) {
        let group = charged.group;
        let first_at = self.entry(group.session).and_then(|it| it.known.first_at);
        let session = self.sessions.entry(group.session);
        let session = session.or_insert_with(|| SessionCost::new(group, first_at));
        session.ended = session.ended.max(group.at);
        for (rates, dollar) in tariff.into_iter().flat_map(Tariff::views) {
            for (part, usd) in charged.parts_at(rates) {
                let cost = dollar * usd;
                match session.parts.get_mut(part) {
                    Some(known) => known.cost += cost,
                    None => session.parts.entry(part.clone()).or_default().cost = cost,
                }
                session.cost += cost;
                self.cost += cost;
            }
        }
    }

    /// Counts what came into a reply's context.
    pub fn add_arrivals(&mut self, step: &Step) {
        let Some(session) = self.sessions.get_mut(&step.group.session) else {
            return;
        };
        for (_, arrival) in step.arrivals {
            if let Some((part, bytes)) = Part::of_arrival(arrival)
                && let Some(known) = session.parts.get_mut(&part)
            {
                known.times += 1;
                known.bytes += bytes;
            }
        }
    }

    pub fn entry(&self, session: SessionId) -> Option<&SessionEntry> {
        self.query.context.session(session)
    }

    /// As a part of the whole cost.
    pub fn saving(&self, ends: [Amount; 2]) -> Saving {
        Saving::new(ends, |_| self.cost)
    }

    /// That is worth advising, in the dollars of [`Saving::worth`].
    pub fn smallest_saving(&self) -> f64 {
        SMALLEST_USD.max(SMALLEST_SHARE * self.cost.usd)
    }

    pub fn change(&self, id: &str) -> Option<&Change> {
        self.changes.iter().rfind(|change| change.id() == id)
    }

    /// Null if the change has not been made.
    pub fn baseline(&self, id: &str) -> &Value {
        self.change(id).map_or(&Value::Null, |it| &it.baseline)
    }

    /// A session, as `xptally session` takes it.
    pub fn session_name(&self, session: SessionId) -> String {
        let id = self.entry(session).map_or("", |entry| &entry.name);
        format!("session {id:.8}")
    }

    /// Whether enough sessions have shown a change since the last that did not, and for this long.
    ///
    /// Only sessions of the kind that the advice is mostly about count: another repository has its own settings, and a
    /// script's sessions say nothing of a person's.
    pub fn shows(&self, signs: &Signs, for_at_least: i64) -> bool {
        let mut kinds: BTreeMap<_, [Vec<&SessionCost>; 2]> = BTreeMap::new();
        for (id, sign) in &signs.0 {
            let Some(session) = self.sessions.get(id) else {
                continue;
            };
            let repository = self.entry(*id).and_then(|entry| entry.repository.as_ref());
            let kind = kinds.entry((session.automation.is_none(), repository));
            kind.or_default()[usize::from(sign.shows)].push(session);
        }
        let cost = |sessions: &[&SessionCost]| sessions.iter().map(|it| it.cost.usd).sum::<f64>();
        let kinds = kinds.values();
        let Some([without, with]) = kinds.max_by(|a, b| cost(&a[0]).total_cmp(&cost(&b[0]))) else {
            return false;
        };
        let Some(last) = without.iter().map(|session| session.ended).max() else {
            return true;
        };
        let since = with.iter().map(|it| it.began).filter(|&at| at > last);
        since.clone().count() >= SESSIONS_THAT_SHOW_A_CHANGE
            && since.max() >= Some(last + for_at_least)
    }

    /// Whether these sessions, which offered something, are enough to call it unused.
    pub fn is_long_enough(&self, sessions: impl Iterator<Item = SessionId>) -> bool {
        let sessions = sessions.filter_map(|id| self.sessions.get(&id));
        let mut times: Vec<i64> = sessions.map(|session| session.began).collect();
        times.sort_unstable();
        times.len() >= SESSIONS_THAT_SHOW_NO_USE
            && times[times.len() - 1] - times[0] >= TIME_THAT_SHOWS_NO_USE
    }

    /// The sessions that began after a change and that read its file.
    pub fn since<'s>(
        &'s self,
        change: &'s Change,
    ) -> impl Iterator<Item = (SessionId, &'s SessionCost)> {
        let sessions = self.sessions.iter().map(|(&id, session)| (id, session));
        sessions.filter(|&(id, session)| {
            session.began >= change.row.applied_at
                && (session.machine.is_none() || session.machine == self.setup.machine)
                && self.reads(id, session, change.file())
        })
    }

    fn reads(&self, id: SessionId, session: &SessionCost, file: &Path) -> bool {
        let own = self.setup.config_dir.join("settings.json");
        if file == own {
            // Another config folder has settings of its own.
            let account = session.account.as_deref().map(Path::new);
            let theirs = account.map(|folder| folder.join("settings.json"));
            return theirs.is_none_or(|it| !it.exists() || os::is_same_file(&it, file));
        }
        let place = self.entry(id).and_then(|entry| entry.place_at(0));
        let project = file.parent().and_then(Path::parent);
        place.zip(project).is_some_and(|(place, project)| {
            [place.project, place.repository]
                .iter()
                .any(|folder| Path::new(&**folder) == project)
        })
    }
}

impl SessionCost {
    fn new(group: &ReplyGroup, first_at: Option<i64>) -> Self {
        let facts = &group.facts;
        let is_automated = |entry: &Name| entry.starts_with("sdk-") || entry.contains("action");
        Self {
            began: first_at.unwrap_or(group.at),
            ended: group.at,
            automation: facts.entrypoint.clone().filter(is_automated),
            machine: facts.machine.clone(),
            account: facts.account.clone(),
            cost: Amount::default(),
            parts: HashMap::default(),
        }
    }

    pub fn cost_of(&self, is_wanted: impl Fn(&Part) -> bool) -> Amount {
        let parts = self.parts.iter().filter(|(part, _)| is_wanted(part));
        parts.map(|(_, known)| known.cost).sum()
    }
}
