//! Brings the ledger in line with the settings that bear on what it holds.

use anyhow::Result;

use crate::config::Config;
use crate::config::home::Home;
use crate::ledger::{Incoming, Ledger, Reader, SessionId, StateKey};
use crate::model::events::Events;
use crate::model::key::{LONGEST_NAME, cut};
use crate::model::machine::Machine;
use crate::model::session::{KeepTitles, Session};
use crate::model::totals::Name;
use crate::transcript::title;

pub struct IngestSettings {
    pub keep_titles: KeepTitles,
    /// Not without a config file, which may only be missing for now, nor if its `keep_titles` is faulty.
    pub may_erase_titles: bool,
    pub machine_name: Option<String>,
    /// Not while `machine_name` is faulty.
    pub may_rename: bool,
}

/// Two machines that were restored from one home have one id. Each names it only when its own name changes, or they
/// would rename it in turns for ever.
const MACHINE_NAME: StateKey<Option<Name>> = StateKey::new("machine_name");

impl IngestSettings {
    pub fn new(home: &Home, config: &Config) -> Self {
        Self {
            keep_titles: config.titles_to_keep(),
            may_erase_titles: home.config.exists() && !config.is_in_doubt("keep_titles"),
            machine_name: config.machine_name.clone(),
            may_rename: !config.is_in_doubt("machine_name"),
        }
    }

    pub fn erase_unwanted_titles(&self, ledger: &Ledger) -> Result<()> {
        let keep = self.keep_titles;
        if self.may_erase_titles && ledger.read(|reader| reader.has_titles_beyond(keep))? {
            ledger.write(|writer| writer.erase_titles_beyond(keep))?;
        }
        Ok(())
    }

    /// Erases the titles that are not wanted, and stores the wanted ones that only the transcripts have.
    pub fn apply_to_titles(&self, ledger: &Ledger) -> Result<()> {
        self.erase_unwanted_titles(ledger)?;
        let titled = ledger.read(|reader| read_titles(reader, self.keep_titles))?;
        if titled.count() > 0 {
            ledger.store(Incoming::Events(&titled))?;
        }
        Ok(())
    }

    pub fn name_machine(&self, ledger: &Ledger, id: &Name) -> Result<()> {
        let name = self.machine_name.clone().unwrap_or_else(host_name);
        let name: Name = cut(name.trim(), LONGEST_NAME).into();
        let (named, known) =
            ledger.read(|reader| Ok((reader.state(MACHINE_NAME, ())?, reader.machine(id)?)))?;
        if known.is_some() && (!self.may_rename || named.as_ref() == Some(&name)) {
            return Ok(());
        }
        let revision = match known {
            Some(known) => known.revision + i64::from(known.name != name),
            None => 0,
        };
        ledger.write(|writer| {
            writer.set_state(MACHINE_NAME, (), &Some(name.clone()))?;
            writer.add_machine(&Machine {
                id: id.clone(),
                revision,
                name,
            })
        })
    }
}

fn read_titles(reader: &Reader, keep: KeepTitles) -> Result<Events> {
    let (missing, mut events) = (reader.titles_not_kept(keep)?, Events::default());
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
