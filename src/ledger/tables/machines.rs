//! `machines`: the name of each.

use anyhow::Result;
use foldhash::HashMap;

use crate::ledger::ids::NameId;
use crate::ledger::transaction::{Reader, Writer};
use crate::model::machine::Machine;
use crate::model::totals::Name;

columns! {
    pub struct MachineRow {
        id: NameId,
        machine: Name,
        revision: i64,
        name: Name,
    }
}
table!(MachineRow, "machines", has_id: true);

impl MachineRow {
    pub fn into_machine(self) -> Machine {
        Machine {
            id: self.machine,
            revision: self.revision,
            name: self.name,
        }
    }
}

impl Reader<'_> {
    pub fn machine(&self, id: &str) -> Result<Option<Machine>> {
        let row = self.row::<MachineRow>("WHERE id = ?", [NameId::of(id)])?;
        Ok(row.map(MachineRow::into_machine))
    }

    /// By id. Machines that share a name get the start of their ids after it.
    pub fn machine_names(&self) -> Result<HashMap<Name, Name>> {
        let rows = self.rows::<MachineRow>("", [])?;
        let mut bearers: HashMap<&Name, usize> = HashMap::default();
        for (row, _) in &rows {
            *bearers.entry(&row.name).or_default() += 1;
        }
        let shown = |row: &MachineRow| match bearers[&row.name] {
            1 => row.name.clone(),
            _ => format!("{} ({:.6})", row.name, row.machine).into(),
        };
        Ok(rows
            .iter()
            .map(|(row, _)| (row.machine.clone(), shown(row)))
            .collect())
    }
}

impl Writer<'_> {
    pub fn add_machine(&self, machine: &Machine) -> Result<()> {
        let known = self.machine(&machine.id)?;
        if known
            .is_some_and(|known| (known.revision, &known.name) >= (machine.revision, &machine.name))
        {
            return Ok(());
        }
        self.put_shared(&MachineRow {
            id: NameId::of(&machine.id),
            machine: machine.id.clone(),
            revision: machine.revision,
            name: machine.name.clone(),
        })
    }
}
