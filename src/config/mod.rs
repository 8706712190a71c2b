//! `config.toml`. Every key is optional, and `docs/configuration.md` lists them.

pub mod home;
pub mod segment;
pub mod toml_file;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::model::price::{self, Price};
use crate::os::{self, text};
use segment::Segment;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Charset {
    Unicode,
    Ascii,
}

/// When to show a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    Always,
    /// Always, and for the summary at its full length.
    Full,
    LevelUp,
    Never,
}

impl When {
    pub fn shows(self, level_up: bool) -> bool {
        matches!(self, Self::Always | Self::Full) || (self == Self::LevelUp && level_up)
    }
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub segments: Vec<Segment>,
    pub style: Charset,
    pub greeting: When,
    pub summary: When,
    /// 0 turns the compaction watch off.
    pub context_warning_percent: u8,
    pub wrapped_timeout_ms: u16,
    pub guide_compaction: bool,
    /// Replaces the instructions that `guide_compaction` adds.
    pub compaction_instructions: Option<String>,
    pub brief_agents: bool,
    /// More folders of transcripts.
    pub roots: Vec<PathBuf>,
    pub keep_titles: bool,
    /// By default the host's.
    pub machine_name: Option<String>,
    /// What the subscription costs a month.
    pub plan_usd: Option<f64>,
    pub prices: BTreeMap<String, Price>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            segments: Segment::DEFAULT.into(),
            style: Charset::Unicode,
            greeting: When::Always,
            summary: When::Always,
            context_warning_percent: 80,
            wrapped_timeout_ms: 1500,
            guide_compaction: false,
            compaction_instructions: None,
            brief_agents: false,
            roots: Vec::new(),
            keep_titles: false,
            machine_name: None,
            plan_usd: None,
            prices: BTreeMap::new(),
        }
    }
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let config =
            match os::open_regular(path).and_then(|(mut file, _)| file.read_to_end(&mut bytes)) {
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                    ) =>
                {
                    Ok(Self::default())
                }
                Err(error) => Err(error.into()),
                Ok(_) => text::decode(&bytes).and_then(Self::parse),
            };
        config.with_context(|| format!("cannot use {}", path.display()))
    }

    fn parse(source: &str) -> Result<Self> {
        let config: Self = toml_file::parse(source)?;
        ensure!(
            config.context_warning_percent <= 100,
            "context_warning_percent must be from 0 to 100"
        );
        ensure!(
            !config.segments.is_empty(),
            "segments must name at least one segment"
        );
        ensure!(
            config
                .plan_usd
                .is_none_or(|usd| usd.is_finite() && usd > 0.0),
            "plan_usd must be a number of dollars above 0, as in plan_usd = 200"
        );
        ensure!(
            config
                .machine_name
                .as_ref()
                .is_none_or(|name| (1..=64).contains(&name.trim().len())),
            "machine_name must have 1 to 64 letters, as in machine_name = \"laptop\""
        );
        check_roots(source)?;
        config
            .prices
            .iter()
            .try_for_each(|(model, price)| price::check_override(model, price))?;
        Ok(config)
    }

    pub fn watches_context(&self) -> bool {
        self.context_warning_percent > 0
    }

    /// Whether a context of this share of its window calls for a warning.
    pub fn context_is_high(&self, percent: f64) -> bool {
        self.watches_context() && percent >= self.context_warning_percent.into()
    }
}

/// Reads them again, this time with their places in the file.
fn check_roots(source: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Written {
        #[serde(default)]
        roots: Vec<toml::Spanned<String>>,
    }
    for root in toml_file::parse::<Written>(source)?.roots {
        let path = Path::new(root.get_ref());
        ensure!(
            !root.get_ref().contains(char::is_control),
            toml_file::single_backslash(source, root.span())
        );
        ensure!(
            path.has_root() || path.starts_with("~"),
            "line {}: roots must be full paths or begin with ~, unlike {}",
            text::line_at(source.as_bytes(), root.span().start),
            path.display()
        );
    }
    Ok(())
}
