//! What a thread's context holds, from one reply to the next.
//!
//! The size of each context is exact, and so is its growth. What it grew by is an estimate from the sizes of the tool
//! results and reminders that came in between. `docs/sources.md` has the rules.

use foldhash::HashMap;

use super::source::{
    BUILT_IN_TOOLS, BySource, FIRST_PROMPT, MCP_PREFIX, Part, SYSTEM_PROMPT, Source,
};
use crate::ledger::threads::{ContextItem, ThreadReply};
use crate::model::session::Startup;

/// Between real replies the median is 2.3 to 3.0, by model.
pub const BYTES_PER_TOKEN: f64 = 2.5;
/// What the client puts around a result or a reminder.
const WRAPPER_BYTES: f64 = 50.0;
const IMAGE_BYTES: f64 = 4000.0;
/// A thread that begins with more than this has lost its beginning.
const LARGEST_START_UP: f64 = 100_000.0;
/// More growth than this is not put down to a prompt, or to output that was not logged.
const LARGEST_GUESS: f64 = 30_000.0;

/// What shrinking leaves of a part is dropped below this many tokens, so that a long thread's list stays short.
const NEGLIGIBLE: f64 = 1e-9;

/// The part that a reply can be charged for although its context does not hold it.
pub const ADVISOR_INDEX: usize = 0;

/// One part's tokens.
pub struct Held {
    pub part: Part,
    /// In [`ContextParts::into_parts`].
    pub(super) index: usize,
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
    /// Every part that the thread has held.
    indexes: HashMap<Part, usize>,
}

impl ContextParts {
    pub(super) fn receive(&mut self, arrival: &ContextItem) {
        let (part, bytes) = match arrival {
            ContextItem::Compaction(_) => {
                self.is_compacting = true;
                return;
            }
            ContextItem::ToolResult {
                tool,
                target,
                bytes,
                images,
            } => {
                let part = Part {
                    name: tool.clone(),
                    target: target.clone(),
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
                    name: Some(name.clone()),
                    tag: Some(tag.clone()),
                    hook: hook.clone(),
                    ..Part::whole(Source::Reminders)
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

    pub fn start_up(&self) -> f64 {
        self.tokens()[Source::StartUp]
    }

    pub fn tokens(&self) -> BySource {
        let held = self.held.iter();
        held.map(|held| (&held.part, held.tokens)).collect()
    }

    pub(super) fn into_parts(self) -> Vec<Part> {
        let mut parts = Vec::from_iter(self.indexes);
        parts.push((Part::whole(Source::Advisor), ADVISOR_INDEX));
        parts.sort_unstable_by_key(|&(_, index)| index);
        parts.into_iter().map(|(part, _)| part).collect()
    }

    fn begin(&mut self, size: f64, startup: Option<&Startup>) {
        let mut rest = self.share_among_pieces(size, 1.0);
        let mut guess = Part::whole(Source::StartUp);
        if let Some(startup) = startup {
            let piece =
                |name: &str, bytes| (Part::of_start_up(name), bytes as f64 / BYTES_PER_TOKEN);
            let servers = startup.mcp_bytes.iter();
            let servers =
                servers.map(|(server, &bytes)| piece(&format!("{MCP_PREFIX}{server}"), bytes));
            self.pieces.extend(servers);
            self.pieces
                .push(piece(BUILT_IN_TOOLS, startup.builtin_tool_bytes));
            self.pieces.push(piece(SYSTEM_PROMPT, startup.system_bytes));
            rest = self.share_among_pieces(rest, 1.0);
            guess = Part::of_start_up(FIRST_PROMPT);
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
        self.add(Part::whole(Source::Summaries), rest);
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
        self.add_guess(Part::whole(guess), rest, most);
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

    fn add_guess(&mut self, guess: Part, tokens: f64, most: f64) {
        let part = if tokens > most {
            Part::whole(Source::Unexplained)
        } else {
            guess
        };
        self.add(part, tokens);
    }

    fn add(&mut self, part: Part, tokens: f64) {
        if tokens > 0.0 {
            let next = ADVISOR_INDEX + 1 + self.indexes.len();
            let index = *self.indexes.entry(part.clone()).or_insert(next);
            match self.held.iter_mut().find(|held| held.index == index) {
                Some(held) => {
                    held.tokens += tokens;
                    held.new_tokens += tokens;
                }
                None => self.held.push(Held {
                    part,
                    index,
                    tokens,
                    new_tokens: tokens,
                }),
            }
        }
    }
}
