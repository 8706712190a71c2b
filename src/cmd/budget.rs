//! `xptally budget`.

use anyhow::{Result, bail};

use super::common::backfill_first::BackfillFirst;
use super::common::failure::{WrongCall, describe};
use super::common::output::{Output, warn};
use super::common::setup::set_up;
use crate::analysis::budget::{self, Periods};
use crate::claude::{folders, wiring};
use crate::config::budget::{Allowance, BudgetSpan, SpendingBudget};
use crate::config::{self, Config};
use crate::ledger::SessionId;
use crate::model::calendar::{self, Calendar};
use crate::view;
use crate::view::document::Block;

const OFF: &str = "off";

#[derive(clap::Args)]
pub struct Args {
    /// session, day, week or month; `off` alone removes every budget
    span: Option<String>,
    /// Dollars, for the week also a percentage of its limit, or `off`
    #[arg(value_name = "USD|N%|off", allow_negative_numbers = true)]
    amount: Option<String>,
    /// Stop Claude when it is reached; otherwise it only warns
    #[arg(long, requires = "span")]
    stop: bool,
    /// The session whose budget is shown, by its whole id [default: the latest]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sync: BackfillFirst,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, mut config) = set_up(out)?;
    let changes = changes(args, &config)?;
    for (span, budget) in &changes {
        let key = format!("budget.{span}");
        config::set(&home.config, &key, budget.map(SpendingBudget::to_toml))?;
    }
    let mut note = None;
    if !changes.is_empty() {
        config = Config::load(&home.config)?;
        note = wire_steps(&config);
    }
    let calendar = Calendar::new(None, calendar::now());
    let session = args.session.as_deref().map(SessionId::of);
    let (all, month) = args.sync.read(&home, &config, |ledger| {
        let month = Periods::new(ledger, &config, &calendar)?.spent(BudgetSpan::Month)?;
        Ok((budget::status(ledger, &config, &calendar, session)?, month))
    })?;
    let projection = budget::month_projection(month.usd, &calendar);
    if args.json {
        return out.json(&view::budget::json(&all, &month, projection));
    }
    let mut document = view::budget::document(&all, &month, projection, &calendar);
    document.section(note.map(Block::sentence));
    out.show(document)
}

/// What each span's budget is to be.
fn changes(args: &Args, config: &Config) -> Result<Vec<(BudgetSpan, Option<SpendingBudget>)>> {
    let Some(word) = &args.span else {
        return Ok(Vec::new());
    };
    if word == OFF && args.amount.is_none() && !args.stop {
        return Ok(config
            .budget
            .0
            .iter()
            .map(|budget| (budget.span, None))
            .collect());
    }
    let Ok(span) = word.parse() else {
        bail!(WrongCall(format!(
            "`{word}` is not session, day, week or month; try `xptally budget day 20`"
        )));
    };
    let allowance = match (args.amount.as_deref(), config.budget.of(span)) {
        (Some(OFF), _) => return Ok(vec![(span, None)]),
        (Some(amount), _) => amount
            .parse::<Allowance>()
            .map_err(|rule| WrongCall(format!("cannot use `{amount}`: {rule}")))?,
        (None, _) if !args.stop => return Ok(Vec::new()),
        (None, Some(present)) => present.allowance,
        (None, None) => bail!(WrongCall(format!(
            "say how much, as in `xptally budget {word} 20 --stop`"
        ))),
    };
    let budget =
        SpendingBudget::new(span, allowance, args.stop).map_err(|rule| WrongCall(rule.into()))?;
    Ok(vec![(span, Some(budget))])
}

/// Clients without modules are stopped by hooks in the settings. Says what was changed there.
fn wire_steps(config: &Config) -> Option<&'static str> {
    let wanted = config.budget.stop();
    match folders::config_dir().and_then(|folder| wiring::set_step_hooks(&folder, wanted)) {
        Ok(None) if wanted => Some("Nothing can stop Claude until you run `xptally install`."),
        Ok(Some(true)) if wanted => Some(
            "Added two hooks to Claude Code's settings.json, by which older versions of it are stopped. \
             They go with the last budget that stops.",
        ),
        Ok(_) => None,
        Err(error) => {
            warn(&format!(
                "{}\nxptally: the hooks for Claude Code before 2.1.286 were not changed\n",
                describe(&error)
            ));
            None
        }
    }
}
