//! `xptally limits --json`.

use serde_json::{Value, json};

use crate::analysis::limits::overview::{Current, InferredBlock, Overview, Past};
use crate::analysis::limits::usage::{User, Users};
use crate::analysis::query::Sum;
use crate::model::calendar::timestamp;
use crate::model::price::settled;

pub fn of(overview: &Overview) -> Value {
    json!({
        "windows": Vec::from_iter(overview.windows.iter().map(|open| window(open, overview.now))),
        "block": overview.block.as_ref().map(|open| block(open, overview.now)),
        "past": Vec::from_iter(overview.past.iter().map(past)),
    })
}

fn time(at: i64) -> String {
    format!("{:.0}", timestamp(at))
}

fn window(window: &Current, now: i64) -> Value {
    let mut json = users(&window.users);
    json["name"] = json!(window.name);
    json["account"] = json!(window.account);
    json["used_percentage"] = percentage(window.latest.used);
    json["resets_at"] = json!(time(window.resets_at));
    json["read_at"] = json!(time(window.latest.at));
    json["forecast"] = json!(<&str>::from(window.forecast));
    json["percent_per_hour"] = json!(window.forecast.percent_an_hour());
    json["full_at"] = json!(window.forecast.full_at().map(time));
    json["hits"] = json!(window.hits.len());
    json["elsewhere_percent"] = json!(window.users.elsewhere.map(settled));
    json["usd_per_percent"] = json!(window.usd_per_percent.map(settled));
    json["percent_per_day_left"] = json!(window.percent_per_day_left(now).map(settled));
    json["percent_buys_less"] = json!(window.buys_less.is_some());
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

fn block(block: &InferredBlock, now: i64) -> Value {
    let (xp, cost) = block.users.per_hour(now);
    let mut json = users(&block.users);
    json["starts_at"] = json!(time(block.from));
    json["ends_at"] = json!(time(block.to));
    json["xp_per_hour"] = json!(xp);
    json["cost_usd_per_hour"] = json!(cost);
    json
}

fn past(past: &Past) -> Value {
    json!({
        "name": past.name,
        "account": past.account,
        "resets_at": past.resets_at.map(time),
        "peak_percentage": past.peak.map(percentage),
        "usd_per_percent": past.usd_per_percent.map(settled),
        "hits": past.hits.len(),
        "first_hit_at": past.hits.first().copied().map(time),
    })
}

fn figures(sum: &Sum) -> Value {
    json!({"replies": sum.replies, "xp": sum.xp(), "cost_usd": sum.cost_usd})
}

fn users(users: &Users) -> Value {
    let user = |user: &User| {
        let mut json = figures(&user.sum);
        json["key"] = json!(user.name);
        json["percent"] = json!(user.percent.map(settled));
        if let Some(repository) = &user.repository {
            json["repository"] = json!(repository);
        }
        json
    };
    let mut json = figures(&users.whole);
    json["machines"] = users.machines.iter().map(user).collect();
    json["sessions"] = users.sessions.iter().map(user).collect();
    json["repos"] = users.repos.iter().map(user).collect();
    json["agents"] = users.agents.iter().map(user).collect();
    json["models"] = users.models.iter().map(user).collect();
    json
}
