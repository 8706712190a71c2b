//! Seeded property tests of the scanner and the ledger together. For a long run with a new seed:
//! `XPTALLY_FUZZ=500 cargo test --lib`, which multiplies the number of cases.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::config::home::Home;
use crate::context::audit::{Audit, AuditRequest};
use crate::ledger::Incoming;
use crate::ledger::{Ledger, SessionId, Timeout};
use crate::model::facts::BACKFILL;
use crate::model::gap::GapKind;
use crate::model::session::KeepTitles;
use crate::sync::exchange;
use crate::transcript::lines::Budget;
use crate::transcript::scan::{self, Options};
use crate::view::{self, Style};

pub fn seeded(cases: u32) -> ProptestConfig {
    let factor: Option<u32> = std::env::var("XPTALLY_FUZZ")
        .ok()
        .and_then(|factor| factor.parse().ok());
    let rng_seed = factor.map_or(RngSeed::Fixed(1), |_| RngSeed::Random);
    ProptestConfig {
        cases: cases * factor.unwrap_or(1),
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// Few ids, sessions and times, so that copies, ties and conflicts are common.
fn line() -> impl Strategy<Value = Vec<u8>> {
    let texts = [
        "<a-reminder>x</a-reminder>",
        "é <a-reminder>\n<b_reminder k>\n</b_reminder>",
        "plain",
    ];
    let sessions = || select(vec![json!("s0"), json!("s1"), json!("s2")]);
    let origin = prop_oneof![4 => Just(Value::Null), 1 => sessions()];
    let kind = select(vec![
        "assistant",
        "assistant",
        "user",
        "user",
        "system",
        "cost-state",
        "novel",
    ]);
    let record = (
        kind,
        0..4,
        sessions(),
        origin,
        0..2,
        0..3,
        0..3,
        select(texts.to_vec()),
        any::<[bool; 2]>(),
    );
    let record = record.prop_map(|(kind, id, session, origin, hour, input, output, text, [stop, sidechain])| {
        let usage = json!({"input_tokens": input, "output_tokens": output});
        let message = json!({"id": format!("m{id}"), "content": text, "usage": usage, "stop_reason": stop.then_some("end_turn")});
        let rest = json!({
            "type": kind, "subtype": "compact_boundary", "uuid": format!("u{id}"), "sessionId": session, "message": message,
            "requestSessionId": origin, "timestamp": format!("2026-11-03T1{hour}:00:00Z"), "isSidechain": sidechain && id == 0,
            "cwd": format!("/p{input}"), "modelUsage": {"m": {"inputTokens": output}}, "compactMetadata": {"preTokens": input},
        });
        format!("{{\"parentUuid\":null,{}", &rest.to_string()[1..]).into_bytes()
    });
    let ending = select(vec![
        "\n",
        "\n",
        "\n",
        "\n",
        "\r\n",
        "",
        "\n\0\0",
        "\n\n",
        "{\"cut\":\"",
        "\nbad\n",
    ]);
    (record, ending).prop_map(|(record, ending)| [record, ending.into()].concat())
}

fn file() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(line(), 0..12).prop_map(|lines| lines.concat())
}

struct TestMachine {
    dir: TempDir,
    ledger: Ledger,
}

impl TestMachine {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        Self {
            ledger: Ledger::open(&Home::at(dir.path().into()), Timeout::Command).unwrap(),
            dir,
        }
    }

    fn read(&self, name: usize, bytes: &[u8], rescan: bool) {
        let path = self.dir.path().join(format!("{name}.jsonl"));
        fs::write(&path, bytes).unwrap();
        let cursor = self.ledger.read(|reader| reader.cursor(&path)).unwrap();
        let options = Options {
            budget: Budget::default(),
            events_in_a_batch: 5,
            rescan,
            keep_titles: KeepTitles::All,
            machine: "0123456789abcdef".into(),
            counted: BACKFILL,
        };
        for batch in scan::batches(&path, cursor, options) {
            self.ledger
                .store(Incoming::Logs(&[batch.unwrap()]))
                .unwrap();
        }
    }

    /// Everything that was counted, down to each event's time and session.
    fn contents(&self) -> String {
        self.ledger.read(|reader| reader.check()).unwrap();
        let mut export = Vec::new();
        self.ledger
            .read(|reader| {
                exchange::write_export(reader, &Default::default(), KeepTitles::All, &mut export)
            })
            .unwrap();
        String::from_utf8(export).unwrap()
    }

    fn gaps(&self) -> Vec<(GapKind, i64)> {
        self.ledger
            .read(|reader| reader.gap_groups(0))
            .unwrap()
            .iter()
            .map(|group| (group.kind, group.count))
            .collect()
    }
}

fn audit(path: &Path) -> Option<Audit> {
    Audit::new(&AuditRequest {
        path: path.into(),
        texts: vec!["a".into()],
        ..AuditRequest::default()
    })
    .ok()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_split_order_and_repetition_give_the_same_ledger(
        files in prop::collection::vec(file(), 1..4),
        steps in prop::collection::vec((any::<Index>(), 1..900_usize, prop::bool::weighted(0.1)), 0..30),
    ) {
        let (whole, pieces) = (TestMachine::new(), TestMachine::new());
        files.iter().enumerate().for_each(|(name, bytes)| whole.read(name, bytes, false));
        let mut written = vec![0; files.len()];
        for (which, more, rescan) in steps {
            let name = which.index(files.len());
            written[name] = (written[name] + more).min(files[name].len());
            pieces.read(name, &files[name][..written[name]], rescan);
        }
        files.iter().enumerate().rev().for_each(|(name, bytes)| pieces.read(name, bytes, false));
        prop_assert_eq!(pieces.contents(), whole.contents());
        prop_assert_eq!(pieces.gaps(), whole.gaps());
    }

    #[test]
    fn merging_ledgers_both_ways_gives_the_rows_of_reading_both_histories(a in file(), b in file()) {
        let (both, mut here, mut there) = (TestMachine::new(), TestMachine::new(), TestMachine::new());
        for (machine, name, bytes) in [(&both, 0, &a), (&both, 1, &b), (&here, 0, &a), (&there, 1, &b)] {
            machine.read(name, bytes, false);
        }
        let (from_here, from_there) = (here.contents(), there.contents());
        exchange::import(&mut here.ledger, [from_there.as_bytes()], exchange::Origin::Import(KeepTitles::All)).unwrap();
        exchange::import(&mut there.ledger, [from_here.as_bytes()], exchange::Origin::Import(KeepTitles::All)).unwrap();
        prop_assert_eq!(here.contents(), both.contents());
        prop_assert_eq!(there.contents(), both.contents());
    }

    #[test]
    fn mangled_bytes_never_panic_and_the_audit_agrees_with_the_ledger(
        mut bytes in file(),
        edits in prop::collection::vec((any::<Index>(), 0..6_usize, prop_oneof![
            prop::collection::vec(any::<u8>(), 0..4),
            select(vec!["\"", "\\", "{", "}", "[", "null", "-", "9e999", "\\ud83d", "\n", "<", ">", "{\"parentUuid\""]).prop_map(Vec::from),
        ]), 0..12),
    ) {
        for (at, length, replacement) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..(at + length).min(bytes.len()), replacement);
        }
        let machine = TestMachine::new();
        machine.read(0, &bytes, false);
        prop_assert!(exchange::check(machine.contents().as_bytes()).is_ok());
        if let Some(audit) = audit(&machine.dir.path().join("0.jsonl")) {
            prop_assert_eq!(&audit.totals, &machine.ledger.read(|reader| reader.session_totals(SessionId::LIFETIME)).unwrap().totals);
            let text = view::audit::render(&audit, Style { colour: false, ascii: false, width: 80 });
            prop_assert!(!text.contains('\x1b'));
        }
    }
}
