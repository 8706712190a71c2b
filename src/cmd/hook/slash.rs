//! The slash commands. Each is the command line of the same name, answered from a hook so that no request is made.

use anyhow::{Context, Result};

use crate::analysis::query::NoMatch;
use crate::claude::payload::Payload;
use crate::cmd::common::failure::{AlreadyShown, describe};
use crate::cmd::common::output::{Destination, Output, client_paint};
use crate::cmd::common::silent::Silent;
use crate::os;
use crate::view::Style;
use crate::view::number::counted;

/// What the client puts to the left of an answer, and a little to spare.
const CLIENT_MARGIN: usize = 12;
const WIDEST: usize = 120;
/// From 10,000 characters on, the client puts a hook's answer into a file and shows only its start.
const LONGEST_ANSWER: usize = 9000;
const VERBS: &[&str] = &[
    "advise", "budget", "card", "config", "doctor", "limits", "page", "report", "session",
];
const NO_PANE: &str = "Claude Code cannot draw the pane here: that takes version 2.1.287 or later, with modules on.\n\
    /xptally:session, /xptally:limits, /xptally:report and /xptally:advise show the same as text.";
const QUOTATION_MARKS: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

/// Runs the command line that has these words.
pub type Runner = fn(Vec<String>, &mut Output) -> Result<()>;

/// None if the command is not one of ours, or is for the model as `ask` is.
pub fn answer(
    name: &str,
    arguments: &str,
    silent: &Silent,
    payload: &Payload,
    runner: Runner,
) -> Option<String> {
    let style = client_paint(&silent.config);
    let style = Style {
        width: style.width.saturating_sub(CLIENT_MARGIN).min(WIDEST),
        ..style
    };
    let run = |verb: Vec<String>| run(verb, arguments, style, runner);
    let text = match (name, &payload.session) {
        ("session", Some(id)) if arguments.trim().is_empty() => {
            match run(vec![name.into(), "--".into(), id.clone()]) {
                // This session has nothing to show yet, so it is the one before.
                Err(error) if error.is::<NoMatch>() => run(vec![name.into()]),
                ran => ran,
            }
        }
        ("budget", Some(id)) if !arguments.contains("--session") => {
            run(vec![name.into(), format!("--session={id}")])
        }
        _ if VERBS.contains(&name) => run(vec![name.into()]),
        // The module answers this where it can open the pane.
        ("xp", _) => Ok(NO_PANE.into()),
        ("audit", _) => audit_words(silent, payload).and_then(run),
        _ => return None,
    };
    let text = text.unwrap_or_else(|error| describe(&error));
    // Typed at the prompt, a hint for the shell would go to the model.
    let text = VERBS.iter().fold(text, |text, verb| {
        text.replace(&format!("`xptally {verb}"), &format!("`/xptally:{verb}"))
            .replace(
                &format!("\n  xptally {verb}"),
                &format!("\n  /xptally:{verb}"),
            )
    });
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

fn run(words: Vec<String>, arguments: &str, style: Style, runner: Runner) -> Result<String> {
    let mut arguments = join_keys(split(arguments));
    if matches!(words[0].as_str(), "card" | "page") {
        spell_out_private(&mut arguments);
    }
    let mut text = Vec::new();
    let ran = runner(
        words.into_iter().chain(arguments).collect(),
        &mut Output {
            writer: &mut text,
            style,
            is_screen: true,
            destination: Destination::Slash,
        },
    );
    match ran {
        Err(error) if !error.is::<AlreadyShown>() => Err(error),
        _ => Ok(String::from_utf8_lossy(&text).into_owned()),
    }
}

/// Makes one word of the list in `--by repo, branch`.
fn join_keys(words: Vec<String>) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    for word in words {
        let is_in_keys = matches!(&joined[..], [.., option, _] if option == "--by")
            || joined.last().is_some_and(|last| last.starts_with("--by="));
        match joined.last_mut() {
            Some(keys) if is_in_keys && keys.ends_with(',') && !word.starts_with('-') => {
                *keys += &word
            }
            _ => joined.push(word),
        }
    }
    joined
}

/// `private` is short for `--private`, except as an option's value.
fn spell_out_private(words: &mut [String]) {
    let mut follows_option = false;
    for word in words {
        if word == "private" && !follows_option {
            *word = "--private".into();
        }
        follows_option = word.starts_with("--") && !word.contains('=');
    }
}

/// Splits at white space. Nobody types at the prompt as in a shell, so only two things are special
/// in a word, or in the value of `--option=`: quotation marks around it, and a `~` that begins it.
fn split(arguments: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = arguments.trim();
    while !rest.is_empty() {
        let option = match plain_word(rest).0.find('=') {
            Some(sign) if rest.starts_with("--") => &rest[..=sign],
            _ => "",
        };
        rest = &rest[option.len()..];
        let (value, after) = quoted_word(rest).unwrap_or_else(|| plain_word(rest));
        words.push(format!("{option}{}", os::expand_tilde(value).display()));
        rest = after.trim_start();
    }
    words
}

/// The first word, and what follows it.
fn plain_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
}

/// What stands between a mark that begins the text and one that ends a word, and what follows.
fn quoted_word(text: &str) -> Option<(&str, &str)> {
    QUOTATION_MARKS.iter().find_map(|&(opening, closing)| {
        let inside = text.strip_prefix(opening)?;
        inside
            .match_indices(closing)
            .map(|(end, mark)| (&inside[..end], &inside[end + mark.len()..]))
            .find(|(_, after)| after.chars().next().is_none_or(char::is_whitespace))
    })
}
