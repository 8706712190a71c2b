//! Whose history a folder holds, for asking the user before anything is merged or sent.

use std::path::Path;

use anyhow::{Context, Result};

use super::exchange;
use super::folder::{self, Folder, machine_of};
use super::receive::unpacked;
use crate::config::home::Home;
use crate::model::events::Item;
use crate::model::totals::Name;

/// The names of the other machines that have written there. One whose files cannot be read yet goes by its id.
pub fn machines_in(home: &Home, path: &Path) -> Result<Vec<Name>> {
    let (folder, this) = (Folder(path.into()), home.machine_unless_copied()?);
    let listed = folder.list(|id| id != &*this);
    let entries = listed.with_context(|| format!("cannot read {}", path.display()))?;
    let machines = entries.chunk_by(|a, b| machine_of(&a.name) == machine_of(&b.name));
    let names = machines.map(|files| {
        let mut readable = files.iter().filter(|file| file.problem.is_none());
        let name = readable.find_map(|file| name_in(home, &folder, &file.name));
        name.unwrap_or_else(|| machine_of(&files[0].name).into())
    });
    Ok(names.collect())
}

fn name_in(home: &Home, folder: &Folder, file: &str) -> Option<Name> {
    let (copy, _) = folder.fetch(file, folder::local_file(home)).ok()?;
    let mut name = None;
    let read = exchange::read(unpacked(copy), |item| {
        if let Item::Machine(machine) = item
            && &*machine.id == machine_of(file)
        {
            name = Some(machine.name);
        }
        Ok(())
    });
    read.ok().and(name)
}
