//! Goes through the threads reply by reply, keeping track of the context.

use anyhow::Result;
use foldhash::HashSet;

use super::charge::Charged;
use super::context::ContextParts;
use crate::ledger::threads::{Thread, ThreadReply};
use crate::ledger::{Reader, ReplyGroup, Scope, SessionId};
use crate::model::price::Prices;

/// Visits each reply in the scope that `takes` accepts, one thread after another.
///
/// A reply's context depends on all that came before it, so its thread is walked from the start whatever the scope.
/// `progress` is told how many replies have been walked, and of how many.
pub fn each_charge(
    ledger: &Reader,
    scope: &Scope,
    takes: &dyn Fn(&ReplyGroup) -> bool,
    prices: &mut Prices,
    progress: &mut dyn FnMut(u64, u64),
    mut visit: impl FnMut(&Charged),
) -> Result<()> {
    ledger.each_thread(sessions_in(ledger, scope, takes)?, progress, |thread| {
        walk(&thread, |reply, context| {
            if scope.window.contains(reply.group.at) && takes(&reply.group) {
                visit(&Charged::new(
                    reply,
                    &context.held,
                    prices.rates(&reply.group),
                ));
            }
        });
    })
}

/// Visits every reply of a thread.
pub fn each_charge_in(thread: &Thread, prices: &mut Prices, mut visit: impl FnMut(&Charged)) {
    walk(thread, |reply, context| {
        visit(&Charged::new(
            reply,
            &context.held,
            prices.rates(&reply.group),
        ));
    });
}

/// Those with a reply in the scope that `takes` accepts.
pub(super) fn sessions_in(
    ledger: &Reader,
    scope: &Scope,
    takes: &dyn Fn(&ReplyGroup) -> bool,
) -> Result<HashSet<SessionId>> {
    let mut sessions = HashSet::default();
    ledger.each_reply_group(scope, |group| {
        if takes(&group) {
            sessions.insert(group.session);
        }
    })?;
    Ok(sessions)
}

/// Visits each reply with its context. A further reply leaves the context as it is.
pub(super) fn walk<'t>(thread: &'t Thread, mut visit: impl FnMut(&'t ThreadReply, &ContextParts)) {
    let mut arrivals = thread.arrivals.iter().peekable();
    let (mut context, mut before) = (ContextParts::default(), None);
    for reply in &thread.replies {
        if !reply.is_further {
            while let Some((_, arrival)) = arrivals.next_if(|(at, _)| *at <= reply.group.at) {
                context.receive(arrival);
            }
            context.advance(before, reply);
            before = Some(reply);
        }
        visit(reply, &context);
    }
}
