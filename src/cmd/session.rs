//! `xptally session`.

use std::env;

use anyhow::Result;
use serde::Serialize;

use super::common::backfill_first::BackfillFirst;
use super::common::output::Output;
use super::common::setup::set_up;
use crate::analysis::limits::accounts::Accounts;
use crate::analysis::query::{Filter, Query, lookup};
use crate::analysis::session::SessionReport;
use crate::model::calendar::{self, Calendar};
use crate::model::totals::Tokens;
use crate::transcript::repository;
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    /// Its id, or the start of it [default: the latest in this repository]
    id: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sync: BackfillFirst,
}

#[derive(Serialize)]
struct SessionJson<'a> {
    #[serde(flatten)]
    report: &'a SessionReport,
    unlogged: Tokens,
    unlogged_cost_usd: f64,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let calendar = Calendar::new(None, calendar::now());
    let here = env::current_dir().ok();
    let here = here.map(|folder| repository::find(&folder).unwrap_or(folder));
    let here = here.as_ref().and_then(|folder| folder.to_str());
    let (report, unlogged, is_as_asked) = args.sync.read(&home, &config, |ledger| {
        let mut query = Query::of(ledger, &home, &config, &calendar, &Filter::default())?;
        let (session, is_as_asked) = match &args.id {
            Some(id) => (lookup::with_id(query.sessions()?, id)?, true),
            None => lookup::latest(query.sessions()?, here, calendar.now)?,
        };
        let week_percent = Accounts::here(&home, &config).share_of_week(&query, session)?;
        let (id, mut prices) = (session.id, query.prices());
        let report = SessionReport {
            week_percent,
            ..SessionReport::new(&mut query, id, &mut prices)?
        };
        Ok((report, query.meters()?.unlogged(ledger)?, is_as_asked))
    })?;
    if args.json {
        return out.json(&SessionJson {
            report: &report,
            unlogged: unlogged.tokens,
            unlogged_cost_usd: unlogged.usd,
        });
    }
    if !is_as_asked {
        out.say("This folder has no session, so here is the latest of all.")?;
        out.say("")?;
    }
    out.show(view::session::document(&report, unlogged, &calendar))
}
