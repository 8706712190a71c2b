//! What a thread's context holds, from one reply to the next.
//!
//! The size of each context is exact, and so is its growth. What it grew by is an estimate from the sizes of the tool
//! results and reminders that came in between. `docs/sources.md` has the rules.

use foldhash::HashMap;

use super::source::{BUILT_IN_TOOLS, BySource, Part, Source};
use crate::ledger::threads::{ContextItem, ThreadReply};
use crate::model::session::Startup;

/// Between real replies the median is 2.3 to 3.0, by model.
pub const BYTES_PER_TOKEN: f64 = 2.5;
/// What the client puts around a result or a reminder.
const WRAPPER_BYTES: i64 = 50;
const IMAGE_BYTES: i64 = 4000;
/// A thread that begins with more than this has lost its beginning.
const LARGEST_START_UP: f64 = 100_000.0;
/// More growth than this is not put down to a prompt, or to output that was not logged.
const LARGEST_GUESS: f64 = 30_000.0;
/// What shrinking leaves of a part is dropped below this many tokens, so that a long thread's list stays short.
const NEGLIGIBLE: f64 = 1e-9;

/// Stands for a part within one thread.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct PartId {
    source: Source,
    /// In [`ContextParts::into_parts`], where the whole sources come first.
    pub index: usize,
}

impl From<Source> for PartId {
    fn from(source: Source) -> Self {
        let index = source as usize;
        Self { source, index }
    }
}

/// One part's tokens.
pub(super) struct Held {
    pub part: PartId,
    pub tokens: f64,
    /// Those of them that the latest reply was the first to see.
    pub new_tokens: f64,
}

#[derive(Default)]
pub struct ContextParts {
    pub(super) held: Vec<Held>,
    /// A compaction came just before the latest reply.
    pub was_compacted: bool,
    /// What has come since the latest reply, with its estimate in tokens.
    pieces: Vec<(PartId, f64)>,
    is_compacting: bool,
    /// The index of every named part that the thread has met.
    named: HashMap<Part, usize>,
}

impl ContextParts {
    pub fn start_up(&self) -> f64 {
        self.tokens()[Source::StartUp]
    }

    pub fn tokens(&self) -> BySource {
        let held = self.held.iter();
        held.map(|held| (held.part.source, held.tokens)).collect()
    }

    pub(super) fn into_parts(self) -> Vec<Part> {
        let mut named = Vec::from_iter(self.named);
        named.sort_unstable_by_key(|&(_, index)| index);
        let whole = Source::ALL.iter().map(|&source| Part::whole(source));
        whole
            .chain(named.into_iter().map(|(part, _)| part))
            .collect()
    }

    pub(super) fn receive(&mut self, arrival: &ContextItem) {
        let Some((part, bytes)) = Part::of_arrival(arrival) else {
            self.is_compacting = true;
            return;
        };
        let around = match *arrival {
            ContextItem::ToolResult { images, .. } => WRAPPER_BYTES + images * IMAGE_BYTES,
            ContextItem::Reminder { count, .. } => count * WRAPPER_BYTES,
            ContextItem::Compaction(_) => 0,
        };
        self.add_piece(part, bytes + around);
    }

    /// Becomes the context of `reply`. `before` is the reply whose context it was.
    pub(super) fn advance(
        &mut self,
        before: Option<&ThreadReply>,
        reply: &ThreadReply,
        startup: Option<&Startup>,
    ) {
        self.was_compacted = std::mem::take(&mut self.is_compacting);
        self.held.iter_mut().for_each(|held| held.new_tokens = 0.0);
        let size = reply.context_tokens as f64;
        match before {
            None => self.begin(size, startup),
            Some(_) if self.was_compacted => self.compact(size),
            Some(before) if reply.context_tokens < before.context_tokens => {
                self.shrink(before.context_tokens as f64, size);
            }
            Some(before) => self.grow(before, reply),
        }
        self.pieces.clear();
    }

    fn begin(&mut self, size: f64, startup: Option<&Startup>) {
        let mut rest = self.share_among_pieces(size, 1.0);
        let mut guess = Source::StartUp.into();
        if let Some(startup) = startup {
            self.add_piece(Part::of_start_up("system prompt"), startup.system_bytes);
            self.add_piece(
                Part::of_start_up(BUILT_IN_TOOLS),
                startup.builtin_tool_bytes,
            );
            for (server, &bytes) in &startup.mcp_bytes {
                self.add_piece(Part::of_mcp_server(server), bytes);
            }
            rest = self.share_among_pieces(rest, 1.0);
            guess = self.id_of(Part::of_start_up("first prompt"));
        }
        self.add_guess(guess, rest, LARGEST_START_UP);
    }

    fn compact(&mut self, size: f64) {
        self.held.retain(|held| held.part.source == Source::StartUp);
        let start_up = self.fit_start_up(size);
        for held in &mut self.held {
            held.new_tokens = held.tokens;
        }
        self.pieces
            .retain(|(part, _)| part.source == Source::Reminders);
        let rest = self.share_among_pieces(size - start_up, 1.0);
        self.add(Source::Summaries.into(), rest);
    }

    /// Nothing says what the client cleared, so all but the start-up shrinks alike.
    fn shrink(&mut self, from: f64, to: f64) {
        let others = from - self.start_up();
        let kept = (to - self.fit_start_up(to)) / others.max(f64::MIN_POSITIVE);
        self.scale(|source| source != Source::StartUp, kept);
    }

    /// Shrinks the start-up if it is larger than the context, and returns its tokens.
    fn fit_start_up(&mut self, size: f64) -> f64 {
        let start_up = self.start_up();
        if start_up > size {
            self.scale(|source| source == Source::StartUp, size / start_up);
        }
        start_up.min(size)
    }

    fn scale(&mut self, is_scaled: fn(Source) -> bool, factor: f64) {
        for held in &mut self.held {
            if is_scaled(held.part.source) {
                held.tokens *= factor;
            }
        }
        self.held.retain(|held| held.tokens > NEGLIGIBLE);
    }

    fn grow(&mut self, before: &ThreadReply, reply: &ThreadReply) {
        let growth = reply.context_tokens - before.context_tokens;
        let output = growth.min(before.group.tokens.output);
        self.add(Source::EarlierOutput.into(), output as f64);

        let is_result = |(part, _): &(PartId, f64)| part.source == Source::ToolResults;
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
        self.add_guess(guess.into(), rest, most);
    }

    /// Gives the pieces tokens by their size, up to `stretch` times their estimate. Returns what is left.
    fn share_among_pieces(&mut self, tokens: f64, stretch: f64) -> f64 {
        let estimate: f64 = self.pieces.iter().map(|(_, size)| size).sum();
        let given = tokens.min(stretch * estimate);
        while let Some((part, size)) = self.pieces.pop() {
            self.add(part, given * size / estimate.max(f64::MIN_POSITIVE));
        }
        tokens - given
    }

    fn add_guess(&mut self, guess: PartId, tokens: f64, most: f64) {
        let part = if tokens > most {
            Source::Unexplained.into()
        } else {
            guess
        };
        self.add(part, tokens);
    }

    fn add(&mut self, part: PartId, tokens: f64) {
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

    fn add_piece(&mut self, part: Part, bytes: i64) {
        let part = self.id_of(part);
        self.pieces.push((part, bytes as f64 / BYTES_PER_TOKEN));
    }

    fn id_of(&mut self, part: Part) -> PartId {
        let (source, next) = (part.source, Source::ALL.len() + self.named.len());
        let index = *self.named.entry(part).or_insert(next);
        PartId { source, index }
    }
}
