//! `xptally` and `xptally card`: the profile card.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::common::backfill_first::BackfillFirst;
use super::common::failure::wrong_call;
use super::common::output::Output;
use super::common::setup::set_up;
use super::common::span::Times;
use crate::analysis::game::profile::Profile;
use crate::analysis::game::{earlier, review};
use crate::analysis::query::{Filter, Query};
use crate::model::calendar::{self, Calendar};
use crate::os;
use crate::view;

const WIDEST: usize = 80;
/// How far into an SVG its first element may lie, after a declaration and comments.
const SVG_PREAMBLE: u64 = 4096;

#[derive(Default, clap::Args)]
pub struct Args {
    #[command(flatten)]
    times: Times,
    /// Leave out paths, projects and dollars
    #[arg(long)]
    private: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Draw a picture, which is always private, into this .svg file; `-` prints it
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    pub sync: BackfillFirst,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let mut profile = profile(&args.sync, &args.times, out)?;
    if args.private || args.svg.is_some() {
        profile = profile.into_private();
    }
    let picture = || view::card::svg::render(&profile).into_string() + "\n";
    match &args.svg {
        Some(path) if path == Path::new("-") => out.write(picture()),
        Some(path) => {
            check_picture_file(path).map_err(wrong_call)?;
            fs::write(path, picture())
                .with_context(|| format!("cannot write {}", path.display()))?;
            out.say(format!("Wrote {}.", path.display()))
        }
        None if args.json => out.json(&view::card::json::of(&profile)),
        None => {
            out.style.width = out.style.width.min(WIDEST);
            out.show(view::card::document(&profile))
        }
    }
}

/// A picture gets a name that says what it is, and replaces nothing but another picture.
fn check_picture_file(path: &Path) -> Result<()> {
    let name = path.display();
    ensure!(
        path.extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("svg")),
        "the picture is an SVG, so its name must end in .svg, unlike {name}"
    );
    if !path.exists() {
        return Ok(());
    }
    let start =
        os::read_start(path, SVG_PREAMBLE).with_context(|| format!("cannot read {name}"))?;
    ensure!(
        start.is_empty() || String::from_utf8_lossy(&start).contains("<svg"),
        "{name} exists and is not an SVG; choose another name"
    );
    Ok(())
}

fn profile(sync: &BackfillFirst, times: &Times, out: &mut Output) -> Result<Profile> {
    let (home, config) = set_up(out)?;
    let now = calendar::now();
    let calendar = Calendar::new(None, now);
    let span = times.window(&calendar)?;
    if span.from.is_some_and(|from| from > now) {
        return Err(wrong_call(anyhow!("--since is after today")));
    }
    sync.open(&home, &config, |ledger| {
        // The card is still right on a ledger that cannot be written, and the next backfill tries again.
        if sync.syncs() {
            let _ = earlier::remember(ledger, &calendar);
        }
        let profile = ledger.read(|reader| {
            let query = Query::of(reader, &home, &config, &calendar, &Filter::default())?;
            Profile::new(query, span, config.plan_usd)
        })?;
        if sync.syncs() {
            let _ = review::note(ledger, &profile.achievements);
        }
        Ok(profile)
    })
}
