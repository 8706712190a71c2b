//! Two audits side by side, and what may be concluded from them.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Audit;
use super::tools::retrieves;

/// The two rows in which A must be lower to save.
pub const TOKENS: &str = "cache write + output";
pub const RETRIEVED: &str = "read, search and MCP bytes";

const CAUTION: &str =
    "One pair is one observation: runs of the same task vary, so repeat it before you conclude.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Verdict {
    #[serde(rename = "A saves")]
    ASaves,
    #[serde(rename = "no saving")]
    NoSaving,
    #[serde(rename = "not comparable")]
    NotComparable,
}

#[derive(Debug, Serialize)]
pub struct ComparedRow {
    pub measure: String,
    pub a: i64,
    pub b: i64,
    pub difference: i64,
    /// The difference, in percent of B.
    pub percent_of_b: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub verdict: Verdict,
    pub reasons: Vec<String>,
    pub rows: Vec<ComparedRow>,
    pub a_sha256: String,
    pub b_sha256: String,
    pub note: &'static str,
}

fn primary(audit: &Audit) -> i64 {
    audit.totals.tokens.cache_write + audit.totals.tokens.output
}

fn retrieved(audit: &Audit) -> i64 {
    audit
        .tools
        .iter()
        .filter(|(class, _)| retrieves(class))
        .map(|(_, used)| used.result_bytes as i64)
        .sum()
}

impl Comparison {
    /// Both audits must have counted the texts in `absent_in_b`.
    pub fn new(a: &Audit, b: &Audit, absent_in_b: &[String]) -> Self {
        let obstacles = obstacles(a, b, absent_in_b);
        let measures = [
            (TOKENS, primary as fn(&Audit) -> i64),
            ("bytes from reads, searches and MCP tools", retrieved),
        ];
        let findings = measures.map(|(name, of)| {
            format!(
                "{name}: A is {}",
                ["lower", "equal", "higher"][(of(a).cmp(&of(b)) as isize + 1) as usize]
            )
        });
        let (verdict, reasons) = match (
            obstacles.is_empty(),
            measures.iter().all(|(_, of)| of(a) < of(b)),
        ) {
            (false, _) => (Verdict::NotComparable, obstacles),
            (true, true) => (Verdict::ASaves, findings.into()),
            (true, false) => (Verdict::NoSaving, findings.into()),
        };
        Self {
            verdict,
            reasons,
            rows: rows(a, b),
            a_sha256: a.source.sha256.clone(),
            b_sha256: b.source.sha256.clone(),
            note: CAUTION,
        }
    }
}

fn rows(a: &Audit, b: &Audit) -> Vec<ComparedRow> {
    let mut rows = Vec::new();
    let mut add = |measure: &str, of: &dyn Fn(&Audit) -> i64| {
        let (a, b) = (of(a), of(b));
        let percent_of_b = (b != 0).then(|| (a - b) as f64 * 100.0 / b as f64);
        rows.push(ComparedRow {
            measure: measure.into(),
            a,
            b,
            difference: a - b,
            percent_of_b,
        });
    };
    add(TOKENS, &primary);
    add("cache write", &|side| side.totals.tokens.cache_write);
    add("output", &|side| side.totals.tokens.output);
    add("cache read", &|side| side.totals.tokens.cache_read);
    add("replies", &|side| side.totals.replies);
    add(RETRIEVED, &retrieved);
    for class in a
        .tools
        .keys()
        .chain(b.tools.keys())
        .collect::<BTreeSet<_>>()
    {
        add(&format!("{class} calls"), &|side| {
            side.tools.get(class).map_or(0, |used| used.calls)
        });
        add(&format!("{class} bytes"), &|side| {
            side.tools
                .get(class)
                .map_or(0, |used| used.result_bytes as i64)
        });
    }
    add("duration in seconds", &|side| {
        side.duration_seconds.round() as i64
    });
    add("reminders", &|side| side.totals.reminder_count());
    for text in a.texts.keys() {
        add(&format!("\"{text}\""), &|side| {
            side.texts.get(text).map_or(0, |hits| hits.occurrences)
        });
    }
    rows
}

fn obstacles(a: &Audit, b: &Audit, absent_in_b: &[String]) -> Vec<String> {
    let mut reasons = Vec::new();
    for (name, side) in [("A", a), ("B", b)] {
        if side.totals.replies == 0 {
            reasons.push(format!("{name} is empty: it has no replies"));
        }
        let faults = [
            (
                side.sources().map(|source| source.bad_lines).sum(),
                "bad lines",
            ),
            (
                side.sources().map(|source| source.long_lines).sum(),
                "over-long lines",
            ),
            (side.usage.unfinished_replies, "unfinished replies"),
            (
                side.completeness
                    .iter()
                    .map(|row| row.subagents_without_file)
                    .sum(),
                "subagents whose transcripts are missing",
            ),
        ];
        reasons.extend(
            faults
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| format!("{name} has {what} ({count})")),
        );
    }
    let [in_a, in_b] = [a, b].map(|side| {
        side.usage
            .by_model
            .keys()
            .map(|model| &**model)
            .collect::<Vec<_>>()
            .join(", ")
    });
    if in_a != in_b && !in_a.is_empty() && !in_b.is_empty() {
        reasons.push(format!("the models differ: A has {in_a}; B has {in_b}"));
    }
    let present = absent_in_b
        .iter()
        .filter(|text| b.texts.get(*text).is_some_and(|hits| hits.occurrences > 0));
    reasons.extend(present.map(|text| format!("\"{text}\" occurs in B")));
    reasons
}
