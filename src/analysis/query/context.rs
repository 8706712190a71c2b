//! What the keys look up beyond a group itself. Each part is read from the ledger only if a key needs it.

use anyhow::Result;
use foldhash::HashMap;
use once_cell::unsync::OnceCell;

use super::group::Group;
use super::key::By;
use super::pull_requests::PullRequests;
use crate::ledger::{FolderVisit, Reader, SessionEntry, SessionId};
use crate::model::billing::Billing;
use crate::model::calendar::{Calendar, Window};
use crate::model::totals::Name;

pub struct Context<'a> {
    pub ledger: &'a Reader<'a>,
    pub calendar: &'a Calendar,
    /// The rows of [`By::Block`], in order.
    pub blocks: Vec<Window>,
    /// What the config takes a reply to be whose log does not say, and the id of the machine that it speaks for.
    pub(super) usual_billing: Option<(Billing, Name)>,
    /// With the place of each in the list.
    sessions: OnceCell<(Vec<SessionEntry>, HashMap<SessionId, usize>)>,
    pull_requests: OnceCell<PullRequests>,
    /// Each machine's name, by its id.
    machines: OnceCell<HashMap<Name, Name>>,
    /// Each MCP server's name, by the form that it has in its tools' names.
    servers: OnceCell<HashMap<Name, Name>>,
}

impl<'a> Context<'a> {
    pub fn new(ledger: &'a Reader<'a>, calendar: &'a Calendar) -> Self {
        Self {
            ledger,
            calendar,
            blocks: Vec::new(),
            usual_billing: None,
            sessions: OnceCell::new(),
            pull_requests: OnceCell::new(),
            machines: OnceCell::new(),
            servers: OnceCell::new(),
        }
    }

    /// Loads what a key looks up, and gives the moments at which its value may change inside a quarter-hour.
    pub fn prepare(&self, by: By) -> Result<Vec<i64>> {
        let mut changes = Vec::new();
        match by {
            By::Day | By::Week | By::Month | By::Hour => {
                let odd_starts = if by == By::Hour {
                    Calendar::odd_hours
                } else {
                    Calendar::odd_midnights
                };
                if let Some((from, to)) = self.ledger.history()? {
                    changes = odd_starts(self.calendar, from, to);
                }
            }
            By::Block => changes.extend(
                self.blocks
                    .iter()
                    .flat_map(|block| [block.from, block.to])
                    .flatten(),
            ),
            By::Repo | By::Project | By::Remote | By::File => {
                let moves = self.sessions()?.iter().flat_map(|session| &session.moves);
                changes.extend(moves.map(|stay| stay.from));
            }
            By::Pr => {
                changes = self.prepare(By::Remote)?;
                changes.extend(self.pull_requests()?.changes());
            }
            By::Session | By::Billing => _ = self.sessions()?,
            By::Machine => {
                _ = self
                    .machines
                    .get_or_try_init(|| self.ledger.machine_names())?
            }
            By::Mcp => _ = self.servers.get_or_try_init(|| servers(self.ledger))?,
            _ => {}
        }
        Ok(changes)
    }

    pub fn sessions(&self) -> Result<&[SessionEntry]> {
        let (sessions, _) = self.sessions.get_or_try_init(|| {
            let sessions = self.ledger.sessions()?;
            let places = sessions.iter().map(|session| session.id).zip(0..).collect();
            anyhow::Ok((sessions, places))
        })?;
        Ok(sessions)
    }

    pub(super) fn pull_requests(&self) -> Result<&PullRequests> {
        self.pull_requests.get_or_try_init(|| {
            self.sessions()?;
            let mut all = PullRequests::default();
            for link in self.ledger.pull_requests()? {
                let session = self.session(SessionId::of(&link.claim.session));
                all.add(
                    &link,
                    session.and_then(|one| one.place_at(link.body.linked_at)),
                );
            }
            Ok(all)
        })
    }

    /// None until the sessions are loaded, and so for all that follows.
    pub fn session(&self, id: SessionId) -> Option<&SessionEntry> {
        let (sessions, places) = self.sessions.get()?;
        Some(&sessions[*places.get(&id)?])
    }

    pub(super) fn place(&self, group: &Group) -> Option<FolderVisit> {
        self.session(group.session)?.place_at(group.at)
    }

    pub(super) fn pull_request(&self, group: &Group) -> Option<&Name> {
        let branch = group.facts.branch.as_deref().unwrap_or_default();
        let all = self.pull_requests.get()?;
        all.of(group.at, group.session, branch, || self.place(group))
    }

    /// None if neither the logs nor the config say.
    pub fn billing(&self, group: &Group) -> Option<Billing> {
        let session = &self.session(group.session)?.known;
        let billing = Billing::of(group.facts, !group.is_main, session).or_else(|| {
            let (usual, this_machine) = self.usual_billing.as_ref()?;
            let machine = group.facts.machine.as_ref();
            machine
                .is_none_or(|id| id == this_machine)
                .then_some(*usual)
        })?;
        Some(
            group
                .replies
                .map_or(billing, |replies| billing.at_speed(&replies.speed)),
        )
    }

    pub(super) fn machine<'n>(&'n self, id: &'n str) -> &'n str {
        renamed(&self.machines, id)
    }

    pub(super) fn server<'n>(&'n self, name: &'n str) -> &'n str {
        renamed(&self.servers, name)
    }
}

fn renamed<'n>(names: &'n OnceCell<HashMap<Name, Name>>, name: &'n str) -> &'n str {
    let known = names.get().and_then(|names| names.get(name));
    known.map_or(name, |name| name)
}

fn servers(ledger: &Reader) -> Result<HashMap<Name, Name>> {
    let is_odd = |c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c);
    let odd = ledger
        .mcp_servers()?
        .into_iter()
        .filter(|name| name.contains(is_odd));
    Ok(odd
        .map(|name| (name.replace(is_odd, "_").into(), name))
        .collect())
}
