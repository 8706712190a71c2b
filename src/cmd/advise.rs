//! `xptally advise`.

use std::env;

use anyhow::{Result, bail, ensure};

use super::common::backfill_first::BackfillFirst;
use super::common::failure::WrongCall;
use super::common::filters::Filters;
use super::common::output::{Destination, Output, progress_bar};
use super::common::setup::set_up;
use crate::analysis::money::advice::{Advice, Change, Setup, with_tilde};
use crate::analysis::query::{Filter, Query};
use crate::analysis::{money, news};
use crate::config::Config;
use crate::config::home::Home;
use crate::ledger::{Ledger, Reader};
use crate::model::calendar::{self, Calendar, Day, When, Window};
use crate::view::advise::{self as view, edits};

const USUAL_SPAN: When = When::DaysBack(Day::Ago(29));

#[derive(clap::Args)]
pub struct Args {
    /// Show the edit for a piece of advice, by its id or its number, and ask before making it
    #[arg(long, value_name = "ID", group = "edit")]
    apply: Option<String>,
    /// Put back what stood in the settings before that edit
    #[arg(long, value_name = "ID", group = "edit")]
    undo: Option<String>,
    /// Do not ask
    #[arg(long, short, requires = "edit")]
    yes: bool,
    #[command(flatten)]
    filters: Filters,
    /// Print JSON
    #[arg(long, conflicts_with = "edit")]
    json: bool,
    #[command(flatten)]
    sync: BackfillFirst,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let calendar = Calendar::new(None, calendar::now());
    let filter = args.filters.filter(&calendar)?;
    let adviser = Adviser {
        home: &home,
        config: &config,
        calendar: &calendar,
        with_titles: true,
    };
    args.sync.open(&home, &config, |ledger| {
        let window = adviser.usual_span(filter.clone()).window;
        money::refill(ledger, window, &mut progress_bar("Tracing the cost"))?;
        let (advice, span) = ledger.read(|reader| {
            adviser.with_span(reader, &filter, &mut progress_bar("Trying changes"))
        })?;
        // A ledger that cannot be written still gives advice.
        drop(advice.note_changes(ledger));
        match (&args.apply, &args.undo) {
            (Some(id), _) => apply(id, &advice, &span, args.yes, ledger, out),
            (_, Some(id)) => undo(id, args.yes, ledger, out),
            _ if args.json => out.json(&view::AdviceJson::of(&advice)),
            _ => out.show(view::document(&advice, &span)),
        }
    })
}

fn apply(
    id: &str,
    advice: &Advice,
    span: &str,
    yes: bool,
    ledger: &Ledger,
    out: &mut Output,
) -> Result<()> {
    let all = || advice.advice.iter().chain(&advice.rejected);
    let item = match id.parse::<usize>() {
        Ok(number) => advice.advice.get(number.wrapping_sub(1)),
        Err(_) => all().find(|item| item.id == id),
    };
    let Some(item) = item else {
        let ids = all().filter(|item| item.setting.is_some());
        let ids = Vec::from_iter(ids.map(|item| item.id)).join(", ");
        bail!(WrongCall(format!(
            "there is no advice `{id}` {span}; these can be applied: {ids}"
        )));
    };
    let Some(setting) = &item.setting else {
        let habit = &item.habit;
        bail!(WrongCall(format!("{} has no setting. {habit}", item.id)));
    };
    if let Some(obstacle) = &setting.obstacle {
        bail!("nothing was changed. {obstacle}");
    }
    if setting.edits.is_empty() {
        return out.say(format!(
            "That is set already, in {}.",
            with_tilde(&setting.file)
        ));
    }
    out.show(edits::to_apply(item, setting, span))?;
    if yes || confirmed(out)? {
        Change::apply(ledger, item, setting, calendar::now())?;
        news::advice::outdate(ledger)?;
        out.show(edits::applied(item.id))?;
    }
    Ok(())
}

fn undo(id: &str, yes: bool, ledger: &Ledger, out: &mut Output) -> Result<()> {
    let changes = ledger.read(Change::all)?;
    let mut named = changes.iter().filter(|change| change.id() == id);
    let Some(change) = named.clone().rfind(|change| change.stands()) else {
        if let Some(change) = named.next_back() {
            let keys = Vec::from_iter(change.overwritten.iter().map(|edit| edit.keys.join(".")));
            let (keys, file) = (keys.join(", "), with_tilde(change.file()));
            bail!("nothing was undone: you have changed {keys} in {file} since");
        }
        let standing = changes.iter().filter(|change| change.stands());
        bail!(WrongCall(
            match Vec::from_iter(standing.map(Change::id)).join(", ") {
                ids if ids.is_empty() => "there is no change to undo".into(),
                ids => format!("there is no change `{id}`; these can be undone: {ids}"),
            }
        ));
    };
    out.show(edits::to_undo(change))?;
    if yes || confirmed(out)? {
        change.undo(ledger)?;
        news::advice::outdate(ledger)?;
        out.say("Undone. That holds for new sessions.")?;
    }
    Ok(())
}

/// A slash command or the pane asks in its own way, and comes back with `--yes`.
fn confirmed(out: &mut Output) -> Result<bool> {
    let is_yes = out.confirm("Make this change?")?;
    ensure!(
        is_yes || !matches!(out.destination, Destination::Shell),
        "nothing was changed. To go on without the question, add --yes"
    );
    Ok(is_yes)
}

pub(super) struct Adviser<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    pub calendar: &'a Calendar,
    /// Whether the words may quote sessions' titles, which can be prompts.
    pub with_titles: bool,
}

impl Adviser<'_> {
    /// Of the filter's window, or without one of the last 30 days if they had any use. It comes with that time in words.
    pub fn with_span(
        &self,
        ledger: &Reader,
        filter: &Filter,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<(Advice, String)> {
        if filter.window != Window::default() {
            let span = view::span(filter.window, self.calendar);
            return Ok((self.advise(ledger, filter, progress)?, span));
        }
        let recent = self.advise(ledger, &self.usual_span(filter.clone()), progress)?;
        if recent.spent.sum.replies > 0 {
            return Ok((recent, "in the last 30 days".into()));
        }
        let whole = self.advise(ledger, filter, progress)?;
        Ok((whole, "in your whole history".into()))
    }

    /// With the last 30 days, unless it has a window.
    fn usual_span(&self, mut filter: Filter) -> Filter {
        if filter.window == Window::default() {
            filter.window = self.calendar.span(Some(USUAL_SPAN), None);
        }
        filter
    }

    fn advise(
        &self,
        ledger: &Reader,
        filter: &Filter,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Advice> {
        let query = Query::of(ledger, self.home, self.config, self.calendar, filter)?;
        let folder = env::current_dir().unwrap_or_default();
        let setup = Setup::read(&folder, self.home.machine().ok());
        let advice = Advice::new(&query, &setup, self.with_titles, progress)?;
        query.matched()?;
        Ok(advice)
    }
}

/// For the background job: works out what the next greeting says of advice.
pub fn prepare_news(ledger: &Ledger, home: &Home, config: &Config) -> Result<()> {
    let calendar = Calendar::new(None, calendar::now());
    let adviser = Adviser {
        home,
        config,
        calendar: &calendar,
        with_titles: false,
    };
    let filter = adviser.usual_span(Filter::default());
    news::advice::work_out_if_due(ledger, calendar::now(), |reader| {
        adviser.advise(reader, &filter, &mut |_, _| {})
    })
}
