//! Hides passwords and keys in a line that the user typed, and leaves the rest readable.
//!
//! It goes by their shape and by the words before them, so it cannot know a plain word that nothing announces.

const HIDDEN: &str = "•••";
/// A word that ends in one of these announces a secret, as `PGPASSWORD` and `api_key` do.
const ANNOUNCING: &[&str] = &[
    "auth",
    "authorization",
    "cookie",
    "credential",
    "credentials",
    "key",
    "login",
    "pass",
    "pin",
    "pw",
    "pwd",
    "secret",
    "token",
];
/// These announce one too, and the very next word is taken for it.
const INTRODUCING: &[&str] = &["bearer", "passphrase", "passwd", "password"];
/// Words that may stand between an announcement and its secret.
const LINKS: &[&str] = &[
    "=", ":", ":=", "=>", "->", "is", "was", "to", "be", "as", "of",
];
/// What follows `password` when the talk is about passwords.
const TOPICS: &[&str] = &[
    "and",
    "change",
    "check",
    "field",
    "for",
    "form",
    "from",
    "hash",
    "hashing",
    "in",
    "input",
    "manager",
    "on",
    "or",
    "policy",
    "reset",
    "rules",
    "strength",
    "that",
    "validation",
    "with",
];
const KEY_PREFIXES: &[&str] = &[
    "AIza",
    "AKIA",
    "ASIA",
    "eyJ",
    "gho_",
    "ghp_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "hf_",
    "npm_",
    "pk_live_",
    "rk_live_",
    "sk-",
    "sk_live_",
    "sk_test_",
    "xoxb-",
    "xoxp-",
];

pub fn redact(line: &str) -> String {
    let (mut is_announced, mut is_due, mut follows_announcement) = (false, false, false);
    let mut shown = Vec::new();
    for word in line.split(' ') {
        let bare = word.trim_matches(|character: char| "\"'`()[]{}<>,.;:=".contains(character));
        let lower = bare.to_lowercase();
        if follows_announcement && (LINKS.contains(&word) || bare.is_empty()) {
            is_due = true;
            shown.push(word.into());
            continue;
        }
        let introduces = ends_in(INTRODUCING, &lower);
        let is_secret = is_due && !introduces && !TOPICS.contains(&&*lower)
            || is_announced && is_no_plain_word(bare)
            || looks_like_a_key(bare);
        shown.push(match end_of_name(word) {
            Some(end) => format!("{}{HIDDEN}", &word[..end]),
            None if is_secret => HIDDEN.into(),
            None => word.into(),
        });
        follows_announcement = announces(bare) || ["-p", "-u", "--user"].contains(&word);
        is_announced |= follows_announcement;
        is_due = introduces
            || follows_announcement && (word.ends_with([':', '=']) || word.starts_with("--"));
    }
    shown.join(" ")
}

fn ends_in(list: &[&str], word: &str) -> bool {
    list.iter().any(|listed| word.ends_with(listed))
}

fn announces(name: &str) -> bool {
    let name = name.trim_end_matches(['"', '\'']).to_lowercase();
    ends_in(ANNOUNCING, &name) || ends_in(INTRODUCING, &name)
}

/// Where the secret begins in one word such as `token=abc`, `https://me:abc@host` or `-pAbc123`.
fn end_of_name(word: &str) -> Option<usize> {
    let mut signs = word.match_indices(['=', ':']).map(|(at, _)| at);
    let is_before_a_secret = |&at: &usize| {
        let rest = &word[at + 1..];
        let is_in_a_login =
            rest.contains('@') && !rest.starts_with("//") && word[at..].starts_with(':');
        !rest.is_empty() && !rest.starts_with(':') && (announces(&word[..at]) || is_in_a_login)
    };
    let after_flag = word
        .strip_prefix("-p")
        .filter(|rest| is_no_plain_word(rest));
    signs
        .find(is_before_a_secret)
        .map(|at| at + 1)
        .or(after_flag.map(|_| "-p".len()))
}

/// A file's or a model's name is plain, whatever it holds.
fn is_no_plain_word(word: &str) -> bool {
    let is_odd = |character: char| character.is_ascii_digit() || "!@#$%^&*+".contains(character);
    let is_a_name = word.contains('/') && word.contains('.') || word.starts_with("claude-");
    word.len() >= 4 && word.contains(is_odd) && !is_a_name
}

fn looks_like_a_key(word: &str) -> bool {
    let count = |text: &str, test: fn(&u8) -> bool| text.bytes().filter(test).count();
    let is_random =
        |run: &str| run.len() >= 16 && (1..run.len()).contains(&count(run, u8::is_ascii_digit));
    let is_base64 = word.len() >= 24
        && !word.contains('.')
        && count(word, u8::is_ascii_digit) > 0
        && count(word, u8::is_ascii_uppercase) > word.len() / 4
        && count(word, u8::is_ascii_lowercase) > 0;
    let has_prefix = |value: &str| KEY_PREFIXES.iter().any(|prefix| value.starts_with(prefix));
    is_base64
        || word.split(['=', ':', '"', '\'']).any(has_prefix)
        || word
            .split(|character: char| !character.is_ascii_alphanumeric())
            .any(is_random)
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn secrets_are_hidden() {
        for (typed, shown) in [
            (
                "use password=Fake1234 to log in",
                "use password=••• to log in",
            ),
            (
                "the password is swordfish, I think",
                "the password is ••• I think",
            ),
            ("log in with password swordfish", "log in with password •••"),
            (
                "my password for staging is hunter2",
                "my password for staging is •••",
            ),
            ("PGPASSWORD=abc psql", "PGPASSWORD=••• psql"),
            (r#"{"api_key": "abc"}"#, r#"{"api_key": •••"#),
            (r#"{"secret":"abc"}"#, r#"{"secret":•••"#),
            ("Authorization: Bearer abc", "Authorization: Bearer •••"),
            ("try sk-ant-api03-fake now", "try ••• now"),
            ("GH=ghp_fake", "•••"),
            ("it is 0123456789abcdef0123", "it is •••"),
            ("with wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "with •••"),
            ("open postgres://me:abc@db/shop", "open postgres://me:•••"),
            ("mysql -pS3cret shop", "mysql -p••• shop"),
            ("deploy --token abc", "deploy --token •••"),
        ] {
            assert_eq!(redact(typed), shown);
        }
    }

    #[test]
    fn talk_about_them_stays() {
        for line in [
            "Add a password reset page",
            "Fix the login bug in src/auth/v2.rs",
            "Make the tests pass on claude-sonnet-4-5-20250929",
            "Why is Token::new slow? See https://example.com/a",
            "Clone git@example.com:acme/shop.git",
            "日本語の  キー",
        ] {
            assert_eq!(redact(line), line);
        }
    }
}
