//! Words, some of which stand out.

use std::fmt;
use std::ops::Add;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Quiet,
    Accent,
    Good,
    Notable,
    Alarm,
    /// Something to type.
    Command,
}

/// Built with `+`, as in `Text::from("today ") + Tone::Strong.of("1.2M")`.
#[derive(Clone, Debug, Default)]
pub struct Text(pub Vec<(Tone, String)>);

impl Tone {
    pub fn of(self, words: impl Into<String>) -> Text {
        Text(vec![(self, words.into())])
    }
}

impl From<String> for Text {
    fn from(words: String) -> Self {
        Tone::Plain.of(words)
    }
}

impl From<&str> for Text {
    fn from(words: &str) -> Self {
        Tone::Plain.of(words)
    }
}

impl<T: Into<Text>> Add<T> for Text {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

/// The words without their tones, not yet escaped.
impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = self.0.iter();
        parts.try_for_each(|(_, words)| formatter.write_str(words))
    }
}
