//! What is kept of how requests were routed, billed and begun.

use super::{assert_fields, rows};
use crate::support::*;

fn route(credential: &str) -> Record {
    Record(json!({"type": "api-request-route", "credential": credential, "sessionId": "s1"}))
}

/// The rows must also survive an import.
fn field_of_each(sandbox: &Sandbox, kind: &str, field: &str) -> Value {
    let (found, other) = (rows(sandbox, kind), Sandbox::new());
    run(other.command(&["import", "-"]), sandbox.export()).exits(0);
    assert_eq!(rows(&other, kind), found);
    found.iter().map(|row| row[field].clone()).collect()
}

#[test]
fn a_bedrock_region_is_kept_without_the_account() {
    let arn =
        "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-opus-4-6-v1";
    let usage = json!({arn: {"inputTokens": 10, "costUSD": 0.5}});
    let plain = reply("a", 5).usage("inference_geo", "not_available");
    let sandbox = Sandbox::with(&[
        plain.clone(),
        plain.with("requestedModel", arn),
        reply("b", 5).with("requestedModel", "claude-opus-4-6"),
        meter("s1", 1, [0; 4], 0.5).with("modelUsage", usage),
    ]);
    assert_eq!(
        field_of_each(&sandbox, "reply", "inference_geo"),
        json!(["bedrock/eu", null])
    );
    assert_lacks(&sandbox.export(), "123456789012");
}

#[test]
fn overage_is_extra_and_a_token_is_a_gateway() {
    let asking = |id, lifetime| reply(id, 5).with("promptCacheRequested", lifetime);
    let sandbox = Sandbox::with(&[route("login"), asking("a", "5m"), asking("b", "1h")]);
    sandbox.backfill();
    sandbox.add(
        "s1",
        &[
            asking("c", "5m"),
            asking("d", "1h"),
            route("token"),
            asking("e", "5m"),
        ],
    );
    assert_eq!(
        field_of_each(&sandbox, "reply", "billing"),
        json!([
            "subscription",
            "subscription",
            "extra",
            "subscription",
            "gateway"
        ])
    );
    assert_eq!(field_of_each(&sandbox, "session", "gateway"), json!([true]));
}

#[test]
fn a_fork_or_a_branch_knows_the_last_reply_that_it_copied() {
    let (first, second) = (reply("a", 5), reply("b", 5).at("2026-11-03T10:01:00Z"));
    let sandbox = Sandbox::with(&[first.clone(), second.clone()]);
    let branched = first
        .clone()
        .session("s2")
        .with("forkedFrom.sessionId", "s1");
    sandbox.add("s2", &[branched, reply("c", 5).session("s2")]);
    sandbox.add(
        "s3",
        &[first, second].map(|copy| copy.session("s3").with("requestSessionId", "s1")),
    );
    assert_eq!(
        field_of_each(&sandbox, "session", "forked_from"),
        json!([null, "s1", "s1"])
    );
    let sessions = rows(&sandbox, "session");
    assert_fields(&sessions[1], json!({"fork": false, "fork_reply": "a"}));
    assert_fields(
        &sessions[2],
        json!({"fork": true, "fork_reply": "b", "fork_time": "2026-11-03T10:01:00Z"}),
    );
}

#[test]
fn the_last_server_that_has_room_keeps_all_its_tools() {
    let servers = (10..59).flat_map(|number| [number; 2]);
    let tools = servers.map(|number| json!({"name": format!("mcp__s{number}__a")}));
    let shape = json!({"tools": Vec::from_iter(tools)});
    let sandbox = Sandbox::with(&[
        Record::new("api-request-shape", "shape").with("shape", shape),
        reply("a", 5),
    ]);
    let startup = &field_of_each(&sandbox, "session", "startup")[0];
    assert_eq!(startup["mcp_bytes"]["s57"], 44);
    assert_eq!(startup["builtin_tool_bytes"], 44);
}

#[test]
fn a_session_keeps_its_largest_start_and_its_meters_costs() {
    let shape = |tools: Value| {
        let system = json!([{"type": "text", "text": "one\n"}, {"type": "text", "text": "two"}]);
        Record::new("api-request-shape", "shape")
            .with("shape", json!({"system": system, "tools": tools}))
    };
    let tools = json!([{"name": "Bash"}, {"name": "mcp__toy__a"}, {"name": "mcp__toy__b"},
                       {"name": "mcp__lazy__a", "defer_loading": true}]);
    let reading = |input, usd: f64| {
        meter("s1", 1, [input, 2, 3, 4], usd)
            .with("modelUsage.claude-opus-4-6.costUSD", usd)
            .with("hasUnknownModelCost", false)
    };
    let sandbox = Sandbox::with(&[
        shape(tools),
        shape(json!([])),
        reply("a", 5),
        reading(9, 0.25),
        reading(1, 0.1),
    ]);
    sandbox.add(
        "s1/subagents/agent-x",
        &[shape(json!([{"name": "x".repeat(999)}]))],
    );
    assert_eq!(
        field_of_each(&sandbox, "session", "startup"),
        json!([{"system_bytes": 7, "builtin_tool_bytes": 15, "mcp_bytes": {"toy": 44}}])
    );
    let costs = &rows(&sandbox, "session")[0]["meter_costs"];
    assert_eq!(costs["guessed"], false);
    assert_fields(
        &costs["models"][0],
        json!({"model": "claude-opus-4-6", "input_tokens": 9, "nano_usd": 250_000_000}),
    );
}

#[test]
fn a_branch_of_a_branch_takes_nothing_from_its_ancestors_in_any_order() {
    let chain = ["z", "y", "x", "w"];
    let own = |index: usize| reply(chain[index], 5).at(&format!("2026-11-03T10:0{index}:00Z"));
    for order in [[0, 1, 2, 3], [3, 2, 1, 0], [3, 0, 2, 1]] {
        let sandbox = Sandbox::new();
        for index in order {
            let copies = (0..index)
                .map(|earlier| own(earlier).with("forkedFrom.sessionId", chain[index - 1]));
            let records = copies
                .chain([own(index)])
                .map(|record| record.session(chain[index]));
            sandbox.add(chain[index], &Vec::from_iter(records));
            sandbox.backfill();
        }
        assert_eq!(
            field_of_each(&sandbox, "reply", "session"),
            json!(["w", "x", "y", "z"])
        );
    }
}
