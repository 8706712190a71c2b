//! Numbers as people read them.

use crate::model::calendar::MINUTE;
use crate::model::price::settled;

/// `1,234,567`
pub fn exact(number: i64) -> String {
    let digits = number.unsigned_abs().to_string();
    let mut text = String::with_capacity(32);
    text.extend((number < 0).then_some('-'));
    for (index, digit) in digits.char_indices() {
        text.extend((index > 0 && (digits.len() - index).is_multiple_of(3)).then_some(','));
        text.push(digit);
    }
    text
}

/// `950`, `3.5k`, `184k`, `31.6M`
pub fn short(number: i64) -> String {
    let mut value = number as f64;
    for unit in ["", "k", "M", "B"] {
        if value.abs() < 999.5 {
            return one_decimal(value) + unit;
        }
        value /= 1000.0;
    }
    one_decimal(value) + "T"
}

/// With one decimal below 100, unless that is 0.
pub fn one_decimal(value: f64) -> String {
    match (value * 10.0).round() as i64 {
        tenths @ -999..=999 if tenths % 10 != 0 => {
            format!(
                "{}{}.{}",
                if tenths < 0 { "-" } else { "" },
                tenths.abs() / 10,
                tenths.abs() % 10
            )
        }
        _ => (value.round() as i64).to_string(),
    }
}

pub fn percent(part: i64, whole: i64) -> String {
    one_decimal(part as f64 * 100.0 / whole.max(1) as f64) + "%"
}

/// A part of 1 as a percentage.
pub fn share(part: f64) -> String {
    one_decimal(part * 100.0) + "%"
}

pub fn bytes(count: u64) -> String {
    let short = short(count as i64).replace('B', "G");
    let (value, unit) = short.split_at(short.find(char::is_alphabetic).unwrap_or(short.len()));
    format!("{value} {unit}B")
}

pub fn usd(amount: f64) -> String {
    let cents = (settled(amount) * 100.0).round() as i64;
    if cents < 0 {
        format!("-{}", usd(-amount))
    } else if cents == 0 && amount > 0.0 {
        "<$0.01".into()
    } else {
        format!("${}.{:02}", exact(cents / 100), cents % 100)
    }
}

/// `1 reply`, `2 replies`
pub fn counted(count: i64, noun: &str) -> String {
    let noun = match noun.strip_suffix("ly") {
        _ if count == 1 => noun.into(),
        Some(stem) => format!("{stem}lies"),
        None if noun.ends_with('s') => format!("{noun}es"),
        None => format!("{noun}s"),
    };
    format!("{} {noun}", exact(count))
}

/// `45m`, `2h10m`, `3d4h`
pub fn duration(millis: i64) -> String {
    match (millis + MINUTE - 1) / MINUTE {
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ 60..1440 => format!("{}h{:02}m", minutes / 60, minutes % 60),
        minutes => format!("{}d{}h", minutes / 1440, minutes % 1440 / 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        let numbers = [
            0,
            999,
            1000,
            3_460,
            99_949,
            99_950,
            184_400,
            999_499,
            999_500,
            31_640_000,
            1_200_000_000,
        ];
        assert_eq!(
            numbers.map(short),
            [
                "0", "999", "1k", "3.5k", "99.9k", "100k", "184k", "999k", "1M", "31.6M", "1.2B"
            ]
        );
        assert_eq!(
            [0, 1500, 1_000_000_000].map(bytes),
            ["0 B", "1.5 kB", "1 GB"]
        );
        assert_eq!(
            [0.0, 0.004, 0.995, 1234.5].map(usd),
            ["$0.00", "<$0.01", "$1.00", "$1,234.50"]
        );
        assert_eq!(
            [-0.04, -0.5, 1.96, -63.64, 121.4].map(one_decimal),
            ["0", "-0.5", "2", "-63.6", "121"]
        );
        assert_eq!([-1234, 999, 1000].map(exact), ["-1,234", "999", "1,000"]);
    }
}
