//! `xptally advise`.

use std::env;

use anyhow::Result;

use super::common::backfill_first::BackfillFirst;
use super::common::output::{Output, progress_bar};
use super::common::setup::set_up;
use super::common::span::{Span, Times};
use crate::calendar::{self, Calendar, Day, When};
use crate::config::Config;
use crate::ledger::{Reader, ReplyGroup};
use crate::money::advice::{Advice, Setup, advise};
use crate::price::Prices;
use crate::query::{Filter, Query};
use crate::view;

pub(super) const USUAL_SPAN: When = When::DaysBack(Day::Ago(29));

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
    let filter = args.span.filter(Some(USUAL_SPAN), &calendar)?;
    let advice = args.sync.read(&home, &config, |ledger| {
        let progress = &mut progress_bar("Tracing the cost");
        of(ledger, &config, &calendar, &filter, progress)
    })?;
    if args.json {
        return out.json(&view::advise::Json::of(&advice));
    }
    let Times { since, until } = args.span.times;
    let span = match since.or(until) {
        None => "in the last 30 days".into(),
        Some(_) => view::advise::span(filter.window, &calendar),
    };
    out.show(view::advise::document(&advice, &span))
}

/// What `xptally advise` gives with no flags.
pub fn of_last_30_days(ledger: &Reader, config: &Config) -> Result<Advice> {
    let calendar = Calendar::new(None, calendar::now());
    let filter = Span::default().filter(Some(USUAL_SPAN), &calendar)?;
    of(ledger, config, &calendar, &filter, &mut |_, _| {})
}

pub(super) fn of(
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
