//! Where a model's price comes from, and what screens say of it.

use crate::support::*;

/// A reply of 100,000 tokens of input and 20,000 of output.
fn request(id: &str, model: &str) -> Record {
    let usage = json!({"input_tokens": 100_000, "output_tokens": 20_000});
    reply(id, 0).with("message.usage", usage).model(model)
}

fn cost(sandbox: &Sandbox) -> Value {
    sandbox.json(&["report"])["cost_usd"].take()
}

/// A session of one reply of `claude-opus-9`, which the client charges $8, $40 and $0.80 for a read.
fn add_metered(sandbox: &Sandbox, id: &str, [input, output, read]: [i64; 3], guessed: bool) {
    let usd = (input as f64 * 8.0 + output as f64 * 40.0 + read as f64 * 0.8) / 1e6;
    let usage =
        json!({"input_tokens": input, "output_tokens": output, "cache_read_input_tokens": read});
    let record = reply(id, 0)
        .with("message.usage", usage)
        .model("claude-opus-9");
    let reading = json!({"claude-opus-9[1m]": {"inputTokens": input, "outputTokens": output,
                         "cacheReadInputTokens": read, "cacheCreationInputTokens": 0, "costUSD": usd}});
    let meter = meter(id, output, [0; 4], usd)
        .with("modelUsage", reading)
        .with("hasUnknownModelCost", guessed);
    sandbox.add(id, &[record.session(id), meter]);
}

#[test]
fn a_new_model_is_priced_like_the_newest_of_its_family_and_marked() {
    let sandbox = Sandbox::with(&[request("a", "claude-opus-9"), request("b", "claude-opus-5")]);
    let report = sandbox.json(&["report"]);
    assert_eq!(report["cost_usd"], 1.8);
    assert_eq!(report["other_prices"], json!({"claude-opus-9": "family"}));
    let text = sandbox.text(&["report", "--by", "model"]);
    for part in [
        "≈$0.80",
        " $1.00",
        "≈$1.80",
        "claude-opus-9 is priced like claude-opus-5-6",
    ] {
        assert_has(&text, part);
    }
}

#[test]
fn the_clients_meter_gives_a_new_models_rates_unless_it_guessed() {
    let sandbox = Sandbox::new();
    add_metered(&sandbox, "guess", [100_000, 10_000, 0], true);
    assert_eq!(cost(&sandbox), 0.6);

    add_metered(&sandbox, "a", [1_000, 5_000, 2_000_000], false);
    add_metered(&sandbox, "b", [50_000, 20_000, 100_000], false);
    let report = sandbox.json(&["report", "--by", "session", "--sort", "key"]);
    let costs = report["rows"].as_array().unwrap().iter();
    let costs: Value = costs.map(|row| row["cost_usd"].clone()).collect();
    assert_eq!(costs, json!([1.808, 1.28, 1.2]));
    assert_eq!(report["unlogged_cost_usd"], 0.0);
    let text = sandbox.text(&["report"]);
    assert_has(&text, "claude-opus-9 is priced as Claude Code prices it");
    assert_lacks(&text, "≈");
}

#[test]
fn the_lines_that_a_report_offers_give_a_model_its_price() {
    let arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/x1";
    let sandbox = Sandbox::with(&[request("a", arn)]);
    for format in ["--json", "--csv", "--top=0"] {
        let text = sandbox.text(&["report", "--by", "model", format]);
        assert_has(&text, "application-inference-profile/x1");
        assert_lacks(&text, "123456789012");
    }
    let text = sandbox.text(&["report"]);
    sandbox.configure(&text[text.find("[prices.").unwrap()..]);
    assert_has(&sandbox.text(&["report"]), "$1.00 at your prices");

    sandbox.configure("[prices.x]\nlike = \"claude-opus-55\"");
    assert_has(&sandbox.run(&["report"]).stderr, "must name a listed model");
}

#[test]
fn a_region_and_a_fast_suffix_cost_more() {
    for (model, requested, usd) in [
        ("claude-sonnet-4-6", "eu.anthropic.claude-sonnet-4-6", 0.66),
        (
            "claude-sonnet-4-6",
            "us-gov.anthropic.claude-sonnet-4-6",
            0.72,
        ),
        (
            "claude-sonnet-4-6",
            "global.anthropic.claude-sonnet-4-6",
            0.6,
        ),
        ("claude-sonnet-4", "eu.anthropic.claude-sonnet-4", 0.6),
        ("anthropic/claude-opus-5-fast", "", 2.0),
    ] {
        let record = request("msg_bdrk_1", model).with("requestedModel", requested);
        assert_eq!(cost(&Sandbox::with(&[record])), usd, "{model} {requested}");
    }
}

#[test]
fn an_own_price_holds_however_the_id_is_written_and_scales_what_it_leaves_out() {
    let regional =
        request("msg_bdrk_1", "claude-opus-5").with("requestedModel", "eu.anthropic.claude-opus-5");
    let fast = request("a", "claude-opus-5-fast");
    let cached = request("a", "claude-opus-5").usage("cache_read_input_tokens", 1_000_000);
    let long = request("a", "claude-sonnet-4-5").usage("input_tokens", 1_000_000);
    for (record, name, usd) in [
        (request("a", "z-ai/glm-5.2-20260616"), "z-ai/glm-5.2", 0.2),
        (request("a", "openai/gpt-6"), "gpt-6", 0.2),
        (regional.clone(), "claude-opus-5", 0.22),
        (regional, "eu.anthropic.claude-opus-5", 0.2),
        (fast.clone(), "claude-opus-5", 0.4),
        (fast, "claude-opus-5-fast", 0.2),
        (cached.clone(), "claude-opus-5", 0.3),
        (cached, "claude-opus-5-fast", 1.5),
        (long, "claude-sonnet-4-5", 2.15),
    ] {
        let sandbox = Sandbox::with(&[record]);
        sandbox.configure(&format!("[prices.\"{name}\"]\ninput = 1\noutput = 5"));
        assert_eq!(cost(&sandbox), usd, "{name}");
    }
}

#[test]
fn a_partial_cost_is_never_compared_with_a_whole_one() {
    let on = |day: i64, id: &str, model| {
        request(&format!("{id}{day}"), model).at(&format!("2026-11-0{day}T10:00:00Z"))
    };
    let mut records = Vec::from_iter((1..=7).map(|day| on(day, "a", "claude-opus-5")));
    records.extend(["b", "c"].map(|id| on(6, id, "local-llama")));
    let sandbox = Sandbox::with(&records);
    sandbox.set_clock("2026-11-20T10:00:00Z");
    let text = |day| sandbox.text(&["report", day]);
    assert_has(&text("2026-11-05"), "about your usual $1.00");
    assert_has(&text("2026-11-06"), "3× your usual 120k XP");
    assert_has(&text("2026-11-07"), "about your usual 120k XP");
}
