//! What sums can be split by, and which keys go together.

use clap::ValueEnum;
use serde::Serialize;

pub const MOST_KEYS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum By {
    Day,
    Week,
    Month,
    Hour,
    Block,
    Repo,
    Remote,
    Project,
    Branch,
    Pr,
    Session,
    Machine,
    Account,
    Billing,
    Model,
    Effort,
    Agent,
    Skill,
    Plugin,
    Mcp,
    Version,
    Entrypoint,
    Source,
    Tool,
    File,
    Command,
    Startup,
    Reminder,
    Hook,
    Miss,
}

/// What the rows count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Replies,
    Misses,
    Reminders,
    Tools,
    /// Only dollars, by what brought the tokens into the context.
    Sources,
    /// Only dollars, by the parts of what a thread begins with.
    StartUp,
}

impl By {
    /// Whether its values are what tools were called on.
    pub fn is_target(self) -> bool {
        matches!(self, Self::File | Self::Command)
    }

    pub fn is_time(self) -> bool {
        matches!(
            self,
            Self::Day | Self::Week | Self::Month | Self::Hour | Self::Block
        )
    }

    /// Whether its values follow one another, so that their order says more than their size.
    pub fn is_sequence(self) -> bool {
        self.is_time() || self == Self::Version
    }

    /// The one kind of event that has this key. None if every event has it.
    pub fn only_of(self) -> Option<Subject> {
        match self {
            Self::Model | Self::Effort | Self::Miss => Some(Subject::Replies),
            Self::Reminder | Self::Hook => Some(Subject::Reminders),
            Self::Tool | Self::File | Self::Command => Some(Subject::Tools),
            Self::Startup => Some(Subject::StartUp),
            _ => None,
        }
    }

    fn goes_with(self, other: Self) -> bool {
        let share_events = match (self.only_of(), other.only_of()) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => true,
        };
        self != other && share_events && !(self.is_time() && other.is_time())
    }
}

impl Subject {
    /// Whether its rows have no counts.
    pub fn is_only_dollars(self) -> bool {
        matches!(self, Self::Sources | Self::StartUp)
    }

    pub fn of(keys: &[By]) -> Self {
        if keys.contains(&By::Source) {
            Self::Sources
        } else if keys.contains(&By::Miss) {
            Self::Misses
        } else {
            let only = keys.iter().find_map(|by| by.only_of());
            only.unwrap_or(Self::Replies)
        }
    }
}

/// Says why these keys cannot be used together.
pub fn check_keys(keys: &[By]) -> Result<(), String> {
    if keys.len() > MOST_KEYS {
        return Err("--by takes up to four keys, as in `--by day,model`".into());
    }
    for (place, first) in keys.iter().enumerate() {
        if let Some(second) = keys[place + 1..].iter().find(|&&key| !first.goes_with(key)) {
            let all = By::value_variants().iter();
            let partners = all.filter(|&&key| first.goes_with(key));
            let partners: Vec<String> = partners.map(By::to_string).collect();
            return Err(format!(
                "`{first}` and `{second}` make no pair; `{first}` goes with {}",
                partners.join(", ")
            ));
        }
    }
    Ok(())
}
