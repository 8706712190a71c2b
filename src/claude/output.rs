//! What a hook may print. The user sees both forms, and the model is sent neither; plain text it would be sent.

use serde_json::json;

pub fn message(text: &str) -> String {
    json!({ "systemMessage": text }).to_string()
}

/// Answers a slash command in place of a request to the model.
pub fn command_answer(text: &str) -> String {
    json!({ "decision": "block", "reason": text }).to_string()
}
