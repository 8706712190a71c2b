//! `config.toml`. Every key is optional, and `docs/configuration.md` lists them.

pub mod budget;
mod edit;
mod file;
pub mod home;
pub mod segment;

use std::collections::BTreeMap;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::model::billing::Billing;
use crate::model::price::{self, Price};
use crate::model::session::KeepTitles;
use crate::os::{self, text};
pub use edit::{parse_value, set};
pub use file::ConfigFault;
use segment::Segment;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Charset {
    Unicode,
    Ascii,
}

/// When to show a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ShowWhen {
    Always,
    /// Always, and for the summary at its full length.
    Full,
    LevelUp,
    /// Warnings and level-ups, with no line after an ordinary turn.
    News,
    Never,
}

impl ShowWhen {
    pub fn shows(self, level_up: bool) -> bool {
        match self {
            Self::Always | Self::Full => true,
            Self::LevelUp | Self::News => level_up,
            Self::Never => false,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// They take the place of the preset's.
    segments: Option<Vec<Segment>>,
    pub preset: segment::Preset,
    pub style: Charset,
    pub greeting: ShowWhen,
    pub summary: ShowWhen,
    /// 0 turns the compaction watch off.
    pub context_warning_percent: u8,
    pub wrapped_timeout_ms: u16,
    pub guide_compaction: bool,
    /// Replaces the instructions that `guide_compaction` adds.
    pub compaction_instructions: Option<String>,
    pub brief_agents: bool,
    /// More folders of transcripts.
    pub roots: Vec<PathBuf>,
    /// Unset, a session's name is kept, but not a title that was taken from a prompt.
    pub keep_titles: Option<bool>,
    /// By default the host's.
    pub machine_name: Option<String>,
    /// What the subscription costs a month.
    pub plan_usd: Option<f64>,
    #[serde(skip_serializing)]
    pub budget: budget::Budgets,
    pub billing: Option<Billing>,
    #[serde(skip_serializing)]
    pub prices: BTreeMap<String, Price>,
    #[serde(skip)]
    pub faults: Vec<ConfigFault>,
    #[serde(skip)]
    keys_in_file: Vec<String>,
    /// In lower case and without its comments. Empty unless it has a fault.
    #[serde(skip)]
    faulty_file: String,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            segments: None,
            preset: segment::Preset::default(),
            style: Charset::Unicode,
            greeting: ShowWhen::Always,
            summary: ShowWhen::Always,
            context_warning_percent: 80,
            wrapped_timeout_ms: 25_000,
            guide_compaction: false,
            compaction_instructions: None,
            brief_agents: false,
            roots: Vec::new(),
            keep_titles: None,
            machine_name: None,
            plan_usd: None,
            budget: budget::Budgets::default(),
            billing: None,
            prices: BTreeMap::new(),
            faults: Vec::new(),
            keys_in_file: Vec::new(),
            faulty_file: String::new(),
        }
    }
}

impl Config {
    /// Fails only if the file cannot be read as text. What is wrong inside it is in `faults`.
    pub fn load(path: &Path) -> Result<Self> {
        Ok(file::parse(&read(path)?))
    }

    /// What the types leave open. Each condition is about one key, since a faulty file is tried key by key.
    fn check(&self) -> Result<()> {
        ensure!(
            self.context_warning_percent <= 100,
            "context_warning_percent must be from 0 to 100"
        );
        ensure!(
            !self.segments().is_empty(),
            "segments must name at least one segment"
        );
        ensure!(
            self.plan_usd.is_none_or(|usd| usd.is_finite() && usd > 0.0),
            "plan_usd must be a number of dollars above 0, as in plan_usd = 200"
        );
        ensure!(
            self.machine_name
                .as_ref()
                .is_none_or(|name| (1..=64).contains(&name.trim().len())),
            "machine_name must have 1 to 64 letters, as in machine_name = \"laptop\""
        );
        for root in &self.roots {
            // `"C:\temp"` is valid TOML, and holds a tab.
            ensure!(
                !root.to_string_lossy().contains(char::is_control),
                "between double quotes, each backslash must be doubled"
            );
            ensure!(
                root.has_root() || root.starts_with("~"),
                "roots must be full paths or begin with ~, unlike {}",
                root.display()
            );
        }
        Ok(())
    }

    /// The models whose tables make no whole price, each with the cause.
    fn faulty_prices(&self) -> impl Iterator<Item = (String, String)> {
        self.prices.iter().filter_map(|(model, price)| {
            let error = price::check_override(model, price).err()?;
            Some((model.clone(), error.to_string()))
        })
    }

    /// Whether a faulty line may have been meant to set this key: the file has a word of its name, but not the key.
    pub fn is_in_doubt(&self, key: &str) -> bool {
        let mut words = key.split('_').map(|word| word.trim_end_matches('s'));
        words.any(|word| self.faulty_file.contains(word)) && !self.is_set(key)
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.keys_in_file.iter().any(|name| name == key)
    }

    /// How this machine's replies are billed where their logs do not say.
    pub fn usual_billing(&self) -> Option<Billing> {
        self.billing
            .or(self.plan_usd.map(|_| Billing::Subscription))
    }

    pub fn segments(&self) -> &[Segment] {
        self.segments.as_deref().unwrap_or(self.preset.segments())
    }

    /// A faulty line may have been meant to switch titles off, so it keeps none.
    pub fn titles_to_keep(&self) -> KeepTitles {
        match self.is_in_doubt("keep_titles") {
            true => KeepTitles::None,
            false => self.keep_titles.into(),
        }
    }

    pub fn watches_context(&self) -> bool {
        self.context_warning_percent > 0
    }

    /// Whether a context of this share of its window calls for a warning.
    pub fn context_is_high(&self, percent: f64) -> bool {
        self.watches_context() && percent >= self.context_warning_percent.into()
    }
}

/// A file that is not there is as good as an empty one.
fn read(path: &Path) -> Result<String> {
    let source = match os::read_start(path, u64::MAX) {
        Ok(bytes) => text::decode(&bytes).map(String::from),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(String::new()),
        Err(error) => Err(error.into()),
    };
    source.with_context(|| format!("cannot use {}", path.display()))
}
