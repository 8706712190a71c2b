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
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ToolResult {
    /// Of its text.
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
        self.subagent &= other.subagent;
        let results = self.result.into_iter().chain(other.result);
        self.result = results.max_by_key(|result| (result.bytes, result.images, result.failed));
    }
}
