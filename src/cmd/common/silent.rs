//! What `hook` and `statusline` share: they log their errors instead of failing, and count one session on a budget.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Error, Result};

use crate::claude::folders;
use crate::claude::payload::Payload;
use crate::config::Config;
use crate::config::home::Home;
use crate::config::home::errorlog;
use crate::ingest::live::{self, Files, Live, LiveOutcome};
use crate::ledger::{self, Fault, Ledger};
use crate::view::badge::Notice;

pub struct Silent {
    pub home: Home,
    pub config: Config,
    /// What is ignored of the config file, and why.
    pub config_faults: Vec<String>,
    command: &'static str,
}

/// The client may have stopped listening, which is no reason to fail.
pub fn print(line: &str) {
    let _ = io::stdout().write_all(format!("{line}\n").as_bytes());
}

/// A machine can have the plugin's own binary beside an installed one, and only the one that runs here is too old.
fn how_to_update() -> &'static str {
    let is_in_plugins = |binary: PathBuf| binary.iter().any(|folder| folder == "plugins");
    if std::env::current_exe().is_ok_and(is_in_plugins) {
        "needs a newer version: `claude plugin update xptally@xptally`"
    } else {
        "needs a newer version: get it, and run `xptally install`"
    }
}

impl Silent {
    /// From here on a panic is logged, prints `last_words` if there are any, and exits 0.
    pub fn begin(command: &'static str, last_words: Option<&'static str>) -> Result<Self> {
        std::panic::set_hook(Box::new(move |panic| {
            let _ =
                Home::from_env().map(|home| errorlog::record(&home, command, &panic.to_string()));
            last_words.into_iter().for_each(print);
            std::process::exit(0);
        }));
        let home = Home::from_env()?;
        let (config_faults, config) = match Config::load(&home.config) {
            Ok(config) => {
                let faults = config
                    .faults
                    .iter()
                    .map(|fault| format!("config.toml, {fault}"));
                (faults.collect(), config)
            }
            Err(error) => (vec![format!("its config: {error:#}")], Config::default()),
        };
        Ok(Self {
            home,
            config,
            config_faults,
            command,
        })
    }

    pub fn logged<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.notice(&error)).ok()
    }

    /// Logs an error, unless it is only that another process was in the way, and puts it in a few words.
    pub fn notice(&self, error: &Error) -> Notice {
        let fault = Fault::of(error);
        if matches!(fault, Some(Fault::Busy | Fault::Outdated)) {
            return Notice::CatchingUp;
        }
        errorlog::record(&self.home, self.command, &ledger::explain(error));
        match fault {
            None => Notice::NotCounting,
            Some(Fault::Newer(_)) => Notice::Unusable(how_to_update()),
            Some(fault) => Notice::Unusable(fault.remedy()),
        }
    }

    pub fn transcript(&self, payload: &Payload) -> Option<PathBuf> {
        let session = payload.session.as_ref()?;
        live::locate(payload.transcript.as_deref(), session, folders::roots)
    }

    /// Counts what a session has gained. The notice says why the numbers may still be behind.
    pub fn catch_up(
        &self,
        live: &Live,
        ledger: &Ledger,
        files: Option<&Files>,
    ) -> (LiveOutcome, Option<Notice>) {
        let mut outcome = LiveOutcome::default();
        let ran = files.map_or(Ok(()), |files| live.catch_up(ledger, files, &mut outcome));
        let error = ran.err().or(outcome.unreadable.take());
        let notice = error
            .map(|error| self.notice(&error))
            .or(outcome.behind.then_some(Notice::CatchingUp));
        (outcome, notice)
    }
}
