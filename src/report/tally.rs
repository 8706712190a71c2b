//! The sums of one row. A report can have very many rows, so a row takes room only for what it holds.

use once_cell::sync::Lazy;
use serde::Serialize;

use super::measure::{CacheMisses, Cost, Measure};
use crate::ledger::{ReplyGroup, TagGroup, ToolGroup};
use crate::model::totals::{Name, Tokens};
use crate::query::Subject;

/// Between real replies the median is 2.3 to 3.0, by model.
const BYTES_PER_TOKEN: f64 = 2.5;

pub fn estimated_tokens(bytes: i64) -> i64 {
    (bytes as f64 / BYTES_PER_TOKEN).round() as i64
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ToolSums {
    pub calls: i64,
    pub errors: i64,
    pub result_bytes: i64,
    pub images: i64,
}

impl ToolSums {
    fn absorb(&mut self, other: Self) {
        self.calls += other.calls;
        self.errors += other.errors;
        self.result_bytes += other.result_bytes;
        self.images += other.images;
    }
}

#[derive(Clone, Debug)]
struct TagCount {
    name: Name,
    mention: bool,
    count: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Without tags.
    replies: Option<Box<Measure>>,
    /// In order of name.
    tags: Vec<TagCount>,
    /// Of the reminders whose size is known.
    pub reminder_bytes: i64,
    pub reminders_without_size: i64,
    pub tools: ToolSums,
}

static NO_REPLIES: Lazy<Measure> = Lazy::new(Measure::default);

impl Tally {
    pub fn add_replies(&mut self, group: &ReplyGroup, cost: Cost) {
        self.replies
            .get_or_insert_default()
            .add_replies(group, cost);
    }

    pub fn add_tags(&mut self, group: &TagGroup) {
        self.count_tag(&group.name, group.mention, group.count);
        if !group.mention {
            self.reminder_bytes += group.bytes;
            self.reminders_without_size += group.without_size;
        }
    }

    pub fn add_tools(&mut self, group: &ToolGroup) {
        self.tools.absorb(ToolSums {
            calls: group.calls,
            errors: group.errors,
            result_bytes: group.result_bytes,
            images: group.images,
        });
    }

    pub fn absorb(&mut self, other: &Self) {
        if let Some(theirs) = &other.replies {
            self.replies.get_or_insert_default().absorb_replies(theirs);
        }
        for tag in &other.tags {
            self.count_tag(&tag.name, tag.mention, tag.count);
        }
        self.reminder_bytes += other.reminder_bytes;
        self.reminders_without_size += other.reminders_without_size;
        self.tools.absorb(other.tools);
    }

    fn count_tag(&mut self, name: &Name, mention: bool, count: i64) {
        match self
            .tags
            .binary_search_by(|tag| (&tag.name, tag.mention).cmp(&(name, mention)))
        {
            Ok(index) => self.tags[index].count += count,
            Err(index) => {
                // Most rows have one tag, and a vector would begin with room for four.
                if self.tags.is_empty() {
                    self.tags.reserve_exact(1);
                }
                let name = name.clone();
                self.tags.insert(
                    index,
                    TagCount {
                        name,
                        mention,
                        count,
                    },
                );
            }
        }
    }

    /// The replies alone, without the tags.
    pub fn usage(&self) -> &Measure {
        self.replies.as_deref().unwrap_or(&NO_REPLIES)
    }

    /// The replies with the tags.
    pub fn to_measure(&self) -> Measure {
        let mut measure = self.usage().clone();
        for tag in &self.tags {
            measure.totals.add_tags(&tag.name, tag.mention, tag.count);
        }
        measure
    }

    pub fn xp(&self) -> i64 {
        self.usage().totals.xp()
    }

    pub fn tokens(&self) -> Tokens {
        self.usage().totals.tokens
    }

    pub fn misses(&self) -> &CacheMisses {
        &self.usage().extras.cache_misses
    }

    pub fn reminders(&self) -> i64 {
        self.tags
            .iter()
            .filter(|tag| !tag.mention)
            .map(|tag| tag.count)
            .sum()
    }

    pub fn mentions(&self) -> i64 {
        self.tags
            .iter()
            .filter(|tag| tag.mention)
            .map(|tag| tag.count)
            .sum()
    }

    /// How much it holds of a subject, and then how many, to tell equals apart.
    pub fn size(&self, subject: Subject) -> (i64, i64) {
        let misses = self.misses();
        match subject {
            Subject::Replies | Subject::Sources => (self.xp(), self.usage().totals.replies),
            Subject::Misses => (misses.tokens, misses.count),
            Subject::Reminders => (self.reminder_bytes, self.reminders() + self.mentions()),
            Subject::Tools => (self.tools.result_bytes, self.tools.calls),
        }
    }

    /// In US dollars. Of a report on misses, it is what they cost.
    pub fn cost(&self, subject: Subject) -> f64 {
        let extras = &self.usage().extras;
        match subject {
            Subject::Misses => extras.cache_misses.cost_usd,
            _ => extras.cost_usd.unwrap_or(0.0),
        }
    }
}
