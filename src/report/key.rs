//! What a report can be split by, and which two keys go together.

use std::fmt;

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum By {
    Day,
    Week,
    Month,
    Hour,
    Block,
    Repo,
    Project,
    Branch,
    Session,
    Model,
    Agent,
    Skill,
    Mcp,
    Version,
    Tool,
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
}

impl By {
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
    fn only_of(self) -> Option<Subject> {
        match self {
            Self::Model | Self::Miss => Some(Subject::Replies),
            Self::Reminder | Self::Hook => Some(Subject::Reminders),
            Self::Tool => Some(Subject::Tools),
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

/// One key, or two that go together.
#[derive(Clone, Copy, Debug)]
pub struct Keys {
    pub first: By,
    pub second: Option<By>,
}

impl From<By> for Keys {
    fn from(first: By) -> Self {
        Self {
            first,
            second: None,
        }
    }
}

impl Keys {
    pub fn new(keys: &[By]) -> Result<Option<Self>, String> {
        match *keys {
            [] => Ok(None),
            [only] => Ok(Some(only.into())),
            [first, second] if first.goes_with(second) => Ok(Some(Self {
                first,
                second: Some(second),
            })),
            [first, second] => {
                let partners = By::value_variants()
                    .iter()
                    .filter(|&&key| first.goes_with(key));
                let partners: Vec<String> = partners.map(By::to_string).collect();
                Err(format!(
                    "`{first}` and `{second}` make no pair; `{first}` goes with {}",
                    partners.join(", ")
                ))
            }
            _ => Err("--by takes one key or two, as in `--by day,model`".into()),
        }
    }

    pub fn iter(self) -> impl Iterator<Item = By> {
        std::iter::once(self.first).chain(self.second)
    }

    pub fn has(self, by: By) -> bool {
        self.iter().any(|key| key == by)
    }

    pub fn subject(self) -> Subject {
        if self.has(By::Miss) {
            return Subject::Misses;
        }
        self.iter()
            .find_map(By::only_of)
            .unwrap_or(Subject::Replies)
    }
}

impl fmt::Display for Keys {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.second {
            Some(second) => write!(formatter, "{},{second}", self.first),
            None => self.first.fmt(formatter),
        }
    }
}
