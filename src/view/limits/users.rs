//! What used a window: its sessions, repositories, agents, models and machines.

use super::points;
use crate::analysis::limits::usage::{User, Users};
use crate::view::document::{Block, Column, Kind, Link, Table, Value};
use crate::view::facts::{cost_at_prices, cost_of};
use crate::view::names::{last_folder, short_id};
use crate::view::number::{counted, short};

const SHOWN: usize = 3;
/// Readings are whole percents, so fewer unexplained points than these prove no other use.
const BEYOND_ROUNDING: f64 = 5.0;

/// The end of "the most went …".
pub fn largest(users: &Users) -> Option<String> {
    let elsewhere = users.elsewhere?;
    let session = users
        .sessions
        .first()
        .and_then(|user| Some((user, user.percent?)));
    match session.filter(|&(_, percent)| percent > 0.0) {
        Some((user, percent)) if percent >= elsewhere || elsewhere < BEYOND_ROUNDING => {
            let repository = user.repository.as_deref().map(last_folder);
            let place = repository.map_or(String::new(), |name| format!(" in {name}"));
            Some(format!(
                "to session {}{place} ({})",
                short_id(&user.name),
                points(percent)
            ))
        }
        _ => (elsewhere >= BEYOND_ROUNDING).then(|| format!("elsewhere ({})", points(elsewhere))),
    }
}

pub fn blocks(users: &Users) -> [Block; 3] {
    let whole = &users.whole;
    let mut counted_here = vec![
        format!("{} XP", short(whole.xp())),
        counted(whole.replies, "reply"),
    ];
    counted_here.extend(cost_at_prices(whole));
    if whole.replies == 0 {
        counted_here = vec!["no replies".into()];
    }
    let elsewhere = users
        .elsewhere
        .filter(|&percent| percent >= 0.05)
        .map(|percent| {
            let cause = match percent < BEYOND_ROUNDING {
                true => "rounding or elsewhere",
                false => "other devices or apps, or from before xptally counted",
            };
            [points(percent), cause.into()]
        });
    [
        Block::fact("Counted", counted_here),
        Block::fact("Elsewhere", elsewhere.into_iter().flatten()),
        Block::Table(table(users)),
    ]
}

fn table(users: &Users) -> Table {
    let several = |list: &[User]| list.len() > 1;
    let lists = [
        ("Machines", &users.machines, several(&users.machines)),
        ("Sessions", &users.sessions, true),
        ("Repos", &users.repos, several(&users.repos)),
        ("Agents", &users.agents, true),
        ("Models", &users.models, true),
    ];
    let (mut rows, mut links) = (Vec::new(), Vec::new());
    for (label, list, _) in lists.into_iter().filter(|&(.., is_shown)| is_shown) {
        let (shown, rest) = list.split_at(list.len().min(SHOWN));
        for user in shown {
            let name = match (label, &user.repository) {
                ("Sessions", Some(repository)) => {
                    format!("{} {}", short_id(&user.name), last_folder(repository))
                }
                ("Repos", _) => last_folder(&user.name).into(),
                _ => user.name.to_string(),
            };
            rows.push(row(label, name, user, users));
            links.push(match label {
                "Sessions" => vec!["session".into(), user.name.to_string()],
                _ => Link::new(),
            });
        }
        if !rest.is_empty() {
            let mut all = User::default();
            rest.iter().for_each(|user| all.sum += &user.sum);
            all.percent = rest.iter().map(|user| user.percent).sum();
            rows.push(row(label, format!("and {} more", rest.len()), &all, users));
            links.push(Link::new());
        }
    }
    let kinds = [
        Kind::Label,
        Kind::Text,
        Kind::Number,
        Kind::Number,
        Kind::Number,
    ];
    Table {
        is_grouped: true,
        ..Table::new(kinds.map(|kind| Column::new("", kind)), rows).linked(links)
    }
}

/// A block has no limit, so its shares are of its cost.
fn row(label: &str, name: String, user: &User, users: &Users) -> Vec<Value> {
    let share = match (user.percent, user.sum.cost_usd, users.whole.cost_usd) {
        (Some(percent), ..) => Value::Text(points(percent)),
        (_, Some(part), Some(whole)) => Value::Ratio(part, whole),
        (_, None, Some(_)) => Value::Unknown("-"),
        (_, _, None) => Value::Ratio(user.sum.xp() as f64, users.whole.xp() as f64),
    };
    let xp = Value::text(format!("{} XP", short(user.sum.xp())));
    vec![
        Value::text(label),
        Value::Text(name),
        xp,
        cost_of(&user.sum),
        share,
    ]
}
