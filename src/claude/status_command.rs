//! Our `statusLine` command. A status line that was there before lives on in it, after `--wrap`, so the settings alone
//! are enough to run both and to put the old one back.

use std::path::Path;

use anyhow::{Context, Result};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StatusCommand {
    pub binary: String,
    pub segments: Option<String>,
    pub wrapped: Option<String>,
    /// Words that are none of the above.
    pub unknown: Vec<String>,
}

impl StatusCommand {
    /// Reads what follows `statusline`. This runs after every change in every session, so it is not left to `clap`.
    pub fn from_arguments(mut words: impl Iterator<Item = String>) -> Self {
        let mut command = Self::default();
        while let Some(word) = words.next() {
            let (flag, attached) = word
                .split_once('=')
                .map_or((&*word, None), |(flag, value)| {
                    (flag, Some(value.to_owned()))
                });
            match flag {
                "--segments" => command.segments = attached.or_else(|| words.next()),
                "--wrap" => command.wrapped = attached.or_else(|| words.next()),
                _ => command.unknown.push(word),
            }
        }
        command
    }

    /// None if the shell command is anything but a plain call of ours.
    pub fn parse(script: &str) -> Option<Self> {
        let mut words = shlex::split(script)?.into_iter();
        let binary = words.next().filter(|binary| {
            Path::new(binary)
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"xptally"))
        })?;
        words.next().filter(|verb| verb == "statusline")?;
        Some(Self {
            binary,
            ..Self::from_arguments(words)
        })
        .filter(|command| command.unknown.is_empty())
    }

    pub fn script(&self) -> Result<String> {
        let options = [("--segments", &self.segments), ("--wrap", &self.wrapped)];
        let options = options
            .into_iter()
            .filter_map(|(flag, value)| Some([flag, value.as_deref()?]))
            .flatten();
        shlex::try_join([&*self.binary, "statusline"].into_iter().chain(options))
            .context("cannot quote the status line's command")
    }
}
