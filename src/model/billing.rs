//! Who bills a reply.

use serde::{Deserialize, Serialize};
use strum::{EnumString, FromRepr, IntoStaticStr};

use super::reply::FAST_SPEED;

/// The numbers are stored.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    EnumString,
    FromRepr,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Billing {
    Subscription = 0,
    Api = 1,
    Bedrock = 2,
    Vertex = 3,
    Gateway = 4,
    /// A subscription's reply that is charged, and uses none of its limits: in fast mode, or in overage.
    Extra = 5,
}

impl Billing {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Fast mode is no part of a subscription.
    pub fn at_speed(self, speed: &str) -> Self {
        match self {
            Self::Subscription if speed == FAST_SPEED => Self::Extra,
            other => other,
        }
    }
}
