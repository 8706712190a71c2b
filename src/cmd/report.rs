//! `xptally report`.

use anyhow::Result;
use clap::ValueEnum;
use jiff::fmt::temporal::DateTimePrinter;
use jiff::tz::TimeZone;

use super::common::backfill_first::BackfillFirst;
use super::common::failure::WrongCall;
use super::common::filters::Filters;
use super::common::output::{Output, progress_bar};
use super::common::setup::set_up;
use crate::analysis::money;
use crate::analysis::query::{By, Filter, Query, Subject, check_keys};
use crate::analysis::report::{Layout, Report, Sort, Wanted};
use crate::config::budget::BudgetSpan;
use crate::model::calendar::{self, Calendar, parse_when, parse_zone};
use crate::view;

const FEWEST_ROWS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Add a row for each of these; two keys go as in day,model, and JSON and CSV take four
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    by: Vec<By>,
    #[command(flatten)]
    filters: Filters,
    /// The order of the rows [default: times in order, anything else costliest first]
    #[arg(long, value_name = "ORDER")]
    sort: Option<Sort>,
    /// Show this many rows and sum the rest; 0 shows all [default: a screenful on a terminal]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Where days begin: UTC, Europe/Berlin, +05:30 [default: local]
    #[arg(long, value_name = "ZONE", value_parser = parse_zone, allow_hyphen_values = true)]
    timezone: Option<TimeZone>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print the rows as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    sync: BackfillFirst,
}

impl Args {
    fn is_for_programs(&self) -> bool {
        self.json || self.csv
    }

    /// A key is easily given without `--by`, or after a space in place of a comma.
    fn check_for_stray_keys(&self) -> Result<(), WrongCall> {
        let words = self
            .filters
            .times
            .words()
            .filter(|word| parse_when(word).is_err());
        let words = words.flat_map(|word| word.split(','));
        let stray = Vec::from_iter(words.filter_map(|word| By::from_str(word, true).ok()));
        let Some(first) = stray.first() else {
            return Ok(());
        };
        let keys = Vec::from_iter(self.by.iter().chain(&stray).map(By::to_string)).join(",");
        Err(WrongCall(format!(
            "`{first}` is a key; write `--by {keys}`"
        )))
    }

    /// This command as it could be typed again, without what shapes its output.
    fn command(&self, filter: &Filter) -> Result<String> {
        let mut words = Vec::from_iter(["xptally", "report"].map(String::from));
        words.extend(self.filters.times.words().map(String::from));
        let mut add = |name: &str, value: &str| words.extend([format!("--{name}"), value.into()]);
        filter.projects.iter().for_each(|path| add("project", path));
        filter.session.iter().for_each(|id| add("session", id));
        for (by, values) in &filter.values {
            values.iter().for_each(|value| add(&by.to_string(), value));
        }
        if let Some(zone) = &self.timezone {
            add(
                "timezone",
                &DateTimePrinter::new()
                    .time_zone_to_string(zone)
                    .unwrap_or("local".into()),
            );
        }
        Ok(shlex::try_join(words.iter().map(String::as_str))?)
    }

    fn layout(&self, screen_height: Option<usize>) -> Result<Option<Layout>, String> {
        // Whoever searches wants to see what was found.
        let keys = match self.by[..] {
            [] if self.filters.search.is_some() => &[By::Session][..],
            [] if self.sort.is_some() || self.top.is_some() => {
                return Err("--sort and --top need rows; add --by KEY".into());
            }
            [] => return Ok(None),
            _ => &self.by,
        };
        check_keys(keys)?;
        if keys.len() > 2 && !self.is_for_programs() {
            return Err(
                "a table takes one key or two; with --json or --csv, --by takes up to four".into(),
            );
        }
        let screenful = screen_height.filter(|_| !self.is_for_programs());
        let top = self.top.or(screenful.map(|height| height.max(FEWEST_ROWS)));
        Ok(Some(Layout {
            keys: keys.into(),
            sort: self.sort,
            top: top.filter(|&top| top > 0),
        }))
    }
}

pub fn run(args: Args, out: &mut Output) -> Result<()> {
    args.check_for_stray_keys()?;
    let layout = args.layout(out.height()).map_err(WrongCall)?;
    let (home, config) = set_up(out)?;
    let calendar = Calendar::new(args.timezone.clone(), calendar::now());
    let filter = args.filters.filter(&calendar)?;
    let budget = config.budget.of(BudgetSpan::Month);
    let budget_usd = budget.map(|budget| budget.allowance.number());
    let wanted = Wanted {
        layout,
        when: args.filters.times.when()?,
        plan_usd: config.plan_usd.filter(|_| filter.is_only_of_time()),
        budget_usd: budget_usd.filter(|_| filter.is_only_of_time()),
    };
    let report = args.sync.open(&home, &config, |ledger| {
        let mut progress = progress_bar("Tracing the cost");
        if !matches!(Subject::of(&args.by), Subject::Replies | Subject::Misses) {
            money::refill(ledger, filter.window, &mut progress)?;
        }
        ledger.read(|ledger| {
            let query = Query::of(ledger, &home, &config, &calendar, &filter)?;
            let mut prices = query.prices();
            Report::new(query, &wanted, &mut prices, &mut progress)
        })
    })?;
    if args.json {
        return out.json(&view::report::json::of(&report));
    }
    if args.csv {
        return out.write(view::csv::render(&view::report::csv::document(&report))?);
    }
    let gives_way = out.is_screen && args.top.is_none();
    let mut document = view::report::document(&report, &filter, &calendar, gives_way);
    document.section(view::report::look_closer(&report, &args.command(&filter)?));
    out.show(document)
}
