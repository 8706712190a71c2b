//! `xptally budget`.

use anyhow::{Result, bail};

use super::common::backfill_first::BackfillFirst;
use super::common::failure::{WrongCall, describe};
use super::common::output::{Output, warn};
use super::common::setup::set_up;
use crate::analysis::budget::{self, Periods};
use crate::claude::layers::Layers;
use crate::claude::{folders, wiring};
use crate::config::budget::{Allowance, BudgetSpan, SpendingBudget};
use crate::config::{self, Config};
use crate::ledger::SessionId;
use crate::model::calendar::{self, Calendar};
use crate::view;
use crate::view::document::Block;

const HOOKS_ADDED: &str = "So that this also works in Claude Code before 2.1.286, two hooks were added to its \
    settings.json. They are removed when no budget stops Claude any more.";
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
    let mut notes = Vec::new();
    for &(span, budget) in &changes {
        let key = format!("budget.{span}");
        config::set(&home.config, &key, budget.map(SpendingBudget::to_toml))?;
        if config.budget.of(span).is_some_and(|old| old.stops)
            && budget.is_some_and(|new| !new.stops)
        {
            notes.push(format!(
                "It no longer stops Claude. To keep that, run `xptally budget {span} --stop`."
            ));
        }
    }
    if !changes.is_empty() {
        config = Config::load(&home.config)?;
        notes.extend(wire_steps(&config).then(|| HOOKS_ADDED.into()));
    }
    if config.budget.stop() {
        notes.extend(why_nothing_stops());
    }
    let calendar = Calendar::new(None, calendar::now());
    let session = args.session.as_deref().map(SessionId::of);
    let read = args.sync.read(&home, &config, |ledger| {
        let month = Periods::new(ledger, &config, &calendar)?.spent(BudgetSpan::Month)?;
        Ok((budget::status(ledger, &config, &calendar, session)?, month))
    });
    if read.is_err() && !changes.is_empty() {
        warn("xptally: your change was saved, but what is spent cannot be shown\n");
    }
    let (all, month) = read?;
    let projection = budget::month_projection(month.usd, &calendar);
    if args.json {
        notes
            .iter()
            .for_each(|note| warn(&format!("xptally: {note}\n")));
        return out.json(&view::budget::json(&all, &month, projection));
    }
    if session.is_none() && config.budget.of(BudgetSpan::Session).is_some() {
        notes.push("Each session has its own budget. Shown is the one that worked last.".into());
    }
    let mut document = view::budget::document(&all, &month, projection, &calendar);
    document.section(notes.into_iter().map(Block::sentence));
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

/// Clients without modules are stopped by hooks in the settings. Tells whether they were added.
fn wire_steps(config: &Config) -> bool {
    let wanted = config.budget.stop();
    let changed = folders::config_dir().and_then(|folder| wiring::set_step_hooks(&folder, wanted));
    if let Err(error) = &changed {
        warn(&format!(
            "{}\nxptally: the hooks for Claude Code before 2.1.286 were not changed\n",
            describe(error)
        ));
    }
    wanted && matches!(changed, Ok(Some(true)))
}

/// Judged by the settings that apply in the working folder.
fn why_nothing_stops() -> Option<String> {
    let layers = Layers::load(&folders::config_dir().ok()?, &std::env::current_dir().ok()?).ok()?;
    if let Some(settings) = layers.disables_hooks() {
        let path = settings.path().display();
        return Some(format!(
            "Nothing can stop Claude while {path} has `disableAllHooks`."
        ));
    }
    let is_enabled = layers
        .all()
        .any(|settings| !settings.enabled_plugins().is_empty());
    (!is_enabled).then(|| "Nothing can stop Claude until you run `xptally install`.".into())
}
