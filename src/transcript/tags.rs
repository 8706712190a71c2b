//! Finds reminder tags and blocks in a text, in linear time however they are nested or left unclosed.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use crate::transcript::json::blocks::{Pattern, Vectors, with_widest};

const WORD: &[u8] = b"reminder";

/// An opening tag.
pub struct Opening {
    /// In lower case.
    pub name: String,
    pub span: Range<usize>,
    /// Just past the first closing tag of this name that follows.
    pub closed_at: Option<usize>,
}

impl Opening {
    /// From this tag through its closing tag, if it begins a block.
    pub fn block(&self, text: &[u8]) -> Option<Range<usize>> {
        let starts_line = text[..self.span.start]
            .last()
            .is_none_or(|&before| before == b'\n');
        Some(self.span.start..self.closed_at.filter(|_| starts_line)?)
    }
}

/// Whether it is worth looking closer. This works on JSON that is still escaped.
pub fn may_hold_tag(bytes: &[u8]) -> bool {
    find_word(bytes, 0).is_some()
}

pub fn openings(text: &[u8]) -> impl Iterator<Item = Opening> {
    let mut closings: HashMap<String, VecDeque<usize>> = HashMap::new();
    for name in names(text) {
        if text[..name.start].ends_with(b"</") && text.get(name.end) == Some(&b'>') {
            closings
                .entry(lower(&text[name.clone()]))
                .or_default()
                .push_back(name.end + 1);
        }
    }
    names(text).filter_map(move |name| {
        let span = opening_span(text, &name)?;
        let name = lower(&text[name]);
        let closed_at = closings.get_mut(&name).and_then(|ends| {
            while ends.front().is_some_and(|&end| end <= span.end) {
                ends.pop_front();
            }
            ends.front().copied()
        });
        Some(Opening {
            name,
            span,
            closed_at,
        })
    })
}

fn opening_span(text: &[u8], name: &Range<usize>) -> Option<Range<usize>> {
    if !text[..name.start].ends_with(b"<") {
        return None;
    }
    let end = name.end + memchr::memchr2(b'<', b'>', &text[name.end..])?;
    (text[end] == b'>').then_some(name.start - 1..end + 1)
}

/// Every whole word of the form `[a-z][a-z0-9_-]*[_-]reminder` that `>` or white space follows.
fn names(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let words = std::iter::successors(find_word(text, 0), |at| find_word(text, at + WORD.len()));
    words.filter_map(|at| {
        let end = at + WORD.len();
        text.get(end)
            .filter(|&&next| next == b'>' || next.is_ascii_whitespace())?;
        let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        let start = at - text[..at].iter().rev().take_while(in_name).count();
        matches!(&text[start..at], [first, .., b'_' | b'-'] if first.is_ascii_alphabetic())
            .then_some(start..end)
    })
}

fn lower(name: &[u8]) -> String {
    String::from_utf8_lossy(name).to_ascii_lowercase()
}

/// The next "reminder" in any letter case. `memchr` has no such search, and this one sees half of all bytes.
fn find_word(text: &[u8], at: usize) -> Option<usize> {
    with_widest(
        #[inline(always)]
        |vectors| find_word_by_blocks(text, at, vectors),
    )
}

#[inline(always)]
fn find_word_by_blocks(text: &[u8], mut at: usize, vectors: Vectors) -> Option<usize> {
    let is_word = |at: &usize| {
        text[*at..]
            .get(..WORD.len())
            .is_some_and(|word| word.eq_ignore_ascii_case(WORD))
    };
    while let Some(window) = text[at..].first_chunk::<72>() {
        let mut likely = u64::MAX;
        for index in [0, 2, 5] {
            likely &= vectors.find(window[index..].first_chunk()?, Pattern::letter(WORD[index]));
        }
        if likely != 0
            && let Some(found) = (at..at + 64).find(is_word)
        {
            return Some(found);
        }
        at += 64;
    }
    memchr::memchr2_iter(b'm', b'M', text.get(at + 2..)?)
        .map(|index| at + index)
        .find(is_word)
}
