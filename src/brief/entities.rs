//! The names that were found, and which of them fit into the briefing.

use std::collections::{BTreeMap, HashSet};

use crate::guard::names;

/// With the newline that ends it on a terminal.
const MOST_BYTES: usize = 1500;
const LONGEST_NAME: usize = 48;
/// More words than this, however they are joined, could be a sentence.
const MOST_WORDS: usize = 5;
const MOST_WORDS_IN_A_PATH: usize = 8;
const SEPARATOR: &str = ", ";

/// A line of the briefing, in the order of the lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Project,
    Stack,
    Package,
    Service,
    Command,
    Variable,
    Dependency,
    Path,
    Document,
    Name,
}

impl Kind {
    fn label(self) -> &'static str {
        match self {
            Self::Project => "Project: ",
            Self::Stack => "Stack: ",
            Self::Package => "Packages: ",
            Self::Service => "Services: ",
            Self::Command => "Commands: ",
            Self::Variable => "Environment: ",
            Self::Dependency => "Dependencies: ",
            Self::Path => "Layout: ",
            Self::Document => "Docs: ",
            Self::Name => "Names: ",
        }
    }

    /// Its share of the bytes, when not everything fits.
    fn share(self) -> usize {
        match self {
            Self::Project | Self::Stack | Self::Service => 8,
            Self::Package | Self::Command | Self::Variable | Self::Name => 5,
            Self::Path => 3,
            Self::Dependency | Self::Document => 2,
        }
    }
}

/// Of each kind, what was added first ranks highest.
#[derive(Default)]
pub struct Entities {
    ranked: BTreeMap<Kind, Vec<String>>,
    known: HashSet<(Kind, String)>,
}

impl Entities {
    /// Adds an entity of a few parts, such as `npm`, `run` and `test`, unless one of them is not a short name.
    pub fn add(&mut self, kind: Kind, parts: &[&str]) {
        let has_project = kind == Kind::Project && self.ranked.contains_key(&kind);
        if has_project || !parts.iter().all(|part| is_short_name(part)) {
            return;
        }
        let entity = parts.join(" ");
        if self.known.insert((kind, entity.to_lowercase())) {
            self.ranked.entry(kind).or_default().push(entity);
        }
    }

    pub fn has(&self, kind: Kind, entity: &str) -> bool {
        self.known.contains(&(kind, entity.to_lowercase()))
    }

    pub fn has_anywhere(&self, entity: &str) -> bool {
        self.ranked.keys().any(|&kind| self.has(kind, entity))
    }

    /// One line for each kind. The line that has had the least of its share takes its next entity, until none fits.
    pub fn list(&self) -> String {
        let mut lines: Vec<Line> = self
            .ranked
            .iter()
            .map(|(&kind, waiting)| Line {
                kind,
                waiting,
                text: String::new(),
            })
            .collect();
        let mut room = MOST_BYTES;
        while let Some(line) = lines
            .iter_mut()
            .filter(|line| !line.waiting.is_empty())
            .min_by_key(|line| line.text.len() * 100 / line.kind.share())
        {
            line.take_next(&mut room);
        }
        let texts = lines.iter().map(|line| line.text.as_str());
        texts
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

struct Line<'a> {
    kind: Kind,
    waiting: &'a [String],
    text: String,
}

impl Line<'_> {
    fn take_next(&mut self, room: &mut usize) {
        let is_first = self.text.is_empty();
        let lead = if is_first {
            self.kind.label()
        } else {
            SEPARATOR
        };
        let newline = usize::from(is_first);
        let entity = &self.waiting[0];
        match room.checked_sub(lead.len() + entity.len() + newline) {
            Some(left) => {
                *room = left;
                self.text.extend([lead, entity]);
                self.waiting = &self.waiting[1..];
            }
            None => self.waiting = &[],
        }
    }
}

fn is_short_name(name: &str) -> bool {
    let is_allowed = |character: char| character.is_alphanumeric() || "_-./:@+".contains(character);
    // `user:password@host`, as against a scoped package.
    let has_credentials = name.rfind('@').is_some_and(|at| at > 0);
    (1..=LONGEST_NAME).contains(&name.len())
        && name.chars().all(is_allowed)
        && !has_credentials
        && name.split('/').all(|part| words(part) <= MOST_WORDS)
        && words(name) <= MOST_WORDS_IN_A_PATH
        && names::is_fit(name)
}

fn words(name: &str) -> usize {
    let runs = name.split(|character: char| !character.is_alphanumeric());
    let pairs = name.as_bytes().windows(2);
    let humps = pairs.filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    // From here on are the scripts of East Asia, which put nothing between words.
    let unspaced = name.chars().filter(|&character| character >= '\u{2e80}');
    runs.filter(|run| !run.is_empty()).count() + humps.count() + unspaced.count() / 2
}
