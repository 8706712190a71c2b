//! An organisation's lists of the marketplaces that may and may not be used.

use regex_lite::Regex;
use serde_json::Value;

use super::layers::Layers;
use super::settings::{ALLOWED_MARKETPLACES, Settings};

const BLOCKED_MARKETPLACES: &str = "blockedMarketplaces";

/// The key and the managed file that block this plugin's marketplace, or do not allow it. An entry
/// that only the client can judge is taken to be in the plugin's favour.
pub fn forbids<'a>(layers: &'a Layers, plugin: &str) -> Option<(&'static str, &'a Settings)> {
    let (_, name) = plugin.split_once('@')?;
    let mut sources = layers
        .all()
        .map(|settings| settings.marketplace_source(name));
    let source = sources.rfind(|source| !source.is_null())?;
    let list = |key| {
        let policy = layers.managed_winner(key)?;
        Some((policy, policy.get(key).as_array()?.iter()))
    };
    if let Some((policy, mut blocked)) = list(BLOCKED_MARKETPLACES)
        && blocked.any(|entry| covers(entry, source) == Some(true))
    {
        return Some((BLOCKED_MARKETPLACES, policy));
    }
    let (policy, mut allowed) = list(ALLOWED_MARKETPLACES)?;
    allowed
        .all(|entry| covers(entry, source) == Some(false))
        .then(|| (policy.name_of(ALLOWED_MARKETPLACES), policy))
}

/// None for a pattern that only JavaScript reads, such as one that looks ahead.
fn covers(entry: &Value, source: &Value) -> Option<bool> {
    let is_local = source["source"] == "directory" || source["source"] == "file";
    let (pattern, subject) = match entry["source"].as_str() {
        Some(key @ "pathPattern") => (&entry[key], source["path"].as_str().filter(|_| is_local)),
        Some(key @ "hostPattern") => (&entry[key], host(source)),
        _ => return Some(entry == source),
    };
    let Some(subject) = subject else {
        return Some(false);
    };
    Some(Regex::new(pattern.as_str()?).ok()?.is_match(subject))
}

/// Of `https://user@host:port/path`, and of git's `user@host:path`.
fn host(source: &Value) -> Option<&str> {
    if source["source"] == "github" {
        return Some("github.com");
    }
    let url = source["url"].as_str()?;
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = address.split('/').next()?;
    authority.rsplit('@').next()?.split(':').next()
}
