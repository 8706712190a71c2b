//! What a hook may print. The model is sent a context, and would be sent plain text; the rest is for the user.

use std::path::Path;

use serde_json::{Value, json};

#[derive(Default)]
pub struct HookOutput {
    /// For the user.
    pub lines: Vec<String>,
    /// The event's name, and what the model is given with it.
    pub context: Option<(&'static str, String)>,
    /// With one the turn ends, and the user is shown it.
    pub stop_reason: Option<String>,
}

impl HookOutput {
    pub fn saying(line: String) -> Self {
        Self {
            lines: vec![line],
            ..Self::default()
        }
    }

    pub fn for_model(event: &'static str, text: String) -> Self {
        Self {
            context: Some((event, text)),
            ..Self::default()
        }
    }

    /// None if it has nothing to say.
    pub fn to_json(&self) -> Option<String> {
        let mut output = Value::Null;
        if !self.lines.is_empty() {
            output["systemMessage"] = self.lines.join("\n").into();
        }
        if let Some((event, text)) = &self.context {
            output["hookSpecificOutput"] =
                json!({ "hookEventName": event, "additionalContext": text });
        }
        if let Some(reason) = &self.stop_reason {
            output["continue"] = false.into();
            output["stopReason"] = json!(reason);
        }
        (!output.is_null()).then(|| output.to_string())
    }
}

/// Answers a slash command in place of a request to the model.
pub fn command_answer(text: &str) -> String {
    json!({ "decision": "block", "reason": text }).to_string()
}

/// Tells the module where the config is.
pub fn config_path(path: &Path) -> String {
    json!({ "config": path.to_string_lossy() }).to_string()
}
