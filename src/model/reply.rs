//! A reply, and what becomes of its versions.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use strum::{EnumString, FromRepr, IntoStaticStr};

use super::event::Body;
use super::facts::known;
use super::totals::{Name, Tokens};

pub const UNKNOWN_MODEL: &str = "unknown";
pub const STANDARD_SPEED: &str = "standard";
pub const FAST_SPEED: &str = "fast";
const BEDROCK: &str = "bedrock/";

/// One version of what a request used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    #[serde(flatten)]
    pub tokens: Tokens,
    pub cache_write_5m: i64,
    pub cache_write_1h: i64,
    pub web_searches: i64,
    pub model: Name,
    pub speed: Name,
    /// Where it ran: `inference_geo`, or the region of a Bedrock profile, as `bedrock/eu`.
    #[serde(rename = "inference_geo")]
    pub geo: Option<Name>,
}

impl Usage {
    /// The largest sum wins. Ties go to the larger output, input and cache write, and what follows
    /// those only makes the order total.
    pub fn beats(&self, other: &Self) -> bool {
        self.rank() > other.rank()
    }

    fn rank(&self) -> impl Ord {
        let tokens = self.tokens;
        (
            (
                tokens.sum(),
                tokens.output,
                tokens.input,
                tokens.cache_write,
            ),
            (self.cache_write_5m, self.cache_write_1h, self.web_searches),
            (
                &*self.model != UNKNOWN_MODEL,
                &self.model,
                &self.speed,
                self.geo.as_deref().and_then(bedrock_region),
                &self.geo,
            ),
        )
    }

    /// Versions of one key that differ in this are a conflict.
    pub fn input_side(&self) -> [i64; 3] {
        [
            self.tokens.input,
            self.tokens.cache_write,
            self.tokens.cache_read,
        ]
    }
}

/// The `geo` of a request for this model id, if the id names a Bedrock profile.
pub fn bedrock_geo(model: &str) -> Option<String> {
    let (before, _) = model.split_once(".anthropic.")?;
    let region = before.rsplit(['/', ':']).next()?;
    Some(format!("{BEDROCK}{}", region.to_ascii_lowercase()))
}

/// The `eu` or `global` of a `geo` that is a Bedrock profile's.
pub fn bedrock_region(geo: &str) -> Option<&str> {
    geo.strip_prefix(BEDROCK)
}

/// A model id, without the account if it is an ARN.
pub fn without_account(model: &str) -> Cow<'_, str> {
    let Some((prefix, arn)) = model.split_once("arn:") else {
        return model.into();
    };
    match arn.splitn(5, ':').collect::<Vec<_>>()[..] {
        [partition, service, region, _, resource] => {
            format!("{prefix}arn:{partition}:{service}:{region}::{resource}").into()
        }
        _ => model.into(),
    }
}

/// Why the cache was lost. The numbers are stored, and among equal misses the lower one wins.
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
    FromRepr,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    ToolsChanged = 2,
    SystemChanged = 3,
    MessagesChanged = 4,
    ModelChanged = 5,
    Expired = 6,
    ClientUpdated = 7,
    Unknown = 8,
}

/// Whether a reply had to write again what the reply before it had cached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cache {
    /// It was counted before misses were, and its log is gone.
    #[default]
    Unknown,
    Kept,
    Missed(Cause),
}

impl Cache {
    pub fn miss_cause(self) -> Option<Cause> {
        match self {
            Self::Missed(cause) => Some(cause),
            Self::Kept | Self::Unknown => None,
        }
    }
}

/// The versions of one key that have the same input side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub usage: Usage,
    /// The prompt that it answers.
    pub turn: Option<Name>,
    /// Its turn began with a background task's notice, and not with a prompt.
    pub unprompted: bool,
    /// The size of its last request, if it took several.
    pub context: Option<i64>,
    pub cache: Cache,
    /// The tokens that its cache miss lost, or 0.
    pub miss_tokens: i64,
    pub subagent: bool,
    /// No version has a `stop_reason`.
    pub unfinished: bool,
    /// Some version has a `stop_reason` and output.
    pub settled: bool,
    pub without_id: bool,
    /// Its key also has another input side.
    pub conflict: bool,
    /// It lost that conflict, and so is no reply. It is kept, since a later version may settle it.
    pub dropped: bool,
    /// Format 1 blended all sides of a conflict into this one, so it holds only until a true version comes.
    pub stand_in: bool,
}

impl Reply {
    /// Decides between this side and another side of its key that counts so far. Every settled side
    /// is a reply; while there is none, the largest is the one reply.
    pub fn contest(&mut self, counted: &mut Self) {
        (self.conflict, counted.conflict) = (true, true);
        if self.settled || counted.settled {
            self.dropped = !self.settled;
            counted.dropped = !counted.settled;
        } else {
            counted.dropped = self.usage.beats(&counted.usage);
            self.dropped = !counted.dropped;
        }
    }

    /// The larger miss wins, then a known one, then the cause that says more.
    fn miss_rank(&self) -> impl Ord + use<> {
        (
            self.miss_tokens,
            self.cache != Cache::Unknown,
            std::cmp::Reverse(self.cache),
        )
    }
}

/// The part of a miss that was written for an hour, which is as large as that part of the whole write.
pub fn miss_tokens_1h(miss_tokens: i64, write: i64, write_1h: i64) -> i64 {
    (i128::from(miss_tokens) * i128::from(write_1h.min(write)) / i128::from(write.max(1))) as i64
}

impl Body for Reply {
    fn merge(&mut self, other: &Self) {
        if self.stand_in == other.stand_in {
            // A side question replays its parent's reply; that does not make the reply a subagent's.
            self.subagent &= other.subagent;
            self.unfinished &= other.unfinished;
            self.without_id &= other.without_id;
        } else if self.stand_in {
            self.subagent = other.subagent;
            self.unfinished = other.unfinished;
            self.without_id = other.without_id;
        }
        self.stand_in &= other.stand_in;
        self.settled |= other.settled;
        self.conflict |= other.conflict;
        self.unprompted |= other.unprompted;
        self.context = self.context.max(other.context);
        self.turn = known(&self.turn, &other.turn);
        if other.miss_rank() > self.miss_rank() {
            (self.cache, self.miss_tokens) = (other.cache, other.miss_tokens);
        }
        if other.usage.beats(&self.usage) {
            self.usage = other.usage.clone();
        }
    }

    fn side(&self) -> [i64; 3] {
        self.usage.input_side()
    }

    fn is_stand_in(&self) -> bool {
        self.stand_in
    }
}

/// A request of the client's own, such as a compaction, that it logged beside the transcript.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SideCall {
    #[serde(flatten)]
    pub usage: Usage,
}

impl Body for SideCall {
    fn merge(&mut self, other: &Self) {
        if other.usage.beats(&self.usage) {
            self.usage = other.usage.clone();
        }
    }
}
