//! What most commands begin with.

use anyhow::Result;

use super::output::Output;
use crate::config::Config;
use crate::config::home::Home;

/// Our folder and the configuration, which from here on styles the output.
pub fn set_up(out: &mut Output) -> Result<(Home, Config)> {
    let home = Home::from_env()?;
    let config = Config::load(&home.config)?;
    out.style.ascii = config.style == crate::config::Charset::Ascii;
    for fault in &config.faults {
        out.warn(&format!("ignored in {}: {fault}", home.config.display()))?;
    }
    Ok((home, config))
}
