//! The slash commands. Each is the command line of the same name, answered from a hook so that no request is made.

use anyhow::{Context, Result};

use crate::claude::payload::Payload;
use crate::cmd::common::failure::{AlreadyShown, describe};
use crate::cmd::common::output::{Output, client_paint};
use crate::cmd::common::silent::Silent;
use crate::os;
use crate::report::NoMatch;
use crate::view::Paint;
use crate::view::number::counted;

/// What the client puts to the left of an answer, and a little to spare.
const CLIENT_MARGIN: usize = 12;
const WIDEST: usize = 120;
/// From 10,000 characters on, the client puts a hook's answer into a file and shows only its start.
const LONGEST_ANSWER: usize = 9000;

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
    let paint = client_paint(&silent.config);
    let paint = Paint {
        width: paint.width.saturating_sub(CLIENT_MARGIN).min(WIDEST),
        ..paint
    };
    let run = |verb: Vec<String>| run(verb, arguments, paint, runner);
    let text = match (name, &payload.session) {
        ("session", Some(id)) if arguments.trim().is_empty() => {
            match run(vec![name.into(), "--".into(), id.clone()]) {
                // This session has nothing to show yet, so it is the one before.
                Err(error) if error.is::<NoMatch>() => run(vec![name.into()]),
                ran => ran,
            }
        }
        ("card" | "report" | "limits" | "session" | "doctor", _) => run(vec![name.into()]),
        ("audit", _) => audit_words(silent, payload).and_then(run),
        _ => return None,
    };
    let text = text.unwrap_or_else(|error| describe(&error));
    Some(format!("\n{}\n", cut_to_size(text.trim_end(), name)))
}

/// Whole lines, as many as the client will show.
fn cut_to_size(text: &str, verb: &str) -> String {
    let (mut kept, mut size) = (String::new(), 0);
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        // The client counts as JavaScript does.
        size += line.encode_utf16().count();
        if size > LONGEST_ANSWER {
            let left = counted(lines.count() as i64 + 1, "more line");
            return format!("{kept}({left}; `xptally {verb}` in a terminal shows all)");
        }
        kept += line;
    }
    kept
}

fn audit_words(silent: &Silent, payload: &Payload) -> Result<Vec<String>> {
    let transcript = silent
        .transcript(payload)
        .context("this session has no transcript yet")?;
    Ok(vec![
        "audit".into(),
        transcript.to_string_lossy().into_owned(),
        "--subagents".into(),
    ])
}

/// The arguments are split as a shell would split them, but no shell sees them.
fn run(words: Vec<String>, arguments: &str, paint: Paint, runner: Runner) -> Result<String> {
    let is_card = words == ["card"];
    let arguments = shlex::split(arguments).context("a quotation mark is not closed")?;
    let arguments = arguments.into_iter().map(|word| match word.as_str() {
        "private" if is_card => "--private".into(),
        _ => with_home(word),
    });
    let mut text = Vec::new();
    let ran = runner(
        words.into_iter().chain(arguments).collect(),
        &mut Output {
            writer: &mut text,
            paint,
            is_screen: true,
        },
    );
    match ran {
        Err(error) if !error.is::<AlreadyShown>() => Err(error),
        _ => Ok(String::from_utf8_lossy(&text).into_owned()),
    }
}

/// Puts the home folder in place of a `~` that begins a word, or the value of `--option=`.
fn with_home(word: String) -> String {
    let value = match word.split_once('=') {
        Some((option, value)) if option.starts_with("--") => value,
        _ => &word,
    };
    let option = &word[..word.len() - value.len()];
    format!("{option}{}", os::expand_tilde(value).display())
}
