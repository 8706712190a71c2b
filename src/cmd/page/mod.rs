//! `xptally page`: writes the history as one HTML file, and opens it.

mod gather;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::common::backfill_first::BackfillFirst;
use super::common::failure::wrong_call;
use super::common::filters::Filters;
use super::common::output::{Output, progress_bar, write_private};
use super::common::setup::set_up;
use crate::analysis::game::earlier;
use crate::analysis::money;
use crate::model::calendar::{self, Calendar};
use crate::os;
use gather::Gatherer;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filters: Filters,
    /// Leave out every path, name, title and dollar figure
    #[arg(long)]
    private: bool,
    /// Write this file, and open no browser; `-` prints the page
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    sync: BackfillFirst,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let calendar = Calendar::new(None, calendar::now());
    let filter = args.filters.filter(&calendar)?;
    let when = args.filters.times.when()?;
    let page = args.sync.open(&home, &config, |ledger| {
        // The page is still right on a ledger that cannot be written.
        if args.sync.syncs() {
            let _ = earlier::remember(ledger, &calendar);
        }
        money::refill(ledger, filter.window, &mut progress_bar("Tracing the cost"))?;
        ledger.read(|ledger| {
            let gatherer = Gatherer {
                ledger,
                home: &home,
                config: &config,
                calendar: &calendar,
                filter: &filter,
                when,
                is_private: args.private,
            };
            Ok(gatherer.page()?.render())
        })
    })?;
    match &args.out {
        Some(path) if path == Path::new("-") => out.write(page),
        Some(path) => {
            check_replaceable(path).map_err(wrong_call)?;
            write_private(path, &page)?;
            out.say(format!("Wrote {}.", path.display()))
        }
        None => {
            let path = home.page(args.private);
            if let Some(folder) = path.parent().filter(|folder| !folder.exists()) {
                os::create_private_dir(folder)?;
            }
            check_replaceable(&path)?;
            write_private(&path, &page)?;
            let outcome = if has_a_desktop() && open::that_detached(&path).is_ok() {
                "Opening the page in your browser:"
            } else {
                "No browser could be opened. The page is at:"
            };
            out.say(outcome)?;
            out.say(path.display().to_string())
        }
    }
}

/// Without one, `xdg-open` would start a text browser that nobody can see.
fn has_a_desktop() -> bool {
    let signs = ["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME", "BROWSER"];
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || signs.into_iter().any(is_set)
}

/// A slip in the name must not cost a transcript or the ledger, so a page replaces only a page.
fn check_replaceable(path: &Path) -> Result<()> {
    const START: &[u8] = b"<!doctype html";
    let mut start = Vec::new();
    if let Ok((file, _)) = os::open_regular(path) {
        file.take(START.len() as u64).read_to_end(&mut start)?;
    }
    ensure!(
        start.is_empty() || start.eq_ignore_ascii_case(START),
        "{} exists and is not an HTML page; choose another name with --out",
        path.display()
    );
    Ok(())
}
