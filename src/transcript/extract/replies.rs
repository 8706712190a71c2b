//! Replies, wherever they stand, and the requests that the client logs beside them.

use super::facts::billing_by_id;
use super::{Extractor, Seen, version_of};
use crate::model::event::{Event, TIME_RANGE, Time, TimeSource};
use crate::model::gap::GapKind;
use crate::model::key::{Key, key_of};
use crate::model::limit::{Hit, is_of_subscription};
use crate::model::reply::{
    Cache, Reply, STANDARD_SPEED, SideCall, UNKNOWN_MODEL, Usage, bedrock_geo,
};
use crate::model::session::{ForkPoint, Session};
use crate::model::totals::Tokens;
use crate::transcript::json::Json;
use crate::transcript::record::{Record, RecordKind};
use crate::transcript::thread::ReplyLine;
use crate::transcript::usage::{self, RawUsage};

/// The model of the replies that the client makes up, such as error messages.
const SYNTHETIC: &str = "<synthetic>";

impl Extractor {
    pub(super) fn assistant(&mut self, seen: &Seen) {
        let record = seen.record;
        if !seen.subagent {
            self.carry.activity.see_assistant(record, seen.time.at);
            self.copied_reply(seen);
        }
        self.offer_billing(seen, billing_by_id(record));
        if record.error.is("rate_limit") {
            self.hit(seen);
        }
        self.replies(seen, record, self.is_in_thread(seen));
    }

    /// A reply that names another session shows where this one was forked from.
    fn copied_reply(&mut self, seen: &Seen) {
        let record = seen.record;
        let Some(origin) = record.named_origin().filter(|id| **id != *seen.session) else {
            return;
        };
        let session = Session {
            fork: record.forked_from.is_null(),
            forked_from: Some(ForkPoint {
                at: seen.time.at,
                session: key_of(&origin).into(),
                reply: reply_key(record),
            }),
            ..Session::default()
        };
        self.found.events.add_session(&seen.session, session);
    }

    /// A subagent's reply, as older clients repeat it in the `progress` records of its parent.
    pub(super) fn relayed_reply(&mut self, seen: &Seen) {
        let Some(inner) = Record::parse(seen.record.relayed.raw()) else {
            return;
        };
        if inner.kind() != RecordKind::Assistant || inner.message.id.text().is_none() {
            return;
        }
        let time = inner.time().map_or(seen.time, |at| Time {
            source: TimeSource::Record,
            at,
        });
        let seen = Seen {
            time,
            subagent: true,
            session: seen.session.clone(),
            ..*seen
        };
        self.replies(&seen, &inner, false);
    }

    /// Takes the usage from `record`, and all that surrounds it from `seen`.
    fn replies(&mut self, seen: &Seen, record: &Record, in_thread: bool) {
        let message = &record.message;
        let raw = &message.usage;
        let iterations = raw.iterations();
        let further = iterations
            .further_replies()
            .map(|(part, raw)| (part, raw, raw.model));
        for (part, raw, model) in [(0, raw, message.model)].into_iter().chain(further) {
            // A compaction names no model, since it runs on the reply's own.
            let model = if model.is_null() && raw.is_compaction() {
                message.model
            } else {
                model
            };
            let mut usage = self.usage(seen, raw, model);
            // Bedrock answers with the model's plain name.
            if let Some(geo) = record
                .requested_model
                .text()
                .and_then(|id| bedrock_geo(&id))
            {
                usage.geo = Some(self.names.name(&geo));
            }
            if usage.tokens.sum() == 0 {
                if part == 0 {
                    self.without_usage(seen, record, raw);
                }
                continue;
            }
            let mut reply = Event {
                part,
                ..self.reply(seen, record, usage)
            };
            if part == 0 {
                let several = iterations.first_and_last();
                let last_size = several.map(|[_, last]| last.request_size());
                reply.body.context = last_size.filter(|&size| size > 0);
                if in_thread {
                    let requests = several.unwrap_or([reply.body.usage.tokens; 2]);
                    self.follow_thread(&mut reply, requests, message.diagnostics);
                }
            }
            self.found.line_sum += reply.body.usage.tokens;
            self.found.events.add_reply(reply, seen.line);
        }
    }

    fn reply(&mut self, seen: &Seen, record: &Record, usage: Usage) -> Event<Reply> {
        let without_id = record.message.id.text().is_none();
        if without_id {
            self.gap(GapKind::NoId, seen.line, version_of(record));
        }
        let stopped = !record.message.stop_reason.is_null();
        let reply = Reply {
            turn: self.carry.turn.clone(),
            unprompted: self.carry.unprompted,
            context: None,
            cache: Cache::Kept,
            miss_tokens: 0,
            subagent: seen.subagent,
            unfinished: !stopped,
            settled: stopped && usage.tokens.output > 0,
            without_id,
            conflict: false,
            dropped: false,
            stand_in: false,
            usage,
        };
        let facts = self.facts(seen.record);
        self.event(seen, reply_key(record), facts, reply)
    }

    fn follow_thread(
        &mut self,
        reply: &mut Event<Reply>,
        requests: [Tokens; 2],
        diagnostics: Json,
    ) {
        let miss = self.carry.thread.see(&ReplyLine {
            key: &reply.key,
            at: reply.time.at,
            requests,
            writes_for_an_hour: reply.body.usage.cache_write_1h > 0,
            model: &reply.body.usage.model,
            version: &reply.facts.version,
            diagnostics,
        });
        if let Some((tokens, cause)) = miss {
            (reply.body.miss_tokens, reply.body.cache) = (tokens, Cache::Missed(cause));
        }
        if !self.agent_file {
            let [_, last] = requests;
            self.carry.branch.clone_from(&reply.facts.branch);
            self.carry.cwd.clone_from(&reply.facts.cwd);
            self.carry
                .activity
                .see_reply(reply.time.at, last.request_size());
        }
    }

    fn usage(&mut self, seen: &Seen, raw: &RawUsage, model: Json) -> Usage {
        let (tokens, unusable) = raw.tokens();
        if let Some(counter) = unusable {
            self.gap(GapKind::UnusableCounter, seen.line, counter);
        }
        let [cache_write_5m, cache_write_1h] = raw.cache_split();
        Usage {
            tokens,
            cache_write_5m,
            cache_write_1h,
            web_searches: raw.web_searches(),
            model: self.names.of_or(model, UNKNOWN_MODEL),
            speed: self.names.of_or(raw.speed, STANDARD_SPEED),
            geo: self.names.of(raw.geo),
        }
    }

    /// Reports a reply with nothing to count, unless the client or a plugin made it up, or a fork zeroed it.
    fn without_usage(&mut self, seen: &Seen, record: &Record, raw: &RawUsage) {
        if !raw.present().contains(&true) {
            return self.gap(GapKind::NoUsage, seen.line, version_of(seen.record));
        }
        let is_real = record
            .message
            .model
            .text()
            .is_some_and(|model| model != SYNTHETIC)
            && !record.whole.field("answeredWithoutRequest").is_true();
        let is_copy = seen
            .record
            .named_origin()
            .is_some_and(|id| *id != *seen.session);
        let key = Some(crc32fast::hash(reply_key(record).as_bytes()));
        if is_real && !is_copy && raw.tokens().1.is_none() && self.carry.zero_reply != key {
            self.carry.zero_reply = key;
            self.gap(GapKind::ZeroUsage, seen.line, version_of(seen.record));
        }
    }

    fn hit(&mut self, seen: &Seen) {
        let [limits, transient] = seen
            .record
            .whole
            .fields(["quotaLimits", "apiErrorIsTransient"]);
        let [window, resets] = limits.fields(["rateLimitType", "resetsAt"]);
        let hit = Hit {
            window: self.names.of(window),
            resets_at: usage::whole(resets, TIME_RANGE.end() / 1000).map(|seconds| seconds * 1000),
            transient: transient.is_true(),
        };
        if !hit.transient && hit.window.as_deref().is_some_and(is_of_subscription) {
            let session = Session {
                read_limit: true,
                ..Session::default()
            };
            self.found.events.add_session(&seen.session, session);
        }
        let facts = self.facts(seen.record);
        let event = self.event(seen, seen.record.key(), facts, hit);
        self.found.events.hits.push(event);
    }

    /// One record says what was sent, and a later one what came.
    pub(super) fn side_call(&mut self, seen: &Seen) {
        let [sent, came] = seen.record.attachment.fields(["sent", "came"]);
        if let Some(model) = self.names.of(sent.field("model")) {
            self.carry.side_model = Some(model);
        }
        let [request, raw] = came.fields(["requestId", "usage"]);
        let mut usage = self.usage(seen, &RawUsage::of(raw), Json::default());
        if usage.tokens.sum() == 0 {
            return;
        }
        usage.model = self.carry.side_model.clone().unwrap_or(usage.model);
        let key = request
            .text()
            .map_or_else(|| seen.record.key(), |id| key_of(&id));
        let facts = self.facts(seen.record);
        let event = self.event(seen, key, facts, SideCall { usage });
        self.found.events.side_calls.push(event);
    }
}

fn reply_key(record: &Record) -> Key {
    let id = record
        .message
        .id
        .text()
        .or_else(|| record.request_id.text());
    id.map_or_else(|| record.key(), |id| key_of(&id))
}
