//! The name of a shell command. An argument can be a secret, so whatever is in doubt gives no name.

const LONGEST_WORD: usize = 40;
/// They only prepare for the command that follows them.
const PREPARING: [&str; 8] = [
    "cd",
    "pushd",
    "export",
    "unset",
    "set",
    "source",
    ".",
    "Set-Location",
];
/// The shell's own words that a command follows, and those that open or close a construct without one.
const BEFORE_A_COMMAND: [&str; 10] = [
    "if", "then", "elif", "else", "while", "until", "do", "time", "!", "{",
];
const WITHOUT_A_COMMAND: [&str; 8] = ["for", "case", "[", "[[", "done", "fi", "esac", "}"];
const WITH_SUBCOMMANDS: [&str; 24] = [
    "apt",
    "apt-get",
    "aws",
    "az",
    "brew",
    "bun",
    "cargo",
    "deno",
    "docker",
    "dotnet",
    "gcloud",
    "gh",
    "git",
    "go",
    "helm",
    "kubectl",
    "npm",
    "pip",
    "pnpm",
    "podman",
    "poetry",
    "terraform",
    "uv",
    "yarn",
];

/// The first program after any `cd` and variables, with its subcommand if it has those: `rg`, `git status`.
pub fn name(line: &str) -> Option<String> {
    let mut rest = line;
    let mut preparing = None;
    while !rest.is_empty() {
        let mut words = std::iter::from_fn(|| next_word(&mut rest));
        match words.find(|word| !is_assignment(word) && !BEFORE_A_COMMAND.contains(word)) {
            Some(word) if WITHOUT_A_COMMAND.contains(&word) => words.for_each(drop),
            Some(word) if PREPARING.contains(&word) => {
                preparing = Some(word.to_owned());
                words.for_each(drop);
            }
            Some(word) => return program_name(word, words),
            None => {}
        }
    }
    preparing
}

fn program_name<'a>(word: &str, words: impl Iterator<Item = &'a str>) -> Option<String> {
    let program = word.trim_matches(['"', '\'']).rsplit(['/', '\\']).next()?;
    if !is_plain(program, |c| c.is_ascii_alphanumeric() || "._+-".contains(c)) {
        return None;
    }
    let has_subcommands = WITH_SUBCOMMANDS.contains(&program);
    Some(match has_subcommands.then(|| subcommand(words)).flatten() {
        Some(subcommand) => format!("{program} {subcommand}"),
        None => program.into(),
    })
}

/// After an option that is not known here, the next word could be its value.
fn subcommand<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    loop {
        match words.next()? {
            "-C" | "-c" => drop(words.next()),
            word if word == "--no-pager" || word.starts_with('+') => {}
            word => return is_plain(word, |c| c.is_ascii_lowercase() || c == '-').then_some(word),
        }
    }
}

fn is_plain(word: &str, is_allowed: impl Fn(char) -> bool) -> bool {
    (1..=LONGEST_WORD).contains(&word.len())
        && !word.starts_with('-')
        && word.chars().all(is_allowed)
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}

/// Takes one word, with all that it quotes or has in brackets. At the end of a command it takes what ends it, and gives None.
fn next_word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let mut text = rest.trim_start_matches([' ', '\t', '\r', '(']);
    while let Some(continued) = text.strip_prefix("\\\n") {
        text = continued.trim_start_matches([' ', '\t']);
    }
    if text.starts_with('#') {
        *rest = text.split_once('\n').map_or("", |(_, next)| next);
        return None;
    }
    let (word, after) = text.split_at(word_length(text));
    if word.is_empty() {
        *rest = after.get(1..).unwrap_or_default();
        return None;
    }
    *rest = after;
    Some(word)
}

fn word_length(text: &str) -> usize {
    let mut closers = Vec::new();
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, closers.last().copied()) {
            (_, Some(closer)) if byte == closer => drop(closers.pop()),
            (_, Some(b'\'')) => {}
            (b'\\', _) => drop(bytes.next()),
            (b'(', Some(b'"')) if !text[..at].ends_with('$') => {}
            (b'(', _) => closers.push(b')'),
            (_, Some(b'"')) => {}
            (b'{', _) if at > 0 => closers.push(b'}'),
            (b'"' | b'\'' | b'`', _) => closers.push(byte),
            // The `&` of `2>&1` ends nothing.
            (b'&', None) if text[..at].ends_with('>') => {}
            (b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b')', None) => return at,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_has_the_program_and_never_an_argument() {
        for (line, name) in [
            ("ls -la", "ls"),
            ("cd /w/app&&git status -s | head", "git status"),
            (
                "cd 'my app' 2>&1; FOO=1 BAR=\"a b\" cargo +nightly test x",
                "cargo test",
            ),
            ("KEY=$(cat my secret) && /usr/bin/curl -H \"$KEY\"", "curl"),
            ("KEY=\"$(echo \"my secret\")\" make", "make"),
            ("KEY=${A:-my secret} \\\n  ./run.sh", "run.sh"),
            ("# look around\n(cd sub && npm run secret)", "npm run"),
            ("git -C secret --no-pager log", "git log"),
            ("docker --context secret ps", "docker"),
            ("source .venv/bin/activate && pytest -q", "pytest"),
            ("for f in my secret; do wc -l $f; done", "wc"),
            ("if [ -f secret ]; then { time make; }; fi", "make"),
            ("cd /w", "cd"),
            ("KEY='my secret", ""),
            ("$TOOL secret", ""),
            ("", ""),
        ] {
            assert_eq!(super::name(line).unwrap_or_default(), name, "{line}");
        }
    }
}
