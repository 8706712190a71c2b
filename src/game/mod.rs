//! The game around the XP: the card's figures, streaks and achievements.

pub mod profile;
