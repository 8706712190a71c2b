//! What may be concluded from all pairs: `compare`'s rules, on differences that are larger than the spread.

use std::collections::BTreeSet;

use serde::Serialize;

use super::plan::Side;
use super::{Pair, SessionRun};
use crate::context::audit::compare::{self, ComparedRow, RETRIEVED, TOKENS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ReplayVerdict {
    #[serde(rename = "A saves")]
    ASaves,
    #[serde(rename = "no saving")]
    NoSaving,
    #[serde(rename = "no clear difference")]
    NoClearDifference,
    #[serde(rename = "not comparable")]
    NotComparable,
}

#[derive(Serialize)]
pub struct Conclusion {
    pub verdict: ReplayVerdict,
    pub reasons: Vec<String>,
    /// How the runs agree with the client's own results, and what else a reader should know.
    pub notes: Vec<String>,
    pub measures: Vec<Measure>,
}

#[derive(Serialize)]
pub struct Measure {
    pub measure: String,
    pub a: Measurements,
    pub b: Measurements,
    /// Of the medians.
    pub difference: i64,
}

/// One measure over the runs of one condition.
#[derive(Clone, Copy, Serialize)]
pub struct Measurements {
    pub min: i64,
    pub median: i64,
    pub max: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Observation {
    Lower,
    Higher,
    /// The same in every run.
    Equal,
    InsideSpread,
}

impl Measurements {
    /// `values` is not empty.
    fn of(values: impl Iterator<Item = i64>) -> Self {
        let mut values: Vec<i64> = values.collect();
        values.sort_unstable();
        let last = values.len() - 1;
        Self {
            min: values[0],
            median: values[last / 2].midpoint(values[values.len() / 2]),
            max: values[last],
        }
    }

    pub fn spread(self) -> i64 {
        self.max - self.min
    }
}

impl Measure {
    /// A pair without the row, as for a tool that it did not use, counts as 0.
    fn of(name: &str, pairs: &[Pair]) -> Self {
        let sample = |value: fn(&ComparedRow) -> i64| {
            Measurements::of(pairs.iter().map(|pair| {
                let row = pair.comparison.rows.iter().find(|row| row.measure == name);
                row.map_or(0, value)
            }))
        };
        let (a, b) = (sample(|row| row.a), sample(|row| row.b));
        Self {
            measure: name.into(),
            a,
            b,
            difference: a.median - b.median,
        }
    }

    /// `doubt` is how far the measure itself may be off between runs.
    fn finding(&self, doubt: i64) -> Observation {
        let spread = self.a.spread().max(self.b.spread()) + doubt;
        match self.difference {
            0 if spread == 0 => Observation::Equal,
            difference if difference < -spread => Observation::Lower,
            difference if difference > spread => Observation::Higher,
            _ => Observation::InsideSpread,
        }
    }
}

impl Observation {
    fn words(self) -> &'static str {
        match self {
            Self::Lower => "A is lower, by more than the spread",
            Self::Higher => "A is higher, by more than the spread",
            Self::Equal => "A is equal",
            Self::InsideSpread => "the difference is inside the spread",
        }
    }
}

impl Conclusion {
    /// `pairs` is not empty.
    pub fn new(pairs: &[Pair]) -> Self {
        let mut seen = BTreeSet::new();
        let rows = pairs.iter().flat_map(|pair| &pair.comparison.rows);
        let names = rows
            .map(|row| &row.measure)
            .filter(|name| seen.insert(*name));
        let (verdict, reasons) = judge(pairs);
        Self {
            verdict,
            reasons,
            notes: notes(pairs),
            measures: names.map(|name| Measure::of(name, pairs)).collect(),
        }
    }
}

fn judge(pairs: &[Pair]) -> (ReplayVerdict, Vec<String>) {
    let obstacles = obstacles(pairs);
    if !obstacles.is_empty() {
        return (ReplayVerdict::NotComparable, obstacles);
    }
    if pairs.len() == 1 {
        let reason = "one pair cannot show how much runs vary; run two or more";
        return (ReplayVerdict::NoClearDifference, vec![reason.into()]);
    }
    // Calls that are in no transcript, such as a compaction's, could make up for a saving.
    let doubt = Measurements::of(runs(pairs).map(|(_, run)| unlogged(run))).spread();
    let tokens = Measure::of(TOKENS, pairs).finding(doubt);
    let retrieved = Measure::of(RETRIEVED, pairs).finding(0);
    let verdict = match (tokens, retrieved) {
        (Observation::Lower, Observation::Lower) => ReplayVerdict::ASaves,
        (Observation::InsideSpread | Observation::Equal, _)
        | (Observation::Lower, Observation::InsideSpread) => ReplayVerdict::NoClearDifference,
        (Observation::Higher, _)
        | (Observation::Lower, Observation::Higher | Observation::Equal) => ReplayVerdict::NoSaving,
    };
    let reasons = [(TOKENS, tokens), (RETRIEVED, retrieved)]
        .map(|(name, finding)| format!("{name}: {}", finding.words()));
    (verdict, reasons.into())
}

/// Each run, with the words that name it.
fn runs(pairs: &[Pair]) -> impl Iterator<Item = (String, &SessionRun)> {
    pairs.iter().zip(1..).flat_map(|(pair, number)| {
        [(Side::A, &pair.a), (Side::B, &pair.b)]
            .map(|(side, run)| (format!("pair {number}, {side}"), run))
    })
}

/// The cache writes and output that the client counted beyond the transcripts.
fn unlogged(run: &SessionRun) -> i64 {
    let beyond = run.client_tokens.unwrap_or(run.tokens) - run.tokens;
    beyond.cache_write + beyond.output
}

fn exceeds_client(run: &SessionRun) -> bool {
    let beyond = run.client_tokens.unwrap_or(run.tokens) - run.tokens;
    beyond.counters().iter().any(|&count| count < 0)
}

fn obstacles(pairs: &[Pair]) -> Vec<String> {
    let mut obstacles = Vec::new();
    for (Pair { comparison, .. }, number) in pairs.iter().zip(1..) {
        if comparison.verdict == compare::Verdict::NotComparable {
            obstacles.extend(
                comparison
                    .reasons
                    .iter()
                    .map(|reason| format!("pair {number}: {reason}")),
            );
        }
    }
    for (name, _) in runs(pairs).filter(|(_, run)| exceeds_client(run)) {
        obstacles.push(format!(
            "{name}: the transcripts hold more tokens than the client's own result"
        ));
    }
    obstacles
}

fn notes(pairs: &[Pair]) -> Vec<String> {
    let agreeing = runs(pairs).filter(|(_, run)| run.client_tokens == Some(run.tokens));
    let mut notes = vec![format!(
        "The totals of {} of {} runs equal the client's own.",
        agreeing.count(),
        pairs.len() * 2
    )];
    for (name, run) in runs(pairs) {
        match run.client_tokens {
            None => notes.push(format!("In {name}, the client gave no totals.")),
            Some(client) if client != run.tokens && !exceeds_client(run) => notes.push(format!(
                "In {name}, the client counted {} tokens more, {} of them cache write + output, for calls that no \
                 transcript holds. How much that varies is added to the spread.",
                client.sum() - run.tokens.sum(),
                unlogged(run)
            )),
            Some(_) => {}
        }
        if run.denied_tool_calls > 0 {
            notes.push(format!(
                "In {name}, the client denied tool calls ({}). A plan can allow them in its settings or flags.",
                run.denied_tool_calls
            ));
        }
    }
    notes
}
