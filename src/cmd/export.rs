//! `xptally export`.

use anyhow::Result;

use super::common::backfill_first::BackfillFirst;
use super::common::output::Output;
use super::common::setup::set_up;
use super::common::span::Span;
use crate::analysis::query::Query;
use crate::model::calendar::{self, Calendar};
use crate::sync::exchange::{self, Selection};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    span: Span,
    #[command(flatten)]
    sync: BackfillFirst,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let calendar = Calendar::new(None, calendar::now());
    let filter = args.span.filter(&calendar)?;
    args.sync.read(&home, &config, |ledger| {
        let query = Query::new(ledger, &calendar, &filter)?;
        let in_project = |session| query.has(session);
        let part = Selection::new(
            ledger,
            filter.window,
            filter.project.is_some().then_some(&in_project as _),
        )?;
        exchange::write_export(ledger, &part, config.titles_to_keep(), out.writer)
    })
}
