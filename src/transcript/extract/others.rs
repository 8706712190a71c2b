//! Prompts, compactions, meters, and what the client logs of its requests.

use super::{Extractor, Seen, version_of};
use crate::model::billing::Billing;
use crate::model::compaction::Compaction;
use crate::model::gap::{Gap, GapKind};
use crate::model::key::{LONGEST_NAME, cut};
use crate::model::session::{Session, Startup};
use crate::model::tool::mcp_server_of;
use crate::model::totals::LARGEST_COUNTER;
use crate::transcript::message::measure_result;
use crate::transcript::record::Record;
use crate::transcript::said::Said;
use crate::transcript::thread::ThreadState;
use crate::transcript::usage;

impl Extractor {
    pub(super) fn user(&mut self, seen: &Seen) {
        let record = seen.record;
        let said = record.said();
        let begins_turn = !seen.subagent && !matches!(said, Said::ToolResult | Said::Added);
        // Older clients give a turn no id, so its prompt's own stands in.
        let turn = record
            .prompt_id
            .text()
            .or_else(|| record.uuid.text().filter(|_| begins_turn));
        if let Some(turn) = turn.filter(|turn| self.carry.turn.as_deref() != Some(turn)) {
            self.carry.turn = Some(cut(&turn, LONGEST_NAME).into());
            self.carry.unprompted = said == Said::Notice && !seen.subagent;
        }
        if !seen.subagent {
            self.carry.activity.see_user(said, seen.time.at);
        }
        if said == Said::Prompt && !self.carry.has_prompt {
            self.title(seen);
        }
    }

    pub(super) fn system(&mut self, seen: &Seen) {
        let subtype = seen.record.subtype;
        let is_compaction = subtype.is("compact_boundary");
        if (is_compaction || subtype.is("microcompact_boundary")) && self.is_in_thread(seen) {
            self.carry.thread = ThreadState::default();
        }
        if is_compaction {
            self.compaction(seen);
        }
    }

    fn compaction(&mut self, seen: &Seen) {
        let metadata = seen.record.whole.field("compactMetadata");
        let [trigger, before, after] = metadata.fields(["trigger", "preTokens", "postTokens"]);
        let compaction = Compaction {
            trigger: self.names.of_or(trigger, "unknown"),
            tokens_before: usage::whole(before, LARGEST_COUNTER),
            tokens_after: usage::whole(after, LARGEST_COUNTER),
        };
        if !seen.subagent {
            self.carry.activity.see_compaction(compaction.tokens_after);
        }
        let facts = self.facts(seen.record);
        let event = self.event(seen, seen.record.key(), facts, compaction);
        self.found.events.compactions.push(event);
    }

    pub(super) fn route(&mut self, seen: &Seen) {
        let credential = seen.record.whole.field("credential");
        self.carry.billing = match credential.text().as_deref() {
            Some("login") => Some(Billing::Subscription),
            Some("key") => Some(Billing::Api),
            Some("token") => Some(Billing::Gateway),
            _ => None,
        };
        self.carry.cached_for_an_hour = false;
        self.offer_billing(seen, self.carry.billing);
    }

    pub(super) fn offer_billing(&mut self, seen: &Seen, billing: Option<Billing>) {
        if let Some(billing) = billing {
            let route = Some((self.carry.last_time.unwrap_or(0), billing));
            self.found.events.add_session(
                &seen.session,
                Session {
                    route,
                    ..Session::default()
                },
            );
        }
    }

    pub(super) fn meter(&mut self, seen: &Seen) {
        let (meter, costs) = usage::meter(seen.record.whole);
        self.found.events.add_session(
            &seen.session,
            Session {
                meter: Some(meter),
                costs: Some(costs),
                ..Session::default()
            },
        );
    }

    /// Measures the system prompt and the tools that are loaded.
    pub(super) fn shape(&mut self, seen: &Seen) {
        if seen.subagent || seen.record.facts.agent_id.is_string() {
            return;
        }
        let [system, tools] = seen.record.whole.field("shape").fields(["system", "tools"]);
        let mut startup = Startup {
            system_bytes: measure_result(system, false).bytes,
            ..Startup::default()
        };
        for tool in tools.items() {
            let [name, is_deferred] = tool.fields(["name", "defer_loading"]);
            if is_deferred.is_true() {
                continue;
            }
            let (name, bytes) = (name.text().unwrap_or_default(), tool.raw().len() as i64);
            let servers = &mut startup.mcp_bytes;
            let has_room = servers.len() < Startup::MOST_SERVERS;
            match mcp_server_of(&name).map(|server| self.names.name(server)) {
                Some(server) if has_room || servers.contains_key(&server) => {
                    *servers.entry(server).or_default() += bytes;
                }
                _ => startup.builtin_tool_bytes += bytes,
            }
        }
        let session = Session {
            startup: Some(startup),
            ..Session::default()
        };
        self.found.events.add_session(&seen.session, session);
    }

    pub(super) fn unknown(&mut self, record: &Record) {
        let has_usage = record.message.usage.is_object;
        let kind = if has_usage {
            GapKind::UnknownKindWithUsage
        } else {
            GapKind::UnknownKind
        };
        let detail = format!(
            "{}, {}",
            cut(&record.kind_name(), LONGEST_NAME),
            version_of(record)
        );
        *self
            .found
            .unknown
            .entry(Gap::new(kind, 0, detail))
            .or_default() += 1;
    }
}
