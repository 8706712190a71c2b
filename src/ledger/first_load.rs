//! Brings a large history into a ledger that is nearly empty, by building a new one beside it. Hooks go on counting
//! into the old one meanwhile, and the new one takes that over at the end.

use std::time::Duration;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::handle::Ledger;
use super::lock::{self, Timeout};
use super::rebuild::Staging;
use super::store::Stored;
use super::tables::state::INHERITED_XP;
use super::transaction::{Reader, Writer};
use crate::config::home::Home;

/// Taking over this many keeps hooks waiting for some hundredths of a second.
const MOST_REPLIES: i64 = 2000;
const WAIT_FOR_OTHERS: Timeout = Timeout::EachStep(Duration::from_secs(5));

impl Ledger {
    pub fn is_nearly_empty(&self) -> Result<bool> {
        Ok(self.shared.is_some() && self.read(|reader| reader.lifetime())?.replies <= MOST_REPLIES)
    }

    /// Runs `load` on the new ledger, and returns what the totals gained too. None if that failed, or if another process
    /// did it first: the caller then stores its history as usual, and meets any error that lasts.
    pub fn load_beside<T>(
        &mut self,
        load: impl FnOnce(&mut Ledger) -> Result<T>,
    ) -> Result<Option<(T, Stored)>> {
        let home = self.home.clone();
        // This process's own connection would be in the way of the swap, and of another process's.
        *self = Self::with(Connection::open_in_memory()?, &home);
        let loaded = load_and_swap(&home, load).ok();
        *self = Self::open(&home, Timeout::Command)?;
        Ok(loaded)
    }
}

fn load_and_swap<T>(
    home: &Home,
    load: impl FnOnce(&mut Ledger) -> Result<T>,
) -> Result<(T, Stored)> {
    let staging = Staging::new(home)?;
    let old = Ledger::open(home, Timeout::Command)?;
    ensure!(old.is_nearly_empty()?, "it has been loaded meanwhile");
    let mut new = staging.empty_ledger("new")?;
    new.put_marks(&old.read(|reader| reader.marks())?)?;
    drop(old);
    let loaded = load(&mut new)?;
    new.end_loading()?;

    let _exclusive = lock::exclude(home, WAIT_FOR_OTHERS)?;
    let old = Ledger::open_unlocked(home, Timeout::Command)?;
    let before = old.read(|reader| {
        new.take_over(reader, |_| {})?;
        new.write(|writer| note_what_moved(reader, writer))?;
        reader.lifetime()
    })?;
    let after = new.read(|reader| reader.lifetime())?;
    let finished = new.finish()?;
    old.close_whole()?;
    finished.put_in_place(home)?;
    let gained = Stored {
        new_replies: after.replies - before.replies,
        tokens: after.tokens - before.tokens,
    };
    Ok((loaded, gained))
}

/// A fork that hooks counted first gives its copies back to their session, and that is no turn's loss.
fn note_what_moved(old: &Reader, new: &Writer) -> Result<()> {
    for session in old.sessions()? {
        let lost = (session.tokens.xp() - new.session_sums(session.id)?.tokens.xp()).max(0);
        let inherited = old.state(INHERITED_XP, session.id)? - lost;
        new.set_state(INHERITED_XP, session.id, &inherited)?;
    }
    Ok(())
}
