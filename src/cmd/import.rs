//! `xptally import`.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::common::failure::{WrongCall, wrong_call};
use super::common::output::Output;
use super::common::setup::set_up;
use crate::ledger::{Ledger, Timeout};
use crate::model::level::Level;
use crate::sync::exchange::{self, Contents, Origin};
use crate::view::{self, sync::Imported};

/// With this many rows, an import into a nearly empty ledger builds a new one.
const WORTH_A_NEW_LEDGER: i64 = 20_000;

#[derive(clap::Args)]
pub struct Args {
    /// An export, or - for stdin
    file: PathBuf,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let from_stdin = args.file.as_os_str() == "-";
    let name = if from_stdin {
        "stdin".into()
    } else {
        args.file.to_string_lossy()
    };
    ensure!(
        from_stdin || !args.file.is_dir(),
        WrongCall(format!(
            "{name} is a folder, and import takes one export; `xptally sync` takes a shared folder, \
             and `xptally backfill` a folder of transcripts"
        ))
    );
    let mut input: Box<dyn Read> = if from_stdin {
        Box::new(io::stdin())
    } else {
        Box::new(
            File::open(&args.file)
                .with_context(|| format!("cannot read {name}"))
                .map_err(wrong_call)?,
        )
    };
    // A copy of our own can be read twice, and cannot change between the check and the merge.
    let mut copy = home
        .create()
        .and_then(|()| tempfile::tempfile_in(&home.dir))
        .with_context(|| format!("cannot write in {}", home.dir.display()))?;
    io::copy(&mut input, &mut copy)
        .with_context(|| format!("cannot copy {name} to {}", home.dir.display()))?;
    copy.rewind()?;
    let Contents { rows, titles } = exchange::check(BufReader::new(&copy))
        .with_context(|| format!("nothing was imported from {name}"))?;

    let mut ledger = Ledger::open(&home, Timeout::Command)?;
    let origin = Origin::Import(config.titles_to_keep());
    let merge = |ledger: &mut Ledger| {
        (&copy).rewind()?;
        exchange::import(ledger, [BufReader::new(&copy)], origin)
    };
    let is_first_load = rows >= WORTH_A_NEW_LEDGER && ledger.is_nearly_empty()?;
    let loaded = if is_first_load {
        ledger.load_beside(merge)?
    } else {
        None
    };
    let stored = loaded.map_or_else(|| merge(&mut ledger), |(_, gained)| Ok(gained))?;
    // No log on this machine can bring these back. An import that changed nothing may be the second
    // try of one whose backup failed.
    ledger.back_up()?;
    let level = Level::at(ledger.read(|reader| reader.lifetime())?.xp());
    let has_forgotten = ledger.read(|reader| reader.has_marks())?;
    ledger.close();
    out.show(view::sync::imported(&Imported {
        rows,
        stored,
        titles_left_out: if config.keep_titles == Some(true) {
            0
        } else {
            titles
        },
        has_forgotten,
        level,
    }))
}
