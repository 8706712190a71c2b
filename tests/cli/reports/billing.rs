//! Who billed a reply, where its log does not say or where a subscriber pays on top.

use crate::support::*;

/// A reply that costs $1 at standard speed.
fn dollar(id: &str) -> Record {
    let record = reply(id, 0).with("message.usage", json!({"output_tokens": 40_000}));
    record.model("claude-opus-5").session(id)
}

fn history() -> Sandbox {
    let sandbox = Sandbox::new();
    let route = |id: &str, credential| {
        Record(json!({"type": "api-request-route", "credential": credential, "sessionId": id}))
    };
    sandbox.add("old", &[dollar("old")]);
    sandbox.add("fast", &[dollar("fast").usage("speed", "fast")]);
    sandbox.add("proxy", &[route("proxy", "token"), dollar("proxy")]);
    sandbox
}

fn costs(sandbox: &Sandbox) -> Value {
    let report = sandbox.json(&["report", "--by", "billing"]);
    let rows = report["rows"].as_array().unwrap().iter();
    rows.map(|row| (row["key"].as_str().unwrap(), row["cost_usd"].clone()))
        .collect()
}

#[test]
fn unknown_replies_take_the_configs_billing_and_fast_mode_on_a_plan_is_real_money() {
    let sandbox = history();
    assert_eq!(costs(&sandbox), json!({"(unknown)": 3.0, "gateway": 1.0}));

    sandbox.configure("plan_usd = 200\nbilling = \"api\"");
    assert_eq!(costs(&sandbox), json!({"api": 3.0, "gateway": 1.0}));
    assert_lacks(&sandbox.text(&["report"]), "Extra");

    sandbox.configure("plan_usd = 200");
    assert_eq!(
        costs(&sandbox),
        json!({"extra": 2.0, "subscription": 1.0, "gateway": 1.0})
    );
    let text = sandbox.text(&["report", "2026-11"]);
    assert_has(&text, "$1.00 of use at list prices, on a $200 plan");
    assert_has(
        &text,
        "$2.00 of that is charged on top of your subscription",
    );
    assert_eq!(
        sandbox.json(&["report", "--billing", "extra"])["extra_usd"],
        2.0
    );
}

#[test]
fn the_use_of_a_plan_keeps_the_marks_of_its_cost() {
    let sandbox = Sandbox::with(&[
        dollar("a").model("claude-opus-9"),
        dollar("b").model("gpt-6"),
    ]);
    sandbox.configure("plan_usd = 200");
    assert_has(&sandbox.text(&["report", "2026-11"]), "≈$0.80+ of use");
}

#[test]
fn the_config_does_not_speak_for_another_machine() {
    let sandbox = Sandbox::with(&[dollar("mine")]);
    let other = history();
    other.backfill();
    let export = sandbox.path("export.jsonl");
    std::fs::write(&export, other.export()).unwrap();
    sandbox.text(&["import", export.to_str().unwrap()]);
    sandbox.configure("plan_usd = 200");
    assert_has(
        &sandbox.narrow(200, &["report", "2026-11"]),
        "$1.00 of use at list prices, on a $200 plan; $3.00 on other machines is of unknown billing",
    );
}
