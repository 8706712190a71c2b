//! `xptally card --json`.

use serde_json::{Value, json};

use crate::analysis::game::achievements::Progress;
use crate::analysis::game::profile::{Profile, Share};

pub fn of(profile: &Profile) -> Value {
    let shares = |shares: &[Share]| {
        Vec::from_iter(
            shares
                .iter()
                .map(|share| json!({"key": share.name, "xp": share.sum.xp()})),
        )
    };
    let mut totals = json!(profile.sum.tokens);
    totals["replies"] = json!(profile.sum.replies);
    totals["xp"] = json!(profile.sum.xp());
    totals["reminders"] = json!(profile.sum.totals().reminders);
    let mut card = json!({
        "since": profile.since,
        "until": profile.until,
        "level": profile.level,
        "title": profile.level.title(),
        "days_to_next_level": profile.days_to_next_level(),
        "totals": totals,
        "cache_miss_xp": profile.sum.misses.tokens,
        "xp_today": profile.is_lifetime().then(|| profile.xp_since(profile.today)),
        "xp_this_week": profile.is_lifetime().then(|| profile.xp_this_week()),
        "streak": {"current": profile.streak(), "longest": profile.longest_streak()},
        "active_days": profile.days.len(),
        "best_day": profile.best_day().map(|(date, xp)| json!({"date": date, "xp": xp})),
        "days": profile.days,
        "before_logs": profile.before_logs.map(|since| json!({"since": since, "tokens": null})),
        "models": shares(&profile.models),
        "achievements": Vec::from_iter(profile.earned().into_iter().map(achievement)),
        "next_achievement": profile.next_achievement().map(achievement),
    });
    if !profile.is_private {
        card["cost_usd"] = json!(profile.cost_usd());
        card["plan"] = json!(profile.plan);
        card["repositories"] = json!(shares(&profile.repositories));
    }
    card
}

fn achievement(progress: &Progress) -> Value {
    let achievement = progress.achievement;
    json!({
        "id": achievement.id,
        "name": achievement.name,
        "description": achievement.description,
        "count": progress.count,
        "goal": achievement.goal,
        "earned_on": progress.earned_on,
    })
}
