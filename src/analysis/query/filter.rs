//! Which times, sessions and replies a query covers.

use std::collections::BTreeMap;

use serde::Serialize;

use super::context::Context;
use super::group::Group;
use super::key::By;
use super::label::Labeler;
use super::lookup::ProjectMatch;
use crate::model::calendar::Window;
use crate::model::totals::Name;

/// As the user gives it.
#[derive(Clone, Default)]
pub struct Filter {
    pub window: Window,
    /// An id, or the start of one.
    pub session: Option<String>,
    /// Each is a path, its last folders, or any part of it. Work in any of them counts.
    pub projects: Vec<Name>,
    /// Words that a session's id, dates, folders, branches, pull requests and title must have between them.
    pub search: Option<String>,
    /// Keys, and for each the values of which it must have one.
    pub values: Vec<(By, Vec<String>)>,
}

impl From<Window> for Filter {
    fn from(window: Window) -> Self {
        Self {
            window,
            ..Self::default()
        }
    }
}

impl Filter {
    pub fn is_only_of_time(&self) -> bool {
        let chooses_sessions = self.session.is_some() || self.search.is_some();
        self.values.is_empty() && self.projects.is_empty() && !chooses_sessions
    }
}

/// The keys whose filter can match several values, with what JSON and a screen call those.
pub const LISTED_KEYS: [(By, &str, &str); 5] = [
    (By::Model, "models", "Model"),
    (By::Machine, "machines", "Machine"),
    (By::Account, "accounts", "Account"),
    (By::Remote, "remotes", "Remote"),
    (By::Pr, "pull_requests", "Pull request"),
];

/// What the filters that can match several things did match.
#[derive(Clone, Default, Serialize)]
pub struct Matched {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<ProjectMatch>,
    /// The values that passed, for each of the [`LISTED_KEYS`] that the filter has.
    #[serde(flatten)]
    pub names: BTreeMap<&'static str, Vec<Name>>,
    /// How many the search found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sessions: Option<usize>,
    /// How many more it might have found, had their titles not gone with their logs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sessions_without_title: Option<usize>,
}

/// The filter on one key, with its verdict on each name that it has met.
pub struct KeyFilter {
    pub wanted: Vec<String>,
    labeler: Labeler,
    verdicts: Vec<bool>,
}

impl KeyFilter {
    pub fn new(by: By, wanted: &[String]) -> Self {
        Self {
            wanted: wanted.into(),
            labeler: Labeler::new(by),
            verdicts: Vec::new(),
        }
    }

    pub fn by(&self) -> By {
        self.labeler.by
    }

    pub fn passes(&mut self, group: &Group, context: &Context) -> bool {
        if self.by() == By::Model && group.replies.is_none() {
            return false;
        }
        let label = self.labeler.label(group, context) as usize;
        if label == self.verdicts.len() {
            let name = &self.labeler.names()[label];
            let verdict = self.wanted.iter().any(|one| fits(self.by(), name, one));
            self.verdicts.push(verdict);
        }
        self.verdicts[label]
    }

    /// The names that have passed, in order.
    pub fn passed(&self) -> Vec<Name> {
        let verdicts = self.labeler.names().iter().zip(&self.verdicts);
        let passed = verdicts.filter(|(_, passes)| **passes);
        let mut names: Vec<Name> = passed.map(|(name, _)| name.clone()).collect();
        names.sort();
        names
    }
}

fn fits(by: By, name: &str, as_given: &str) -> bool {
    let (lower, wanted) = (
        name.to_lowercase(),
        normal_form(by, &as_given.to_lowercase()),
    );
    match by {
        By::Branch => name == as_given,
        By::Model | By::Account => lower.contains(&wanted),
        By::Pr if lower.ends_with(&format!("/{wanted}")) => true,
        By::Pr if lower.ends_with(&format!("#{}", wanted.trim_start_matches('#'))) => true,
        // Machines that share a name have their ids after it.
        By::Machine if lower.starts_with(&format!("{wanted} (")) => true,
        // A shell needs no quotes for `main`, as it does for `(main)`.
        _ => lower == wanted || lower == format!("({wanted})"),
    }
}

/// People paste a pull request as its URL.
fn normal_form(by: By, wanted: &str) -> String {
    let pasted = match by {
        By::Pr => wanted.split_once("/pull/").and_then(|(repository, rest)| {
            let mut folders = repository.rsplit('/');
            let (name, owner) = (folders.next()?, folders.next()?);
            let number = rest.split(['/', '?', '#']).next()?;
            Some(format!("{owner}/{name}#{number}"))
        }),
        _ => None,
    };
    pasted.unwrap_or_else(|| wanted.into())
}
