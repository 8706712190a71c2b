//! Where a session worked: its moves by `/cd`, and the pull requests that it linked.

use serde::{Deserialize, Serialize};

use super::event::Body;
use super::facts::known;
use super::millis;
use super::totals::Name;

/// What follows the event's time belongs to this folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    /// None if it is forgotten. What the session does there is then not counted.
    #[serde(rename = "project")]
    pub folder: Option<Name>,
    /// The folder's repository and that repository's `origin`, if they were found on disk.
    pub repository: Option<Name>,
    pub remote: Option<Name>,
}

impl Body for Move {
    fn merge(&mut self, other: &Self) {
        self.folder = known(&self.folder, &other.folder);
        self.repository = known(&self.repository, &other.repository);
        self.remote = known(&self.remote, &other.remote);
    }
}

/// The client repeats a link, and the first says on which branch the work was done.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PullRequest {
    #[serde(rename = "linked_time", with = "millis")]
    pub linked_at: i64,
    pub host: Name,
    /// `owner/name`.
    pub repository: Name,
    pub number: i64,
    /// Of the session's latest reply before the link. Empty where the client said that there is none.
    #[serde(rename = "linked_branch")]
    pub branch: Option<Name>,
}

impl PullRequest {
    pub fn remote(&self) -> Name {
        format!("{}/{}", self.host, self.repository)
            .to_lowercase()
            .into()
    }
}

impl Body for PullRequest {
    fn merge(&mut self, other: &Self) {
        if *other < *self {
            *self = other.clone();
        }
    }
}
