//! What could not be counted, or was counted with a doubt. A gap never holds conversation text.

use serde::Serialize;
use strum::{EnumString, IntoStaticStr};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum GapKind {
    BadLine,
    LongLine,
    Rewritten,
    Vanished,
    UnfinishedTail,
    Skipped,
    Unreadable,
    UnusableCounter,
    IdConflict,
    NoId,
    NoUsage,
    /// A reply of a real model whose four counters are all 0.
    ZeroUsage,
    /// Tags that were counted under one name, because there were too many different ones.
    TooManyNames,
    /// Replies that the ledger had committed and no longer holds.
    Lost,
    /// Records of a kind that we do not know and that carry `message.usage`.
    UnknownKindWithUsage,
    UnknownKind,
}

impl GapKind {
    /// The gaps that describe a file as it is now, and end when that changes.
    pub const CONDITIONS: [Self; 3] = [Self::UnfinishedTail, Self::Skipped, Self::Unreadable];
    /// The gaps that reading a file finds. Reading it again replaces them, and they go when it goes.
    pub const OF_CONTENT: [Self; 9] = [
        Self::BadLine,
        Self::LongLine,
        Self::UnusableCounter,
        Self::NoId,
        Self::NoUsage,
        Self::ZeroUsage,
        Self::TooManyNames,
        Self::UnknownKindWithUsage,
        Self::UnknownKind,
    ];
    /// The gaps that are counted per file instead of listed per line.
    pub const COUNTED: [Self; 2] = [Self::UnknownKindWithUsage, Self::UnknownKind];

    /// Whether usage on the line may have gone uncounted.
    pub fn loses_data(self) -> bool {
        matches!(
            self,
            Self::BadLine | Self::LongLine | Self::UnusableCounter | Self::NoUsage
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Gap {
    pub kind: GapKind,
    /// From 1; 0 where the gap concerns the whole file.
    pub line: i64,
    pub detail: String,
    /// About when its line was written: the time of the record before it.
    #[serde(skip)]
    pub line_at: Option<i64>,
}

impl Gap {
    pub fn new(kind: GapKind, line: i64, detail: impl Into<String>) -> Self {
        Self {
            kind,
            line,
            detail: detail.into(),
            line_at: None,
        }
    }
}

/// A gap with its file, as it is shown to the user.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct FileGap {
    pub file: String,
    #[serde(flatten)]
    pub gap: Gap,
}

impl FileGap {
    /// A gap that belongs to the ledger as a whole, and to no transcript.
    pub fn of_ledger(gap: Gap) -> Self {
        Self {
            file: "the ledger".into(),
            gap,
        }
    }

    pub fn new(path: &std::path::Path, gap: Gap) -> Self {
        Self {
            file: path.to_string_lossy().into_owned(),
            gap,
        }
    }
}
