//! Mends a ledger from every intact row of every copy, and from the logs. Nothing is ever deleted.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::backup::check_copy;
use super::chunks::Sink;
use super::fault::{self, Fault, damaged};
use super::handle::Ledger;
use super::lock::{self, Timeout};
use super::rebuild::Staging;
use super::salvage::{Salvage, Trust};
use super::schema::VERSION;
use super::store::Incoming;
use super::{commit_count, connect, files, lost, migrate};
use crate::config::home::Home;
use crate::os;

/// What a repair did.
#[derive(Debug, Default)]
pub struct Repair {
    /// What was wrong with the ledger, if it had to be replaced.
    pub damage: Option<String>,
    /// The folder that holds what was replaced or rejected.
    pub set_aside: Option<PathBuf>,
    pub sources: Vec<SearchedDb>,
    pub replies_from_logs: i64,
    /// Replies that the ledger is known to have held, and that no copy or log still has.
    pub replies_lost: i64,
}

/// One database that was searched, with its log if it has one.
#[derive(Debug)]
pub struct SearchedDb {
    pub path: PathBuf,
    pub is_backup: bool,
    /// The replies that no source before it had.
    pub replies: i64,
    /// Why it could not be read, or why a backup is no longer one.
    pub problem: Option<String>,
    /// Its write-ahead log, which has the later rows, and then the database.
    files: Vec<PathBuf>,
}

/// Reads all logs into a ledger, and returns the number of new replies.
type ReadLogs<'a> = &'a dyn Fn(&mut Ledger) -> Result<i64>;

/// After an error that looked like damage: looks again, at all of the ledger, and leaves word for the
/// badge if it is. The process must have no connection open.
pub fn confirm_damage(home: &Home) -> bool {
    let looked = Ledger::open(home, Timeout::Command)
        .and_then(|ledger| ledger.read(|reader| reader.check()));
    let Some(Fault::Damaged(reason)) = looked.err().and_then(|error| Fault::of(&error)) else {
        return false;
    };
    fault::set_marker(home, &reason);
    true
}

pub fn repair(home: &Home, read_logs: ReadLogs) -> Result<Repair> {
    let repaired = || -> Result<Repair> {
        // A sound ledger of an older format is migrated first. Any other is replaced like a damaged one.
        let is_older =
            connect::version_in_header(&home.ledger()).is_ok_and(|version| version < VERSION);
        let unopened = is_older.then(|| migrate::ledger(home).err()).flatten();
        let staging = Staging::new(home)?;
        let _exclusive = lock::exclude(home, Timeout::Command)?;
        if !Ledger::was_created(home) {
            connect::create(home)?;
        }
        let committed = commit_count::read(home).unwrap_or(0);
        // One failed read looks like damage, so look twice.
        let mut repair =
            match open_sound(home, committed).or_else(|error| look_again(home, committed, error)) {
                Ok(ledger) => complete(ledger, &staging, read_logs)?,
                Err(error) if matches!(Fault::of(&error), Some(Fault::Busy | Fault::Newer(_))) => {
                    return Err(error);
                }
                Err(error) => Repair {
                    damage: Some(fault::explain(
                        &unopened
                            .filter(|_| Fault::of(&error) == Some(Fault::Outdated))
                            .unwrap_or(error),
                    )),
                    ..replace(home, &staging, committed, read_logs)?
                },
            };
        renew_backups(home, &mut repair)?;
        Ok(repair)
    };
    repaired().with_context(|| format!("cannot repair {}", home.ledger().display()))
}

/// Takes into a sound ledger what only the other copies have, for a job that is about to delete them.
pub(super) fn gather(home: &Home) -> Result<()> {
    if other_copies(home).is_empty() {
        return Ok(());
    }
    let staging = Staging::new(home)?;
    let _exclusive = lock::exclude(home, Timeout::Command)?;
    complete(open_sound(home, 0)?, &staging, &|_| Ok(0)).map(drop)
}

fn look_again(home: &Home, committed: i64, error: anyhow::Error) -> Result<Ledger> {
    if Fault::of(&error) == Some(Fault::Busy) {
        Err(error)
    } else {
        open_sound(home, committed)
    }
}

fn open_sound(home: &Home, committed: i64) -> Result<Ledger> {
    let mut ledger = Ledger::open_unlocked(home, Timeout::Command)?;
    if ledger
        .read(|reader| reader.check().and_then(|()| reader.lifetime()))?
        .replies
        < committed
    {
        return Err(damaged("replies that it had committed are missing"));
    }
    ledger.try_write()?;
    Ok(ledger)
}

/// A sound ledger stays, and gains what only the other copies or the logs have.
fn complete(mut ledger: Ledger, staging: &Staging, read_logs: ReadLogs) -> Result<Repair> {
    let home = ledger.home.clone();
    fault::clear_marker(&home);
    let mut salvage = Salvage::default();
    ledger.read(|reader| salvage.learn_from_ledger(reader))?;
    let mut sources = other_copies(&home);
    learn(&mut salvage, &mut sources, staging, &home);
    ledger.begin_bulk()?;
    let repair = fill(&mut ledger, &salvage, sources, read_logs)?;
    ledger.close();
    Ok(repair)
}

fn replace(home: &Home, staging: &Staging, committed: i64, read_logs: ReadLogs) -> Result<Repair> {
    let mut sources = Vec::from_iter(SearchedDb::at(home.ledger(), false));
    sources.extend(other_copies(home));
    let mut salvage = Salvage::default();
    learn(&mut salvage, &mut sources, staging, home);
    // What merely cannot be read by this user may be perfectly sound.
    if let Some(problem) = sources
        .iter()
        .find(|source| source.path == home.ledger())
        .and_then(|own| own.problem.clone())
    {
        anyhow::bail!(problem);
    }
    let mut ledger = staging.empty_ledger("new")?;
    ledger.write(|writer| salvage.store_notes(writer))?;
    let mut repair = fill(&mut ledger, &salvage, sources, read_logs)?;
    repair.replies_lost = (committed - ledger.read(|reader| reader.lifetime())?.replies).max(0);
    ledger.write(|writer| lost::note_loss(writer, repair.replies_lost))?;
    let finished = ledger.finish_checked()?;
    for name in [files::LEDGER, files::LOG] {
        set_aside(home, &home.file(name), &mut repair.set_aside)?;
    }
    finished.put_in_place(home)?;
    Ok(repair)
}

impl SearchedDb {
    fn at(path: PathBuf, is_backup: bool) -> Option<Self> {
        let files: Vec<PathBuf> = [path.with_extension("db-wal"), path.clone()]
            .into_iter()
            .filter(|file| file.exists())
            .collect();
        (!files.is_empty()).then_some(Self {
            path,
            is_backup,
            replies: 0,
            problem: None,
            files,
        })
    }
}

/// The backups, the copy from before a migration, and all that was ever set aside; newest first.
fn other_copies(home: &Home) -> Vec<SearchedDb> {
    let backups = files::BACKUPS
        .iter()
        .filter_map(|name| SearchedDb::at(home.file(name), true));
    let names = [files::LEDGER, files::BACKUPS[0], files::BACKUPS[1]];
    let set_aside = files::set_aside_folders(home)
        .into_iter()
        .flat_map(|folder| names.map(|name| folder.join(name)));
    let others = [home.file(files::BEFORE_MIGRATION)]
        .into_iter()
        .chain(set_aside);
    backups
        .chain(others.filter_map(|path| SearchedDb::at(path, false)))
        .collect()
}

/// A source that cannot be read is passed over.
fn learn(salvage: &mut Salvage, sources: &mut [SearchedDb], staging: &Staging, home: &Home) {
    for (number, source) in sources.iter_mut().enumerate() {
        let migrated =
            |attempt| migrated_copy(source, staging, &format!("{number}-{attempt}"), home);
        if let Ok(Some(copy)) = migrated(1).or_else(|_| migrated(2)) {
            source.files = vec![copy];
        }
        if let Err(error) = source
            .files
            .iter()
            .try_for_each(|file| salvage.learn_from_file(file))
        {
            source.problem = Some(fault::explain(&error));
            source.files.clear();
        }
    }
}

/// A copy in the newest format, if the source is a sound one of an older format.
fn migrated_copy(
    source: &SearchedDb,
    staging: &Staging,
    name: &str,
    home: &Home,
) -> Result<Option<PathBuf>> {
    if connect::version_in_header(&source.path)? >= VERSION {
        return Ok(None);
    }
    // Opening the source itself could change its log.
    let old = staging.folder.file(&format!("{name}.db"));
    for file in &source.files {
        fs::copy(
            file,
            old.with_extension(file.extension().unwrap_or_default()),
        )?;
    }
    connect::check_header(&old)?;
    let mut new = staging.empty_ledger(name)?;
    migrate::rewrite(&connect::open(&old, Timeout::NONE)?.0, &mut new, home)?;
    Ok(Some(new.finish()?.path))
}

/// Intact rows first, then the logs, and last the doubtful rows that nothing better has replaced.
fn fill(
    ledger: &mut Ledger,
    salvage: &Salvage,
    mut sources: Vec<SearchedDb>,
    read_logs: ReadLogs,
) -> Result<Repair> {
    for SearchedDb { files, replies, .. } in &mut sources {
        let intact = |sink: Sink| salvage.items(files, Trust::Intact, sink);
        let mut stored = ledger.store_all(intact, |events| Incoming::Events(events))?;
        // The later sources have mostly the same rows.
        stored += ledger.end_loading()?;
        *replies += stored.new_replies;
    }
    ledger.end_loading()?;
    let replies_from_logs = read_logs(ledger)?;
    for SearchedDb { files, replies, .. } in &mut sources {
        let doubtful = |sink: Sink| salvage.items(files, Trust::Doubtful, sink);
        let stored = ledger.store_all(doubtful, |events| Incoming::Doubtful(events))?;
        *replies += stored.new_replies;
    }
    Ok(Repair {
        sources,
        replies_from_logs,
        ..Repair::default()
    })
}

/// Sets aside each backup that is not sound, and makes a new one if anything has changed.
fn renew_backups(home: &Home, repair: &mut Repair) -> Result<()> {
    for backup in repair.sources.iter_mut().filter(|source| source.is_backup) {
        if let Err(error) = check_copy(&backup.path).or_else(|_| check_copy(&backup.path)) {
            backup.problem.get_or_insert(fault::explain(&error));
            set_aside(home, &backup.path, &mut repair.set_aside)?;
        }
    }
    let ledger = Ledger::open_unlocked(home, Timeout::Command)?;
    let gained = repair.sources.iter().any(|source| source.replies > 0);
    if gained || repair.set_aside.is_some() {
        ledger.back_up()
    } else {
        ledger.back_up_if_due(repair.replies_from_logs)
    }
}

fn set_aside(home: &Home, file: &Path, folder: &mut Option<PathBuf>) -> Result<()> {
    let folder = match folder {
        Some(folder) => folder,
        None => folder.insert(files::new_set_aside_folder(home)?),
    };
    if file.exists() {
        fs::rename(file, folder.join(file.file_name().unwrap_or_default()))?;
    }
    Ok(os::sync_folder(folder)?)
}
