//! A file for each piece of advice: how to price it, what to say and to set, and how the logs show that it was taken.

mod automated;
mod cache;
mod cheaper;
mod fresh_start;
mod heavy;
mod mcp;
mod skills;
mod window;

use anyhow::Result;

use super::amount::Tariffs;
use super::history::History;
use super::item::AdviceItem;
use super::step::Step;
use super::{ENOUGH_REPLIES, amount, history, item, replay, setup, step, things};
use crate::ledger::ReplyGroup;
use crate::ledger::threads::Thread;

pub trait Trial {
    /// Each group of replies that the filter takes, before any thread.
    fn see_replies(&mut self, _group: &ReplyGroup, _tariffs: &mut Tariffs) {}

    /// Each thread of a session that has such replies.
    fn see_thread(&mut self, _thread: &Thread, _steps: &[Step]) {}

    /// An item whose change has been made must be among them, for its verdict.
    fn items(self: Box<Self>, history: &History) -> Result<Vec<AdviceItem>>;
}

pub fn all(history: &History) -> Vec<Box<dyn Trial>> {
    vec![
        Box::new(window::SmallerWindow::new(history)),
        Box::<fresh_start::FreshStart>::default(),
        Box::<cache::Lifetimes>::default(),
        Box::<skills::UnusedSkills>::default(),
        Box::new(mcp::UnusedServers),
        Box::new(heavy::HeavyThings),
        Box::new(automated::AutomatedSessions),
        Box::<cheaper::StandardSpeed>::default(),
        Box::<cheaper::SubagentsOnSonnet>::default(),
    ]
}
