//! The whole history as one HTML file, which asks for nothing else.
//!
//! Every view is rendered here, from the documents that the terminal shows, and the script only chooses among them. So
//! there is no embedded data to escape, and a private page is private because nothing else was put into it.

mod answer;
mod chart;
mod colour;
mod controls;
mod document;
mod lists;
mod table;
mod timeline;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

pub use lists::SESSIONS_THAT_OPEN;

use super::document::{Block, Column, Table, Unit, Value};
use super::report::Medium;
use super::{advise, card};
use crate::analysis::game::profile::Profile;
use crate::analysis::limits::overview::Overview;
use crate::analysis::money::advice::Advice;
use crate::analysis::query::{By, Filter};
use crate::analysis::report::{Layout, Listing, Report, Sort};
use crate::analysis::session::SessionReport;
use crate::model::calendar::Calendar;
use crate::os::text::escape;
use timeline::Timeline;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub struct Page<'a> {
    pub calendar: &'a Calendar,
    pub filter: &'a Filter,
    pub is_private: bool,
    pub month: Report,
    /// The totals under the filter.
    pub totals: Report,
    /// For the [`layouts`].
    pub listings: Vec<Listing>,
    pub profile: Profile,
    pub limits: Overview,
    pub advice: Advice,
    /// The time that the advice covers, as in "in the last 30 days".
    pub advice_span: String,
    pub stories: Vec<SessionReport>,
}

/// The rows that a page needs.
pub fn layouts(is_private: bool) -> Vec<Layout> {
    if is_private {
        return vec![Layout::new(&[By::Day, By::Model])];
    }
    let cut = |keys, top| Layout {
        top: Some(top),
        sort: Some(Sort::Cost),
        ..Layout::new(keys)
    };
    let over_time = timeline::KEYS.map(|(by, _)| Layout::new(&[By::Day, by]));
    let tables = lists::KEYS.map(|(keys, _)| cut(keys, lists::MOST_ROWS));
    [
        &over_time[..],
        &tables,
        &[cut(&[By::Session], lists::MOST_SESSIONS)],
    ]
    .concat()
}

/// It allows this very style and script, and the picture that the card's button makes.
fn policy() -> String {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; \
         base-uri 'none'; form-action 'none'"
    )
}

impl Page<'_> {
    pub fn render(&self) -> String {
        let parts = self.parts();
        let written = self.calendar.local_time(self.calendar.now);
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(policy());
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "Claude Code usage · xptally" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    header {
                        div { h1 { "Claude Code usage" } p.small { (self.scope()) } }
                        nav { @for (id, title, _) in &parts { a href={ "#" (id) } { (title) } } }
                    }
                    main {
                        @if self.totals.level.xp == 0 { (self.welcome()) } @else { (self.answer()) }
                        @for (_, _, part) in &parts { (part) }
                    }
                    footer.small {
                        "Written by xptally " (env!("CARGO_PKG_VERSION")) " on " (written.strftime("%Y-%m-%d at %H:%M"))
                        ". Run " code { "xptally page" } " again to bring it up to date."
                    }
                    script { (PreEscaped(SCRIPT)) }
                }
            }
        };
        page.into_string()
    }

    /// What follows the answer, each with its id and its title in the navigation.
    fn parts(&self) -> Vec<(&str, &str, Markup)> {
        if self.totals.whole.replies == 0 {
            return Vec::new();
        }
        let mut parts = vec![
            ("time", "Over time", self.timeline()),
            ("money", "Money", self.money()),
        ];
        if let Some(sessions) = self.listing(&[By::Session]) {
            let titled = |&(keys, title)| Some((title, self.listing(keys)?));
            let listings: Vec<_> = lists::KEYS.iter().filter_map(titled).collect();
            parts.push((
                "detail",
                "What used it",
                lists::by_key(&listings, self.calendar),
            ));
            parts.push((
                "sessions",
                "Sessions",
                lists::sessions(sessions, &self.stories, self.calendar),
            ));
        }
        parts.push(("card", "Card", self.totals_and_card()));
        parts.retain(|(_, _, part)| !part.0.is_empty());
        parts
    }

    fn listing(&self, keys: &[By]) -> Option<&Listing> {
        self.listings.iter().find(|one| one.rows.keys == keys)
    }

    fn scope(&self) -> String {
        let mut scope = match advise::span(self.filter.window, self.calendar) {
            _ if self.filter.window == Default::default() => "The whole history".into(),
            span => format!("The history {span}"),
        };
        match &self.filter.project {
            Some(_) if self.is_private => scope += ", of one project",
            Some(project) => scope += &format!(", of the project {}", escape(project)),
            None => {}
        }
        if self.is_private {
            scope += ", without names or dollars";
        }
        scope
    }

    fn welcome(&self) -> Markup {
        let start = Block::sentence("Every reply in Claude Code will be counted here. To begin:");
        html! { section.panel { h2 { "No history yet" } (document::blocks(&[start, card::first_steps()])) } }
    }

    fn answer(&self) -> Markup {
        html! {
            .answer {
                (answer::month(&self.month, &self.totals, self.calendar, self.is_private))
                (answer::level(&self.profile))
                (answer::limits(&self.limits, self.calendar))
            }
            @if self.totals.whole.replies == 0 { section.panel { p { "There are no replies on these days." } } }
        }
    }

    fn timeline(&self) -> Markup {
        let is_in_dollars = !self.is_private && self.totals.whole.usd() > 0.0;
        let keys = timeline::KEYS.iter();
        let keys = keys.filter(|(by, _)| is_in_dollars || *by != By::Source);
        let split = |&(by, title)| Some((title, &self.listing(&[By::Day, by])?.rows));
        let end = self.filter.window.to.map(|to| self.calendar.date(to - 1));
        let timeline = Timeline {
            splits: keys.filter_map(split).collect(),
            unit: if is_in_dollars {
                Unit::Usd
            } else {
                Unit::Tokens
            },
            last_day: end.map_or(self.calendar.today, |end| end.min(self.calendar.today)),
            is_private: self.is_private,
            unpriced_models: &self.totals.whole.unpriced_models,
        };
        timeline.render()
    }

    /// Advice is in dollars and can name a hook or a skill, so a private page has only the sources' shares.
    fn money(&self) -> Markup {
        let (spent, span) = (&self.advice.spent, &self.advice_span);
        let share = |(source, usd): (crate::analysis::money::Source, f64)| {
            vec![Value::text(source.name()), Value::Share(usd / spent.usd())]
        };
        let shares = spent.sources.largest_first().into_iter().map(share);
        let shares =
            Table::new([Column::text("source"), Column::number("share")], shares).with_bar(1);
        html! {
            @if spent.usd() > 0.0 {
                .halves #money {
                    section.panel {
                        h2 { "Where the money went" }
                        @if self.is_private {
                            p { "By share of the cost " (span) "." }
                            (table::render(&shares, &[]))
                        } @else {
                            (document::blocks(&[advise::opening(spent, span)]))
                            (table::render(&Table { title: None, ..advise::sources(spent) }, &[]))
                        }
                    }
                    @if !self.is_private {
                        section.panel #advice { h2 { "What to change" } (document::render(&advise::changes(&self.advice))) }
                    }
                }
            }
        }
    }

    fn totals_and_card(&self) -> Markup {
        let totals =
            super::report::document(&self.totals, self.filter, self.calendar, Medium::Pipe);
        html! {
            .halves {
                @if !self.is_private { section.panel #totals { h2 { "Totals" } (document::render(&totals)) } }
                section.panel #card {
                    header { h2 { "Your card" } button.button.control #save-card { "Save as PNG" } }
                    (card::svg::render(&self.profile))
                }
            }
        }
    }
}
