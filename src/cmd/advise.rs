//! `xptally advise`.

use std::env;

use anyhow::Result;

use super::common::backfill_first::BackfillFirst;
use super::common::output::{Output, progress_bar};
use super::common::setup::set_up;
use super::common::span::Span;
use crate::analysis::money::advice::{Advice, Setup, advise};
use crate::analysis::query::{Filter, Query};
use crate::config::Config;
use crate::ledger::{Reader, ReplyGroup};
use crate::model::calendar::{self, Calendar, Day, When, Window};
use crate::model::price::Prices;
use crate::view;

const USUAL_SPAN: When = When::DaysBack(Day::Ago(29));

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    span: Span,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sync: BackfillFirst,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let calendar = Calendar::new(None, calendar::now());
    let filter = args.span.filter(&calendar)?;
    let (advice, span) = args.sync.read(&home, &config, |ledger| {
        let progress = &mut progress_bar("Tracing the cost");
        with_span(ledger, &config, &calendar, &filter, progress)
    })?;
    if args.json {
        return out.json(&view::advise::Json::of(&advice));
    }
    out.show(view::advise::document(&advice, &span))
}

/// Of the filter's window, or without one of the last 30 days if they had any use. It comes with that time in words.
pub(super) fn with_span(
    ledger: &Reader,
    config: &Config,
    calendar: &Calendar,
    filter: &Filter,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<(Advice, String)> {
    let mut advise = |filter: &Filter| of(ledger, config, calendar, filter, progress);
    if filter.window != Window::default() {
        return Ok((advise(filter)?, view::advise::span(filter.window, calendar)));
    }
    let recent = advise(&Filter {
        window: calendar.span(Some(USUAL_SPAN), None),
        ..filter.clone()
    })?;
    if recent.spent.replies > 0 {
        return Ok((recent, "in the last 30 days".into()));
    }
    Ok((advise(filter)?, "in your whole history".into()))
}

pub fn of_last_30_days(ledger: &Reader, config: &Config) -> Result<Advice> {
    let calendar = Calendar::new(None, calendar::now());
    let filter = calendar.span(Some(USUAL_SPAN), None).into();
    of(ledger, config, &calendar, &filter, &mut |_, _| {})
}

fn of(
    ledger: &Reader,
    config: &Config,
    calendar: &Calendar,
    filter: &Filter,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<Advice> {
    let query = Query::new(ledger, calendar, filter)?;
    let takes = |group: &ReplyGroup| query.takes(group);
    let setup = Setup::read(&env::current_dir().unwrap_or_default());
    let prices = &mut Prices::new(&config.prices);
    advise(
        ledger,
        &query.scope(),
        &takes,
        prices,
        &setup,
        progress,
        |_| {},
    )
}
