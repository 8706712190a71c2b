//! Which replies draw on a window: those of its login, wherever that is used.

use std::collections::BTreeSet;

use anyhow::Result;
use foldhash::HashSet;

use super::period::LimitPeriod;
use super::window;
use crate::analysis::query::Query;
use crate::config::Config;
use crate::ledger::{Reader, ReplyGroup, SessionId};
use crate::model::billing::Billing;
use crate::model::limit::is_of_subscription;
use crate::model::session::Session;
use crate::model::totals::Name;

/// Whether a session is known not to be on a subscription, by its replies or else by the config. An older client names
/// no route, but the ids of its latest replies can tell.
pub fn is_billed_otherwise(
    ledger: &Reader,
    id: SessionId,
    session: &Session,
    config: &Config,
) -> Result<bool> {
    let is_otherwise =
        |billing| !matches!(billing, None | Some(Billing::Subscription | Billing::Extra));
    if session.billing().is_none() && is_otherwise(config.usual_billing()) {
        return Ok(true);
    }
    let (None, Some(at)) = (session.route, session.last_at) else {
        return Ok(is_otherwise(session.billing()));
    };
    let billing = |group: &ReplyGroup| Billing::of(&group.facts, group.subagent, session);
    let latest = ledger.session_groups(id, at, at)?;
    Ok(latest.iter().map(billing).any(is_otherwise))
}

/// What tells the replies of one window from all others of its time.
pub struct Login {
    window: Name,
    machine: Name,
    pub account: Name,
    elsewhere: BTreeSet<(Name, Name)>,
    readers: HashSet<SessionId>,
    /// The sessions that read another login's window.
    strangers: HashSet<SessionId>,
}

impl Login {
    pub fn of(period: &LimitPeriod, all: &[LimitPeriod], machine: &Name, account: &Name) -> Self {
        let rivals = all.iter().filter(|other| period.is_of_another_login(other));
        let strangers = rivals.flat_map(|rival| &rival.sessions);
        Self {
            window: period.history.name.clone(),
            machine: machine.clone(),
            account: account.clone(),
            elsewhere: period.elsewhere.clone(),
            readers: period.sessions.iter().map(|id| SessionId::of(id)).collect(),
            strangers: strangers.map(|id| SessionId::of(id)).collect(),
        }
    }

    /// The query must have read its sessions.
    pub fn has(&self, group: &ReplyGroup, query: &Query) -> bool {
        let has_read = self.readers.contains(&group.session);
        if !is_of_subscription(&self.window) {
            // Only its readers are known to be behind the same gateway.
            return has_read;
        }
        let billing = query.context.billing(&group.into());
        (has_read || self.is_at_a_known_place(group) && !self.strangers.contains(&group.session))
            && billing.is_none_or(|billing| billing == Billing::Subscription)
            && window::family(&self.window).is_none_or(|family| group.model.contains(family))
    }

    fn is_at_a_known_place(&self, group: &ReplyGroup) -> bool {
        let (machine, account) = (group.facts.machine.as_ref(), group.facts.account.as_ref());
        let mut elsewhere = self.elsewhere.iter();
        machine == Some(&self.machine) && account.is_none_or(|own| *own == self.account)
            || elsewhere.any(|place| (Some(&place.0), Some(&place.1)) == (machine, account))
    }
}
