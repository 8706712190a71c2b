//! Reminders and mentions.

use serde::{Deserialize, Serialize};

use super::event::Body;
use super::facts::known;
use super::totals::Name;

/// The name under which tags count once there are too many different ones.
pub const OTHER_TAGS: &str = "(other)";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tag {
    /// In an export, the row's type says this.
    #[serde(skip)]
    pub mention: bool,
    #[serde(rename = "tag")]
    pub name: Name,
    /// The type of the attachment that carried it.
    pub attachment: Option<Name>,
    /// 1, except far into a record of thousands of tags, where like ones are kept together.
    pub count: i64,
    /// The hook that sent it.
    pub hook: Option<Name>,
    /// A reminder's size, if it is known.
    pub bytes: Option<i64>,
}

impl Body for Tag {
    /// A copy that shows a block to be a mention knows more than one that does not.
    fn merge(&mut self, other: &Self) {
        let rank = |tag: &Self| {
            (
                tag.mention,
                tag.name.clone(),
                tag.attachment.clone(),
                tag.count,
            )
        };
        let winner = if rank(other) > rank(self) {
            other
        } else {
            &*self
        };
        *self = Self {
            hook: known(&self.hook, &other.hook),
            bytes: self.bytes.max(other.bytes),
            ..winner.clone()
        };
    }
}
