//! The `.meta.json` that the client writes beside a subagent's transcript.

use std::path::Path;

use crate::os::{self, text};
use crate::transcript::json::Json;

const LARGEST: u64 = 1 << 20;

#[derive(Default)]
pub struct AgentNote {
    pub agent_type: Option<String>,
    /// Conversation text, so it is shown and never stored.
    pub description: Option<String>,
}

impl AgentNote {
    /// Empty if there is no such file or it makes no sense.
    pub fn beside(transcript: &Path) -> Self {
        let path = transcript.with_extension("meta.json");
        let bytes = os::read_start(&path, LARGEST).unwrap_or_default();
        let json = Json::parse(text::without_mark(&bytes)).unwrap_or_default();
        let [agent_type, description] = json
            .fields(["agentType", "description"])
            .map(|field| field.text().map(String::from));
        Self {
            agent_type,
            description,
        }
    }
}
