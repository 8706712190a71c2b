//! `xptally replay`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tempfile::NamedTempFile;

use super::common::failure::{WrongCall, wrong_call};
use super::common::output::{Output, warn};
use super::common::setup::set_up;
use crate::context::replay::plan::{self, ReplayPlan};
use crate::context::replay::verdict::Conclusion;
use crate::context::replay::{Pair, interrupt};
use crate::os;
use crate::transcript::json;
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    /// A TOML file with the questions and the two conditions
    plan: PathBuf,
    /// Run without asking
    #[arg(long)]
    yes: bool,
    /// The Claude Code program to run, in place of the plan's or `claude`
    #[arg(long, value_name = "PROGRAM")]
    client: Option<PathBuf>,
    /// Keep the results in this new file, and not in PLAN-1.json, PLAN-2.json and so on
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct SavedResults<'a> {
    #[serde(flatten)]
    conclusion: Conclusion,
    questions: &'a [String],
    planned_pairs: u32,
    pairs: &'a [Pair],
}

impl<'a> SavedResults<'a> {
    fn new(plan: &'a ReplayPlan, pairs: &'a [Pair]) -> Self {
        Self {
            conclusion: Conclusion::new(pairs),
            questions: &plan.questions,
            planned_pairs: plan.pairs,
            pairs,
        }
    }
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    set_up(out)?;
    let mut plan = ReplayPlan::load(&args.plan).map_err(wrong_call)?;
    if let Some(client) = &args.client {
        plan.client = plan::program(client, &std::env::current_dir()?);
    }
    let path = results_path(args).map_err(wrong_call)?;
    warn(&view::replay::announcement(&plan, &path, out.style));
    ensure!(
        args.yes || out.confirm("Go on?")?,
        WrongCall("nothing was run; answer y, or pass --yes".into())
    );

    interrupt::watch()?;
    let mut pairs = Vec::new();
    let ran = run_pairs(&plan, &path, &mut pairs);
    if pairs.is_empty() {
        return ran;
    }
    let results = SavedResults::new(&plan, &pairs);
    if args.json {
        out.json(&results)?;
    } else {
        out.show(view::replay::document(&results.conclusion, pairs.len()))?;
    }
    ran.with_context(|| format!("stopped after {} of {} pairs", pairs.len(), plan.pairs))
}

/// Saves the results after each pair, so that a failure or Ctrl-C costs only the pair that was running.
fn run_pairs(plan: &ReplayPlan, path: &Path, pairs: &mut Vec<Pair>) -> Result<()> {
    for number in 1..=plan.pairs {
        pairs.push(Pair::run(plan, number, |side, question| {
            warn(&format!(
                "pair {number} of {}, {side}: question {question} of {}\n",
                plan.pairs,
                plan.questions.len()
            ));
        })?);
        let content = json::write::pretty(&SavedResults::new(plan, pairs))?;
        os::write_atomically(path, content)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// A file that does not exist yet and can be written, which is checked before any token is spent.
fn results_path(args: &Args) -> Result<PathBuf> {
    let path = match &args.out {
        Some(path) => path.clone(),
        None => {
            let stem = args.plan.file_stem().unwrap_or_default().to_string_lossy();
            let mut numbered = (1..u32::MAX)
                .map(|number| args.plan.with_file_name(format!("{stem}-{number}.json")));
            numbered.find(|path| !path.exists()).unwrap_or_default()
        }
    };
    ensure!(!path.exists(), "{} exists already", path.display());
    let absolute = std::path::absolute(&path)?;
    NamedTempFile::new_in(absolute.parent().unwrap_or(&absolute))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}
