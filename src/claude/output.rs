//! What a hook may print. The model is sent a context, and would be sent plain text; the rest is for the user.

use serde_json::json;

pub fn message(text: &str) -> String {
    json!({ "systemMessage": text }).to_string()
}

/// Answers a slash command in place of a request to the model.
pub fn command_answer(text: &str) -> String {
    json!({ "decision": "block", "reason": text }).to_string()
}

/// Gives the model `context` at the start of a session, and shows the user `lines`.
pub fn session_context(context: &str, lines: &[String]) -> String {
    let mut output = for_model("SessionStart", context);
    if !lines.is_empty() {
        output["systemMessage"] = lines.join("\n").into();
    }
    output.to_string()
}

/// Gives a new subagent `context`.
pub fn subagent_context(context: &str) -> String {
    for_model("SubagentStart", context).to_string()
}

fn for_model(event: &str, context: &str) -> serde_json::Value {
    json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": context } })
}
