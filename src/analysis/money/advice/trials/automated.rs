//! `automated_sessions`: what the sessions cost that a script or a plugin began.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::item::Confidence;
use super::{AdviceItem, History, Trial};
use crate::ledger::SessionId;
use crate::model::number::{counted, exact};

/// One or two are no routine.
const FEWEST_SESSIONS: usize = 3;
/// Titles that begin with this many of the same words are taken to be one script's.
const WORDS_IN_COMMON: usize = 3;
const MOST_WORDS_SHOWN: usize = 8;

pub struct AutomatedSessions;

impl Trial for AutomatedSessions {
    fn items(self: Box<Self>, history: &History) -> Result<Vec<AdviceItem>> {
        let sessions = history.sessions.iter();
        let sessions = Vec::from_iter(sessions.filter(|(_, it)| it.automation.is_some()));
        if sessions.len() < FEWEST_SESSIONS {
            return Ok(Vec::new());
        }
        let saving = history.saving([sessions.iter().map(|(_, it)| it.cost).sum(); 2]);
        let entry_points = sessions
            .iter()
            .filter_map(|(_, it)| it.automation.as_deref());
        let entry_points = BTreeSet::from_iter(entry_points.map(in_words));
        let mut evidence = format!(
            "{} began through {}.",
            counted(sessions.len() as i64, "session"),
            Vec::from_iter(entry_points).join(" or ")
        );
        if history.with_titles
            && saving.worth.low >= history.smallest_saving()
            && let Some((count, title)) =
                common_title(sessions.iter().map(|(id, _)| **id), history)?
        {
            evidence += &format!(" The titles of {} begin \"{title}\".", exact(count as i64));
        }
        Ok(vec![AdviceItem {
            id: "automated_sessions",
            basis: Confidence::Ceiling,
            title: "Run fewer automated sessions".into(),
            name: "fewer automated sessions".into(),
            evidence,
            assumes: "that all of them go, so running half of them saves half as much".into(),
            habit: "Run the script or plugin behind them less often, or on a cheaper model.".into(),
            saving: Some(saving),
            ..AdviceItem::default()
        }])
    }
}

fn in_words(entry_point: &str) -> &str {
    match entry_point {
        "sdk-cli" => "`claude -p`",
        "sdk-py" => "the Python SDK",
        "sdk-ts" => "the TypeScript SDK",
        other => other,
    }
}

/// The beginning that most titles share, and how many do.
fn common_title(
    sessions: impl Iterator<Item = SessionId>,
    history: &History,
) -> Result<Option<(usize, String)>> {
    let (ledger, transcripts) = (history.query.context.ledger, &history.query.transcripts);
    let mut beginnings: BTreeMap<Vec<String>, (usize, Vec<String>)> = BTreeMap::new();
    for entry in sessions.filter_map(|id| history.entry(id)) {
        let Some(title) = transcripts.title(ledger, entry)? else {
            continue;
        };
        let words = title.split_whitespace().take(MOST_WORDS_SHOWN);
        let words: Vec<String> = words.map(String::from).collect();
        let key = words.iter().take(WORDS_IN_COMMON).cloned().collect();
        let (count, shared) = beginnings.entry(key).or_insert((0, words.clone()));
        *count += 1;
        shared.truncate(
            shared
                .iter()
                .zip(&words)
                .take_while(|(a, b)| a == b)
                .count(),
        );
    }
    let most = beginnings.into_values().max_by_key(|(count, _)| *count);
    let most = most.filter(|(count, _)| *count >= FEWEST_SESSIONS);
    Ok(most.map(|(count, words)| (count, words.join(" "))))
}
