//! `names` and `facts`: what repeats is stored once, and rows refer to it by id.

use std::sync::Arc;

use anyhow::Result;
use rusqlite::types::ValueRef;

use crate::ledger::columns::{ColumnDefinition, Columns};
use crate::ledger::fault::damaged;
use crate::ledger::ids::{self, AgentId, FactsId, NameId, SessionId};
use crate::ledger::table::write_values;
use crate::ledger::transaction::{AllFacts, Reader, Writer};
use crate::model::facts::{Facts, account_folder};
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
        facts: Facts,
    }
}
table!(FactsRow, "facts", has_id: true);

impl Columns for Facts {
    fn declare(_: &'static str, columns: &mut Vec<ColumnDefinition>) {
        for name in Self::NAMES {
            Name::declare(name, columns);
        }
    }

    fn put<'a>(&'a self, sink: &mut impl FnMut(ValueRef<'a>)) {
        self.values().for_each(|value| value.put(sink));
    }

    fn take<'a>(source: &mut impl FnMut() -> ValueRef<'a>) -> Option<Self> {
        Self::from_each(|| Columns::take(source))
    }
}

impl FactsRow {
    fn new(all: &AllFacts) -> Self {
        let row = Self {
            id: FactsId(0),
            model: all.model.clone(),
            speed: all.speed.clone(),
            geo: all.geo.clone(),
            facts: (*all.facts).clone(),
        };
        let mut bytes = Vec::new();
        write_values(&row, &mut bytes);
        Self {
            id: FactsId(ids::short_hash(&bytes)),
            ..row
        }
    }

    pub fn into_facts(mut self) -> Arc<AllFacts> {
        // Formats 2 and 3, and machines that still have them, made an account of each session of the desktop app.
        if let Some(account) = &mut self.facts.account
            && account_folder(account).len() < account.len()
        {
            *account = account_folder(account).into();
        }
        Arc::new(AllFacts {
            facts: Arc::new(self.facts),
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
        self.each_row("", [], |row: FactsRow, _| {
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

    pub(in crate::ledger) fn agent_id(&self, agent: &Option<Name>) -> Result<Option<AgentId>> {
        Ok(self.optional_name_id(agent)?.map(|id| AgentId(id.0)))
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
