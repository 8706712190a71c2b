//! `xptally page`.

use anyhow::{Result, bail};

use super::common::output::Output;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &mut Output) -> Result<()> {
    bail!("`page` is not built yet")
}
