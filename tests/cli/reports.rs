//! `xptally report` and the card.

mod adding_up;
mod billing;
mod prices;

use std::collections::BTreeMap;

use console::measure_text_width;
use insta::assert_snapshot;

use crate::support::*;

const KEYS: [&str; 7] = [
    "day", "week", "month", "project", "model", "session", "reminder",
];

pub fn history() -> Sandbox {
    let attachment = Record::new("attachment", "t").with("attachment.type", "task_reminder");
    let sandbox = Sandbox::with(&[
        prompt("u", &format!("{BLOCK} and <ip_reminder>")),
        attachment,
        reply("a", 120_000),
        compaction("k", 9000, 300),
        reply("b", 45_000)
            .at("2026-11-09T23:30:00Z")
            .with("message.stop_reason", Value::Null),
        meter("s1", 1_793_700_000_000, [500, 165_000, 200, 2000], 4.2),
    ]);
    sandbox.add(
        "s1/subagents/agent-a",
        &[reply("c", 9_000).model("claude-haiku-4-5-20251001")],
    );
    let other = |id, output| {
        reply(id, output)
            .session("s2")
            .with("cwd", "/work/日本語/site")
            .at("2026-12-01T08:00:00Z")
    };
    sandbox.add(
        "s2",
        &[other("d", 2_000_000), other("e", 700).model("local-llama")],
    );
    sandbox
}

#[test]
fn tables_and_csv() {
    let sandbox = history();
    let table = |key| {
        sandbox
            .narrow(100, &["report", "--by", key])
            .split("\n\n")
            .next()
            .unwrap()
            .to_owned()
    };
    assert_snapshot!("totals", sandbox.narrow(80, &["report"]));
    assert_snapshot!("tables", KEYS.map(table).join("\n\n"));
    assert_snapshot!(
        "csv",
        sandbox.text(&["report", "--by", "model", "--csv"]) + &sandbox.text(&["report", "--csv"])
    );
    assert_snapshot!(
        "json",
        sandbox.text(&["report", "--session", "s1", "--by", "session", "--json"])
    );
}

#[test]
fn every_table_and_the_card_fit_the_terminal() {
    let sandbox = history();
    for columns in [40, 60, 80, 200] {
        let mut texts = KEYS
            .map(|key| sandbox.narrow(columns, &["report", "--by", key]))
            .to_vec();
        texts.push(sandbox.narrow(columns, &[]));
        for text in texts {
            assert!(
                text.lines().all(|line| measure_text_width(line) <= columns),
                "{columns}:\n{text}"
            );
        }
    }
}

#[test]
fn rows_add_up_to_the_totals_which_equal_the_badge() {
    fn add(sums: &mut BTreeMap<String, i64>, name: &str, value: &Value) {
        match value.as_object() {
            Some(tags) => tags
                .iter()
                .for_each(|(tag, count)| add(sums, &format!("{name}.{tag}"), count)),
            None => *sums.entry(name.into()).or_default() += value.as_i64().unwrap(),
        }
    }
    let sandbox = history();
    for key in KEYS {
        let report = sandbox.json(&["report", "--by", key]);
        let (mut rows, mut whole) = (BTreeMap::new(), BTreeMap::new());
        for (name, value) in report["totals"].as_object().unwrap() {
            add(&mut whole, name, value);
            report["rows"]
                .as_array()
                .unwrap()
                .iter()
                .for_each(|row| add(&mut rows, name, &row[name]));
        }
        assert_eq!(rows, whole, "--by {key}");
        assert_eq!(
            (whole["xp"], &report["level"]["xp"]),
            (2_175_250, &json!(2_175_250))
        );
    }
    assert_has(&sandbox.badge(), "2.2M XP │ session +174k │ reminders 2");
}

#[test]
fn filters_pick_days_projects_and_sessions() {
    let sandbox = history();
    for (args, replies) in [
        (&["--since", "2026-11-09", "--until", "2026-11-09"][..], 1),
        (
            &[
                "--since",
                "2026-11-10",
                "--until",
                "2026-11-10",
                "--timezone",
                "+05:45",
            ],
            1,
        ),
        (&["--until", "2026-11-02", "--timezone", "-11:00"], 2),
        (&["--project", "site"], 2),
        (&["--project", "/work/app/"], 3),
        (&["--project", "wor", "--session", "s2"], 2),
        (&["--project", "app", "--session", "s2"], 0),
    ] {
        assert_eq!(
            sandbox.json(&[&["report"], args].concat())["totals"]["replies"],
            replies,
            "{args:?}"
        );
    }
    let recent =
        Sandbox::with(&[0, 1, 6, 7, 14].map(|days| reply(&days.to_string(), 5).ago(days * 86_400)));
    assert_eq!(
        ["today", "yesterday", "7d", "2w"]
            .map(|day| recent.json(&["report", "--since", day])["totals"]["replies"].take()),
        [1, 2, 3, 4]
    );
}

#[test]
fn days_are_right_across_a_change_of_daylight_saving() {
    let times = [
        "2026-11-01T03:59:59Z",
        "2026-11-01T04:00:00Z",
        "2026-11-02T04:59:59Z",
        "2026-11-02T05:00:00Z",
    ];
    let sandbox = Sandbox::with(&times.map(|time| reply(time, 5).at(time)));
    let mut local = sandbox.command(&["report", "--by", "day", "--csv"]);
    local.env("TZ", "EST5EDT,M3.2.0,M11.1.0");
    let csv = run(local, "").exits(0).stdout;
    assert_eq!(
        csv.lines()
            .skip(1)
            .map(|line| &line[..12])
            .collect::<Vec<_>>(),
        ["2026-10-31,1", "2026-11-01,2", "2026-11-02,1"]
    );
    assert_eq!(
        csv,
        sandbox.text(&[
            "report",
            "--by",
            "day",
            "--csv",
            "--timezone",
            "EST5EDT,M3.2.0,M11.1.0"
        ])
    );
}

#[test]
fn a_wrong_call_exits_2_and_shows_the_accepted_forms() {
    let sandbox = history();
    for (args, forms) in [
        (&["--since", "03/11/2026"][..], "2026-11-03"),
        (&["--until", "2026-02-30"], "7d"),
        (&["--since", "2026-11-03T25:00"], "today"),
        (&["--since", "0d"], "7d"),
        (&["--timezone", "Mars/Base"], "Europe/Berlin"),
        (&["--by", "year"], "day, week, month"),
        (
            &["--since", "today", "--until", "7d"],
            "--since is after --until",
        ),
        (&["--session", "s"], "2 sessions begin with"),
        (&["--project", "nope"], "--by project"),
    ] {
        assert_has(
            &sandbox.run(&[&["report"], args].concat()).exits(2).stderr,
            forms,
        );
    }
}

#[test]
fn cost_follows_cache_lifetimes_fast_mode_and_request_size() {
    let million = || {
        reply("a", 1_000_000)
            .usage("input_tokens", 0)
            .usage("cache_creation_input_tokens", 0)
            .usage("cache_read_input_tokens", 0)
    };
    let written = million().usage("cache_creation_input_tokens", 3_000_000);
    let sized = |model, size| {
        million()
            .model(model)
            .usage("cache_read_input_tokens", size)
    };
    for (record, config, usd) in [
        (million(), "", 25.0),
        (million().usage("speed", "fast"), "", 150.0),
        (written.clone(), "", 25.0 + 18.75),
        (
            written.usage("cache_creation.ephemeral_1h_input_tokens", 1_000_000),
            "",
            25.0 + 12.5 + 10.0,
        ),
        (
            sized("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 200_000),
            "",
            16.566,
        ),
        (sized("claude-sonnet-4-5[1m]", 1_000_000), "", 23.1),
        (sized("claude-haiku-5-5", 100_000), "", 0.501),
        (sized("claude-haiku-5-5", 150_000), "", 2.5075),
        (
            sized("claude-opus-4-6", 1_000_000),
            "[prices.claude-opus-4-6]\noutput = 1",
            1.5,
        ),
        (
            sized("local", 1_000_000),
            "[prices.local]\ninput = 10\noutput = 2",
            3.0,
        ),
    ] {
        let sandbox = Sandbox::with(std::slice::from_ref(&record));
        sandbox.backfill();
        sandbox.configure(config);
        let cost = sandbox.json(&["report"])["cost_usd"].as_f64().unwrap();
        assert!((cost - usd).abs() < 1e-9, "{cost} for {}", record.0);
    }
    let unpriced = Sandbox::with(&[million().model("local-llama")]);
    let report = unpriced.json(&["report"]);
    assert_eq!(
        (&report["cost_usd"], &report["unpriced_models"]),
        (&Value::Null, &json!(["local-llama"]))
    );
    assert_lacks(&unpriced.text(&["report", "--by", "day"]), "$0");
}

#[test]
fn a_csv_cell_cannot_become_a_formula() {
    let models = ["=1+1", "+1", "-1", "@x", " =1", "\t=1", "a;=1", "a,\"=1"];
    let csv = Sandbox::with(&models.map(|model| reply(model, 5).model(model)))
        .text(&["report", "--by", "model", "--csv"]);
    let keys: Vec<String> = csv::Reader::from_reader(csv.as_bytes())
        .records()
        .map(|row| row.unwrap()[0].to_owned())
        .collect();
    assert_eq!(
        keys,
        [
            "\\t=1", "' =1", "'+1", "'-1", "'=1+1", "'@x", "a,\"=1", "a;'=1"
        ]
    );
}

#[test]
fn today_follows_the_clock() {
    let sandbox = Sandbox::with(&[reply("a", 100).at("2026-03-01T10:00:00Z")]);
    let replies_today = |clock: &str| {
        sandbox.set_clock(clock);
        sandbox.json(&["report", "today"])["totals"]["replies"].take()
    };
    assert_eq!(replies_today("2026-03-01T23:59:00Z"), 1);
    assert_eq!(replies_today("2026-03-02T00:00:00Z"), 0);
}
