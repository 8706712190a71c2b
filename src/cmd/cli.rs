//! The command line, as `--help` shows it.

use std::ffi::OsString;

use anyhow::Result;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::common::backfill_first::BackfillFirst;
use super::common::output::Output;
use super::{
    advise, audit, backfill, brief, budget, card, compare, config, doctor, export, forget, help,
    hook, import, install, limits, page, pane, read, replay, report, session, statusline, sync,
    uninstall,
};
use crate::claude::status_command::StatusCommand;
use crate::os::text;

/// Your lifetime Claude Code usage as level and XP. Without a command, shows the profile card.
#[derive(Parser)]
#[command(
    name = "xptally",
    bin_name = "xptally",
    version,
    args_conflicts_with_subcommands = true
)]
#[command(
    after_help = "Examples:\n  xptally\n  xptally report --by day --since 7d\n  xptally help audit"
)]
pub struct Cli {
    #[command(flatten)]
    card: BackfillFirst,
    #[command(subcommand)]
    verb: Option<Verb>,
}

#[derive(Subcommand)]
enum Verb {
    /// Show where it went: by day, repository, model, tool and more
    #[command(
        after_help = "Examples:\n  xptally report today\n  xptally report month --by repo,branch\n  \
        xptally report --by session --search refund\n  xptally report --by model --project . --csv"
    )]
    Report(Box<report::Args>),
    /// Explain one session: its context, turns, subagents, tools and reminders
    #[command(after_help = "Examples:\n  xptally session\n  xptally session 2f3afc56")]
    Session(session::Args),
    /// Say where the money went, and what to change
    #[command(after_help = "Examples:\n  xptally advise\n  xptally advise --since 7d --project .")]
    Advise(advise::Args),
    /// Open the whole history as one page in your browser
    #[command(after_help = "Examples:\n  xptally page\n  xptally page --private --out usage.html")]
    Page(page::Args),
    /// Count transcripts that no hook saw; safe to repeat
    #[command(after_help = "Examples:\n  xptally backfill\n  xptally backfill old-laptop/projects")]
    Backfill(backfill::Args),
    /// Show the evidence for one transcript's numbers
    #[command(
        after_help = "Examples:\n  xptally audit session.jsonl --subagents\n  xptally audit session.jsonl --redact --json --out audit.json"
    )]
    Audit(audit::Args),
    /// Show the 5-hour and 7-day limits, their pace, and what used them
    #[command(after_help = "Examples:\n  xptally limits\n  xptally limits --json")]
    Limits(limits::Args),
    /// Set a budget that warns, or stops Claude; or show them
    #[command(
        after_help = "Examples:\n  xptally budget\n  xptally budget day 50 --stop\n  xptally budget week 90%"
    )]
    Budget(budget::Args),
    /// Show the profile card, for a span of time or as a picture
    #[command(
        after_help = "Examples:\n  xptally card --private\n  xptally card 2026 --svg year.svg"
    )]
    Card(card::Args),
    /// Tell whether run A used fewer tokens than run B
    #[command(
        after_help = "Example:\n  xptally compare with-hook.jsonl without.jsonl --absent-in-b 'Search first'"
    )]
    Compare(compare::Args),
    /// Ask the same questions under two conditions, and compare; spends tokens
    #[command(
        after_help = "Examples:\n  xptally replay plan.toml\n  xptally replay plan.toml --yes --json"
    )]
    Replay(replay::Args),
    /// List a project's names, as a new subagent would get them
    #[command(after_help = "Examples:\n  xptally brief\n  xptally brief ~/work/shop")]
    Brief(brief::Args),
    /// Check the installation, the ledger and what was missed
    #[command(after_help = "Examples:\n  xptally doctor\n  xptally doctor --repair")]
    Doctor(doctor::Args),
    /// Share one history with your other machines, through a folder
    #[command(
        after_help = "Examples:\n  xptally sync ~/Dropbox/xptally\n  xptally sync\n  xptally sync --off"
    )]
    Sync(sync::Args),
    /// Write the ledger, or a part of it, to stdout as JSON Lines
    #[command(
        after_help = "Examples:\n  xptally export > laptop.jsonl\n  xptally export --since month --project shop > shop.jsonl"
    )]
    Export(export::Args),
    /// Merge an export into the ledger; safe to repeat
    #[command(after_help = "Example:\n  ssh box xptally export | xptally import -")]
    Import(import::Args),
    /// Remove a project or a session from the history, for good
    #[command(
        after_help = "Examples:\n  xptally forget --project ~/work/client\n  xptally forget --session 2f3afc56 --yes"
    )]
    Forget(forget::Args),
    /// Show the settings, or change one
    #[command(
        after_help = "Examples:\n  xptally config\n  xptally config preset two-line\n  xptally config segments level,ctx,cost"
    )]
    Config(config::Args),
    /// Print JSON from a command that changes nothing
    #[command(after_help = "Example:\n  xptally read report week --by model")]
    Read(read::Args),
    /// Lay out one screen of the pane, from the module's JSON on stdin
    #[command(after_help = "Example:\n  echo '{}' | xptally pane")]
    Pane,
    /// Add the plugin and the badge to Claude Code
    #[command(after_help = "Example:\n  xptally install")]
    Install,
    /// Take them out again, and keep the ledger
    #[command(after_help = "Examples:\n  xptally uninstall\n  xptally uninstall --purge")]
    Uninstall(uninstall::Args),
    /// Print the badge, from the client's JSON on stdin
    #[command(
        after_help = "Example:\n  echo '{}' | xptally statusline --segments level,today,streak"
    )]
    Statusline {
        #[arg(long, value_name = "LIST", help = crate::config::segment::HELP)]
        segments: Option<String>,
        /// Also run this status line, with the same stdin, and show it under the badge
        #[arg(long, value_name = "COMMAND")]
        wrap: Option<String>,
    },
    /// Handle a hook event, from the client's JSON on stdin
    #[command(
        after_help = "Example:\n  echo '{\"hook_event_name\": \"SessionStart\"}' | xptally hook"
    )]
    Hook,
    /// Print completions for a shell
    #[command(after_help = "Example:\n  xptally completions bash > xptally.bash")]
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    /// The first word is the program's name.
    pub(super) fn from_words(
        words: impl Iterator<Item = impl Into<OsString> + Clone>,
    ) -> Result<Self, clap::Error> {
        let words: Vec<OsString> = words.map(Into::into).collect();
        let asks_short_help = words.get(1).is_some_and(|word| word == "-h");
        let mut command = help::with_grouped_verbs(Self::command(), asks_short_help);
        match command.try_get_matches_from_mut(&words) {
            Ok(matches) => Self::from_arg_matches(&matches),
            Err(error)
                if words
                    .get(1)
                    .is_some_and(|word| command.find_subcommand(word).is_none()) =>
            {
                Err(pointing_to_card(error, &command))
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn run(self, out: &mut Output) -> Result<()> {
        let Some(verb) = self.verb else {
            let mut args = card::Args::default();
            args.sync = self.card;
            return card::run(&args, out);
        };
        match verb {
            Verb::Report(args) => report::run(*args, out)?,
            Verb::Session(args) => session::run(&args, out)?,
            Verb::Advise(args) => advise::run(&args, out)?,
            Verb::Page(args) => page::run(&args, out)?,
            Verb::Backfill(args) => backfill::run(&args, out)?,
            Verb::Audit(args) => audit::run(args, out)?,
            Verb::Compare(args) => compare::run(&args, out)?,
            Verb::Replay(args) => replay::run(&args, out)?,
            Verb::Brief(args) => brief::run(&args, out)?,
            Verb::Limits(args) => limits::run(&args, out)?,
            Verb::Budget(args) => budget::run(&args, out)?,
            Verb::Card(args) => card::run(&args, out)?,
            Verb::Doctor(args) => doctor::run(&args, out)?,
            Verb::Sync(args) => sync::run(&args, out)?,
            Verb::Export(args) => export::run(&args, out)?,
            Verb::Import(args) => import::run(&args, out)?,
            Verb::Forget(args) => forget::run(&args, out)?,
            Verb::Config(args) => config::run(&args, out)?,
            Verb::Read(args) => read::run(args, out)?,
            Verb::Pane => pane::run(out)?,
            Verb::Install => install::run(out)?,
            Verb::Uninstall(args) => uninstall::run(&args, out)?,
            Verb::Statusline { segments, wrap } => statusline::run(StatusCommand {
                segments,
                wrapped: wrap,
                ..StatusCommand::default()
            }),
            Verb::Hook => hook::run(run_words),
            Verb::Completions { shell } => {
                // The generator panics on a closed pipe, so it writes to memory.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "xptally", &mut script);
                out.write(script)?;
            }
        }
        Ok(())
    }
}

/// `xptally` alone shows the card, so it is easily given an option that only `xptally card` takes.
fn pointing_to_card(mut error: clap::Error, command: &clap::Command) -> clap::Error {
    let card = command.find_subcommand("card").into_iter();
    let mut options = card.flat_map(|card| card.get_arguments().filter_map(clap::Arg::get_long));
    if error.kind() == ErrorKind::UnknownArgument
        && let Some(ContextValue::String(given)) = error.get(ContextKind::InvalidArg)
        && options.any(|option| given.strip_prefix("--") == Some(option))
    {
        let tip = format!("use `xptally card {given}`");
        error.insert(
            ContextKind::Suggested,
            ContextValue::StyledStrs(vec![tip.into()]),
        );
    }
    error
}

/// Runs the command line that has these words after `xptally`. Help and usage errors are its output.
pub fn run_words(words: Vec<String>, out: &mut Output) -> Result<()> {
    match Cli::from_words(["xptally".into()].into_iter().chain(words)) {
        Ok(cli) => cli.run(out),
        Err(help) => out.write(text::escape_lines(&help.to_string())),
    }
}
