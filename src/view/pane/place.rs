//! Where the user is in the pane, and the command that shows it. The module only hands it back.

use serde::{Deserialize, Serialize};

use crate::view::document::Link;

/// Something to pick: its hotkey, its label, and the word that it gives the command.
pub type Choice = (char, &'static str, &'static str);

pub const TABS: [Choice; 4] = [
    ('1', "This session", "session"),
    ('2', "Limits", "limits"),
    ('3', "Where it went", "report"),
    ('4', "Advice", "advise"),
];
pub const SPANS: [Choice; 4] = [
    ('t', "today", "today"),
    ('w', "7 days", "7d"),
    ('m', "30 days", "30d"),
    ('y', "365 days", "365d"),
];
pub const KEYS: [Choice; 5] = [
    ('d', "by day", "day"),
    ('r', "repository", "repo"),
    ('s', "session", "session"),
    ('l', "model", "model"),
    ('c', "source", "source"),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct PanePlace {
    pub tab: String,
    pub span: String,
    pub by: String,
    /// What was opened from the tab, in order.
    pub trail: Vec<Opened>,
    /// The user has just said yes to the last step's question.
    pub is_confirmed: bool,
    /// The user comes from another screen, which has counted what was new.
    pub is_counted: bool,
    /// The button that they pressed here before they came back.
    pub focus: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opened {
    pub button: String,
    /// The first cell of its row, or the label of its button.
    pub name: String,
    pub link: Link,
}

impl Default for PanePlace {
    fn default() -> Self {
        Self {
            tab: "session".into(),
            span: "30d".into(),
            by: "day".into(),
            trail: Vec::new(),
            is_confirmed: false,
            is_counted: false,
            focus: None,
        }
    }
}

impl PanePlace {
    /// The words of the command whose answer is shown here.
    pub fn command(&self, session: &str) -> Link {
        let (since, by) = (
            format!("--since={}", self.span),
            format!("--by={}", self.by),
        );
        let mut words = vec![self.tab.clone()];
        match self.tab.as_str() {
            "session" => words.push(session.into()),
            "report" => words.extend([since, by]),
            "advise" => words.push(since),
            _ => {}
        }
        let links = self.trail.iter().map(|step| &step.link);
        let mut words = links.fold(words, followed);
        words.extend(self.is_confirmed.then(|| "--yes".into()));
        words.extend(self.is_counted.then(|| "--no-sync".into()));
        words
    }

    /// Whether the span still decides what is shown, as it does not once a day is open.
    pub fn has_span(&self) -> bool {
        let keeps_span = |step: &Opened| {
            step.link.first() == Some(&self.tab) && !has_option(&step.link, "--since=")
        };
        match self.tab.as_str() {
            "report" => self.trail.iter().all(keeps_span),
            tab => tab == "advise" && self.trail.is_empty(),
        }
    }

    pub fn back(&self) -> Self {
        let mut place = self.clone();
        place.focus = place.trail.pop().map(|step| step.button);
        place
    }
}

/// A link to the same verb keeps the options that it does not give itself.
fn followed(words: Link, link: &Link) -> Link {
    let is_same_verb = words.first() == link.first();
    let stays = |word: &String| {
        let option = word.split_inclusive('=').next().unwrap_or_default();
        is_same_verb && option.starts_with("--") && !has_option(link, option)
    };
    let kept = words.into_iter().filter(stays);
    link.iter().cloned().chain(kept).collect()
}

fn has_option(link: &Link, option: &str) -> bool {
    link.iter().any(|word| word.starts_with(option))
}
