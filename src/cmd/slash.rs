//! The slash commands. Each is the command line of the same name, answered from a hook so that no request is made.

use anyhow::{Context, Result};

use super::failure::describe;
use super::output::{Output, client_paint};
use super::silent::Silent;
use crate::claude::payload::Payload;
use crate::view::Paint;

/// What the client puts to the left of an answer, and a little to spare.
const CLIENT_MARGIN: usize = 4;
const WIDEST: usize = 120;

/// Runs the command line that has these words.
pub type Runner = fn(Vec<String>, &mut Output) -> Result<()>;

/// None if the command is not one of ours.
pub fn answer(
    name: &str,
    arguments: &str,
    silent: &Silent,
    payload: &Payload,
    runner: Runner,
) -> Option<String> {
    let words = match name {
        "card" => Ok(Vec::new()),
        "report" | "limits" => Ok(vec![name.to_owned()]),
        "audit" => audit_words(silent, payload),
        _ => return None,
    };
    let paint = client_paint(&silent.config);
    let paint = Paint {
        width: paint.width.saturating_sub(CLIENT_MARGIN).min(WIDEST),
        ..paint
    };
    let text = words
        .and_then(|words| run(words, arguments, paint, runner))
        .unwrap_or_else(|error| describe(&error));
    Some(format!("\n{}\n", text.trim_end()))
}

fn audit_words(silent: &Silent, payload: &Payload) -> Result<Vec<String>> {
    let transcript = silent
        .transcript(payload)?
        .context("this session has no transcript yet")?;
    Ok(vec![
        "audit".into(),
        transcript.to_string_lossy().into_owned(),
        "--subagents".into(),
    ])
}

/// The arguments are split as a shell would split them, but no shell sees them.
fn run(words: Vec<String>, arguments: &str, paint: Paint, runner: Runner) -> Result<String> {
    let is_card = words.is_empty();
    let arguments = shlex::split(arguments).context("a quotation mark is not closed")?;
    let arguments = arguments
        .into_iter()
        .filter(|word| !is_card || word.starts_with('-'));
    let mut text = Vec::new();
    runner(
        words.into_iter().chain(arguments).collect(),
        &mut Output {
            writer: &mut text,
            paint,
        },
    )?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}
