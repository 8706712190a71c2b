//! `xptally read`: the commands that change nothing, as JSON. `/xptally:ask` lets the model run this and no other verb.

use anyhow::{Result, ensure};

use super::cli::run_words;
use super::common::failure::WrongCall;
use super::common::output::Output;

const VERBS: [&str; 4] = ["report", "session", "advise", "limits"];
const OPTIONS_THAT_WRITE: [&str; 2] = ["--apply", "--undo"];

#[derive(clap::Args)]
pub struct Args {
    /// The command to run
    #[arg(value_parser = VERBS)]
    verb: String,
    /// Its own arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(args: Args, out: &mut Output) -> Result<()> {
    for option in OPTIONS_THAT_WRITE {
        ensure!(
            !args.arguments.iter().any(|word| word.starts_with(option)),
            WrongCall(format!("`read` changes nothing, so it takes no {option}"))
        );
    }
    let arguments = args.arguments.into_iter().filter(|word| word != "--json");
    let words = [args.verb, "--json".into()].into_iter().chain(arguments);
    run_words(words.collect(), out)
}
