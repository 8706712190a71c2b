//! What the last exchange found. It comes from the ledger, so asking never waits for the folder.

use std::collections::BTreeMap;

use anyhow::Result;

use super::folder::machine_of;
use crate::ledger::{FileState, Reader};
use crate::model::totals::Name;

pub struct SyncStatus {
    /// This one first, and then by name.
    pub machines: Vec<MachineStatus>,
    /// Why the last exchange ended early.
    pub problem: Option<String>,
}

pub struct MachineStatus {
    pub id: Name,
    pub name: Name,
    pub is_this: bool,
    /// The time of its latest file that could be read.
    pub heard: Option<i64>,
    /// Each file that could not be, and why.
    pub unread: Vec<(String, String)>,
}

impl SyncStatus {
    pub fn of(ledger: &Reader, this: &str) -> Result<Self> {
        let (names, files) = (ledger.machine_names()?, ledger.sync_files()?);
        let mut machines: BTreeMap<&str, MachineStatus> = BTreeMap::new();
        for file in files.values() {
            let id = machine_of(&file.name);
            let machine = machines.entry(id).or_insert_with(|| MachineStatus {
                id: id.into(),
                name: names.get(id).cloned().unwrap_or_else(|| id.into()),
                is_this: id == this,
                heard: None,
                unread: Vec::new(),
            });
            match &file.problem {
                Some(problem) => machine.unread.push((file.name.clone(), problem.clone())),
                None if [FileState::Sent, FileState::Received].contains(&file.state) => {
                    machine.heard = machine.heard.max(Some(file.at));
                }
                None => {}
            }
        }
        let mut machines: Vec<MachineStatus> = machines.into_values().collect();
        machines.sort_by_key(|machine| (!machine.is_this, machine.name.clone()));
        Ok(Self {
            machines,
            problem: ledger.link()?.and_then(|link| link.problem),
        })
    }

    pub fn others(&self) -> Vec<&str> {
        let others = self.machines.iter().filter(|machine| !machine.is_this);
        others.map(|machine| &*machine.name).collect()
    }
}
