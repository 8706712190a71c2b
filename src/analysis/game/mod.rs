//! The game around the XP: the card's figures, streaks and achievements.

pub mod achievements;
pub mod earlier;
pub mod habits;
pub mod profile;
pub mod review;
pub mod streak;
