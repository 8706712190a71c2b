//! The greeting's weekly mention of `advise`. It takes a pass over a month of history, so the detached run works it out.

use anyhow::Result;

use super::told::Told;
use crate::ledger::{Ledger, Reader, SessionId};
use crate::model::calendar::DAY;

/// The least that the first piece of advice must save.
const WORTH_MENTIONING: f64 = 0.10;

/// `first_share` gives what the first piece of advice would have saved. It is asked at most once a day, and not in the
/// week after a mention.
pub fn work_out_if_due(
    ledger: &Ledger,
    now: i64,
    first_share: impl FnOnce(&Reader) -> Result<Option<f64>>,
) -> Result<()> {
    let told: Told = ledger.read(|reader| reader.told(SessionId::LIFETIME))?;
    let is_within = |at: i64, span: i64| (0..span).contains(&(now - at));
    if is_within(told.advice_worked_out_at, DAY) || is_within(told.advice_mentioned_at, 7 * DAY) {
        return Ok(());
    }
    let share = ledger
        .read(first_share)?
        .filter(|&share| share >= WORTH_MENTIONING);
    let note = |latest: &mut Told| {
        latest.advice_worked_out_at = now;
        // A greeting may have mentioned the last result meanwhile.
        if latest.advice_mentioned_at == told.advice_mentioned_at {
            latest.advice_percent = share.map(|share| (share * 100.0).round() as i64);
        }
    };
    ledger.write(|writer| writer.tell(SessionId::LIFETIME, note).map(drop))
}
