//! What a thread's context holds, from one reply to the next.
//!
//! The size of each context is exact, and so is its growth. What it grew by is an estimate from the sizes of the tool
//! results and reminders that came in between. `docs/advice.md` has the rules.

use super::source::{Part, Source};
use crate::ledger::threads::{ContextItem, ThreadReply};

/// Between real replies the median is 2.3 to 3.0, by model.
pub const BYTES_PER_TOKEN: f64 = 2.5;
/// What the client puts around a result or a reminder.
const WRAPPER_BYTES: f64 = 50.0;
const IMAGE_BYTES: f64 = 4000.0;
/// A thread that begins with more than this has lost its beginning.
const LARGEST_START_UP: f64 = 100_000.0;
/// More growth than this is not put down to a prompt, or to output that was not logged.
const LARGEST_GUESS: f64 = 30_000.0;

/// One part's tokens.
pub struct Held {
    pub part: Part,
    pub tokens: f64,
    /// Those of them that the latest reply was the first to see.
    pub new_tokens: f64,
}

#[derive(Default)]
pub struct ContextParts {
    pub held: Vec<Held>,
    /// A compaction came just before the latest reply.
    pub was_compacted: bool,
    /// What has come since the latest reply, with its estimate in tokens.
    pieces: Vec<(Part, f64)>,
    is_compacting: bool,
}

impl ContextParts {
    pub fn receive(&mut self, arrival: &ContextItem) {
        let (part, bytes) = match arrival {
            ContextItem::Compaction(_) => {
                self.is_compacting = true;
                return;
            }
            ContextItem::ToolResult {
                tool,
                bytes,
                images,
                ..
            } => {
                let part = Part {
                    name: tool.clone(),
                    ..Part::whole(Source::ToolResults)
                };
                let images = *images as f64 * IMAGE_BYTES;
                (part, *bytes as f64 + images + WRAPPER_BYTES)
            }
            ContextItem::Reminder {
                name,
                tag,
                hook,
                count,
                bytes,
            } => {
                let part = Part {
                    source: Source::Reminders,
                    name: Some(name.clone()),
                    tag: Some(tag.clone()),
                    hook: hook.clone(),
                };
                (
                    part,
                    bytes.unwrap_or(0) as f64 + *count as f64 * WRAPPER_BYTES,
                )
            }
        };
        self.pieces.push((part, bytes / BYTES_PER_TOKEN));
    }

    /// Becomes the context of `reply`. `before` is the reply whose context it was.
    pub fn advance(&mut self, before: Option<&ThreadReply>, reply: &ThreadReply) {
        self.was_compacted = std::mem::take(&mut self.is_compacting);
        self.held.iter_mut().for_each(|held| held.new_tokens = 0.0);
        let size = reply.context_tokens as f64;
        match before {
            None => {
                let rest = self.share_among_pieces(size, 1.0);
                self.add_guess(Source::StartUp, rest, LARGEST_START_UP);
            }
            Some(_) if self.was_compacted => self.compact(size),
            Some(before) if reply.context_tokens < before.context_tokens => {
                self.shrink(before.context_tokens as f64, size);
            }
            Some(before) => self.grow(before, reply),
        }
        self.pieces.clear();
    }

    pub fn start_up(&self) -> f64 {
        let mut held = self.held.iter();
        held.find(|held| held.part.source == Source::StartUp)
            .map_or(0.0, |held| held.tokens)
    }

    fn compact(&mut self, size: f64) {
        let start_up = self.start_up().min(size);
        self.held.clear();
        self.add(Part::whole(Source::StartUp), start_up);
        self.pieces
            .retain(|(part, _)| part.source == Source::Reminders);
        let rest = self.share_among_pieces(size - start_up, 1.0);
        self.add(Part::whole(Source::Summaries), rest);
    }

    /// Nothing says what the client cleared, so all but the start-up shrinks alike.
    fn shrink(&mut self, from: f64, to: f64) {
        let (start_up, others) = (self.start_up().min(to), from - self.start_up());
        let kept = (to - start_up) / others.max(f64::MIN_POSITIVE);
        for held in &mut self.held {
            held.tokens = match held.part.source {
                Source::StartUp => start_up,
                _ => held.tokens * kept,
            };
        }
    }

    fn grow(&mut self, before: &ThreadReply, reply: &ThreadReply) {
        let growth = reply.context_tokens - before.context_tokens;
        let output = growth.min(before.group.tokens.output);
        self.add(Part::whole(Source::EarlierOutput), output as f64);

        let is_result = |(part, _): &(Part, f64)| part.source == Source::ToolResults;
        // How far the pieces may pass their estimate, what the rest is taken for, and how much of it is believable.
        let (stretch, guess, most) = if reply.turn != before.turn {
            (1.0, Source::Prompts, LARGEST_GUESS)
        } else if !self.pieces.iter().any(is_result) {
            (1.0, Source::ToolResults, f64::INFINITY)
        } else if before.group.unfinished == 0 {
            (2.0, Source::Unexplained, f64::INFINITY)
        } else {
            (1.0, Source::EarlierOutput, LARGEST_GUESS)
        };
        let rest = self.share_among_pieces((growth - output) as f64, stretch);
        self.add_guess(guess, rest, most);
    }

    /// Gives the pieces tokens by their size, up to `stretch` times their estimate. Returns what is left.
    fn share_among_pieces(&mut self, tokens: f64, stretch: f64) -> f64 {
        let estimate: f64 = self.pieces.iter().map(|(_, size)| size).sum();
        let given = tokens.min(stretch * estimate);
        while let Some((part, size)) = self.pieces.pop() {
            self.add(part, given * size / estimate);
        }
        tokens - given
    }

    fn add_guess(&mut self, guess: Source, tokens: f64, most: f64) {
        let source = if tokens > most {
            Source::Unexplained
        } else {
            guess
        };
        self.add(Part::whole(source), tokens);
    }

    fn add(&mut self, part: Part, tokens: f64) {
        if let Some(held) = self.held.iter_mut().find(|held| held.part == part) {
            held.tokens += tokens;
            held.new_tokens += tokens;
        } else if tokens > 0.0 {
            self.held.push(Held {
                part,
                tokens,
                new_tokens: tokens,
            });
        }
    }
}
