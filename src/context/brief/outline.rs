//! Which lines of a document, in Markdown or reStructuredText, speak of the software, and in what way.
//!
//! What is about people, and what an example prints, is left out.

use crate::context::guard::shape::is_among;

/// A heading with one of these words is over a section about people, their logins or terms, and not about the software.
const OFF_TOPIC: &str = "acknowledgements acknowledgments author authors backers collaborators committers conduct \
    contacts contributors copyright credentials credits donations emeriti licence license logins maintainer maintainers \
    members passwords people sponsors sponsorship team thanks";
/// A line with one of these names a person.
const CREDITS: [&str; 10] = [
    "thanks to",
    "thank you",
    "contributed by",
    "created by",
    "maintained by",
    "author:",
    "authors:",
    "maintainer:",
    "copyright",
    "(@",
];
/// The level of a heading that is only a line in bold.
const LOWEST_LEVEL: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineRole {
    Title,
    Heading,
    Text,
    Code,
}

/// Where a line lies.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Text,
    Fenced,
    /// In a fence after a prompt, where a line without one is output.
    Session,
    /// After a line of reStructuredText, this far indented, that announces code.
    Literal {
        indent: usize,
    },
}

/// Each with its index among all the lines.
pub fn lines(document: &str) -> Vec<(usize, LineRole, &str)> {
    let mut kept = Vec::new();
    let mut block = Place::Text;
    let mut underlines = Vec::new();
    // The level of the heading whose section is passed over.
    let mut skipped_level = None;
    let mut has_title = false;
    let mut all = document.lines().enumerate().peekable();
    while let Some((index, line)) = all.next() {
        let Some(mut role) = block.advance(line) else {
            continue;
        };
        if role == LineRole::Text {
            let underline = all
                .next_if(|(_, next)| is_underline(next, line))
                .map(|(_, next)| next);
            if let Some(level) = heading_level(line, underline, &mut underlines) {
                // The document's title may have any word.
                let is_title = level == 1 && !has_title;
                has_title |= is_title;
                role = if is_title {
                    LineRole::Title
                } else {
                    LineRole::Heading
                };
                if !is_title && skipped_level.is_none_or(|skipped| level <= skipped) {
                    skipped_level = is_off_topic(line).then_some(level);
                }
            }
        }
        if skipped_level.is_none() && !gives_credit(line) {
            kept.push((index, role, line));
        }
    }
    kept
}

impl Place {
    /// Goes past a line, and tells whether that is text or code. None for output, a fence or an empty line.
    fn advance(&mut self, line: &str) -> Option<LineRole> {
        let text = line.trim();
        let indent = line.len() - line.trim_start().len();
        let is_fence = text.starts_with("```") || text.starts_with("~~~");
        let is_command = text.starts_with("$ ");
        match *self {
            _ if text.is_empty() => None,
            Self::Literal { indent: outer } if indent > outer => Some(LineRole::Code),
            Self::Fenced | Self::Session if is_fence => {
                *self = Self::Text;
                None
            }
            Self::Fenced | Self::Session if is_command => {
                *self = Self::Session;
                Some(LineRole::Code)
            }
            Self::Fenced => Some(LineRole::Code),
            Self::Session => None,
            _ if is_fence => {
                *self = Self::Fenced;
                None
            }
            _ => {
                let announces_code = match text.strip_prefix(".. ") {
                    Some(directive) => {
                        directive.starts_with("code") || directive.starts_with("sourcecode")
                    }
                    None => text.ends_with("::") && !text.starts_with(':'),
                };
                *self = if announces_code {
                    Self::Literal { indent }
                } else {
                    Self::Text
                };
                let is_indented = line.starts_with("    ") || line.starts_with('\t');
                Some(if is_indented {
                    LineRole::Code
                } else {
                    LineRole::Text
                })
            }
        }
    }
}

/// A row of tildes that is shorter than the line above it opens a fence.
fn is_underline(line: &str, above: &str) -> bool {
    let line = line.trim_end();
    let is_row_of = |mark| line.len() >= 3 && line.chars().all(|character| character == mark);
    "=-^*".chars().any(is_row_of) || (is_row_of('~') && line.len() >= above.trim().chars().count())
}

/// `underlines` has the marks met so far, whose order gives the levels of underlined headings.
fn heading_level(line: &str, underline: Option<&str>, underlines: &mut Vec<char>) -> Option<usize> {
    let line = line.trim();
    if let Some(mark) = underline.and_then(|underline| underline.chars().next()) {
        if !underlines.contains(&mark) {
            underlines.push(mark);
        }
        return underlines
            .iter()
            .position(|&known| known == mark)
            .map(|index| index + 1);
    }
    match line.as_bytes() {
        [b'#', ..] => Some(line.bytes().take_while(|&byte| byte == b'#').count()),
        [b'<', b'h', digit @ b'1'..=b'6', ..] => Some(usize::from(digit - b'0')),
        [b'*', b'*', .., b'*', b'*'] => Some(LOWEST_LEVEL),
        _ => None,
    }
}

fn is_off_topic(heading: &str) -> bool {
    heading
        .split(|character: char| !character.is_alphanumeric() && !"_`".contains(character))
        .any(|word| is_among(OFF_TOPIC, word))
}

fn gives_credit(line: &str) -> bool {
    let line = line.to_lowercase();
    CREDITS.iter().any(|words| line.contains(words))
}
