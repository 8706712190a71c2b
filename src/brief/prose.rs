//! The proper nouns and identifiers that a project's documents lean on.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::entities::{Entities, Kind};
use super::mentions::{Mention, Mentions};
use super::walk::is_readme;
use crate::guard::names::is_among;

/// A mention in the main README counts as this many elsewhere.
const README_WEIGHT: usize = 3;
/// More mentions in one document add nothing, so that what many documents share ranks first.
const MENTIONS_PER_DOCUMENT: usize = 4;
/// Words that are capitalized or quoted in any project's documents, and so tell nothing of this one.
const COMMONPLACE: &str = "an and api apis async await bool bsd class const default else error example false for gb \
    github http https id if import in kb kib license mb mib mit name none not note null of ok or os readme return \
    self some string the this to todo true type undefined url urls warning";

#[derive(Clone, Copy, Default)]
struct Standing {
    mentions: usize,
    score: usize,
}

#[derive(Default)]
pub struct Prose {
    standings: HashMap<Mention, Standing>,
    /// How often each word occurs in lower case, which a proper noun seldom does.
    plain_words: HashMap<String, usize>,
}

impl Prose {
    pub fn read(&mut self, path: &str, document: &str) {
        let Mentions {
            mut names,
            plain_words,
        } = Mentions::of(document);
        let weight = if is_readme(path) { README_WEIGHT } else { 1 };
        names.sort_unstable();
        for same in names.chunk_by(|a, b| a == b) {
            let standing = self.standings.entry(same[0].clone()).or_default();
            standing.mentions += same.len();
            standing.score += weight * same.len().min(MENTIONS_PER_DOCUMENT);
        }
        for word in plain_words {
            *self.plain_words.entry(word).or_default() += 1;
        }
    }

    /// Adds the names, the most leaned on first, but for those that the briefing has already.
    pub fn add_to(self, entities: &mut Entities) {
        let mut ranked: Vec<(usize, &Mention)> = self
            .standings
            .iter()
            .filter_map(|(mention, &standing)| Some((self.rank(mention, standing)?, mention)))
            .collect();
        ranked.sort_unstable_by_key(|&(rank, mention)| {
            (
                !matches!(mention, Mention::Variable(_)),
                Reverse(rank),
                mention,
            )
        });
        for (_, mention) in ranked {
            match mention {
                Mention::Variable(name) => entities.add(Kind::Variable, &[name]),
                Mention::Port(port) => entities.add(Kind::Service, &[&format!("localhost:{port}")]),
                Mention::Quoted(name) | Mention::Identifier(name) | Mention::ProperNoun(name) => {
                    if !entities.has_anywhere(name) && !is_among(COMMONPLACE, name) {
                        entities.add(Kind::Name, &name.split(' ').collect::<Vec<_>>());
                    }
                }
            }
        }
    }

    /// None for a name that the documents only brush against.
    fn rank(&self, mention: &Mention, Standing { mentions, score }: Standing) -> Option<usize> {
        let plain_uses = |name: &str| {
            self.plain_words
                .get(&name.to_lowercase())
                .copied()
                .unwrap_or(0)
        };
        match mention {
            Mention::Variable(_) => Some(score),
            // A plain word between backticks says less than an identifier.
            Mention::Quoted(name) if score >= 2 && name.chars().all(char::is_lowercase) => {
                Some(score / 2)
            }
            Mention::Quoted(_) | Mention::Port(_) if score >= 2 => Some(score),
            Mention::Identifier(_) if mentions >= 2 => Some(score),
            Mention::ProperNoun(name) if mentions >= 2 && mentions > plain_uses(name) => {
                Some(score)
            }
            _ => None,
        }
    }
}
