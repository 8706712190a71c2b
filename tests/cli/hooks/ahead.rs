//! What hooks say before the money is spent.

use super::filled;
use crate::support::*;

#[test]
fn resuming_a_cold_session_says_what_its_next_prompt_costs() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    append(&sandbox.own("catch-up.stamp"), "x");
    let resume = |is_expired: bool, tokens: i64| {
        let mut payload = sandbox.payload("session-start", "s1");
        payload["context_tokens"] = json!(tokens);
        payload["prompt_cache_likely_expired"] = json!(is_expired);
        payload["estimated_cache_write_usd"] = json!(9.99);
        sandbox.hook_for(&payload)
    };
    assert_has(
        &resume(true, 245_000),
        "\nCache cold: the next prompt writes 245k of context again, ≈$1.53",
    );
    assert_lacks(&resume(false, 245_000), "cold");
    assert_lacks(&resume(true, 79_000), "cold");
    sandbox.configure("greeting = 'level-up'");
    assert_eq!(resume(true, 245_000), "");
}

#[test]
fn a_long_context_is_priced_once_in_a_session() {
    let sandbox = Sandbox::with(&[filled("first", 20_000)]);
    let turn = |records: &[Record]| {
        sandbox.add("s1", records);
        sandbox.hook("stop")
    };
    assert_lacks(&turn(&[filled("a", 200_000)]), "re-reads");
    sandbox.configure("summary = 'level-up'");
    assert_lacks(&turn(&[filled("b", 240_000)]), "re-reads");
    sandbox.configure("");
    // Compacting costs $0.443, and each reply after it reads 48k and saves $0.0985.
    assert_has(
        &turn(&[filled("c", 245_000)]),
        "\nEach reply re-reads 245k for ≈$0.12; /compact pays off after ≈5 replies",
    );
    assert_lacks(&turn(&[filled("d", 300_000)]), "re-reads");
    assert_lacks(
        &turn(&[compaction("k", 300_000, 6000), filled("e", 250_000)]),
        "re-reads",
    );
}

#[test]
fn a_long_context_that_costs_little_or_has_no_price_is_not_worth_a_word() {
    for model in ["cheap", "mystery"] {
        let sandbox = Sandbox::with(&[filled("a", 245_000).model(model)]);
        sandbox.configure("[prices.cheap]\ninput = 0.1\noutput = 0.4");
        assert_lacks(&sandbox.hook("stop"), "re-reads");
    }
}

#[test]
fn the_greeting_mentions_advice_worth_a_tenth_once_a_week() {
    let greetings = |context: fn(i64) -> i64| {
        let sandbox = Sandbox::new();
        for session in ["a", "b", "c", "d", "e", "f"] {
            let replies = (0..60).map(|n| {
                let reply = filled(&format!("{session}{n}"), context(n)).session(session);
                reply.at(&format!("2026-11-03T10:{n:02}:00Z"))
            });
            sandbox.add(session, &Vec::from_iter(replies));
        }
        ["04", "04", "10", "12"].map(|day| {
            sandbox.set_clock(format!("2026-11-{day}T12:00:00Z"));
            sandbox.run(&["background"]).exits(0);
            let greeting = sandbox.hook("session-start");
            greeting.contains("% of the last 30 days: /xptally:advise")
        })
    };
    assert_eq!(
        greetings(|n| 20_000 + 60_000 * n.min(7)),
        [true, false, false, true]
    );
    assert_eq!(greetings(|_| 20_000), [false; 4]);
}
