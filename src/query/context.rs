//! What the keys look up beyond a group itself. Each part is read from the ledger only if a key needs it.

use anyhow::Result;
use foldhash::HashMap;
use once_cell::unsync::OnceCell;

use super::key::By;
use crate::calendar::{Calendar, Window};
use crate::ledger::{Reader, SessionEntry, SessionId};
use crate::model::totals::Name;

pub struct Context<'a> {
    pub ledger: &'a Reader<'a>,
    pub calendar: &'a Calendar,
    /// The rows of [`By::Block`], in order.
    pub blocks: Vec<Window>,
    /// In order of id.
    sessions: OnceCell<Vec<SessionEntry>>,
    /// Each MCP server's name, by the form that it has in its tools' names.
    servers: OnceCell<HashMap<String, Name>>,
}

impl<'a> Context<'a> {
    pub fn new(ledger: &'a Reader<'a>, calendar: &'a Calendar) -> Self {
        Self {
            ledger,
            calendar,
            blocks: Vec::new(),
            sessions: OnceCell::new(),
            servers: OnceCell::new(),
        }
    }

    pub fn load_for(&self, by: By) -> Result<()> {
        match by {
            By::Repo | By::Project | By::Session => self.sessions().map(drop),
            By::Mcp => self.load_servers(),
            _ => Ok(()),
        }
    }

    pub fn sessions(&self) -> Result<&[SessionEntry]> {
        let sessions = self.sessions.get_or_try_init(|| {
            let mut sessions = self.ledger.sessions()?;
            sessions.sort_unstable_by_key(|session| session.id);
            anyhow::Ok(sessions)
        });
        Ok(sessions?)
    }

    /// None until the sessions are loaded.
    pub fn session(&self, id: SessionId) -> Option<&SessionEntry> {
        let sessions = self.sessions.get()?;
        let place = sessions.binary_search_by_key(&id, |session| session.id);
        Some(&sessions[place.ok()?])
    }

    fn load_servers(&self) -> Result<()> {
        let is_odd = |c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c);
        let servers = self.servers.get_or_try_init(|| {
            let names = self.ledger.mcp_servers()?.into_iter();
            let odd = names.filter(|name| name.contains(is_odd));
            anyhow::Ok(odd.map(|name| (name.replace(is_odd, "_"), name)).collect())
        });
        servers.map(drop)
    }

    /// The server's own name, where the client has given it.
    pub fn server<'n>(&'n self, name: &'n str) -> &'n str {
        let known = self.servers.get().and_then(|servers| servers.get(name));
        known.map_or(name, |name| name)
    }
}
