//! Brings the ledger in line with the settings that bear on what it holds.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::ledger::{Ledger, SessionId};
use crate::model::key::{LONGEST_NAME, cut};
use crate::model::machine::Machine;
use crate::model::totals::Name;

pub struct Settings {
    pub keep_titles: bool,
    pub machine_name: Option<String>,
}

/// Two machines that were restored from one home have one id. Each names it only when its own name changes, or they
/// would rename it in turns for ever.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Named {
    machine_name: Option<Name>,
}

impl Settings {
    pub fn name_machine(&self, ledger: &Ledger, id: &Name) -> Result<()> {
        let name = self.machine_name.clone().unwrap_or_else(host_name);
        let name: Name = cut(name.trim(), LONGEST_NAME).into();
        let (named, known): (Named, _) =
            ledger.read(|reader| Ok((reader.told(SessionId::LIFETIME)?, reader.machine(id)?)))?;
        if known.is_some() && named.machine_name.as_ref() == Some(&name) {
            return Ok(());
        }
        let revision = match known {
            Some(known) => known.revision + i64::from(known.name != name),
            None => 0,
        };
        ledger.write(|writer| {
            writer.tell(SessionId::LIFETIME, |named: &mut Named| {
                named.machine_name = Some(name.clone())
            })?;
            writer.add_machine(&Machine {
                id: id.clone(),
                revision,
                name,
            })
        })
    }
}

/// Without its domain, which changes with the network.
fn host_name() -> String {
    let host = gethostname::gethostname().to_string_lossy().into_owned();
    host.split('.').next().unwrap_or_default().into()
}
