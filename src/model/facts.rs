//! The circumstances of an event. They repeat from one event to the next, so events share them.

use serde::{Deserialize, Serialize};

use super::totals::Name;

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
}

impl Facts {
    pub fn merged(&self, other: &Self) -> Self {
        self.zip(other, known)
    }
}

/// Known beats unknown, a name beats an empty one, and then the first in the alphabet wins.
pub fn known(a: &Option<Name>, b: &Option<Name>) -> Option<Name> {
    a.iter()
        .chain(b)
        .min_by_key(|name| (name.is_empty(), *name))
        .cloned()
}
