//! The achievements. Each is a count of a habit, and none can be had by spending more or by working at night.

use jiff::civil::Date;

use super::habits::{Habit, Habits};

#[derive(Debug, PartialEq, Eq)]
pub struct Achievement {
    /// Stored, so it never changes.
    pub id: &'static str,
    pub name: &'static str,
    pub description: &'static str,
    pub habit: Habit,
    pub goal: usize,
}

const fn define(
    id: &'static str,
    name: &'static str,
    habit: Habit,
    goal: usize,
    description: &'static str,
) -> Achievement {
    Achievement {
        id,
        name,
        description,
        habit,
        goal,
    }
}

#[rustfmt::skip]
pub static ALL: [Achievement; 18] = [
    define("streak-3", "Hat Trick", Habit::DaysInARow, 3, "3 days in a row"),
    define("streak-7", "Full Week", Habit::DaysInARow, 7, "7 days in a row"),
    define("weeks-4", "Steady", Habit::WeeksInARow, 4, "4 weeks in a row"),
    define("weeks-13", "Full Season", Habit::WeeksInARow, 13, "13 weeks in a row"),
    define("days-30", "Regular", Habit::Days, 30, "30 active days"),
    define("days-100", "Old Hand", Habit::Days, 100, "100 active days"),
    define("months-12", "Year Round", Habit::Months, 12, "12 active months"),
    define("rested", "Well Rested", Habit::Rests, 1, "two days off after five on"),
    define("warm-day", "Clean Sheet", Habit::WarmDays, 1, "a day without a cache miss"),
    define("warm-week", "Slow Burn", Habit::WarmWeeks, 1, "a week with a warm cache"),
    define("warm-weeks-4", "Keeper of the Flame", Habit::WarmWeeks, 4, "4 weeks with a warm cache"),
    define("compaction", "Head Start", Habit::EarlyCompactions, 1, "/compact before the automatic one"),
    define("compactions-10", "Tidy Mind", Habit::EarlyCompactions, 10, "/compact first in 10 sessions"),
    define("subagent", "Delegator", Habit::Subagent, 1, "a first subagent"),
    define("skill", "Skilled", Habit::Skill, 1, "a first skill"),
    define("mcp", "Plugged In", Habit::McpServer, 1, "a first MCP server"),
    define("repositories-5", "Explorer", Habit::Repositories, 5, "work in 5 repositories"),
    define("branches-10", "Branching Out", Habit::Branches, 10, "work on 10 branches"),
];

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub achievement: &'static Achievement,
    /// At most its goal.
    pub count: usize,
    pub earned_on: Option<Date>,
}

pub fn progress(habits: &Habits) -> Vec<Progress> {
    let of = |achievement: &'static Achievement| {
        let steps = habits.steps(achievement.habit);
        Progress {
            achievement,
            count: steps.len().min(achievement.goal),
            earned_on: steps.get(achievement.goal - 1).copied(),
        }
    };
    ALL.iter().map(of).collect()
}

/// The one not yet earned of which the most is done. Among equals it is the first of the list.
pub fn nearest(all: &[Progress]) -> Option<&Progress> {
    let open = all.iter().filter(|progress| progress.earned_on.is_none());
    open.rev()
        .max_by_key(|progress| progress.count * 1000 / progress.achievement.goal)
}
