//! The XP curve: level L starts at 1000 × (L − 1)³ XP.

use serde::Serialize;

/// Each title, with the level at which it is earned.
const TITLES: [(i64, &str); 10] = [
    (1, "Novice"),
    (5, "Apprentice"),
    (10, "Tinkerer"),
    (20, "Artisan"),
    (30, "Adept"),
    (45, "Expert"),
    (60, "Master"),
    (80, "Grandmaster"),
    (100, "Archmage"),
    (150, "Legend"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Level {
    pub level: i64,
    pub xp: i64,
    pub next_at: i64,
}

fn start_of(level: i64) -> i64 {
    (level - 1).saturating_pow(3).saturating_mul(1000)
}

impl Level {
    pub fn at(xp: i64) -> Self {
        // The float root can be one off either way, so start above it and step down.
        let mut level = (xp.max(0) as f64 / 1000.0).cbrt() as i64 + 2;
        while level > 1 && start_of(level) > xp {
            level -= 1;
        }
        Self {
            level,
            xp,
            next_at: start_of(level + 1),
        }
    }

    /// How much of this level is done, from 0 up to but not including 1.
    pub fn progress(self) -> f64 {
        let start = start_of(self.level);
        (self.xp - start) as f64 / (self.next_at - start) as f64
    }

    pub fn remaining(self) -> i64 {
        self.next_at - self.xp
    }

    pub fn title(self) -> &'static str {
        TITLES
            .iter()
            .rfind(|(from, _)| self.level >= *from)
            .unwrap_or(&TITLES[0])
            .1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn landmarks() {
        let levels =
            [0, 999, 1000, 1_000_000, 31_600_000, 1_000_000_000].map(|xp| Level::at(xp).level);
        assert_eq!(levels, [1, 1, 2, 11, 32, 101]);
    }

    #[test]
    fn every_level_starts_on_its_exact_xp() {
        for level in 2..20_000 {
            assert_eq!(Level::at(start_of(level)).level, level);
            assert_eq!(Level::at(start_of(level) - 1).level, level - 1);
        }
    }
}
