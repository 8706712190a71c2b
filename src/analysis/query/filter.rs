//! Which times, sessions and replies a query covers.

use serde::Serialize;

use super::context::Context;
use super::group::Group;
use super::key::By;
use super::label::Labeler;
use super::lookup::ProjectMatch;
use crate::model::calendar::Window;
use crate::model::totals::Name;
use crate::transcript::remote;

/// As the user gives it.
#[derive(Clone, Default)]
pub struct Filter {
    pub window: Window,
    /// An id, or the start of one.
    pub session: Option<String>,
    /// A path, its last folders, or any part of it.
    pub project: Option<String>,
    /// Words that a session's id, dates, folders, branches, pull requests and title must have between them.
    pub search: Option<String>,
    /// Keys, and the value that each must have.
    pub values: Vec<(By, String)>,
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
        let texts = [&self.session, &self.project, &self.search];
        self.values.is_empty() && texts.iter().all(|text| text.is_none())
    }
}

/// What the filters that can match several things did match.
#[derive(Clone, Default, Serialize)]
pub struct Matched {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<ProjectMatch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<Vec<Name>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machines: Option<Vec<Name>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accounts: Option<Vec<Name>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remotes: Option<Vec<Name>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_requests: Option<Vec<Name>>,
    /// How many the search found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sessions: Option<usize>,
}

/// One of a filter's values, with its verdict on each name that it has met.
pub struct Test {
    pub wanted: String,
    /// In lower case, and in the form that the key's values have.
    normal: String,
    labeler: Labeler,
    verdicts: Vec<bool>,
}

impl Test {
    pub fn new(by: By, wanted: &str) -> Self {
        Self {
            wanted: wanted.into(),
            normal: normal_form(by, &wanted.to_lowercase()),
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
            self.verdicts.push(self.fits(&self.labeler.names()[label]));
        }
        self.verdicts[label]
    }

    fn fits(&self, name: &str) -> bool {
        let (lower, wanted) = (name.to_lowercase(), &*self.normal);
        match self.by() {
            By::Branch => name == self.wanted,
            By::Model | By::Account => lower.contains(wanted),
            By::Remote | By::Pr if lower.ends_with(&format!("/{wanted}")) => true,
            By::Pr if lower.ends_with(&format!("#{}", wanted.trim_start_matches('#'))) => true,
            // Machines that share a name have their ids after it.
            By::Machine if lower.starts_with(&format!("{wanted} (")) => true,
            // A shell needs no quotes for `main`, as it does for `(main)`.
            _ => lower == wanted || lower == format!("({wanted})"),
        }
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

/// People paste a remote or a pull request as its URL.
fn normal_form(by: By, wanted: &str) -> String {
    let pasted = match by {
        By::Remote => remote::of_url(wanted).map(|remote| remote.to_string()),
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
