//! What replies cost. Nothing here is stored, so a corrected price also corrects the past.

mod meter;
mod model_id;
mod rates;
mod table;

use std::collections::BTreeMap;

use foldhash::HashMap;
use once_cell::sync::Lazy;
use serde::{Deserialize, Serialize};

use crate::model::group::{Requests, SizeTier};
use crate::model::reply::bedrock_region;
use crate::model::session::ModelCost;
use crate::model::totals::Name;
use model_id::ModelId;
pub use model_id::shown_name;
pub use rates::{Cost, CostParts, Rates, WEB_SEARCH_USD, settled};
pub use table::{Price, check_override};

/// For inference kept in the US, or in one of Bedrock's regions.
const REGIONAL_FACTOR: f64 = 1.1;
const GOVERNMENT_FACTOR: f64 = 1.2;

#[derive(Deserialize)]
struct List {
    as_of: String,
    prices: BTreeMap<String, Price>,
}

/// Parsed on first use.
static LIST: Lazy<List> =
    Lazy::new(|| toml::from_str(include_str!("prices.toml")).expect("a test parses prices.toml"));

pub fn as_of() -> &'static str {
    &LIST.as_of
}

/// The name under which the list has a model, which tells nothing of whose id it was.
pub fn public_name(model: &str) -> Option<&'static str> {
    let name = ModelId::parse(model).name;
    let mut listed = LIST.prices.keys().map(String::as_str);
    listed.find(|listed| ModelId::parse(listed).name == name)
}

/// The newest listed model of a Claude model's family.
pub fn newest_of_family(model: &str) -> Option<&'static str> {
    let family = ModelId::parse(model).family?;
    let listed = LIST.prices.keys().map(|name| (name, ModelId::parse(name)));
    let relatives = listed.filter(|(_, id)| id.family == Some(family) && !id.is_preview());
    let (name, _) = relatives.max_by(|(_, a), (_, b)| a.version.cmp(&b.version))?;
    Some(name)
}

/// What gives a model a price in `config.toml`.
pub fn lines_to_add(model: &str) -> [String; 2] {
    let table = format!("[prices.{}]", toml_edit::Value::from(model));
    [table, r#"like = "claude-opus-5""#.into()]
}

/// Whether the user's price under this name is for this model, in some region or at some speed.
pub fn is_price_of(written: &str, model: &str) -> bool {
    ModelId::parse(written).names(&ModelId::parse(model))
}

/// Where a model's price comes from. The first of these that has one gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The user's config.
    Own,
    List,
    /// What the client's own meter has charged for it.
    Meter,
    /// The newest listed model of its family, which makes its cost an estimate.
    Family,
}

/// The price of one model in one region.
#[derive(Clone, Copy)]
struct ModelPrice {
    price: Price,
    basis: Basis,
    region_factor: f64,
    /// A gateway sells fast mode under an id of its own.
    is_always_fast: bool,
}

type ReadMeters<'a> = Box<dyn Fn(&str) -> Vec<ModelCost> + 'a>;

pub struct Prices<'a> {
    own: &'a BTreeMap<String, Price>,
    read_meters: ReadMeters<'a>,
    /// For each model, its price under each `geo` that has been met.
    known: HashMap<Name, Vec<(Option<Name>, ModelPrice)>>,
}

impl<'a> Prices<'a> {
    /// `read_meters` is asked only about a model that is not listed, by a name such as `opus-5-7`. It gives some
    /// readings that have the model and for which the client knew its prices.
    pub fn new(
        own: &'a BTreeMap<String, Price>,
        read_meters: impl Fn(&str) -> Vec<ModelCost> + 'a,
    ) -> Self {
        Self {
            own,
            read_meters: Box::new(read_meters),
            known: HashMap::default(),
        }
    }

    /// None, here and below, if the model has no price.
    pub fn cost<'r>(&mut self, requests: impl Into<Requests<'r>>) -> Option<Cost> {
        let requests = requests.into();
        let (rates, basis) = self.for_a_million(requests)?;
        Some(rates.cost(requests, basis))
    }

    pub fn usd<'r>(&mut self, requests: impl Into<Requests<'r>>) -> Option<f64> {
        Some(self.cost(requests)?.usd)
    }

    /// For one token.
    pub fn rates<'r>(&mut self, requests: impl Into<Requests<'r>>) -> Option<Rates> {
        let (rates, _) = self.for_a_million(requests.into())?;
        Some(rates.times(1e-6))
    }

    fn for_a_million(&mut self, requests: Requests) -> Option<(Rates, Basis)> {
        let mut known = self.known.get(requests.model).into_iter().flatten();
        let model = match known.find(|(geo, _)| geo.as_deref() == requests.geo) {
            Some(&(_, model)) => model,
            None => {
                let model = self.look_up(requests.model, requests.geo);
                let known = self.known.entry(requests.model.clone()).or_default();
                known.push((requests.geo.map(Name::from), model));
                model
            }
        };
        let is_fast = model.is_always_fast || requests.speed == "fast";
        let speed_factor = if is_fast {
            model.price.fast_factor()
        } else {
            1.0
        };
        let rates = model.price.rates(requests.band)?;
        Some((rates.times(speed_factor * model.region_factor), model.basis))
    }

    fn look_up(&self, model: &str, geo: Option<&str>) -> ModelPrice {
        let mut id = ModelId::parse(model);
        if let Some(region) = geo.and_then(bedrock_region) {
            id.region = Some(region.into());
        }
        let own = self.own_price(model, &id);
        let (price, basis) = match (&own, public_name(model)) {
            (Some((_, price)), _) => (price.completed(model), Basis::Own),
            (None, Some(name)) => (LIST.prices[name], Basis::List),
            (None, None) => self.unlisted_price(model, &id),
        };
        // A price that is written for a region or for fast mode holds there as it stands.
        let (names_region, names_fast) = own
            .as_ref()
            .map_or((false, false), |(id, _)| (id.region.is_some(), id.is_fast));
        if let Some(like) = price.like {
            id.version = ModelId::parse(like.0).version;
        }
        let region_factor = match id.region.as_deref() {
            _ if names_region || basis == Basis::Meter => 1.0,
            _ if geo == Some("us") => REGIONAL_FACTOR,
            _ if !id.has_regional_price() => 1.0,
            Some("us-gov") => GOVERNMENT_FACTOR,
            _ => REGIONAL_FACTOR,
        };
        ModelPrice {
            price,
            basis,
            region_factor,
            is_always_fast: id.is_fast && !names_fast,
        }
    }

    /// It holds for the model however its id is written, and the one that is written most alike wins.
    fn own_price(&self, model: &str, id: &ModelId) -> Option<(ModelId, Price)> {
        let all = self.own.iter();
        let all = all.map(|(written, price)| (written, ModelId::parse(written), *price));
        let (_, own_id, price) =
            all.filter(|(_, own, _)| own.covers(id))
                .min_by_key(|(written, own, _)| {
                    let is_general = (own.name != id.name, own.region.is_none(), !own.is_fast);
                    (is_general, *written != model, written.len())
                })?;
        Some((own_id, price))
    }

    /// For a model that is neither metered nor of a known family, a price without rates.
    fn unlisted_price(&self, model: &str, id: &ModelId) -> (Price, Basis) {
        let family = newest_of_family(model).map(|name| LIST.prices[name]);
        let mut readings = (self.read_meters)(&id.name);
        readings.retain(|reading| {
            let metered = ModelId::parse(&reading.model);
            metered.name == id.name && metered.is_fast == id.is_fast
        });
        let shapes = family.iter().chain(LIST.prices.values());
        let shapes = shapes.filter_map(|price| price.rates(SizeTier::UpTo100k));
        match meter::implied_rates(&readings, shapes) {
            Some(rates) => (rates.into(), Basis::Meter),
            None => (family.unwrap_or_default(), Basis::Family),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_price_is_whole_and_can_be_found() {
        for (model, price) in &LIST.prices {
            assert_eq!(public_name(model), Some(&**model));
            check_override(model, price).unwrap();
        }
    }
}
