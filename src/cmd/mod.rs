//! One file for each verb, wiring the other modules together.

mod audit;
mod backfill;
mod card;
mod cli;
mod compare;
mod doctor;
mod export;
mod hook;
mod import;
mod install;
mod output;
mod report;
mod silent;
mod slash;
mod statusline;
mod uninstall;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Error, Result};
use clap::Parser;

use crate::claude::status_command::StatusCommand;
use crate::config::Config;
use crate::home::Home;
use crate::ledger::Fault;
use crate::report::NoMatch;
use crate::{os, text};
use output::Output;

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    os::survive_file_size_limit();
    // These two run all day and must never exit with a usage error, so they are routed before the parser is built.
    let words: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let asks_help = matches!(&words[..], [_, flag] if flag == "--help" || flag == "-h");
    match words.first().map(String::as_str).filter(|_| !asks_help) {
        Some("hook") => hook::run(),
        Some("statusline") => {
            statusline::run(StatusCommand::from_arguments(words.into_iter().skip(1)))
        }
        _ => return cli::Cli::try_parse().map_or_else(|error| explain(&error), run_command),
    }
    ExitCode::SUCCESS
}

/// Prints the help, the version, or what is wrong with the call.
fn explain(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let _ = write!(io::stderr(), "{}", text::escape_lines(&error.to_string()));
    ExitCode::from(2)
}

fn run_command(cli: cli::Cli) -> ExitCode {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    let ran = cli.run(&mut Output::terminal(&mut stdout));
    let Err(error) = ran.and(stdout.flush().map_err(Error::from)) else {
        return ExitCode::SUCCESS;
    };
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    if !error.is::<AlreadyShown>() {
        let _ = writeln!(io::stderr(), "{}", describe(&error));
    }
    ExitCode::from(if error.is::<WrongCall>() || error.is::<NoMatch>() {
        2
    } else {
        1
    })
}

/// An error for the user, with the remedy if it is the ledger's.
fn describe(error: &Error) -> String {
    let fault = Home::from_env()
        .ok()
        .and_then(|home| Fault::noted(&home, error));
    let remedy = fault
        .map(|fault| format!("\nxptally: {}", fault.remedy()))
        .unwrap_or_default();
    format!("xptally: {}{remedy}", text::escape(&format!("{error:#}")))
}

/// A wrong call or a missing input, which exits 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

fn wrong_call(error: Error) -> Error {
    WrongCall(format!("{error:#}")).into()
}

/// A failure that the command's own output has described.
#[derive(Debug, thiserror::Error)]
#[error("see above")]
struct AlreadyShown;

/// Our folder and the configuration, which from here on styles the output.
fn set_up(out: &mut Output) -> Result<(Home, Config)> {
    let home = Home::from_env()?;
    let config = Config::load(&home.config)?;
    out.paint.ascii = config.style == crate::config::Style::Ascii;
    Ok((home, config))
}
