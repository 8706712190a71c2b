//! What the earlier lines of a file tell about later ones. It is stored with the file's cursor.

use serde::{Deserialize, Serialize};

use super::activity::Activity;
use super::thread::ThreadState;
use crate::model::billing::Billing;
use crate::model::totals::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Carry {
    pub lines: i64,
    pub last_time: Option<i64>,
    /// The session whose project the file gave last; its later `cwd`s are not its first.
    pub session: Option<Name>,
    pub activity: Activity,
    /// Offsets in the first and the last run of NULs, which an unfinished copy may still fill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) holes: Option<[u64; 2]>,
    pub(super) turn: Option<Name>,
    /// The turn began with a notice.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) unprompted: bool,
    pub(super) has_prompt: bool,
    /// What the latest `api-request-route` record said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) billing: Option<Billing>,
    /// A subscription's reply has asked for a cache of an hour since that record.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) cached_for_an_hour: bool,
    /// The branch of the latest reply, which a pull request takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<Name>,
    /// The latest reply's `Facts::cwd`, which a pull request takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<Name>,
    /// A hash of the `cwd` with which a main transcript's session began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) first_cwd: Option<u32>,
    /// A hash of the folder of the latest move, which the client repeats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) moved_to: Option<u32>,
    /// The summaries whose leaves may be still to come, each as a hash of that leaf's id and its own offset.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) summaries: Vec<(u32, u64)>,
    /// A hash of the latest record's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) last_record: Option<u32>,
    pub(super) thread: ThreadState,
    /// A hash of the key of the last reply without usage, so that its lines make one gap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) zero_reply: Option<u32>,
    /// The model that the last side call was sent to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) side_model: Option<Name>,
}

impl Carry {
    /// Drops what held only for the session that the file was of so far.
    pub(super) fn begin_session(&mut self, session: &Name) {
        if self.session.replace(session.clone()).is_some() {
            (self.has_prompt, self.billing, self.branch, self.moved_to) = Default::default();
            (self.cached_for_an_hour, self.cwd) = Default::default();
        }
    }

    /// For the cursor of a file whose session is forgotten.
    pub fn without_names(&self) -> Self {
        Self {
            lines: self.lines,
            last_time: self.last_time,
            activity: self.activity,
            ..Self::default()
        }
    }
}
