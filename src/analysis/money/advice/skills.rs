//! What it costs to list skills that are never used.
//!
//! The ledger knows each listing's size and cost, and only the transcripts know the skills in it. Listings of one size
//! are taken to be the same, so that one transcript is read for each.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashSet;
use semver::Version;
use serde_json::{Map, Value, json};

use super::item::{Change, Item, Range};
use super::setup::Setup;
use super::timeline::Seen;
use crate::analysis::money::charge::Charged;
use crate::analysis::money::context::BYTES_PER_TOKEN;
use crate::ledger::threads::{ContextItem, Thread};
use crate::ledger::{Reader, Scope, SessionId};
use crate::model::calendar::DAY;
use crate::transcript::excerpt::{self, ListedSkill, SKILL_LISTING};
use crate::transcript::files;

const KEY: &str = "skillOverrides";
/// The first client that is known to say which replies a skill led to.
const FIRST_THAT_ATTRIBUTES: Version = Version::new(2, 1, 227);
/// A skill is unused only after this many sessions that listed it, over this long.
const FEWEST_SESSIONS: usize = 20;
const SHORTEST_TIME: i64 = 14 * DAY;
/// Transcripts are read for the latest this many different listings.
const MOST_LISTINGS: usize = 200;

#[derive(Default)]
pub struct UnusedSkills {
    sessions: BTreeMap<SessionId, Listed>,
}

/// A session's listing.
struct Listed {
    bytes: i64,
    at: i64,
    usd: f64,
}

/// The sessions that had one listing.
#[derive(Default)]
struct Listing {
    skills: Vec<ListedSkill>,
    sessions: Vec<Seen>,
    usd: f64,
}

impl UnusedSkills {
    /// For a main thread, before its replies and its subagents'.
    pub fn begin(&mut self, thread: &Thread) {
        let first = thread
            .arrivals
            .iter()
            .find_map(|(at, arrival)| match arrival {
                ContextItem::Reminder { name, bytes, .. } if &**name == SKILL_LISTING => {
                    Some((*at, (*bytes)?))
                }
                _ => None,
            });
        let version = || Version::parse(thread.replies.first()?.group.facts.version.as_ref()?).ok();
        if let Some((at, bytes)) = first
            && version().is_some_and(|version| version >= FIRST_THAT_ATTRIBUTES)
        {
            let usd = 0.0;
            self.sessions
                .insert(thread.session, Listed { bytes, at, usd });
        }
    }

    pub fn see(&mut self, charged: &Charged) {
        if let Some(listed) = self.sessions.get_mut(&charged.group.session) {
            let mut parts = charged.parts();
            let listing = parts.find(|(part, _)| part.name.as_deref() == Some(SKILL_LISTING));
            listed.usd += listing.map_or(0.0, |(_, usd)| usd);
        }
    }

    /// None unless there is a skill to name.
    pub fn item(self, ledger: &Reader, setup: &Setup) -> Result<Option<Item>> {
        if self.sessions.len() < FEWEST_SESSIONS {
            return Ok(None);
        }
        let listings = self.listings(ledger)?;
        let Some(latest) = listings.first() else {
            return Ok(None);
        };
        let used = used_skills(ledger)?;
        let mut unused: Vec<&ListedSkill> = latest.skills.iter().collect();
        unused.retain(|ListedSkill { name, .. }| {
            // The setting has no effect on a plugin's skills.
            !name.contains(':') && !used.contains(name) && was_long_listed(name, &listings)
        });
        let is_off = |skill: &&ListedSkill| {
            let set = setup.strongest(&[KEY, &skill.name]);
            set.is_some_and(|(_, value)| value != "on")
        };
        let is_taken = unused.iter().all(is_off);
        if !is_taken {
            unused.retain(|skill| !is_off(skill));
        }
        if unused.is_empty() {
            return Ok(None);
        }

        let saved = listings
            .iter()
            .map(|listing| listing.cost_of(&unused))
            .sum();
        let change = Change::UnusedSkills {
            skills: unused.len(),
            tokens: bytes_of(unused.iter().copied()) / BYTES_PER_TOKEN,
        };
        let off = unused
            .iter()
            .map(|skill| (skill.name.clone(), "off".into()));
        let setting = setup.setting(&[], json!({ KEY: off.collect::<Map<String, Value>>() }));
        Ok(Some(Item::new(
            change,
            Range::exactly(saved),
            Some(setting),
            is_taken,
        )))
    }

    /// Those that a transcript still shows, the latest first.
    fn listings(self, ledger: &Reader) -> Result<Vec<Listing>> {
        let mut by_size: BTreeMap<i64, Listing> = BTreeMap::new();
        for (session, Listed { bytes, at, usd }) in self.sessions {
            let listing = by_size.entry(bytes).or_default();
            listing.sessions.push(Seen { at, session });
            listing.usd += usd;
        }
        let mut listings: Vec<Listing> = by_size.into_values().collect();
        for listing in &mut listings {
            listing.sessions.sort_by_key(|&seen| Reverse(seen));
        }
        listings.sort_by_key(|listing| Reverse(listing.sessions[0]));
        listings.truncate(MOST_LISTINGS);

        let files = ledger.files_by_session()?;
        for listing in &mut listings {
            let sessions = listing.sessions.iter();
            let paths = sessions
                .filter_map(|seen| files.get(&seen.session))
                .flatten();
            let mut own = paths.filter(|path| !files::is_agent_file(path));
            listing.skills = own
                .find_map(|path| excerpt::skills(path))
                .unwrap_or_default();
        }
        listings.retain(|listing| !listing.skills.is_empty());
        Ok(listings)
    }
}

impl Listing {
    fn has(&self, name: &str) -> bool {
        self.skills.iter().any(|skill| skill.name == name)
    }

    fn cost_of(&self, some: &[&ListedSkill]) -> f64 {
        let is_among = |skill: &&ListedSkill| some.iter().any(|one| one.name == skill.name);
        self.usd * bytes_of(self.skills.iter().filter(is_among)) / bytes_of(self.skills.iter())
    }
}

fn bytes_of<'a>(skills: impl Iterator<Item = &'a ListedSkill>) -> f64 {
    skills.map(|skill| skill.bytes as f64).sum()
}

fn was_long_listed(name: &str, listings: &[Listing]) -> bool {
    let with_it = listings.iter().filter(|listing| listing.has(name));
    let times = with_it
        .flat_map(|listing| &listing.sessions)
        .map(|seen| seen.at);
    let span = times.clone().min().zip(times.clone().max());
    times.count() >= FEWEST_SESSIONS
        && span.is_some_and(|(first, last)| last - first >= SHORTEST_TIME)
}

/// In all the history, since the setting holds for every project.
fn used_skills(ledger: &Reader) -> Result<HashSet<String>> {
    let mut used = HashSet::default();
    ledger.each_reply_group(&Scope::default(), |group| {
        used.extend(group.facts.skill.as_deref().map(String::from));
    })?;
    Ok(used)
}
