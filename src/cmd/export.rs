//! `xptally export`.

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;

use super::common::backfill_first::BackfillFirst;
use super::common::output::Output;
use super::common::setup::set_up;
use super::common::span::Times;
use crate::analysis::query::{By, Filter, Group, Query, lookup};
use crate::model::calendar::{self, Calendar};
use crate::model::facts::Facts;
use crate::sync::exchange::{self, Selection};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    times: Times,
    /// Only this project, with its subfolders and worktrees: its path, its last folders, or any part of the path; may be repeated
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    project: Vec<String>,
    /// Only this remote: host/owner/name, its end, or its URL; host/owner takes all of an owner's; may be repeated
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    remote: Vec<String>,
    #[command(flatten)]
    sync: BackfillFirst,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let calendar = Calendar::new(None, calendar::now());
    let remotes = (!args.remote.is_empty()).then(|| (By::Remote, args.remote.clone()));
    let filter = Filter {
        projects: Vec::from_iter(args.project.iter().map(|path| lookup::full_path(path))),
        values: Vec::from_iter(remotes),
        ..args.times.window(&calendar)?.into()
    };
    args.sync.read(&home, &config, |ledger| {
        let query = Query::of(ledger, &home, &config, &calendar, &filter)?;
        let facts = Facts::default();
        let is_wanted = |session, at| {
            query.takes(Group {
                at,
                session,
                facts: &facts,
                is_main: true,
                replies: None,
                reminder: None,
                tool: None,
                target: None,
                source: None,
                start_up: None,
            })
        };
        let places = (!filter.is_only_of_time()).then_some(&is_wanted as _);
        let selection = Selection::new(ledger, filter.window, places)?;
        query.matched()?;
        exchange::write_export(ledger, &selection, config.titles_to_keep(), out.writer)
    })
}
