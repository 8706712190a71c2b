//! What a cell of a table holds.

use crate::view::number::{exact, share, short, usd};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Empty,
    Text(String),
    /// Shown in full where there is room: `1,234,567`.
    Count(i64),
    /// Always shown short: `1.2M`.
    Rounded(i64),
    Usd(f64),
    /// A part of the table's whole, from 0 to 1, so the shares of rows add up.
    Share(f64),
    /// A part and a whole that are both the row's own, shown as a percentage.
    Ratio(f64, f64),
    /// A total and how many it is spread over.
    Mean(i64, i64),
    /// A figure that leaves something out, and is marked `+`.
    AtLeast(Box<Value>),
    /// An estimate, which is marked `≈`.
    About(Box<Value>),
    /// A figure that is not known, and the word that stands for it.
    Unknown(&'static str),
}

impl Value {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self::Text(text.as_ref().into())
    }

    /// A cost that never passes off a model without a price as free.
    pub fn cost(priced: Option<f64>, has_unpriced: bool) -> Self {
        match (priced, has_unpriced) {
            (Some(amount), _) => Self::Usd(amount).marked(false, has_unpriced),
            (None, true) => Self::Unknown("unpriced"),
            (None, false) => Self::Empty,
        }
    }

    /// A figure with the marks that it needs.
    pub fn marked(mut self, is_estimate: bool, is_partial: bool) -> Self {
        if is_estimate {
            self = Self::About(self.into());
        }
        if is_partial {
            self = Self::AtLeast(self.into());
        }
        self
    }

    /// This figure is of `all` things, and nothing is known of `unknown` of them.
    pub fn partly_known(self, unknown: i64, all: i64) -> Self {
        match unknown {
            0 => self,
            _ if unknown == all => Self::Unknown("?"),
            _ => Self::AtLeast(self.into()),
        }
    }

    /// What orders it and sizes its bar. None for words.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Empty | Self::Text(_) | Self::Unknown(_) | Self::Mean(_, 0) => None,
            Self::Count(count) | Self::Rounded(count) => Some(count as f64),
            Self::Usd(number) | Self::Share(number) => Some(number),
            Self::Ratio(part, whole) => Some(if whole > 0.0 { part / whole } else { 0.0 }),
            Self::Mean(total, count) => Some((total / count) as f64),
            Self::AtLeast(ref figure) | Self::About(ref figure) => figure.number(),
        }
    }

    /// As a person reads it, not yet escaped. `is_short` rounds the counts.
    pub fn shown(&self, is_short: bool) -> String {
        let number = self.number().unwrap_or(0.0);
        match self {
            Self::Empty => String::new(),
            Self::Text(text) => text.clone(),
            Self::Unknown(word) => (*word).into(),
            Self::Mean(_, 0) => "-".into(),
            Self::Count(_) | Self::Mean(..) if !is_short => exact(number as i64),
            Self::Count(_) | Self::Mean(..) | Self::Rounded(_) => short(number as i64),
            Self::Usd(amount) => usd(*amount),
            Self::Share(_) | Self::Ratio(..) => share(number),
            Self::AtLeast(figure) => figure.shown(is_short) + "+",
            Self::About(figure) => format!("≈{}", figure.shown(is_short)),
        }
    }

    /// The cell of a row that stands for both rows. Words have no sum.
    pub(super) fn plus(self, other: Self) -> Self {
        use Value::{
            About, AtLeast, Count, Empty, Mean, Ratio, Rounded, Share, Text, Unknown, Usd,
        };
        match (self, other) {
            (Text(_), _) | (_, Text(_)) => Empty,
            (Empty, only) | (only, Empty) => only,
            (Unknown(word), Unknown(_)) => Unknown(word),
            (AtLeast(figure), other) | (other, AtLeast(figure)) => match figure.plus(other) {
                marked @ AtLeast(_) => marked,
                sum => AtLeast(sum.into()),
            },
            (Unknown(_), figure) | (figure, Unknown(_)) => AtLeast(figure.into()),
            (About(figure), other) | (other, About(figure)) => match figure.plus(other) {
                marked @ About(_) => marked,
                sum => About(sum.into()),
            },
            (Count(a), Count(b)) => Count(a + b),
            (Rounded(a), Rounded(b)) => Rounded(a + b),
            (Usd(a), Usd(b)) => Usd(a + b),
            (Share(a), Share(b)) => Share(a + b),
            (Ratio(a, of_a), Ratio(b, of_b)) => Ratio(a + b, of_a + of_b),
            (Mean(a, of_a), Mean(b, of_b)) => Mean(a + b, of_a + of_b),
            _ => Empty,
        }
    }
}
