//! The contract with the Claude Code client: its payloads, our hook output, its folders and `settings.json`.
//! `docs/client.md` has what was measured.

pub mod binary;
pub mod context_window;
pub mod edit;
pub mod folders;
mod json_file;
pub mod layers;
pub mod output;
pub mod payload;
pub mod plugin;
pub mod plugin_lists;
pub mod policy;
pub mod settings;
pub mod skills;
pub mod status_command;
pub mod stdin;
pub mod versions;
pub mod wiring;
pub mod wrapped;
