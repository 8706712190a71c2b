//! `unused_skills`: list skills that are never used by name alone. They can still be called.
//!
//! The ledger knows each listing's size and cost, and only the transcripts know the skills in it. Listings of one size
//! are taken to be the same, so that one transcript is read for each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use semver::Version;
use serde_json::{Value, json};

use super::amount::Amount;
use super::history::SESSIONS_THAT_SHOW_NO_USE;
use super::item::Signs;
use super::setup::{WantedValue, wanted};
use super::{AdviceItem, History, Step, Thread, Trial};
use crate::analysis::query::estimated_tokens;
use crate::claude::edit::Edit;
use crate::claude::skills::SkillFolders;
use crate::ledger::SessionId;
use crate::ledger::threads::ContextItem;
use crate::model::number::{counted, short};
use crate::transcript::excerpt::{self, SKILL_LISTING};
use crate::transcript::files;

const ID: &str = "unused_skills";
const KEY: &str = "skillOverrides";
/// The first client that is known to say which replies a skill led to.
const FIRST_THAT_ATTRIBUTES: Version = Version::new(2, 1, 227);
/// Transcripts are read for the latest this many different listings.
const MOST_LISTINGS: usize = 200;

#[derive(Default)]
pub struct UnusedSkills {
    /// The sessions that had a listing of each size in bytes.
    by_size: BTreeMap<i64, Vec<SessionId>>,
    newest_client: Option<Version>,
}

struct Listing {
    bytes: i64,
    sessions: Vec<SessionId>,
    /// The bytes of each skill's description. They are 0 where it is listed by name alone.
    descriptions: BTreeMap<String, i64>,
}

impl Trial for UnusedSkills {
    fn see_thread(&mut self, thread: &Thread, steps: &[Step]) {
        let Some(first) = steps.first().filter(|_| !thread.subagent) else {
            return;
        };
        let size = thread
            .arrivals
            .iter()
            .find_map(|(_, arrival)| match arrival {
                ContextItem::Reminder { name, bytes, .. } if &**name == SKILL_LISTING => *bytes,
                _ => None,
            });
        let version = first.group.facts.version.as_ref();
        let version = version.and_then(|version| Version::parse(version).ok());
        if let Some(size) = size
            && version >= Some(FIRST_THAT_ATTRIBUTES)
        {
            self.by_size.entry(size).or_default().push(thread.session);
            self.newest_client = self.newest_client.take().max(version);
        }
    }

    fn items(self: Box<Self>, history: &History) -> Result<Vec<AdviceItem>> {
        let sessions = self.by_size.values().flatten().copied();
        if history.change(ID).is_none() && !history.is_long_enough(sessions) {
            return Ok(Vec::new());
        }
        let listings = self.listings(history)?;
        let unused = self.unused(&listings, history)?;
        let setting = history.setup.setting_in(None, unused);
        let skills = skills_of(setting.subject());

        let (mut saved, mut lost) = (Amount::default(), Vec::new());
        for listing in &listings {
            let bytes = listing.bytes_lost(&skills, history);
            for &session in &listing.sessions {
                saved += listing.cost_of(bytes as f64, session, history);
                lost.push(bytes);
            }
        }
        Ok(vec![AdviceItem {
            id: ID,
            title: format!(
                "List {} by name only",
                counted(skills.len() as i64, "unused skill")
            ),
            name: "shorter lists of skills".into(),
            evidence: format!(
                "Never used in {SESSIONS_THAT_SHOW_NO_USE} or more sessions, they take up to ≈{} tokens in each.",
                short(estimated_tokens(lost.iter().copied().max().unwrap_or(0)))
            ),
            assumes: "that Claude need not know what they are for; they can still be called".into(),
            made: "Unused skills cut from the list".into(),
            saving: (!skills.is_empty()).then(|| history.saving([saved; 2])),
            setting: Some(setting),
            signs: signs(&listings, history),
            baseline: json!(lost.iter().sum::<i64>() as f64 / lost.len() as f64),
            ..AdviceItem::default()
        }])
    }
}

impl UnusedSkills {
    /// Those that a transcript still shows, the latest first.
    fn listings(&self, history: &History) -> Result<Vec<Listing>> {
        let began = |id: &SessionId| history.sessions.get(id).map(|session| session.began);
        let mut by_size = Vec::from_iter(&self.by_size);
        by_size.sort_by_key(|(_, sessions)| Reverse(sessions.iter().map(began).max()));
        let (query, mut listings) = (history.query, Vec::new());
        for (&bytes, sessions) in by_size.into_iter().take(MOST_LISTINGS) {
            let mut paths = Vec::new();
            for &session in sessions {
                paths.extend(query.transcripts.of(query.context.ledger, session)?);
            }
            let mut own = paths.into_iter().filter(|path| !files::is_agent_file(path));
            let Some(skills) = own.find_map(|path| excerpt::skills(path)) else {
                continue;
            };
            let described = skills.into_iter().map(|skill| {
                let bytes = skill
                    .bytes
                    .saturating_sub(format!("- {}\n", skill.name).len());
                (skill.name, bytes as i64)
            });
            listings.push(Listing {
                bytes,
                sessions: sessions.clone(),
                descriptions: described.collect(),
            });
        }
        Ok(listings)
    }

    /// The override for each unused skill that is still listed, or that the user's file has one for.
    fn unused(&self, listings: &[Listing], history: &History) -> Result<Vec<WantedValue>> {
        let (Some(latest), Some(client)) = (listings.first(), &self.newest_client) else {
            return Ok(Vec::new());
        };
        let setup = history.setup;
        let projects = history
            .sessions
            .keys()
            .filter_map(|&id| history.entry(id)?.place_at(0));
        let projects = projects.flat_map(|place| [place.project, place.repository]);
        let folders = projects.map(|project| Path::new(&*project).join(".claude"));
        let folders = BTreeSet::from_iter(folders.chain([setup.config_dir.clone()]));
        let folders = SkillFolders(folders.into_iter().collect());
        // In all the history, since the setting holds for every project.
        let called = history.query.context.ledger.skills_used()?;
        let preloaded = folders.preloaded();
        let state = setup.client_state().map_or(Value::Null, |(_, state)| state);

        let names = listings.iter().flat_map(|it| it.descriptions.keys());
        let unused = BTreeSet::from_iter(names).into_iter().filter(|&name| {
            let listed = listings
                .iter()
                .filter(|it| it.descriptions.contains_key(name));
            !called.contains(&**name)
                && !preloaded.contains(name)
                && state["skillUsage"][name].is_null()
                && folders.is_the_users(name, client)
                && history.is_long_enough(listed.flat_map(|it| it.sessions.iter().copied()))
        });
        let user_file = setup.user_file().map(|file| file.path());
        let overrides = unused.filter_map(|name| match setup.value(&[KEY, name]) {
            None if latest.descriptions.contains_key(name) => {
                Some(wanted(&[KEY, name], "name-only"))
            }
            Some((set, file)) if set != "on" && Some(file) == user_file => {
                Some(wanted(&[KEY, name], set.clone()))
            }
            _ => None,
        });
        Ok(overrides.collect())
    }
}

impl Listing {
    /// What it would lose without these skills' descriptions.
    ///
    /// A listing that is over its budget has other skills by name alone, and they grow into the room. How far is not
    /// known, so each is taken to be as long as the longest.
    fn bytes_lost(&self, skills: &BTreeSet<&str>, history: &History) -> i64 {
        let longest = self.descriptions.values().copied().max().unwrap_or(0);
        let changes = self.descriptions.iter().map(|(name, &bytes)| match bytes {
            _ if skills.contains(&**name) => bytes,
            0 if history.setup.value(&[KEY, name]).is_none() => -longest,
            _ => 0,
        });
        changes.sum::<i64>().max(0)
    }

    /// What this many bytes of it cost a session.
    fn cost_of(&self, bytes: f64, session: SessionId, history: &History) -> Amount {
        let cost =
            history.sessions[&session].cost_of(|it| it.name.as_deref() == Some(SKILL_LISTING));
        cost * (bytes / self.bytes.max(1) as f64)
    }
}

fn signs(listings: &[Listing], history: &History) -> Signs {
    let mut signs = Signs::default();
    let Some(change) = history.change(ID) else {
        return signs;
    };
    let (skills, mean_bytes) = (skills_of(&change.edits), change.baseline.as_f64());
    for listing in listings {
        let mut described = listing.descriptions.iter().filter(|(_, bytes)| **bytes > 0);
        let shows = !described.any(|(name, _)| skills.contains(&**name));
        for &session in &listing.sessions {
            let saved = listing.cost_of(mean_bytes.unwrap_or(0.0), session, history);
            signs.see(session, shows, [saved; 2]);
        }
    }
    signs
}

fn skills_of(edits: &[Edit]) -> BTreeSet<&str> {
    edits
        .iter()
        .filter_map(|it| Some(&**it.keys.last()?))
        .collect()
}
