//! What is said of each change.

use crate::analysis::money::advice::{Change, Item, Lifetime, Sender};
use crate::analysis::money::compaction::{HEAVY_REWORK, USUAL_REWORK};
use crate::view::number::{counted, short};

pub struct Words {
    /// A few words that name it in a list.
    pub name: String,
    /// An order, without a full stop.
    pub title: String,
    /// One sentence from the user's history.
    pub evidence: String,
    /// What the figure takes for granted, to follow "It assumes".
    pub assumes: String,
    /// What to do, where there is no setting for it.
    pub habit: Option<String>,
}

impl Words {
    pub fn of(change: &Change) -> Self {
        let tokens = |count: f64| short(count.round() as i64);
        let many = |count: usize, noun| counted(count as i64, noun);
        let rework = format!(
            "{} to {} tokens",
            tokens(USUAL_REWORK),
            tokens(HEAVY_REWORK)
        );
        match *change {
            Change::Window {
                sessions,
                peak_tokens,
            } => Self {
                name: "a 200k window".into(),
                title: "Compact at a window of 200k".into(),
                evidence: format!(
                    "{} would have been compacted; the largest context was {} tokens.",
                    many(sessions, "session"),
                    tokens(peak_tokens)
                ),
                assumes: format!("the same work, with {rework} read again after each compaction"),
                habit: None,
            },
            Change::FreshStart { times, mean_tokens } => Self {
                name: "/clear after a break".into(),
                title: "Start afresh after a break".into(),
                evidence: format!(
                    "The cache expired in {}, and {}{} tokens were reloaded.",
                    many(times, "break"),
                    if times == 1 { "" } else { "each time about " },
                    tokens(mean_tokens)
                ),
                assumes: format!("the same work, after a recap and {rework} read again"),
                habit: Some(
                    "When you come back to a session of over 100k, /clear it and give a recap."
                        .into(),
                ),
            },
            Change::Cache {
                of_subagents,
                to,
                pauses,
            } => Self::of_cache(of_subagents, to, pauses as i64),
            Change::UnusedSkills {
                skills,
                tokens: size,
            } => Self {
                name: "fewer skills".into(),
                title: format!("Switch off {}", many(skills, "unused skill")),
                evidence: format!(
                    "Never used in 20 or more sessions, they add {} tokens to every context.",
                    tokens(size)
                ),
                assumes: "that you will not need them; delete an entry to get its skill back"
                    .into(),
                habit: None,
            },
            Change::HeavyReminder {
                ref sender,
                sessions,
                tokens_a_session,
            } => {
                let (what, habit) = match sender {
                    Sender::ClaudeMd => (
                        "CLAUDE.md".into(),
                        "Open it with /memory, and cut what the model seldom needs.",
                    ),
                    Sender::Hook(hook) => (
                        format!("your {hook} hook's output"),
                        "Find it with /hooks, and have it print less, or less often.",
                    ),
                };
                Self {
                    name: match sender {
                        Sender::ClaudeMd => "a shorter CLAUDE.md".into(),
                        Sender::Hook(hook) => format!("a quieter {hook} hook"),
                    },
                    title: format!("Shorten {what}"),
                    evidence: format!(
                        "It took {} tokens of the context {} {}.",
                        tokens(tokens_a_session),
                        if sessions == 1 {
                            "in"
                        } else {
                            "on average, in"
                        },
                        many(sessions, "session")
                    ),
                    assumes: "that all of it goes, so cutting half of it saves half as much".into(),
                    habit: Some(habit.into()),
                }
            }
            Change::FastMode { replies } => Self {
                name: "standard speed".into(),
                title: "Switch fast mode off".into(),
                evidence: format!(
                    "{} ran in fast mode, at a higher price.",
                    many(replies, "reply")
                ),
                assumes: "the same replies, which then come more slowly".into(),
                habit: None,
            },
            Change::SubagentModel { replies } => Self {
                name: "subagents on Sonnet".into(),
                title: "Run subagents on Sonnet".into(),
                evidence: format!("Subagents made {} on Opus.", many(replies, "reply")),
                assumes: "the same tokens at Sonnet's prices, and says nothing of quality".into(),
                habit: None,
            },
        }
    }

    fn of_cache(of_subagents: bool, to: Lifetime, pauses: i64) -> Self {
        let (lifetime, evidence) = match to {
            Lifetime::OneHour => (
                "1-hour",
                format!(
                    "{} came after a pause of 5 to 60 minutes.",
                    counted(pauses, "cache miss")
                ),
            ),
            Lifetime::FiveMinutes => (
                "5-minute",
                format!(
                    "You pay extra to cache for an hour, and {} needed it.",
                    match pauses {
                        0 => "no pause".into(),
                        _ => format!("only {}", counted(pauses, "pause")),
                    }
                ),
            ),
        };
        let whose = if of_subagents { " for subagents" } else { "" };
        Self {
            name: format!("a {lifetime} cache{whose}"),
            title: format!("Use a {lifetime} cache{whose}"),
            evidence,
            assumes: "the same pauses, and that you pay list prices".into(),
            habit: None,
        }
    }
}

/// The setting with its place, or the habit, in one sentence.
pub fn how(item: &Item) -> String {
    let Some(setting) = &item.setting else {
        return Words::of(&item.change).habit.unwrap_or_default();
    };
    format!("Merge {} into {}", one_line(&setting.json), setting.file)
}

/// With a space after each colon and comma, as people write it.
pub fn one_line(json: &serde_json::Value) -> String {
    let Some(object) = json.as_object() else {
        return json.to_string();
    };
    let field =
        |(key, value): (&String, _)| format!("{}: {}", serde_json::json!(key), one_line(value));
    let fields: Vec<String> = object.iter().map(field).collect();
    format!("{{{}}}", fields.join(", "))
}
