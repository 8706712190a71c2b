//! Every released ledger and export opens whole. A new format version adds a folder to `tests/formats`, with a
//! `ledger.db`, its `backup.db`, its `export.jsonl` and its `report.json` (`--by session`); the folders that are there never change.

use std::fs;

use crate::support::*;

/// Later versions may add fields, and correct prices.
#[track_caller]
fn assert_holds(now: &Value, then: &Value) {
    match then {
        Value::Object(fields) => {
            let kept = fields
                .iter()
                .filter(|(name, _)| !name.contains("cost") && !name.contains("price"));
            kept.for_each(|(name, value)| assert_holds(&now[name], value));
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().unwrap().len(), items.len());
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| assert_holds(&now[index], item));
        }
        _ => assert_eq!(now, then),
    }
}

fn rows(export: &str, has_machines: bool) -> Value {
    export
        .lines()
        .skip(1)
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        // A migration adds the name of this machine.
        .filter(|row| has_machines || row["type"] != "machine")
        .filter(|row| row["type"] != "end")
        .collect()
}

#[test]
fn every_released_format_opens_whole() {
    let versions: Vec<_> = fs::read_dir(repository("tests/formats"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    for version in &versions {
        let (opened, imported, restored) = (Sandbox::new(), Sandbox::new(), Sandbox::new());
        for sandbox in [&opened, &imported, &restored] {
            sandbox.configure("keep_titles = true");
        }
        append(
            &restored.own("ledger.backup-1.db"),
            fs::read(version.join("backup.db")).unwrap(),
        );
        restored.text(&["doctor", "--repair"]);
        append(
            &opened.own("ledger.db"),
            fs::read(version.join("ledger.db")).unwrap(),
        );
        imported.text(&["import", version.join("export.jsonl").to_str().unwrap()]);
        let report: Value =
            serde_json::from_slice(&fs::read(version.join("report.json")).unwrap()).unwrap();
        assert_holds(
            &opened.json(&["report", "--by", "session", "--sort", "xp"]),
            &report,
        );
        for sandbox in [&opened, &imported, &restored] {
            let then = fs::read_to_string(version.join("export.jsonl")).unwrap();
            let has_machines = then.contains(r#""type":"machine""#);
            assert_holds(
                &rows(&sandbox.export(), has_machines),
                &rows(&then, has_machines),
            );
            assert_eq!(sandbox.finding("integrity")["status"], "ok");
            sandbox.add("s1", &[reply("one more", 5)]);
            sandbox.hook("session-end");
            assert_eq!(
                sandbox.totals()["xp"],
                report["totals"]["xp"].as_i64().unwrap() + 115
            );
        }
    }
    let fresh = Sandbox::new();
    fresh.backfill();
    assert_eq!(
        fresh
            .sql()
            .query_row("PRAGMA user_version", [], |row| row.get(0)),
        Ok(versions.len() as i64)
    );
}

#[test]
fn the_schema_is_that_of_the_newest_released_format() {
    let (fresh, released) = (Sandbox::new(), Sandbox::new());
    fresh.backfill();
    let version: i64 = fresh
        .sql()
        .query_row("PRAGMA user_version", [], |row| row.get(0))
        .unwrap();
    append(
        &released.own("ledger.db"),
        fs::read(repository(&format!("tests/formats/v{version}/ledger.db"))).unwrap(),
    );
    let schema = |sandbox: &Sandbox| {
        sandbox
            .sql()
            .query_row("SELECT group_concat(sql) FROM sqlite_schema", [], |row| {
                row.get::<_, String>(0)
            })
    };
    assert_eq!(
        schema(&fresh),
        schema(&released),
        "a new schema needs a new version"
    );
}
