//! The proper nouns and identifiers that a project's documents lean on.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};

use super::entities::{Entities, EntityKind};
use super::file::is_readme;
use super::mentions::{Mention, Mentions};
use crate::context::guard::shape::{is_among, is_commonplace, is_fit};

/// A mention in the main README counts as this many elsewhere.
const README_WEIGHT: usize = 3;
/// More mentions in one document add nothing, so that what many documents share ranks first.
const MENTIONS_PER_DOCUMENT: usize = 4;
/// Words that mark a name as made up for an example.
const PLACEHOLDERS: &str = "baz foo my myapp your yourapp yourapplication";

#[derive(Clone, Copy)]
struct Prominence {
    mentions: usize,
    score: usize,
    /// How many other names were met before it.
    place: usize,
}

#[derive(Default)]
pub struct Prose {
    /// Of the main README.
    title: Option<String>,
    prominences: HashMap<Mention, Prominence>,
    /// How often each word occurs in lower case, which a proper noun seldom does.
    plain_words: HashMap<String, usize>,
    /// The score of every word in lower case, those in code too.
    words: HashMap<String, usize>,
}

impl Prose {
    pub fn read(&mut self, path: &str, document: &str) {
        let Mentions {
            title,
            names,
            plain_words,
        } = Mentions::of(document);
        if is_readme(path) {
            self.title = title.filter(|title| is_fit(title));
        }
        let weight = if is_readme(path) { README_WEIGHT } else { 1 };
        let mut here: HashMap<&Mention, usize> = HashMap::new();
        for name in &names {
            let unseen = Prominence {
                mentions: 0,
                score: 0,
                place: self.prominences.len(),
            };
            let prominence = self.prominences.entry(name.clone()).or_insert(unseen);
            let times = here.entry(name).or_default();
            *times += 1;
            prominence.mentions += 1;
            if *times <= MENTIONS_PER_DOCUMENT {
                prominence.score += weight;
            }
        }
        for word in plain_words {
            *self.plain_words.entry(word).or_default() += 1;
        }
        self.count_words(&document.to_lowercase(), weight);
    }

    fn count_words(&mut self, document: &str, weight: usize) {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for word in document
            .split(|character: char| !character.is_alphanumeric() && !"_-".contains(character))
        {
            *counts.entry(word).or_default() += 1;
        }
        counts.remove("");
        for (word, count) in counts {
            *self.words.entry(word.into()).or_default() +=
                weight * count.min(MENTIONS_PER_DOCUMENT);
        }
    }

    pub fn mentions_of(&self, word: &str) -> usize {
        self.words.get(word).copied().unwrap_or(0)
    }

    /// Adds the names, the README's title and then the most leaned on first, but for those that the briefing has already.
    pub fn add_to(self, entities: &mut Entities) {
        let mut ranked = Vec::new();
        for (mention, &prominence) in &self.prominences {
            if let Some(rank) = self.rank(mention, prominence) {
                let is_variable = matches!(mention, Mention::Variable(_));
                ranked.push((
                    (
                        !is_variable,
                        Reverse(rank),
                        Reverse(prominence.mentions),
                        prominence.place,
                    ),
                    mention,
                ));
            }
        }
        ranked.sort_unstable_by_key(|&(order, _)| order);
        let title = self.title.map(Mention::ProperNoun);
        for mention in title
            .iter()
            .chain(ranked.into_iter().map(|(_, mention)| mention))
        {
            match mention {
                Mention::Variable(name) | Mention::Quoted(name) | Mention::Identifier(name)
                    if is_made_up(name) => {}
                Mention::Variable(name) => entities.add(EntityKind::Variable, &[name]),
                Mention::Port(port) => {
                    entities.add(EntityKind::Service, &[&format!("localhost:{port}")])
                }
                Mention::Quoted(name) | Mention::Identifier(name) | Mention::ProperNoun(name) => {
                    if !entities.has_anywhere(name) && !is_commonplace(name) {
                        entities.add(EntityKind::Name, &name.split(' ').collect::<Vec<_>>());
                    }
                }
            }
        }
    }

    /// None for a name that the documents only brush against.
    fn rank(
        &self,
        mention: &Mention,
        Prominence {
            mentions, score, ..
        }: Prominence,
    ) -> Option<usize> {
        let plain_uses = |name: &str| {
            self.plain_words
                .get(&name.to_lowercase())
                .copied()
                .unwrap_or(0)
        };
        match mention {
            Mention::Variable(_) => Some(score),
            Mention::Quoted(_) | Mention::Port(_) if score >= 2 => Some(score),
            Mention::Identifier(_) if mentions >= 2 => Some(score),
            Mention::ProperNoun(name) if mentions >= 2 && mentions > plain_uses(name) => {
                Some(score)
            }
            _ => None,
        }
    }
}

fn is_made_up(name: &str) -> bool {
    name.split(|character: char| !character.is_alphanumeric())
        .any(|word| is_among(PLACEHOLDERS, word))
}
