//! The `cold` segment, and the context's figure after a compaction.

use crate::support::*;

fn badge(sandbox: &Sandbox, cache: Value) -> String {
    sandbox.set_clock("2026-11-03T10:00:00Z");
    let mut payload = sandbox.payload("statusline", "s1");
    payload["model"]["id"] = json!("claude-opus-4-6");
    payload["prompt_cache"] = cache;
    super::badge_with(sandbox, &payload, &["--segments", "cold"], ("TZ", "UTC"))
}

fn cache(ttl: &str, expires: &str, tokens: i64) -> Value {
    json!({"ttl": ttl, "expires_at": format!("2026-11-03T{expires}:00Z"), "recache_tokens_if_cold": tokens})
}

#[test]
fn it_speaks_in_the_caches_last_minutes_and_after_them_from_50_cents() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    for (ttl, expires, tokens, said) in [
        ("5m", "10:03", 245_000, ""),
        (
            "5m",
            "10:02",
            245_000,
            "cache cold in 2m, then next prompt ≈$1.53",
        ),
        ("5m", "09:59", 245_000, "cache cold: next prompt ≈$1.53"),
        ("1h", "10:06", 245_000, ""),
        (
            "1h",
            "10:05",
            245_000,
            "cache cold in 5m, then next prompt ≈$2.45",
        ),
        ("5m", "09:59", 79_000, ""),
        ("5m", "09:59", 81_000, "cache cold: next prompt ≈$0.51"),
    ] {
        assert_eq!(
            badge(&sandbox, cache(ttl, expires, tokens)).trim_end(),
            said
        );
    }
}

#[test]
fn it_is_shortened_before_a_limit_is_left_out() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.set_clock("2026-11-03T10:00:00Z");
    let mut payload = sandbox.payload("statusline", "s1");
    payload["model"]["id"] = json!("claude-opus-4-6");
    payload["prompt_cache"] = cache("5m", "10:02", 245_000);
    payload["rate_limits"] = json!({
        "five_hour": {"used_percentage": 62, "resets_at": "2026-11-03T12:10:00Z"},
        "seven_day": {"used_percentage": 78, "resets_at": "2026-11-06T11:00:00Z"},
    });
    for (columns, line) in [
        (
            "90",
            "⚔ Lv 1 │ ctx 0% │ <$0.01 │ 5h 62% │ 7d 78% │ cache cold in 2m, then next prompt ≈$1.53\n",
        ),
        (
            "89",
            "⚔ Lv 1 │ ctx 0% │ <$0.01 │ 5h 62% │ 7d 78% │ cold in 2m ≈$1.53\n",
        ),
    ] {
        assert_eq!(
            super::badge_with(&sandbox, &payload, &[], ("COLUMNS", columns)),
            line
        );
    }
}

#[test]
fn it_is_silent_while_claude_works_and_after_a_compaction() {
    for last in [prompt("u", "go"), compaction("k", 245_000, 6000)] {
        let sandbox = Sandbox::with(&[reply("a", 5), last]);
        assert_eq!(badge(&sandbox, cache("5m", "09:59", 245_000)), "\n");
    }
}

#[test]
fn after_a_compaction_the_context_is_the_transcripts_until_the_next_reply() {
    let sandbox = Sandbox::with(&[reply("a", 5), compaction("k", 170_000, 6000)]);
    let mut payload = sandbox.payload("statusline", "s1");
    payload["context_window"] = json!({"context_window_size": 200_000, "used_percentage": 85,
                                       "current_usage": {"input_tokens": 170_000}});
    assert_has(&sandbox.badge_for(&payload), "ctx 3% │");
    sandbox.add("s1", &[reply("b", 5)]);
    assert_has(&sandbox.badge_for(&payload), "ctx 85%! │");
}
