//! What one check found.

use serde::Serialize;

use crate::model::gap::FileGap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Note,
    Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Area {
    Installation,
    Ledger,
    Coverage,
    Machines,
    Errors,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub area: Area,
    /// A stable name for what was checked; for gaps, their kind.
    pub check: &'static str,
    pub status: Status,
    pub message: String,
    pub advice: Option<String>,
    pub count: Option<i64>,
    pub details: Vec<String>,
    pub examples: Vec<FileGap>,
}

/// Something to check, from which its finding is made.
#[derive(Clone, Copy)]
pub(super) struct Check(pub Area, pub &'static str);

impl Check {
    pub fn ok(self, message: impl Into<String>) -> Finding {
        let Self(area, check) = self;
        Finding {
            area,
            check,
            status: Status::Ok,
            message: message.into(),
            advice: None,
            count: None,
            details: Vec::new(),
            examples: Vec::new(),
        }
    }

    pub fn note(self, message: impl Into<String>, advice: impl Into<String>) -> Finding {
        Finding {
            status: Status::Note,
            advice: Some(advice.into()),
            ..self.ok(message)
        }
    }

    pub fn action(self, message: impl Into<String>, advice: impl Into<String>) -> Finding {
        self.note(message, advice).urgent_if(true)
    }
}

impl Finding {
    /// Makes a note ask for action.
    pub(super) fn urgent_if(mut self, is_urgent: bool) -> Self {
        if is_urgent {
            self.status = Status::Action;
        }
        self
    }
}
