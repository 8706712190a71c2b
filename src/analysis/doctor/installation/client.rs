//! The client as it would start in the current folder, which every check looks at.

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use semver::Version;

use crate::analysis::doctor::finding::{Area, Check};
use crate::claude::layers::{Layers, PluginEntry};
use crate::claude::settings::Settings;
use crate::claude::{folders, plugin};

pub const INSTALL: &str = "Run `xptally install`, then restart Claude Code.";
pub const ASK_ADMINISTRATOR: &str = "Only your administrator can change that. \
    `xptally` and `xptally report` still count from the logs.";

pub(super) fn check(name: &'static str) -> Check {
    Check(Area::Installation, name)
}

pub struct Client {
    pub config_dir: PathBuf,
    pub layers: Layers,
}

impl Client {
    pub fn here() -> Result<Self> {
        let config_dir = folders::config_dir()?;
        let layers = Layers::load(&config_dir, &env::current_dir().unwrap_or_default())?;
        Ok(Self { config_dir, layers })
    }

    pub fn enabled_plugins(&self) -> Vec<PluginEntry<'_>> {
        let mut plugins = self.layers.our_plugins();
        plugins.retain(|plugin| plugin.enabled);
        plugins
    }

    /// What to do about a file: `advice` if the user may edit it.
    pub fn advice_for(&self, settings: &Settings, advice: String) -> String {
        if self.layers.is_managed(settings) {
            ASK_ADMINISTRATOR.into()
        } else {
            advice
        }
    }

    /// The version that `install` last put into the client, if it is newer than this one.
    pub fn newer_version(&self) -> Option<Version> {
        plugin::other_version(&plugin::folder(&self.config_dir))
            .filter(|installed| *installed > plugin::own_version())
    }
}
