//! `xptally config`.

use anyhow::{Result, ensure};
use serde_json::json;

use super::common::failure::{WrongCall, wrong_call};
use super::common::output::Output;
use super::common::setup::set_up;
use super::statusline;
use crate::config::home::Home;
use crate::config::{self, Config};
use crate::view;

/// A change to one of these shows in the badge.
const BADGE_KEYS: [&str; 3] = ["preset", "segments", "style"];

#[derive(clap::Args)]
pub struct Args {
    /// Only this setting
    key: Option<String>,
    /// Its new value; a list goes as in level,xp,ctx
    #[arg(allow_negative_numbers = true)]
    value: Vec<String>,
    /// Go back to its default
    #[arg(long, requires = "key", conflicts_with = "value")]
    unset: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let key = args.key.as_deref();
    let name = key.and_then(|key| key.split('.').next());
    if let Some(name) = name {
        let names = view::config::KEYS.map(|(name, _)| name);
        let unknown = format!("there is no key `{name}`; there are {}", names.join(", "));
        ensure!(names.contains(&name), WrongCall(unknown));
    }
    let changed = key.filter(|_| args.unset || !args.value.is_empty());
    if let Some(key) = changed {
        let value = (!args.unset).then(|| config::parse_value(key, &args.value.join(" ")));
        let refused =
            |error: anyhow::Error| wrong_call(error.context(format!("{key} stays as it was")));
        config::set(
            &Home::from_env()?.config,
            key,
            value.transpose().map_err(refused)?,
        )?;
    }

    let (home, config) = set_up(out)?;
    let mut values = values(&config)?;
    if let Some(name) = name {
        values = json!({ name: values[name] });
    }
    if args.json {
        return out.json(&json!({ "path": home.config, "values": values }));
    }
    let path = home.config.display();
    let opening = match changed {
        Some(_) if home.config.exists() => format!("Saved in {path}."),
        None if home.config.exists() => {
            format!("From {path}. Change one with `xptally config KEY VALUE`.")
        }
        _ => format!(
            "There is no {path} yet, so these are the defaults. Change one with `xptally config KEY VALUE`."
        ),
    };
    out.show(view::config::document(&opening, &values, &config))?;
    if name == Some("preset") && config.is_set("segments") {
        out.say("`segments` wins over a preset, until `xptally config segments --unset`.")?;
    }
    if name.is_none_or(|name| BADGE_KEYS.contains(&name)) {
        let badge = statusline::preview(&config, out.style);
        out.write(format!("\nThe badge, with made-up figures:\n{badge}\n"))?;
    }
    Ok(())
}

/// The segments are those that the badge shows, and the two tables are given in short.
fn values(config: &Config) -> Result<serde_json::Value> {
    let mut values = serde_json::to_value(config)?;
    let budgets = config.budget.0.iter();
    values["budget"] = budgets
        .map(|budget| format!("{} = {}", budget.span, budget.to_toml()))
        .collect();
    values["segments"] = json!(config.segments());
    values["prices"] = config.prices.keys().cloned().collect();
    Ok(values)
}
