//! Whose history a folder holds, for asking the user before anything is merged or sent.

use std::collections::BTreeMap;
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
    let mut listing = folder
        .list()
        .with_context(|| format!("cannot read {}", path.display()))?;
    listing.keep_machines(|id| id != &*this);
    let mut names: BTreeMap<&str, Option<Name>> = BTreeMap::new();
    names.extend(
        listing
            .unreadable
            .iter()
            .map(|(name, _)| (machine_of(name), None)),
    );
    for file in &listing.files {
        let id = machine_of(&file.name);
        let name = names.entry(id).or_default();
        if name.is_none() && file.is_fetched {
            *name = name_in(home, &folder, &file.name, id);
        }
    }
    let shown = names
        .into_iter()
        .map(|(id, name)| name.unwrap_or_else(|| id.into()));
    let mut shown = Vec::from_iter(shown);
    shown.sort();
    Ok(shown)
}

fn name_in(home: &Home, folder: &Folder, file: &str, id: &str) -> Option<Name> {
    let (copy, _) = folder.fetch(file, folder::local_file(home)).ok()?;
    let mut name = None;
    let read = exchange::read(unpacked(copy), |item| {
        if let Item::Machine(machine) = item
            && &*machine.id == id
        {
            name = Some(machine.name);
        }
        Ok(())
    });
    read.ok().and(name)
}
