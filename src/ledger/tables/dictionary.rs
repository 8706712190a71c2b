//! `names` and `facts`: what repeats is stored once, and rows refer to it by id.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashSet;

use crate::ledger::fault::damaged;
use crate::ledger::ids::{self, FactsId, NameId, SessionId};
use crate::ledger::table::write_values;
use crate::ledger::transaction::{AllFacts, Reader, Writer};
use crate::model::facts::Facts;
use crate::model::totals::Name;

columns! {
    pub struct NameRow {
        id: NameId,
        name: Name,
    }
}
table!(NameRow, "names", has_id: true);

columns! {
    pub struct FactsRow {
        id: FactsId,
        model: Option<Name>,
        speed: Option<Name>,
        geo: Option<Name>,
        branch: Option<Name>,
        version: Option<Name>,
        entrypoint: Option<Name>,
        effort: Option<Name>,
        agent_id: Option<Name>,
        agent_type: Option<Name>,
        skill: Option<Name>,
        plugin: Option<Name>,
        mcp_server: Option<Name>,
    }
}
table!(FactsRow, "facts", has_id: true);

impl FactsRow {
    fn new(all: &AllFacts) -> Self {
        let AllFacts {
            facts,
            model,
            speed,
            geo,
        } = all.clone();
        let Facts {
            branch,
            version,
            entrypoint,
            effort,
            agent_id,
            agent_type,
            skill,
            plugin,
            mcp_server,
        } = (*facts).clone();
        let row = Self {
            id: FactsId(0),
            model,
            speed,
            geo,
            branch,
            version,
            entrypoint,
            effort,
            agent_id,
            agent_type,
            skill,
            plugin,
            mcp_server,
        };
        let mut bytes = Vec::new();
        write_values(&row, &mut bytes);
        Self {
            id: FactsId(ids::short_hash(&bytes)),
            ..row
        }
    }

    /// Each subagent has facts of its own, which differ from the others' only in its id.
    fn share_texts(&mut self, texts: &mut HashSet<Name>) {
        let repeated = [
            &mut self.model,
            &mut self.speed,
            &mut self.geo,
            &mut self.branch,
            &mut self.version,
            &mut self.entrypoint,
            &mut self.effort,
            &mut self.agent_type,
        ];
        for text in repeated.into_iter().flatten() {
            match texts.get(text) {
                Some(shared) => *text = shared.clone(),
                None => drop(texts.insert(text.clone())),
            }
        }
    }

    pub fn into_facts(self) -> Arc<AllFacts> {
        let facts = Facts {
            branch: self.branch,
            version: self.version,
            entrypoint: self.entrypoint,
            effort: self.effort,
            agent_id: self.agent_id,
            agent_type: self.agent_type,
            skill: self.skill,
            plugin: self.plugin,
            mcp_server: self.mcp_server,
        };
        Arc::new(AllFacts {
            facts: Arc::new(facts),
            model: self.model,
            speed: self.speed,
            geo: self.geo,
        })
    }
}

/// Turns ids back into what they stand for.
pub trait Dictionary {
    fn name(&self, id: NameId) -> Result<Name>;
    fn facts(&self, id: FactsId) -> Result<Arc<AllFacts>>;

    fn optional_name(&self, id: Option<NameId>) -> Result<Option<Name>> {
        id.map(|id| self.name(id)).transpose()
    }
}

impl Dictionary for Reader<'_> {
    fn name(&self, id: NameId) -> Result<Name> {
        if let Some(name) = self.known.borrow().names.get(&id) {
            return Ok(name.clone());
        }
        let row: NameRow = self
            .row("WHERE id = ?", [id])?
            .ok_or_else(|| damaged("a name is missing"))?;
        self.known.borrow_mut().names.insert(id, row.name.clone());
        Ok(row.name)
    }

    fn facts(&self, id: FactsId) -> Result<Arc<AllFacts>> {
        if let Some(facts) = self.known.borrow().facts.get(&id) {
            return Ok(facts.clone());
        }
        let row: FactsRow = self
            .row("WHERE id = ?", [id])?
            .ok_or_else(|| damaged("some facts are missing"))?;
        let facts = row.into_facts();
        self.known.borrow_mut().facts.insert(id, facts.clone());
        Ok(facts)
    }
}

impl Reader<'_> {
    /// For work that needs most facts: one pass is far quicker than a look-up for each.
    pub(in crate::ledger) fn learn_all_facts(&self) -> Result<()> {
        let count: i64 = self
            .db
            .query_row("SELECT count(*) FROM facts", [], |row| row.get(0))?;
        let known = &mut self.known.borrow_mut().facts;
        if known.len() as i64 >= count {
            return Ok(());
        }
        known.reserve(count as usize - known.len());
        let mut texts = HashSet::default();
        self.each_row("", [], |mut row: FactsRow, _| {
            row.share_texts(&mut texts);
            known.insert(row.id, row.into_facts());
            Ok(())
        })
    }
}

/// Each of these stores what is new.
impl Writer<'_> {
    pub(in crate::ledger) fn name_id(&self, name: &str) -> Result<NameId> {
        if let Some(&id) = self.known.borrow().name_ids.get(name) {
            return Ok(id);
        }
        let row = NameRow {
            id: NameId::of(name),
            name: name.into(),
        };
        if !self.exists("SELECT 1 FROM names WHERE id = ?", [row.id])? {
            self.put(&row)?;
        }
        self.known.borrow_mut().name_ids.insert(row.name, row.id);
        Ok(row.id)
    }

    pub(in crate::ledger) fn optional_name_id(
        &self,
        name: &Option<Name>,
    ) -> Result<Option<NameId>> {
        name.as_ref().map(|name| self.name_id(name)).transpose()
    }

    pub(in crate::ledger) fn session_id(&self, session: &str) -> Result<SessionId> {
        Ok(SessionId(self.name_id(session)?.0))
    }

    pub(in crate::ledger) fn facts_id(&self, facts: AllFacts) -> Result<FactsId> {
        if let Some(&id) = self.known.borrow().facts_ids.get(&facts) {
            return Ok(id);
        }
        let row = FactsRow::new(&facts);
        if !self.exists("SELECT 1 FROM facts WHERE id = ?", [row.id])? {
            self.put(&row)?;
        }
        self.known.borrow_mut().facts_ids.insert(facts, row.id);
        Ok(row.id)
    }
}
