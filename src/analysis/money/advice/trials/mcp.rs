//! `unused_mcp`: leave out the tools of servers that every session loads and none calls.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::json;

use super::history::SESSIONS_THAT_SHOW_NO_USE;
use super::item::Signs;
use super::setup::wanted;
use super::{AdviceItem, History, Trial};
use crate::analysis::money::BUILT_IN_TOOLS;
use crate::analysis::query::estimated_tokens;
use crate::claude::edit::Edit;
use crate::ledger::SessionId;
use crate::model::number::{counted, short};
use crate::model::session::Startup;

const ID: &str = "unused_mcp";
/// A rule that denies a whole server takes its tools out of every request, wherever the server is configured.
const KEYS: [&str; 2] = ["permissions", "deny"];
const PREFIX: &str = "mcp__";
/// How the names of the servers begin that come with the client or its apps.
const BUILT_IN: [&str; 5] = ["claude-", "Claude_", "ccd_", "computer-use", "cowork"];

pub struct UnusedServers;

impl Trial for UnusedServers {
    fn items(self: Box<Self>, history: &History) -> Result<Vec<AdviceItem>> {
        let startup = |id: &SessionId| Some((*id, history.entry(*id)?.known.startup.as_ref()?));
        let startups: BTreeMap<_, _> = history.sessions.keys().filter_map(startup).collect();
        let unused = unused(&startups, history)?;
        let rule = |server: &&str| wanted(&KEYS, json!([format!("{PREFIX}{server}")]));
        let setting = history
            .setup
            .setting_in(None, unused.iter().map(rule).collect());

        let servers = servers_of(setting.subject());
        let is_among = |server: &str| servers.iter().any(|one| one == server);
        let sessions = history.sessions.values();
        let saved = sessions.map(|it| it.cost_of(|part| part.mcp_server().is_some_and(is_among)));
        let sizes = startups.values().map(|it| bytes_of(&servers, it));
        Ok(vec![AdviceItem {
            id: ID,
            title: format!(
                "Switch off {}",
                counted(servers.len() as i64, "unused MCP server")
            ),
            name: "fewer MCP servers".into(),
            evidence: format!(
                "Never called in {SESSIONS_THAT_SHOW_NO_USE} or more sessions: {}, with up to ≈{} tokens in each.",
                servers.join(", "),
                short(estimated_tokens(sizes.clone().max().unwrap_or(0)))
            ),
            assumes: "that you will not need those tools".into(),
            made: "Unused MCP servers off".into(),
            saving: (!servers.is_empty()).then(|| history.saving([saved.sum(); 2])),
            signs: signs(&startups, history),
            baseline: json!(sizes.sum::<i64>() as f64 / startups.len() as f64),
            setting: Some(setting),
            ..AdviceItem::default()
        }])
    }
}

/// Those that were long loaded and never called, in all the history. One that has been removed is left out.
fn unused<'a>(
    startups: &BTreeMap<SessionId, &'a Startup>,
    history: &History,
) -> Result<BTreeSet<&'a str>> {
    let servers = startups.values().flat_map(|it| it.mcp_bytes.keys());
    let mut servers = BTreeSet::from_iter(servers.map(|server| &**server));
    servers.retain(|&server| {
        let lacks_it =
            |(id, it): (&SessionId, &&Startup)| (*id, !it.mcp_bytes.contains_key(server));
        let gone: Signs = startups.iter().map(lacks_it).collect();
        let loaded = gone.0.iter().filter(|(_, sign)| !sign.shows);
        let rules = history.setup.value(&KEYS).and_then(|(it, _)| it.as_array());
        let is_denied = rules.is_some_and(|it| it.contains(&json!(format!("{PREFIX}{server}"))));
        server != "ide"
            && !BUILT_IN.iter().any(|start| server.starts_with(start))
            && history.is_long_enough(loaded.map(|(id, _)| *id))
            && (is_denied || !history.shows(&gone, 0))
    });
    if !servers.is_empty() {
        let called = history.query.context.ledger.tool_names()?;
        servers.retain(|server| {
            let prefix = format!("{PREFIX}{server}__");
            !called.iter().any(|tool| tool.starts_with(&prefix))
        });
    }
    Ok(servers)
}

/// A byte of the servers' tools would have cost a session what a byte of its built-in tools did.
fn signs(startups: &BTreeMap<SessionId, &Startup>, history: &History) -> Signs {
    let mut signs = Signs::default();
    let Some(change) = history.change(ID) else {
        return signs;
    };
    let (servers, mean_bytes) = (servers_of(&change.edits), change.baseline.as_f64());
    for (id, startup) in startups {
        let tools =
            history.sessions[id].cost_of(|part| part.name.as_deref() == Some(BUILT_IN_TOOLS));
        let share = mean_bytes.unwrap_or(0.0) / startup.builtin_tool_bytes.max(1) as f64;
        signs.see(*id, bytes_of(&servers, startup) == 0, [tools * share; 2]);
    }
    signs
}

fn servers_of(edits: &[Edit]) -> Vec<String> {
    let rules = edits.iter().filter_map(|edit| edit.value[0].as_str());
    let servers = rules.filter_map(|rule| rule.strip_prefix(PREFIX));
    servers.map(String::from).collect()
}

fn bytes_of(servers: &[String], startup: &Startup) -> i64 {
    let sizes = servers.iter().filter_map(|it| startup.mcp_bytes.get(&**it));
    sizes.sum()
}
