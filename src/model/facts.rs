//! The circumstances of an event. They repeat from one event to the next, so events share them.

use serde::{Deserialize, Serialize};

use super::totals::Name;

/// The fact `counted` of an event that a hook or the status line of its own session counted.
pub const LIVE: &str = "live";
pub const BACKFILL: &str = "backfill";
/// How a fact is shown that an old ledger or an old client does not give.
pub const UNKNOWN: &str = "(unknown)";
/// Where the desktop app keeps its sessions, as `USER/ORGANISATION/SESSION/.claude`.
pub const APP_SESSION_FOLDERS: [&str; 2] = ["local-agent-mode-sessions", "claude-code-sessions"];

macro_rules! facts {
    ($($(#[$meta:meta])* $name:ident,)*) => {
        /// Each is a text, and None is unknown. While a record is read, `T` is the JSON that it has for each.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct Facts<T = Option<Name>> {
            $($(#[$meta])* pub $name: T,)*
        }

        impl<T> Facts<T> {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// Takes the values in the order of `NAMES`.
            pub fn from_each(mut next: impl FnMut() -> Option<T>) -> Option<Self> {
                Some(Self { $($name: next()?),* })
            }

            pub fn values(&self) -> impl Iterator<Item = &T> {
                [$(&self.$name),*].into_iter()
            }

            pub fn map<U>(&self, mut each: impl FnMut(&T) -> U) -> Facts<U> {
                Facts { $($name: each(&self.$name)),* }
            }

            fn zip(&self, other: &Self, each: impl Fn(&T, &T) -> T) -> Self {
                Self { $($name: each(&self.$name, &other.$name)),* }
            }
        }
    };
}

// This list gives the ledger its columns and the export its fields, so a new fact goes at the end.
facts! {
    /// Empty where the client said that there is none.
    branch,
    #[serde(rename = "client_version")]
    version,
    entrypoint,
    effort,
    agent_id,
    agent_type,
    skill,
    plugin,
    mcp_server,
    /// The name of the teammate whose own transcript this is.
    teammate,
    /// One of `Billing`, as far as the event's own file shows it.
    billing,
    /// The id of the machine that counted it.
    machine,
    /// The client's config folder that it was found under.
    account,
    /// `LIVE` or `BACKFILL`.
    counted,
    /// The folder that the session was working in, unless that is the one where its main transcript began.
    cwd,
}

impl Facts {
    pub fn merged(&self, other: &Self) -> Self {
        let counter = std::cmp::min_by_key(self, other, |facts| facts.claim_to_have_counted());
        Self {
            machine: counter.machine.clone(),
            account: counter.account.clone(),
            counted: counter.counted.clone(),
            ..self.zip(other, known)
        }
    }

    /// The smallest is the best: the machine that counted it live, and then the one with the smaller id.
    fn claim_to_have_counted(&self) -> impl Ord {
        let is_late = self.counted.as_deref() != Some(LIVE);
        let texts = [&self.machine, &self.counted, &self.account];
        (
            self.machine.is_none(),
            is_late,
            texts.map(|text| (text.is_none(), text)),
        )
    }
}

/// Known beats unknown, a name beats an empty one, and then the first in the alphabet wins.
pub fn known(a: &Option<Name>, b: &Option<Name>) -> Option<Name> {
    a.iter()
        .chain(b)
        .min_by_key(|name| (name.is_empty(), *name))
        .cloned()
}

/// The account that one of the client's config folders stands for. That is the folder itself, but the desktop app makes
/// one for each session, and those of a login are one account.
pub fn account_folder(config_folder: &str) -> &str {
    let login_end = APP_SESSION_FOLDERS.iter().find_map(|name| {
        let start = config_folder.find(name)? + name.len();
        let (end, _) = config_folder[start..].match_indices(['/', '\\']).nth(2)?;
        Some(start + end)
    });
    &config_folder[..login_end.unwrap_or(config_folder.len())]
}
