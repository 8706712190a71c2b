//! The plan: which questions to ask, how often, and under which two conditions.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::ConfigFault;
use crate::os::{self, text};

const LARGEST_PLAN: u64 = 1 << 20;
const MOST_PAIRS: u32 = 100;
/// With any of these, a run is not one fresh session whose answers and transcript we can read.
const OUR_FLAGS: [&str; 9] = [
    "-c",
    "--continue",
    "-r",
    "--resume",
    "--fork-session",
    "--session-id",
    "--no-session-persistence",
    "--input-format",
    "--output-format",
];
const NEW_SESSION_COMMANDS: [&str; 3] = ["/clear", "/new", "/reset"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
pub enum Side {
    /// With the change.
    A,
    /// Without it.
    B,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReplayPlan {
    pub questions: Vec<String>,
    #[serde(default = "default_pairs")]
    pub pairs: u32,
    #[serde(default = "default_client")]
    pub client: PathBuf,
    /// For each answer.
    #[serde(default = "default_timeout")]
    timeout_seconds: u32,
    #[serde(default)]
    pub absent_in_b: Vec<String>,
    a: Condition,
    b: Condition,
}

fn default_pairs() -> u32 {
    3
}

fn default_client() -> PathBuf {
    "claude".into()
}

fn default_timeout() -> u32 {
    1800
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
    /// The path of a settings file, or the settings as a table.
    settings: Option<Value>,
    /// Once the plan is loaded, these include the settings.
    pub flags: Vec<String>,
}

impl ReplayPlan {
    /// Reads and checks a plan. Its paths are relative to its own folder.
    pub fn load(path: &Path) -> Result<Self> {
        let load = || -> Result<Self> {
            let bytes = os::read_start(path, LARGEST_PLAN + 1)?;
            ensure!(
                bytes.len() as u64 <= LARGEST_PLAN,
                "it is larger than 1 MiB"
            );
            let mut plan = Self::parse(text::decode(&bytes)?)?;
            let file = std::path::absolute(path)?;
            let folder = file.parent().unwrap_or(&file);
            plan.client = program(&plan.client, folder);
            plan.a.settle(folder).context("in [a]")?;
            plan.b.settle(folder).context("in [b]")?;
            Ok(plan)
        };
        load().with_context(|| format!("cannot use the plan {}", path.display()))
    }

    fn parse(source: &str) -> Result<Self> {
        // The parser would keep them inside a question of several lines.
        let source = source.replace("\r\n", "\n");
        let plan: Self = toml::from_str(&source)
            .map_err(|error| anyhow!("{}", ConfigFault::new(&error, &source)))?;
        ensure!(
            !plan.questions.is_empty(),
            "questions must hold at least one question"
        );
        let mut texts = plan.questions.iter().chain(&plan.absent_in_b);
        ensure!(
            texts.all(|text| !text.trim().is_empty()),
            "questions and absent_in_b must not hold an empty text"
        );
        for question in &plan.questions {
            let command = question.split_whitespace().next().unwrap_or_default();
            ensure!(
                !NEW_SESSION_COMMANDS.contains(&command),
                "{command} cannot be a question, because each run must be one session. \
                 Put the questions after it into a plan of their own"
            );
        }
        ensure!(
            (1..=MOST_PAIRS).contains(&plan.pairs),
            "pairs must be from 1 to {MOST_PAIRS}"
        );
        ensure!(
            !plan.client.as_os_str().is_empty(),
            "client must name a program"
        );
        ensure!(
            plan.timeout_seconds > 0,
            "timeout_seconds must be at least 1"
        );
        Ok(plan)
    }

    pub fn condition(&self, side: Side) -> &Condition {
        match side {
            Side::A => &self.a,
            Side::B => &self.b,
        }
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }
}

/// A bare name is left for the search path. Any other is made absolute, since each run has a folder of its own.
pub fn program(name: &Path, folder: &Path) -> PathBuf {
    if name.components().count() > 1 {
        folder.join(os::expand_tilde(name)).components().collect()
    } else {
        name.into()
    }
}

/// `settings` is JSON, or the path of a file. A headless client may pass over broken settings, and both conditions would
/// then be the same.
fn check_settings(settings: &str, folder: &Path) -> Result<()> {
    if settings.trim_start().starts_with('{') {
        serde_json::from_str::<Value>(settings).context("the settings are not valid JSON")?;
        return Ok(());
    }
    let file = folder.join(settings);
    ensure!(
        file.is_file(),
        "there is no settings file {}",
        file.display()
    );
    let check = || -> Result<()> {
        let bytes = fs::read(&file)?;
        let settings: Value =
            serde_json::from_str(text::decode(&bytes)?).context("it is not valid JSON")?;
        ensure!(settings.is_object(), "it is not a JSON object");
        Ok(())
    };
    check().with_context(|| format!("cannot use {}", file.display()))
}

impl Condition {
    fn settle(&mut self, plans_folder: &Path) -> Result<()> {
        for text in self.env.values_mut().chain(&mut self.flags) {
            *text = os::expand_tilde(&text).to_string_lossy().into_owned();
        }
        self.folder = plans_folder
            .join(os::expand_tilde(&self.folder))
            .components()
            .collect();
        ensure!(
            self.folder.is_dir(),
            "there is no folder {}",
            self.folder.display()
        );
        for flag in &self.flags {
            let name = flag.split('=').next().unwrap_or_default();
            ensure!(
                !OUR_FLAGS.contains(&name),
                "{name} cannot be used, because each run must be one fresh session that replay can read"
            );
        }
        let settings = match self.settings.take() {
            None => None,
            Some(Value::String(file)) => Some(
                plans_folder
                    .join(os::expand_tilde(file))
                    .to_string_lossy()
                    .into_owned(),
            ),
            Some(table @ Value::Object(_)) => Some(table.to_string()),
            Some(_) => bail!("settings must be the path of a file, or a table"),
        };
        if let Some(settings) = settings {
            self.flags.extend(["--settings".into(), settings]);
        }
        let mut flags = self.flags.iter().map(String::as_str);
        while let Some(flag) = flags.next() {
            let settings = match flag {
                "--settings" => flags.next(),
                _ => flag.strip_prefix("--settings="),
            };
            if let Some(settings) = settings {
                check_settings(settings, &self.folder)?;
            }
        }
        Ok(())
    }
}
