//! Sorts readings into windows, and tells which of another machine's are of a login that is used here.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::history::{Account, Point, WindowHistory};
use super::window::{is_same_reset, overlap};
use crate::model::event::Event;
use crate::model::limit::{Hit, Reading};
use crate::model::totals::Name;

/// Readings and hits of the first formats name no machine, and are taken for this one's.
pub fn is_here(named: &Option<Name>, machine: &str) -> bool {
    named.as_deref().is_none_or(|named| named == machine)
}

/// A hit that names its window and reset is a reading of that window as full. One from a transcript outside any config
/// folder is taken for `account`'s.
pub fn reading_of(hit: &Event<Hit>, account: &Name) -> Option<Reading> {
    Some(Reading {
        machine: hit.facts.machine.clone(),
        account: hit.facts.account.as_ref().unwrap_or(account).clone(),
        session: Some(hit.claim.session.clone()),
        window: hit.body.window.clone()?,
        at: hit.time.at,
        used_percent: 100.0,
        resets_at: Some(hit.body.resets_at?),
    })
}

/// The windows of this machine's accounts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WindowHistories(pub Vec<WindowHistory>);

impl WindowHistories {
    pub fn of(&self, account: Account) -> impl Iterator<Item = &WindowHistory> {
        self.0
            .iter()
            .filter(move |history| history.account == account)
    }

    /// Where the window of this name and reset stands in the list.
    pub fn position(&self, account: Account, name: &str, resets_at: Option<i64>) -> Option<usize> {
        let resets_at = resets_at?;
        self.0.iter().rposition(|history| {
            is_same_reset(history.resets_at, resets_at)
                && history.account == account
                && *history.name == *name
        })
    }

    /// Of each of an account's limits, the open window that was read last. They are in order of name.
    pub fn latest(&self, account: Account, now: i64) -> Vec<&WindowHistory> {
        let open = self.of(account).filter(|history| history.resets_at > now);
        let mut open: Vec<&WindowHistory> = open.collect();
        open.sort_by_key(|history| (history.latest.at, history.resets_at));
        let by_name = BTreeMap::from_iter(open.into_iter().map(|history| (&history.name, history)));
        by_name.into_values().collect()
    }

    /// Adds this machine's readings, and those of other machines' sessions on the same logins. Returns them in order of
    /// time, each with the account here that it belongs to. Adding a reading twice changes nothing.
    pub fn add_all<'a>(
        &mut self,
        readings: &'a [Reading],
        machine: &str,
    ) -> Vec<(Account, &'a Reading)> {
        let mut known = self.clone();
        let mut ours = Vec::new();
        let mut elsewhere: HashMap<_, Vec<&Reading>> = HashMap::default();
        for reading in readings {
            if is_here(&reading.machine, machine) {
                let account = Account::of(&reading.account);
                known.add(account, reading);
                ours.push((account, reading));
            } else {
                let reader = (&reading.machine, &reading.account, &reading.session);
                elsewhere.entry(reader).or_default().push(reading);
            }
        }
        let accounts = BTreeSet::from_iter(known.0.iter().map(|history| history.account));
        for of_session in elsewhere.values() {
            for &account in &accounts {
                if known.is_same_login(account, of_session) {
                    ours.extend(of_session.iter().map(|&reading| (account, reading)));
                }
            }
        }
        ours.sort_by(|(_, a), (_, b)| {
            (a.at.cmp(&b.at)).then(a.used_percent.total_cmp(&b.used_percent))
        });
        for &(account, reading) in &ours {
            self.add(account, reading);
        }
        ours
    }

    /// A folder's path says nothing on another machine, so the windows decide. Two logins' 5-hour windows can reset
    /// together by chance, and then their weeks tell them apart.
    fn is_same_login(&self, account: Account, readings: &[&Reading]) -> bool {
        let mut shares_a_window = false;
        for reading in readings {
            let Reading {
                window, resets_at, ..
            } = reading;
            let is_rival = |history: &WindowHistory| {
                history.name == *window
                    && resets_at.is_some_and(|reset| overlap(window, reset, history.resets_at))
            };
            if self.position(account, window, *resets_at).is_some() {
                shares_a_window = true;
            } else if self.of(account).any(is_rival) {
                return false;
            }
        }
        shares_a_window
    }

    fn add(&mut self, account: Account, reading: &Reading) {
        let Some(resets_at) = reading.resets_at else {
            return;
        };
        let point = Point {
            at: reading.at,
            used: reading.used_percent,
        };
        match self.position(account, &reading.window, reading.resets_at) {
            Some(index) => self.0[index].add(point, resets_at),
            None => {
                let name = reading.window.clone();
                self.0
                    .push(WindowHistory::new(account, name, point, resets_at));
            }
        }
    }
}
