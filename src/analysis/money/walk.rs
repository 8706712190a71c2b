//! Goes through a thread reply by reply, keeping track of the context.

use super::context::ContextParts;
use crate::ledger::threads::{Thread, ThreadReply};

/// Visits each reply with its context, and returns the last context. The replies that a fork inherits shape its context,
/// and are not visited.
pub fn walk<'t>(
    thread: &'t Thread,
    mut visit: impl FnMut(&'t ThreadReply, &ContextParts),
) -> ContextParts {
    let (mut context, mut before) = (ContextParts::default(), None);
    let ancestors = thread.inherited.iter().map(|ancestor| (ancestor, false));
    for (stretch, is_own) in ancestors.chain([(thread, true)]) {
        let mut arrivals = stretch.arrivals.iter().peekable();
        for reply in &stretch.replies {
            if !reply.is_further {
                while let Some((_, arrival)) = arrivals.next_if(|(at, _)| *at <= reply.group.at) {
                    context.receive(arrival);
                }
                context.advance(before, reply, stretch.startup.as_ref());
                before = Some(reply);
            }
            if is_own {
                visit(reply, &context);
            }
        }
        arrivals.for_each(|(_, arrival)| context.receive(arrival));
    }
    context
}
