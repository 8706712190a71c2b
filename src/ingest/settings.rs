//! Brings the ledger in line with the settings that bear on what it holds.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::ledger::{Ledger, Reader, SessionId};
use crate::model::events::Events;
use crate::model::key::{LONGEST_NAME, cut};
use crate::model::machine::Machine;
use crate::model::session::Session;
use crate::model::totals::Name;
use crate::transcript::title;

pub struct IngestSettings {
    /// None without a config file, which may only be missing for now, as on a machine that is being restored.
    pub keep_titles: Option<bool>,
    pub machine_name: Option<String>,
}

/// Two machines that were restored from one home have one id. Each names it only when its own name changes, or they
/// would rename it in turns for ever.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Named {
    machine_name: Option<Name>,
}

impl IngestSettings {
    /// Stores the titles that the transcripts have, or erases those that are stored.
    pub fn apply_to_titles(&self, ledger: &Ledger) -> Result<()> {
        let Some(keep_titles) = self.keep_titles else {
            return Ok(());
        };
        let kept = ledger.read(|reader| reader.keeps_titles())?;
        if !keep_titles {
            return if kept {
                ledger.write(|writer| writer.erase_titles())
            } else {
                Ok(())
            };
        }
        let titled = ledger.read(read_titles)?;
        if kept && titled.count() == 0 {
            return Ok(());
        }
        ledger.write(|writer| {
            writer.store_events(&titled)?;
            writer.note_keeps_titles(true)
        })
    }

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

fn read_titles(reader: &Reader) -> Result<Events> {
    let (missing, mut events) = (reader.titles_not_kept()?, Events::default());
    if missing.is_empty() {
        return Ok(events);
    }
    let files = reader.files_by_session()?;
    for (session, mut title) in missing {
        let mut paths = files.get(&SessionId::of(&session)).into_iter().flatten();
        title.text = paths
            .find_map(|path| title::read(path, &title))
            .map(Name::from);
        if title.text.is_some() {
            events.add_session(
                &session,
                Session {
                    title: Some(title),
                    ..Session::default()
                },
            );
        }
    }
    Ok(events)
}

/// Without its domain, which changes with the network.
fn host_name() -> String {
    let host = gethostname::gethostname().to_string_lossy().into_owned();
    host.split('.').next().unwrap_or_default().into()
}
