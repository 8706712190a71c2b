//! The facts that a record gives of its events.

use std::sync::Arc;

use super::Extractor;
use crate::model::billing::Billing;
use crate::model::facts::Facts;
use crate::model::session::folder_name;
use crate::model::totals::Name;
use crate::transcript::agent::AgentNote;
use crate::transcript::files;
use crate::transcript::json::Json;
use crate::transcript::record::Record;

impl Extractor {
    /// A file has few combinations, so they are looked up by their bytes before they are read.
    pub(super) fn facts(&mut self, record: &Record) -> Arc<Facts> {
        let mut written = Vec::with_capacity(128);
        for value in record.facts.values() {
            if !value.is_null() {
                written.extend_from_slice(value.raw());
            }
            written.push(b',');
        }
        let has_moved = self.carry.first_cwd != Some(crc32fast::hash(record.cwd.raw()));
        let cwd = if has_moved {
            record.cwd
        } else {
            Json::default()
        };
        written.extend_from_slice(cwd.raw());
        let billing = billing_by_id(record).or_else(|| self.billing_by_route(record));
        written.extend(billing.map(|billing| billing as u8));
        if let Some(facts) = self.names.facts.get(&written) {
            return facts.clone();
        }
        let facts = Arc::new(Facts {
            cwd: cwd.text().map(|path| folder_name(&path)),
            ..self.read_facts(record, billing)
        });
        self.names.share_facts(written, &facts);
        facts
    }

    /// A subscription's main thread asks for a cache of an hour, until the client goes into overage.
    fn billing_by_route(&mut self, record: &Record) -> Option<Billing> {
        let is_main = !self.agent_file && !record.is_sidechain.is_true();
        if self.carry.billing == Some(Billing::Subscription) && is_main {
            let lifetime = record.requested_cache_lifetime;
            self.carry.cached_for_an_hour |= lifetime.is("1h");
            if self.carry.cached_for_an_hour && lifetime.is("5m") {
                return Some(Billing::Extra);
            }
        }
        self.carry.billing
    }

    fn read_facts(&mut self, record: &Record, billing: Option<Billing>) -> Facts {
        let mut facts = record.facts.map(|value| self.names.of(*value));
        facts.branch = self.branch(record.facts.branch);
        facts.agent_type = facts.agent_type.or_else(|| self.noted_agent_type());
        facts.billing = billing.map(|billing| billing.name().into());
        self.with_counter(facts)
    }

    /// Only who counted it, for a record whose own facts say nothing of the event.
    pub(super) fn counter_facts(&self) -> Arc<Facts> {
        let new = || Arc::new(self.with_counter(Facts::default()));
        self.counter_facts.get_or_init(new).clone()
    }

    fn with_counter(&self, facts: Facts) -> Facts {
        let (machine, counted) = self.counter.clone().unzip();
        Facts {
            machine,
            counted,
            account: files::account_name(&self.path),
            ..facts
        }
    }

    /// `HEAD` is what the client writes outside a repository, and on no branch.
    fn branch(&mut self, value: Json) -> Option<Name> {
        if !value.is_string() {
            return None;
        }
        let branch = value.text().filter(|branch| branch != "HEAD");
        Some(self.names.name(&branch.unwrap_or_default()))
    }

    fn noted_agent_type(&mut self) -> Option<Name> {
        if !self.agent_file {
            return None;
        }
        let read = || Some(self.names.name(&AgentNote::beside(&self.path).agent_type?));
        self.agent_type.get_or_init(read).clone()
    }
}

/// The clouds put their own mark into a reply's id.
pub(super) fn billing_by_id(record: &Record) -> Option<Billing> {
    let id = record.message.id.raw();
    let marks = [
        (&b"\"msg_bdrk_"[..], Billing::Bedrock),
        (b"\"msg_vrtx_", Billing::Vertex),
    ];
    marks
        .into_iter()
        .find(|(mark, _)| id.starts_with(mark))
        .map(|(_, billing)| billing)
}
