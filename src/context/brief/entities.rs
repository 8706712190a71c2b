//! The names that were found, and which of them fit into the briefing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::file::is_readme;
use crate::context::guard::shape;

/// With the newline that ends it on a terminal.
const MOST_BYTES: usize = 1500;
const LONGEST_NAME: usize = 48;
const MOST_WORDS: usize = 8;
const SEPARATOR: &str = ", ";
/// Ends a line that leaves something out.
const CUT_MARK: &str = ", …";

/// A line of the briefing, in the order of the lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum EntityKind {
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

impl EntityKind {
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

/// Of each kind, what was added first ranks highest, until [`Entities::rank`] knows better.
#[derive(Default)]
pub struct Entities {
    ranked: BTreeMap<EntityKind, Vec<String>>,
    /// How often each was added.
    known: HashMap<(EntityKind, String), usize>,
    /// The kinds of which the project has more than were added.
    incomplete: HashSet<EntityKind>,
}

impl Entities {
    /// Adds an entity of a few parts, such as `npm`, `run` and `test`, unless one of them is not a short name.
    pub fn add(&mut self, kind: EntityKind, parts: &[&str]) {
        let has_project = kind == EntityKind::Project && self.ranked.contains_key(&kind);
        if has_project || !parts.iter().all(|part| is_short_name(part)) {
            return;
        }
        let entity = parts.join(" ");
        let times = self.known.entry((kind, entity.to_lowercase())).or_default();
        *times += 1;
        if *times == 1 {
            self.ranked.entry(kind).or_default().push(entity);
        }
    }

    /// The first `most` of the items. If there are more, the kind's line will say so.
    pub fn at_most<'a, T>(&mut self, kind: EntityKind, most: usize, items: &'a [T]) -> &'a [T] {
        if items.len() > most {
            self.incomplete.insert(kind);
        }
        &items[..most.min(items.len())]
    }

    /// Orders the kinds that come in the order of the alphabet: the nearest to the top first, and of those what the
    /// documents mention and the manifests depend on most. `mentions` counts a word in lower case.
    pub fn rank(&mut self, mentions: impl Fn(&str) -> usize) {
        let weight = |name: &str| {
            let name = name.trim_end_matches('/').to_lowercase();
            let last_part = name.rsplit('/').next().unwrap_or_default();
            let mentioned = mentions(last_part.split('.').next().unwrap_or_default());
            Reverse(
                mentioned
                    + self
                        .known
                        .get(&(EntityKind::Dependency, name))
                        .unwrap_or(&0),
            )
        };
        let depth = |path: &str| path.trim_end_matches('/').matches('/').count();
        for (kind, entities) in &mut self.ranked {
            match kind {
                EntityKind::Dependency => entities.sort_by_cached_key(|name| weight(name)),
                EntityKind::Package => {
                    entities.sort_by_cached_key(|entity| match entity.split_once(" in ") {
                        Some((name, folder)) => (1 + depth(folder), weight(name)),
                        None => (0, weight(entity)),
                    })
                }
                EntityKind::Path => entities
                    .sort_by_cached_key(|path| (!path.ends_with('/'), depth(path), weight(path))),
                EntityKind::Document => entities
                    .sort_by_cached_key(|path| (!is_readme(path), depth(path), weight(path))),
                _ => {}
            }
        }
    }

    pub fn has(&self, kind: EntityKind, entity: &str) -> bool {
        self.known.contains_key(&(kind, entity.to_lowercase()))
    }

    pub fn has_anywhere(&self, entity: &str) -> bool {
        self.ranked.keys().any(|&kind| self.has(kind, entity))
    }

    /// One line for each kind. The line that has had the least of its share takes its next entity, until none fits.
    pub fn list(&self) -> String {
        let mut lines: Vec<BriefingLine> = self
            .ranked
            .iter()
            .map(|(&kind, waiting)| BriefingLine {
                kind,
                waiting,
                text: String::new(),
                is_incomplete: self.incomplete.contains(&kind),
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

struct BriefingLine<'a> {
    kind: EntityKind,
    waiting: &'a [String],
    /// It ends in the mark for as long as something is left out.
    text: String,
    is_incomplete: bool,
}

impl BriefingLine<'_> {
    fn take_next(&mut self, room: &mut usize) {
        let (entity, rest) = (&self.waiting[0], &self.waiting[1..]);
        let mark = if rest.is_empty() && !self.is_incomplete {
            ""
        } else {
            CUT_MARK
        };
        let longer = match self.text.strip_suffix(CUT_MARK) {
            Some(listed) => format!("{listed}{SEPARATOR}{entity}{mark}"),
            None => format!("{}{entity}{mark}", self.kind.label()),
        };
        let newline = usize::from(self.text.is_empty());
        match (*room + self.text.len()).checked_sub(longer.len() + newline) {
            Some(left) => (*room, self.text, self.waiting) = (left, longer, rest),
            None => self.waiting = &[],
        }
    }
}

fn is_short_name(name: &str) -> bool {
    let is_allowed = |character: char| character.is_alphanumeric() || "_-./:@+".contains(character);
    // `user:password@host`, as against a scoped package.
    let has_credentials = name.rfind('@').is_some_and(|at| at > 0);
    let is_short_flag = name.starts_with('-') && !name.starts_with("--");
    (1..=LONGEST_NAME).contains(&name.len())
        && !is_short_flag
        && name.chars().all(is_allowed)
        && !has_credentials
        && shape::words(name).count() <= MOST_WORDS
        && shape::is_fit(name)
}
