//! Counts what one session's files have gained, for a hook or the status line.

use std::fs::{self, Metadata};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use crate::config::home::Home;
use crate::ledger::{Incoming, Ledger, lock};
use crate::model::facts::LIVE;
use crate::model::session::KeepTitles;
use crate::os;
use crate::transcript::activity::Activity;
use crate::transcript::cursor::{Cursor, ReadProgress, Stamp};
use crate::transcript::files;
use crate::transcript::lines::Budget;
use crate::transcript::repository;
use crate::transcript::scan::{self, Options};

const FILES_ALWAYS_READ: usize = 3;
/// Each batch is a commit of its own.
const EVENTS_IN_A_BATCH: usize = 4096;

pub struct Live<'a> {
    pub home: &'a Home,
    pub session: &'a str,
    pub budget: Budget,
    /// Until when to wait for another process that is reading this session.
    pub lock_deadline: Instant,
    /// Also look for the agent files of clients before 2.1. That lists the whole project folder.
    pub look_beside: bool,
    pub keep_titles: KeepTitles,
}

/// A session's files at one moment.
pub struct Files {
    main: PathBuf,
    main_meta: Option<Metadata>,
    agents: Vec<(PathBuf, Stamp)>,
    /// When a subagent's file last changed.
    pub subagent_wrote: i64,
}

impl Files {
    pub fn of(main: PathBuf) -> Self {
        let mut subagent_wrote = 0;
        let agents = files::transcripts(&files::subagent_folder(&main)).map(|(path, meta)| {
            subagent_wrote = subagent_wrote.max(files::modified(&meta));
            (path, Stamp::of(&meta))
        });
        Self {
            agents: agents.collect(),
            main_meta: fs::metadata(&main).ok(),
            main,
            subagent_wrote,
        }
    }
}

/// It changes when any of the files does.
impl Hash for Files {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.main.as_os_str().hash(hasher);
        let agents = self.agents.iter().map(|&(_, stamp)| stamp);
        for stamp in self.main_meta.iter().map(Stamp::of).chain(agents) {
            (stamp.size, stamp.changed).hash(hasher);
        }
    }
}

/// What a run learned. It is true as far as the run got, also when that ended in an error.
#[derive(Debug, Default)]
pub struct LiveOutcome {
    pub activity: Activity,
    /// Whether the session has a main transcript.
    pub found: bool,
    /// Whether there was anything to read.
    pub had_gained: bool,
    /// Whether something is left to read.
    pub behind: bool,
    /// The first file that could not be read.
    pub unreadable: Option<anyhow::Error>,
}

/// The session's main transcript under the name that a backfill would give it, or None if there is none yet.
pub fn locate(
    named: Option<&Path>,
    session: &str,
    roots: impl FnOnce() -> Vec<PathBuf>,
) -> Option<PathBuf> {
    if let Some(path) = named {
        match os::canonicalize(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            // Whoever reads it meets the error again, and knows whether the path may be named.
            found => return Some(found.unwrap_or_else(|_| path.to_owned())),
        }
    }
    // In a worktree the client can name a file in the wrong project folder.
    let mut roots = roots();
    roots.extend(
        named
            .and_then(|path| path.ancestors().nth(2))
            .filter(|root| root.ends_with("projects"))
            .map(Path::to_owned),
    );
    roots.dedup();
    files::find_session(&roots, session).and_then(|path| os::canonicalize(path).ok())
}

impl Live<'_> {
    pub fn catch_up(
        &self,
        ledger: &Ledger,
        files: &Files,
        outcome: &mut LiveOutcome,
    ) -> Result<()> {
        let main = &*files.main;
        outcome.found = true;
        let cursor = ledger.read(|reader| reader.cursor(main))?;
        outcome.activity = cursor
            .as_ref()
            .map(|cursor| cursor.carry.activity)
            .unwrap_or_default();
        let is_current = cursor
            .zip(files.main_meta.as_ref())
            .is_some_and(|(cursor, meta)| cursor.is_current(meta));
        let mut changed = if is_current {
            Vec::new()
        } else {
            vec![main.to_owned()]
        };
        self.changed_agent_files(ledger, files, &mut changed)?;
        outcome.had_gained = !changed.is_empty();
        outcome.behind = outcome.had_gained;
        if changed.is_empty() {
            return Ok(());
        }
        let _session = lock::session(self.home, self.session, self.lock_deadline)?;
        let mut behind = false;
        for (index, path) in changed.iter().enumerate() {
            if index >= FILES_ALWAYS_READ && self.budget.is_spent() {
                return Ok(());
            }
            match self.read(ledger, path)? {
                Ok(cursor) => {
                    behind |= cursor.progress == ReadProgress::Behind;
                    if path == main {
                        outcome.activity = cursor.carry.activity;
                    }
                }
                // The error log must not name it.
                Err(_) if ledger.read(|reader| reader.names_forgotten(path))? => {}
                Err(error) => {
                    if path.is_file() {
                        ledger.write(|writer| writer.add_gap(&files::unreadable(path, &error)))?;
                    }
                    outcome.unreadable.get_or_insert(
                        anyhow::Error::new(error)
                            .context(format!("cannot read {}", path.display())),
                    );
                }
            }
        }
        outcome.behind = behind;
        Ok(())
    }

    fn changed_agent_files(
        &self,
        ledger: &Ledger,
        files: &Files,
        changed: &mut Vec<PathBuf>,
    ) -> Result<()> {
        ledger.read(|reader| {
            changed.extend(reader.unread(&files.agents)?.into_iter().cloned());
            if self.look_beside {
                let beside: Vec<(PathBuf, Stamp)> = files::agent_files_beside(&files.main)
                    .take_while(|_| !self.budget.is_spent())
                    .map(|(path, meta)| (path, Stamp::of(&meta)))
                    .collect();
                let unread = reader.unread(&beside)?.into_iter();
                let in_time = unread.take_while(|_| !self.budget.is_spent());
                let own = in_time.filter(|path| files::begins_with_session(path, self.session));
                changed.extend(own.cloned());
            }
            Ok(())
        })
    }

    /// Reads one file as far as the budget goes. The outer error is the ledger's, the inner one the file's.
    fn read(&self, ledger: &Ledger, path: &Path) -> Result<io::Result<Cursor>> {
        let stored = ledger.read(|reader| reader.cursor(path))?;
        let options = Options {
            budget: self.budget,
            events_in_a_batch: EVENTS_IN_A_BATCH,
            rescan: false,
            keep_titles: self.keep_titles,
            machine: self.home.machine()?,
            counted: LIVE,
        };
        let mut reached = stored.clone().unwrap_or_default();
        for batch in scan::batches(path, stored, options) {
            let mut batch = match batch {
                Ok(batch) => batch,
                Err(error) => return Ok(Err(error)),
            };
            if batch.began.as_ref() != Some(&batch.cursor) {
                repository::Finder::default().complete(&mut batch.found.events);
                ledger.store(Incoming::Logs(std::slice::from_ref(&batch)))?;
            }
            reached = batch.cursor;
        }
        Ok(Ok(reached))
    }
}
