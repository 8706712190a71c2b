//! Our `statusLine` command. A status line that was there before lives on in it, after `--wrap`, so
//! the settings alone are enough to run both and to put the old one back.

use anyhow::{Context, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// What neither Git Bash nor PowerShell changes in an argument is left readable.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StatusCommand {
    /// What sets variables before the binary, such as `NO_COLOR=1 `, as it was written.
    pub environment: String,
    pub binary: String,
    pub segments: Option<String>,
    pub wrapped: Option<String>,
    /// Words that are none of the above.
    pub unknown: Vec<String>,
}

impl StatusCommand {
    /// Reads what follows `statusline`. This runs after every change in every session, so it is not
    /// left to `clap`.
    pub fn from_arguments(mut words: impl Iterator<Item = String>) -> Self {
        let mut command = Self::default();
        while let Some(word) = words.next() {
            let (flag, attached) = match word.split_once('=') {
                Some((flag, value)) => (flag, Some(value.to_owned())),
                None => (word.as_str(), None),
            };
            let value = || attached.or_else(|| words.next());
            match flag {
                "--segments" => command.segments = value(),
                "--wrap" => command.wrapped = value(),
                "--wrap-encoded" => {
                    command.wrapped =
                        value().map(|text| percent_decode_str(&text).decode_utf8_lossy().into());
                }
                _ => command.unknown.push(word),
            }
        }
        command
    }

    /// None if the shell command is anything but a plain call of ours.
    pub fn parse(script: &str) -> Option<Self> {
        let (environment, call) = split_environment(script.trim_start());
        let mut words = shlex::split(call)?;
        if let [.., wrap, _, or, eval, _] = &words[..]
            && [wrap, or, eval] == ["--wrap", "||", "eval"]
        {
            words.truncate(words.len() - 3);
        }
        let mut words = words.into_iter();
        let binary = words.next()?;
        let name = binary.rsplit(['/', '\\']).next()?;
        if !name.starts_with("xptally") || words.next()? != "statusline" {
            return None;
        }
        let command = Self {
            environment: environment.into(),
            binary,
            ..Self::from_arguments(words)
        };
        command.unknown.is_empty().then_some(command)
    }

    pub fn script(&self) -> Result<String> {
        let call = if cfg!(windows) {
            self.call_for_windows()
        } else {
            self.call_for_unix()
                .context("cannot quote the status line's command")?
        };
        Ok(format!("{}{call}", self.environment))
    }

    fn call_for_unix(&self) -> Result<String> {
        let mut words = vec![self.binary.as_str(), "statusline"];
        if let Some(segments) = &self.segments {
            words.extend(["--segments", segments]);
        }
        let call = shlex::try_join(words)?;
        let Some(wrapped) = &self.wrapped else {
            return Ok(call);
        };
        // We always exit 0, so the second half runs only where our binary cannot, as in a container with these settings.
        let wrapped = shlex::try_quote(wrapped)?;
        Ok(format!("{call} --wrap {wrapped} || eval {wrapped}"))
    }

    /// The client gives this to Git Bash if there is one and to PowerShell if not, so it has to
    /// mean the same to both. No quoting of a whole command does, so that one is encoded.
    fn call_for_windows(&self) -> String {
        let mut call = quote_for_both(&self.binary.replace('\\', "/")) + " statusline";
        if let Some(segments) = &self.segments {
            call += &format!(" --segments {}", quote_for_both(segments));
        }
        if let Some(wrapped) = &self.wrapped {
            call += &format!(" --wrap-encoded {}", utf8_percent_encode(wrapped, ENCODED));
        }
        call
    }
}

/// The shell command of a hook in the settings. On Unix it keeps quiet where the binary is missing.
pub fn hook_script(binary: &str) -> Result<String> {
    Ok(if cfg!(windows) {
        quote_for_both(&binary.replace('\\', "/")) + " hook"
    } else {
        format!("{} hook 2>/dev/null || true", shlex::try_quote(binary)?)
    })
}

/// Splits a command after its leading `env` and `NAME=value` words.
fn split_environment(script: &str) -> (&str, &str) {
    let mut rest = script;
    loop {
        // A word ends at the first space that is outside quotes.
        let word = rest
            .match_indices([' ', '\t'])
            .map(|(end, _)| &rest[..end])
            .find(|word| shlex::split(word).is_some());
        match word {
            Some(word) if word == "env" || is_assignment(word) => {
                rest = rest[word.len()..].trim_start();
            }
            _ => return script.split_at(script.len() - rest.len()),
        }
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty()
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    })
}

/// Quotes a word for bash and PowerShell alike. A path's quotes open after its plain folders, since
/// PowerShell would print a command that begins with a quote instead of running it.
fn quote_for_both(word: &str) -> String {
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || "/:._-".contains(character);
    // PowerShell takes the typographic apostrophes for quotes too.
    let is_apostrophe = |character: &char| "'‘’‚‛".contains(*character);
    let Some(first_special) = word.find(|character| !is_plain(character)) else {
        return word.into();
    };
    let plain_end = word[..first_special]
        .rfind('/')
        .map_or(0, |slash| slash + 1);
    let rest: Vec<char> = word[plain_end..].chars().collect();
    let mut quoted = word[..plain_end].to_owned();
    for run in rest.chunk_by(|a, b| is_apostrophe(a) == is_apostrophe(b)) {
        let mark = if is_apostrophe(&run[0]) { '"' } else { '\'' };
        quoted.push(mark);
        quoted.extend(run);
        quoted.push(mark);
    }
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_form_for_windows_begins_without_a_quote_and_reads_back() {
        let command = StatusCommand {
            binary: "C:/Users/it's me/xptally.exe".into(),
            segments: Some("level,today".into()),
            wrapped: Some("echo \"$HOME\"".into()),
            ..StatusCommand::default()
        };
        let call = command.call_for_windows();
        assert_eq!(
            call,
            "C:/Users/'it'\"'\"'s me/xptally.exe' statusline --segments 'level,today' \
             --wrap-encoded echo%20%22%24HOME%22"
        );
        assert_eq!(StatusCommand::parse(&call), Some(command));
    }
}
