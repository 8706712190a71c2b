//! How full the context is. The badge and Stop both ask here, so that they give one figure.

use serde::{Deserialize, Serialize};

/// Below this the client's percentage, a whole number, says too little of its window.
const TELLING_PERCENT: f64 = 10.0;
const SMALLEST_WINDOW: f64 = 50_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ContextWindow {
    /// The model's, as the client states it.
    pub size: i64,
    /// The client may compact long before that, as at 400k of a million, and measures against this.
    pub compacts_at: Option<i64>,
}

impl ContextWindow {
    /// Only the client's percentage shows the smaller window.
    pub fn stated(size: i64, tokens: i64, percent: Option<f64>) -> Self {
        let tokens = tokens as f64;
        let is_telling = |&percent: &f64| {
            percent >= TELLING_PERCENT && percent - tokens * 100.0 / size as f64 > 1.0
        };
        let compacts_at = percent
            .filter(is_telling)
            .map(|percent| roundest_window(tokens, percent));
        Self {
            size,
            compacts_at: compacts_at
                .filter(|&window| window >= SMALLEST_WINDOW)
                .map(|window| window as i64),
        }
    }

    /// What a payload says now, with what an earlier one showed of the same model's window.
    pub fn latest(stated: Option<Self>, noted: Option<Self>) -> Option<Self> {
        match (stated, noted) {
            (Some(stated), Some(noted))
                if stated.size == noted.size && stated.compacts_at.is_none() =>
            {
                Some(noted)
            }
            _ => stated.or(noted),
        }
    }

    /// A request larger than the window proves the stated size wrong, and then there is no guess.
    pub fn holds(self, tokens: i64) -> bool {
        tokens <= self.size
    }

    pub fn percent(self, tokens: i64) -> Option<f64> {
        let percent = tokens as f64 * 100.0 / self.compacts_at.unwrap_or(self.size) as f64;
        (tokens > 0 && self.holds(tokens)).then_some(percent.min(100.0))
    }
}

/// Windows are round numbers, so of those that give this percentage the roundest is taken.
fn roundest_window(tokens: f64, percent: f64) -> f64 {
    let exact = tokens * 100.0 / percent;
    let rounded =
        [100_000.0, 50_000.0, 10_000.0, 1_000.0].map(|step| (exact / step).round() * step);
    rounded
        .into_iter()
        .find(|window| (tokens * 100.0 / window).round() == percent.round())
        .unwrap_or(exact)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_learned_early_gives_the_clients_figure_later() {
        for early in (40_000..390_000).step_by(1_700) {
            let window =
                ContextWindow::stated(1_000_000, early, Some((early as f64 / 4_000.0).round()));
            assert_eq!(window.percent(332_000), Some(83.0), "learned at {early}");
        }
    }
}
