//! The filters that `report`, `advise` and `page` share.

use clap::builder::NonEmptyStringValueParser;

use super::failure::WrongCall;
use super::span::Times;
use crate::analysis::query::{By, Filter, lookup};
use crate::model::calendar::Calendar;

const BILLINGS: [&str; 7] = [
    "subscription",
    "extra",
    "api",
    "gateway",
    "bedrock",
    "vertex",
    "unknown",
];

#[derive(Clone, Default, clap::Args)]
pub struct Filters {
    #[command(flatten)]
    pub times: Times,
    /// Only this project, with its subfolders and worktrees: its path, its last folders, or any part of the path; may be repeated
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    pub project: Vec<String>,
    /// Only this remote: host/owner/name, its end, or its URL; host/owner takes all of an owner's; may be repeated
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    remote: Vec<String>,
    /// Only this session: its id, or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this git branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Only the work on this pull request: 1280, name#1280, or its URL
    #[arg(long, value_name = "NUMBER")]
    pr: Option<String>,
    /// Only what this machine counted
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// Only the config folders that have this in their path
    #[arg(long, value_name = "PATH")]
    account: Option<String>,
    /// Only what was billed this way
    #[arg(long, value_name = "KIND", ignore_case = true, value_parser = BILLINGS)]
    billing: Option<String>,
    /// Only the models that have this in their name
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Only this type of subagent, or `main`
    #[arg(long, value_name = "TYPE")]
    agent: Option<String>,
    /// Only the sessions that have these words in their id, dates, folders, branches, pull requests or title
    #[arg(long, value_name = "TEXT")]
    pub search: Option<String>,
}

impl Filters {
    pub fn filter(&self, calendar: &Calendar) -> Result<Filter, WrongCall> {
        let values = [
            (By::Branch, self.branch.as_slice()),
            (By::Remote, &self.remote),
            (By::Pr, self.pr.as_slice()),
            (By::Machine, self.machine.as_slice()),
            (By::Account, self.account.as_slice()),
            (By::Billing, self.billing.as_slice()),
            (By::Model, self.model.as_slice()),
            (By::Agent, self.agent.as_slice()),
        ];
        let given = values.into_iter().filter(|(_, wanted)| !wanted.is_empty());
        Ok(Filter {
            session: self.session.clone(),
            projects: Vec::from_iter(self.project.iter().map(|path| lookup::full_path(path))),
            search: self.search.clone(),
            values: given.map(|(by, wanted)| (by, wanted.to_vec())).collect(),
            ..self.times.window(calendar)?.into()
        })
    }
}
