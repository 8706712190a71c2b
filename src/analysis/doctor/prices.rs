//! Does every model have a price, and does every price of the user's have a model?

use anyhow::Result;

use super::finding::{Area, Check, Finding};
use crate::analysis::query::{By, Filter, Query};
use crate::config::Config;
use crate::config::home::Home;
use crate::ledger::Reader;
use crate::model::calendar::{self, Calendar};
use crate::model::price::{self, Basis};

/// A model without a price asks for action this long after its last reply.
const RECENT_DAYS: i64 = 30;

pub fn examine(ledger: &Reader, home: &Home, config: &Config) -> Result<Vec<Finding>> {
    let (check, path) = (Check(Area::Coverage, "prices"), home.config.display());
    let calendar = Calendar::new(None, calendar::now());
    let mut query = Query::of(ledger, home, config, &calendar, &Filter::default())?.replies_only();
    let (whole, [models]) = query.ask([&[By::Model]], &mut query.prices())?;
    query.window.from = Some(calendar.start_of(calendar.today) - RECENT_DAYS * calendar::DAY);
    let (recent, []) = query.ask([], &mut query.prices())?;

    let mut findings = Vec::new();
    for model in &whole.unpriced_models {
        let message = format!("{model} has no price, so costs leave it out");
        let advice = format!("Add those lines to {path}, with a listed model that costs the same.");
        let is_recent = recent.unpriced_models.contains(model);
        findings.push(Finding {
            details: price::lines_to_add(model).into(),
            ..check.note(message, advice).urgent_if(is_recent)
        });
    }
    for (model, &basis) in &whole.other_prices {
        if let (Basis::Family, Some(listed)) = (basis, price::newest_of_family(model)) {
            findings.push(check.note(
                format!("{model} is not on the price list, and is priced like {listed}"),
                format!("Its costs are marked ≈. Update xptally, or give its price in {path}."),
            ));
        }
    }
    for written in config.prices.keys() {
        if !models
            .names(0)
            .iter()
            .any(|model| price::is_price_of(written, model))
        {
            findings.push(check.note(
                format!("the price for {written} in {path} matches no model in your history"),
                "`xptally report --by model` lists their names.",
            ));
        }
    }
    Ok(findings)
}
