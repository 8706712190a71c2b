//! Tries the rule on seeded weeks whose truth is known. `docs/limits.md` gives the error that this finds.

use fastrand::Rng;

use super::*;
use crate::model::calendar::DAY;

const WEEKS: u64 = 200;
const SESSIONS: usize = 24;

struct SimulatedReply {
    at: i64,
    /// None for use that we do not see.
    session: Option<usize>,
    weight: f64,
    /// What the limit really counts.
    points: f64,
}

fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + rng.f64() * (high - low)
}

/// Sessions overlap and pause. The limit counts each of three models at a hidden 0.5 to 1.5 times our weight, and up to
/// 30% of the week is used elsewhere.
fn week(rng: &mut Rng) -> Vec<SimulatedReply> {
    let models = [(); 3].map(|()| between(rng, 0.5, 1.5));
    let mut replies = Vec::new();
    for session in (0..SESSIONS).map(Some).chain([None; 8]) {
        let mut at = rng.i64(0..6) * DAY + rng.i64(0..DAY / 2);
        let (size, hidden) = (between(rng, 0.3, 2.0), models[rng.usize(..3)]);
        for _ in 0..rng.u32(10..400) {
            let is_pause = rng.u32(..60) == 0;
            at += rng.i64(5_000..if is_pause { 40 * MINUTE } else { MINUTE });
            let weight = size * between(rng, 0.2, 1.8);
            let points = weight * hidden * between(rng, 0.8, 1.2);
            replies.push(SimulatedReply {
                at,
                session,
                weight,
                points,
            });
        }
    }
    let (used, unseen) = (between(rng, 50.0, 100.0), between(rng, 0.0, 0.3));
    for (is_seen, share) in [(true, 1.0 - unseen), (false, unseen)] {
        let part = replies
            .iter_mut()
            .filter(|reply| reply.session.is_some() == is_seen);
        let part: Vec<&mut SimulatedReply> = part.collect();
        let whole: f64 = part.iter().map(|reply| reply.points).sum();
        for reply in part {
            reply.points *= used * share / whole;
        }
    }
    replies.sort_by_key(|reply| reply.at);
    replies
}

/// How far off each session of three points or more is, as a part of its truth.
fn errors(replies: &[SimulatedReply]) -> Vec<f64> {
    let (mut used, mut readings, mut draws) = (0.0_f64, Vec::new(), Vec::new());
    for &SimulatedReply {
        at,
        session,
        weight,
        points,
    } in replies
    {
        if session.is_some() {
            readings.push(Point {
                at,
                used: used.floor(),
            });
            draws.push(Draw { at, weight });
        }
        used += points;
    }
    let shares = Shares::new(&readings, &draws);
    let whole = shares.points.iter().sum::<f64>() + shares.elsewhere;
    assert!((whole - readings.last().unwrap().used).abs() < 1e-6);

    let mut sessions = [(0.0, 0.0); SESSIONS];
    let seen = replies
        .iter()
        .filter_map(|reply| Some((reply.session?, reply.points)));
    for ((session, truth), estimate) in seen.zip(shares.points) {
        sessions[session].0 += truth;
        sessions[session].1 += estimate;
    }
    let large = sessions.into_iter().filter(|&(truth, _)| truth >= 3.0);
    large
        .map(|(truth, estimate)| (estimate / truth - 1.0).abs())
        .collect()
}

#[test]
fn the_manual_gives_the_error_of_a_sessions_share() {
    let weeks = (0..WEEKS).map(|seed| week(&mut Rng::with_seed(seed)));
    let mut errors: Vec<f64> = weeks.flat_map(|replies| errors(&replies)).collect();
    errors.sort_by(f64::total_cmp);
    let [median, worst_tenth] = [50, 90].map(|place| 100.0 * errors[errors.len() * place / 100]);
    let claim =
        format!("off by {median:.0}% at the median and {worst_tenth:.0}% at the 90th percentile");
    let manual = include_str!("../../../../docs/limits.md").replace('\n', " ");
    assert!(manual.contains(&claim), "the manual should say: {claim}");
    assert!(median < 15.0, "{claim}");
}
