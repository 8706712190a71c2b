//! Is xptally wired into the client in this folder, once, with a binary that exists?

mod binary;
mod client;
mod hooks;
mod plugin;

use super::finding::Finding;
use crate::config::Config;
use crate::config::home::Home;
use client::{Client, check};

pub fn examine(home: &Home) -> Vec<Finding> {
    let mut findings = match Client::here() {
        Ok(client) => of_client(&client),
        Err(error) => {
            let advice = "Mend the file, then run `xptally install`.";
            vec![check("settings").action(format!("{error:#}"), advice)]
        }
    };
    findings.extend(binary::command());
    findings.extend(config(home));
    findings
}

fn of_client(client: &Client) -> Vec<Finding> {
    let mut findings = vec![
        binary::examine(client),
        plugin::examine(client),
        hooks::status_line(client),
        hooks::examine(client),
    ];
    for error in &client.layers.errors {
        let advice = "Mend the file. Until then the findings above leave it out.";
        findings.push(check("settings").action(format!("{error:#}"), advice));
    }
    for settings in client.layers.all() {
        let path = settings.path().display();
        findings.extend(settings.hidden_aliases().map(|(name, alias)| {
            let advice =
                format!("Move the entries of `{name}` into `{alias}`, and remove `{name}`.");
            check("settings").action(
                format!("Claude Code ignores `{alias}` in {path}, which also has `{name}`"),
                client.advice_for(settings, advice),
            )
        }));
    }
    findings
}

fn config(home: &Home) -> Vec<Finding> {
    let (check, path) = (check("config"), home.config.display());
    let faults = match Config::load(&home.config) {
        Ok(config) => config.faults,
        Err(error) => {
            let advice = "Mend the file. Until then the badge and the hooks use the defaults.";
            return vec![check.action(format!("{error:#}"), advice)];
        }
    };
    if !faults.is_empty() {
        let advice = "Mend that line. Until then it is ignored, and the rest of the file applies.";
        let finding = |fault| check.action(format!("{path}: {fault}"), advice);
        faults.iter().map(finding).collect()
    } else if home.config.exists() {
        vec![check.ok(format!("{path} is valid"))]
    } else {
        vec![check.ok(format!("the defaults apply; there is no {path}"))]
    }
}
