//! Reminders and mentions.

use super::event::Body;
use super::facts::known;
use super::totals::Name;

/// The name under which tags count once there are too many different ones.
pub const OTHER_TAGS: &str = "(other)";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag {
    pub mention: bool,
    pub name: Name,
    /// The type of the attachment that carried it.
    pub attachment: Option<Name>,
    /// The hook that sent it.
    pub hook: Option<Name>,
    /// 1, except far into a record of thousands of tags, where like ones are kept together.
    pub count: i64,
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
