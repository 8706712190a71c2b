//! One file for each verb, wiring the other modules together.

mod advise;
mod audit;
mod backfill;
mod background;
mod brief;
mod budget;
mod card;
mod cli;
mod common;
mod compare;
mod config;
mod doctor;
mod export;
mod forget;
mod help;
mod hook;
mod import;
mod install;
mod limits;
mod page;
mod pane;
mod read;
mod replay;
mod report;
mod session;
mod statusline;
mod sync;
mod uninstall;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Error;

use crate::analysis::query::NoMatch;
use crate::claude::status_command::StatusCommand;
use crate::context::replay::interrupt::Interrupted;
use crate::os::{self, text};
use common::failure::{AlreadyShown, WrongCall, describe};
use common::output::Output;

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    os::survive_file_size_limit();
    // These run all day and must never exit with a usage error, so they are routed before the parser is built.
    let words: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let asks_help = matches!(&words[..], [_, flag] if flag == "--help" || flag == "-h");
    match words.first().map(String::as_str).filter(|_| !asks_help) {
        Some("hook") => hook::run(cli::run_words),
        None if words.is_empty() && is_our_plugins_hook() => hook::run(cli::run_words),
        Some("background") => background::run(words.get(1)),
        Some("statusline") => {
            statusline::run(StatusCommand::from_arguments(words.into_iter().skip(1)))
        }
        _ => {
            return cli::Cli::from_words(std::env::args_os())
                .map_or_else(|error| explain(&error), run_command);
        }
    }
    ExitCode::SUCCESS
}

/// A client that knows no `args` in a hook starts the binary bare, and would send the card to the model.
fn is_our_plugins_hook() -> bool {
    std::env::var("CLAUDE_PLUGIN_ROOT").is_ok_and(|folder| folder.contains("xptally"))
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
    } else if error.is::<Interrupted>() {
        // What a shell reports of a program that Ctrl-C ended.
        130
    } else {
        1
    })
}
