//! The fields of a move and of a pull request.

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::check;
use super::event::BodyFields;
use crate::model::calendar::timestamp;
use crate::model::place::{Move, PullRequest};
use crate::model::totals::{LARGEST_COUNTER, Name};

impl BodyFields for Move {
    type Body = Self;

    fn into_body(self) -> Result<Move> {
        Ok(Move {
            folder: Some(check::folder(
                &self.folder.context("a move has no project")?,
            )?),
            repository: check::optional_folder(self.repository)?,
            remote: check::optional_name(self.remote)?,
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct PullRequestFields {
    host: Name,
    repository: Name,
    number: i64,
    linked_time: Timestamp,
    linked_branch: Option<Name>,
}

impl From<PullRequest> for PullRequestFields {
    fn from(link: PullRequest) -> Self {
        Self {
            host: link.host,
            repository: link.repository,
            number: link.number,
            linked_time: timestamp(link.linked_at),
            linked_branch: link.branch,
        }
    }
}

impl BodyFields for PullRequestFields {
    type Body = PullRequest;

    fn into_body(self) -> Result<PullRequest> {
        check::counts([self.number], LARGEST_COUNTER)?;
        Ok(PullRequest {
            linked_at: check::millis(self.linked_time)?,
            host: check::name(self.host)?,
            repository: check::name(self.repository)?,
            number: self.number,
            branch: check::optional_name(self.linked_branch)?,
        })
    }
}
