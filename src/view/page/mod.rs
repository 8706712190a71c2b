//! The history as one HTML file, which asks for nothing else.
//!
//! It holds rows that are already priced, which its script filters and adds up, and the documents that do not follow the
//! filter: advice, limits and the like. A private page is private because nothing else was put into it.

mod data;
mod document;
mod script;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::civil::{Date, Time};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::document::{Block, Document};
use super::number::short;
use super::{advise, budget, card, facts, limits, report, session};
use crate::analysis::budget::BudgetUse;
use crate::analysis::dashboard::Dashboard;
use crate::analysis::game::profile::Profile;
use crate::analysis::limits::overview::Overview;
use crate::analysis::money::advice::Advice;
use crate::analysis::query::{Filter, Unlogged};
use crate::analysis::report::Report;
use crate::analysis::session::SessionReport;
use crate::model::calendar::Calendar;
use crate::os::text::escape;

const STYLE: &str = include_str!("page.css");

pub struct Page<'a> {
    pub calendar: &'a Calendar,
    pub filter: &'a Filter,
    pub is_private: bool,
    pub dashboard: Dashboard,
    /// The last is all that the page holds.
    pub presets: Vec<RangePreset>,
    /// One for each of the dashboard's sessions, in their order.
    pub sessions: Vec<SessionInfo>,
    pub explained: Vec<SessionReport>,
    pub profile: Profile,
    pub limits: Overview,
    pub budgets: Vec<BudgetUse>,
    /// With the time that it covers, as in "in the last 30 days".
    pub advice: Option<(Advice, String)>,
}

/// A range that one click chooses.
pub struct RangePreset {
    pub id: &'static str,
    pub title: &'static str,
    pub from: Date,
    pub to: Date,
    /// If it is a day, a week or a month, which can be set against the usual one.
    pub report: Option<Report>,
}

#[derive(Default)]
pub struct SessionInfo {
    pub title: Option<String>,
    pub first_at: Option<i64>,
    pub last_at: Option<i64>,
    /// None if its transcript is not on this machine.
    pub resume: Option<Vec<String>>,
}

/// It allows this very style and script, and the picture that the card's button makes.
fn policy(script: &str) -> String {
    let [style, script] = [STYLE, script].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; \
         base-uri 'none'; form-action 'none'"
    )
}

impl Page<'_> {
    pub fn render(&self) -> String {
        let (script, has_rows) = (script::joined(), !self.dashboard.sums.is_empty());
        let written = self.calendar.local_time(self.calendar.now);
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(policy(&script));
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "Claude Code usage · xptally" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    header { div { h1 { "Claude Code usage" } p.small { (self.scope()) } } (self.level()) }
                    main { @if has_rows { (self.panels()) } @else { (self.nothing()) } }
                    footer.small {
                        "Written by xptally " (env!("CARGO_PKG_VERSION")) " on " (written.strftime("%Y-%m-%d at %H:%M"))
                        ". Run " code { "xptally page" @if self.is_private { " --private" } } " again to bring it up to date."
                    }
                    @if has_rows {
                        (self.templates())
                        script #data type="application/json" { (PreEscaped(data::json(self))) }
                        script type="module" { (PreEscaped(&script)) }
                    }
                }
            }
        };
        page.into_string()
    }

    /// Otherwise it is of XP.
    fn is_in_dollars(&self) -> bool {
        !self.is_private && self.dashboard.sums.iter().any(|sum| sum.usd() > 0.0)
    }

    /// What the command's own filters let into the page.
    fn scope(&self) -> String {
        let Filter {
            window,
            session,
            search,
            projects,
            values,
            ..
        } = self.filter;
        let mut scope = vec![match *window == Default::default() {
            true => "The whole history".into(),
            false => format!("The history {}", advise::span(*window, self.calendar)),
        }];
        for (word, edge) in [
            ("from", window.from),
            ("until", window.to.filter(|&to| to < self.calendar.now)),
        ] {
            let time = edge.map(|at| self.calendar.local_time(at).time());
            scope.extend(
                time.filter(|&time| time != Time::midnight())
                    .map(|time| format!("{word} {}", time.strftime("%H:%M"))),
            );
        }
        if self.is_private {
            scope.extend((!self.filter.is_only_of_time()).then(|| "filtered".into()));
            scope.push("without names or dollars".into());
        } else {
            scope.extend(
                (!projects.is_empty()).then(|| format!("project {}", projects.join(" or "))),
            );
            scope.extend(
                values
                    .iter()
                    .map(|(by, wanted)| format!("{by} {}", wanted.join(" or "))),
            );
            scope.extend(session.iter().map(|id| format!("session {id}")));
            scope.extend(
                search
                    .iter()
                    .map(|words| format!("sessions that match “{words}”")),
            );
        }
        escape(&scope.join(", "))
    }

    fn level(&self) -> Markup {
        let level = self.profile.level;
        html! {
            .meter #level {
                p { strong { "Level " (level.level) " " (level.title()) } span.quiet { (short(level.xp)) " XP" } }
                (document::bar(level.progress()))
                @if self.profile.is_lifetime() { p.small { (card::way_ahead(&self.profile).join(" · ")) } }
            }
        }
    }

    fn nothing(&self) -> Markup {
        let start = Block::sentence("Every reply in Claude Code will be counted here. To begin:");
        html! {
            section.panel {
                @if self.profile.level.xp == 0 && self.profile.is_lifetime() {
                    h2 { "No history yet" } (document::blocks(&[start, card::first_steps()]))
                } @else {
                    p { "No replies match." }
                }
            }
        }
    }

    /// The script fills those that are empty.
    fn panels(&self) -> Markup {
        let mut windows = Document::default();
        for window in &self.limits.windows {
            // Its meter, its reset and its pace.
            let blocks = limits::current_window(window, self.limits.now, self.calendar);
            windows.section(blocks.into_iter().take(3));
        }
        let has_limits = !windows.sections.is_empty();
        // What used the limits is named whatever the filter, so a page of some other work must not have it.
        let may_name_all = !self.is_private
            && self.filter.is_only_of_time()
            && self.filter.window.contains(self.calendar.now);
        let advice = self
            .advice
            .as_ref()
            .filter(|(advice, _)| advice.spent.usd() > 0.0);
        html! {
            noscript { p.panel { "The charts and tables need JavaScript, which this browser has switched off." } }
            #controls {}
            .answer {
                section.panel #headline {}
                @if let Some((advice, span)) = advice {
                    section.panel #saving {
                        h2 { "Best saving" }
                        (document::blocks(&advise::best(advice)))
                        p.small { "Worked out for your usage " (span) "." }
                        button.link data-goto="advice" { "See what to change" }
                    }
                }
                @if has_limits { section.panel #limits aria-label="Limits" { (document::render(&windows)) } }
                @if !self.budgets.is_empty() {
                    section.panel #budgets { h2 { "Budgets" } (document::blocks(&budget::blocks(&self.budgets, self.calendar))) }
                }
            }
            section.panel #time {}
            .halves { section.panel #money hidden[self.dashboard.sums.iter().all(|sum| sum.usd() == 0.0)] {} section.panel #detail {} }
            section.panel #sessions hidden[self.is_private] {}
            .halves {
                @if let Some((advice, span)) = advice {
                    section.panel #advice tabindex="-1" {
                        header { div { h2 { "What to change" } p.small { "Worked out for your usage " (span) ", whatever is chosen above" } } }
                        (document::render(&advise::changes(advice)))
                    }
                }
                @if has_limits && may_name_all {
                    section.panel #limit-use {
                        header { div { h2 { "What used your limits" } p.small { "In their current windows, whatever is chosen above" } } }
                        (document::render(&limits::document(&self.limits, self.calendar)))
                    }
                }
            }
            .halves {
                section.panel #totals hidden[self.is_private] {}
                section.panel #card {
                    header { h2 { "Your card" } button.button #save-card { "Save as PNG" } }
                    (card::svg::render(&self.profile))
                }
            }
            dialog aria-label="One session" {}
        }
    }

    /// What the script shows when its preset or its session is chosen.
    fn templates(&self) -> Markup {
        html! {
            @for preset in self.presets.iter().filter(|_| !self.is_private) {
                @if let Some(report) = &preset.report {
                    template data-preset=(preset.id) {
                        @if let Some(usual) = &report.usual { p { (document::items(&report::against_the_usual(usual))) } }
                        @if let Some(plan) = report.plan { p { (facts::plan(plan)) } }
                    }
                }
            }
            @for one in &self.explained { template data-session=(escape(&one.id)) { (self.explanation(one)) } }
        }
    }

    /// The script shows every session's title and how to resume it, so those are left out here.
    fn explanation(&self, report: &SessionReport) -> Markup {
        let mut whole = session::document(report, Unlogged::default(), self.calendar);
        whole.sections[0].retain(|block| !matches!(block, Block::Heading(_)));
        if !report.has_transcript || !report.resume.is_empty() {
            whole.sections.pop();
        }
        // The context's chart comes right after the sentences that say why.
        let has_chart =
            |section: &Vec<Block>| section.iter().any(|block| matches!(block, Block::Chart(_)));
        if let Some(place @ 1..) = whole.sections.iter().position(has_chart) {
            whole.sections[1..=place].rotate_right(1);
        }
        document::render(&whole)
    }
}
