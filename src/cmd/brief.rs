//! `xptally brief`.

use std::path::PathBuf;

use anyhow::Result;

use super::common::failure::wrong_call;
use super::common::output::{Output, warn};
use super::common::setup::set_up;
use crate::context::brief;
use crate::os::text;

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    set_up(out)?;
    let briefing = brief::of(&args.dir).map_err(wrong_call)?;
    for skipped in &briefing.skipped {
        warn(&format!("xptally: skipped {}\n", text::escape(skipped)));
    }
    briefing.text.lines().try_for_each(|line| out.say(line))
}
