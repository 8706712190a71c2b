//! A tool call. The call and its result stand in two records, which merge like two copies.

use super::event::Body;
use super::facts::known;
use super::totals::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolCall {
    /// None while only the result has been met, which is no call.
    pub name: Option<Name>,
    pub subagent: bool,
    pub result: Option<ToolResult>,
    /// The type of subagent that the call asked for.
    pub started_type: Option<Name>,
    /// The id of that subagent, from the result or from a `progress` record.
    pub started_agent: Option<Name>,
    /// What it was called on. The tool's name says which `TargetKind` that is.
    pub target: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetKind {
    /// A path, which is relative if it was known to lie in the session's repository or a worktree.
    File,
    /// A program, with its subcommand where it has those, and never an argument.
    Command,
    Skill,
    /// The model that a subagent was asked to run on.
    Model,
}

impl TargetKind {
    pub fn of(tool: &str) -> Self {
        match tool {
            "Bash" | "PowerShell" => Self::Command,
            "Skill" => Self::Skill,
            // The two names that the client has had for the tool that starts a subagent.
            "Task" | "Agent" => Self::Model,
            _ => Self::File,
        }
    }

    /// The names of files and commands stay on the machine.
    pub fn is_private(self) -> bool {
        matches!(self, Self::File | Self::Command)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ToolResult {
    /// The size of its text, without its images.
    pub bytes: i64,
    pub images: i64,
    pub failed: bool,
}

impl Body for ToolCall {
    /// The client can shorten an old result, so the larger one wins.
    fn merge(&mut self, other: &Self) {
        self.name = known(&self.name, &other.name);
        self.started_type = known(&self.started_type, &other.started_type);
        self.started_agent = known(&self.started_agent, &other.started_agent);
        // A path is relative only where its repository still existed when it was read.
        let targets = self.target.iter().chain(&other.target);
        self.target = targets.min_by_key(|name| (name.len(), *name)).cloned();
        self.subagent &= other.subagent;
        let results = self.result.into_iter().chain(other.result);
        self.result = results.max_by_key(|result| (result.bytes, result.images, result.failed));
    }
}

/// The server in a tool's name such as `mcp__docs__search`.
pub fn mcp_server_of(tool: &str) -> Option<&str> {
    let (server, _) = tool.strip_prefix("mcp__")?.split_once("__")?;
    Some(server)
}
