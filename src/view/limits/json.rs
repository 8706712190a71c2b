//! `xptally limits --json`.

use serde_json::{Value, json};

use crate::calendar::timestamp;
use crate::limits::overview::{Block, Current, Overview, Period, Usage, User};
use crate::limits::trail::Forecast;

pub fn of(overview: &Overview) -> Value {
    json!({
        "windows": Vec::from_iter(overview.windows.iter().map(window)),
        "block": overview.block.as_ref().map(|open| block(open, overview.now)),
        "past": Vec::from_iter(overview.past.iter().map(period)),
    })
}

fn time(at: i64) -> String {
    format!("{:.0}", timestamp(at))
}

fn window(window: &Current) -> Value {
    let forecast = match window.forecast {
        Forecast::TooFewReadings => "too_few_readings",
        Forecast::Idle => "idle",
        Forecast::TooEarly { .. } => "too_early",
        Forecast::Lasts { .. } => "lasts",
        Forecast::Fills { .. } => "fills",
        Forecast::Full => "full",
    };
    let mut json = usage(&window.usage);
    json["name"] = json!(window.kind);
    json["account"] = json!(window.period.account);
    json["used_percentage"] = percentage(window.latest.used);
    json["resets_at"] = json!(time(window.period.resets_at));
    json["read_at"] = json!(time(window.latest.at));
    json["forecast"] = json!(forecast);
    json["percent_per_hour"] = json!(window.forecast.percent_an_hour());
    json["full_at"] = json!(window.forecast.full_at().map(time));
    json["hits"] = json!(window.period.hits.len());
    json
}

/// A whole one stays whole, as the client writes it.
fn percentage(used: f64) -> Value {
    if used.fract() == 0.0 {
        json!(used as i64)
    } else {
        json!(used)
    }
}

fn block(block: &Block, now: i64) -> Value {
    let (whole, hours) = (block.usage.whole, block.usage.hours(now));
    let mut json = usage(&block.usage);
    json["starts_at"] = json!(time(block.from));
    json["ends_at"] = json!(time(block.to));
    json["xp_per_hour"] = json!((whole.xp as f64 / hours) as i64);
    json["cost_usd_per_hour"] = json!(whole.cost_usd().map(|cost| cost / hours));
    json
}

fn period(period: &Period) -> Value {
    json!({
        "name": period.kind,
        "account": period.account,
        "resets_at": time(period.resets_at),
        "peak_percentage": period.peak.map(percentage),
        "hits": period.hits.len(),
    })
}

fn usage(usage: &Usage) -> Value {
    let user = |user: &User| {
        let spent = user.spent;
        let mut json = json!({"key": user.name, "replies": spent.replies, "xp": spent.xp, "cost_usd": spent.cost_usd()});
        if let Some(repository) = &user.project {
            json["repository"] = json!(repository);
        }
        json
    };
    json!({
        "replies": usage.whole.replies,
        "xp": usage.whole.xp,
        "cost_usd": usage.whole.cost_usd(),
        "sessions": Vec::from_iter(usage.sessions.iter().map(user)),
        "agents": Vec::from_iter(usage.agents.iter().map(user)),
        "models": Vec::from_iter(usage.models.iter().map(user)),
    })
}
