//! The report's tables: one for each key, and that of the sessions, some of which open.

use maud::{Markup, html};

use super::controls::choices;
use super::document;
use super::table::{self, Link};
use crate::analysis::query::{By, Unlogged};
use crate::analysis::report::Listing;
use crate::analysis::session::SessionReport;
use crate::model::calendar::Calendar;
use crate::model::price;
use crate::view::document::{Block, Kind, Table, Value};
use crate::view::number::exact;
use crate::view::{report, session};

pub const KEYS: [(&[By], &str); 7] = [
    (&[By::Repo], "Repositories"),
    (&[By::Branch, By::Repo], "Branches"),
    (&[By::Pr], "Pull requests"),
    (&[By::Model], "Models"),
    (&[By::Tool], "Tools"),
    (&[By::Agent], "Agents"),
    (&[By::Hook], "Hooks"),
];
/// The costliest rows of a table are listed, and the others added up.
pub const MOST_ROWS: usize = 200;
pub const MOST_SESSIONS: usize = 1000;
/// So many of the costliest sessions open, and so many of the latest.
pub const SESSIONS_THAT_OPEN: usize = 25;
/// Columns that a terminal gives up sooner than this are left to it.
const MOST_SPARE: u8 = 4;
const SESSION_COLUMNS: [&str; 8] = [
    "title", "repo", "branch", "session", "date", "replies", "XP", "cost",
];

pub fn by_key(listings: &[(&str, &Listing)], calendar: &Calendar) -> Markup {
    html! {
        section.panel #detail {
            header { h2 { "What used it" } (choices("List", listings.iter().map(|(title, _)| *title), 0)) }
            @for (place, (title, listing)) in listings.iter().enumerate() {
                @let whole = with_details(listing, report::table(listing, calendar));
                @let shown = (0..whole.columns.len()).filter(|&column| whole.columns[column].spare <= MOST_SPARE);
                .document data-view=(title) hidden[place > 0] {
                    @if !whole.rows.is_empty() { (table::render(&with_columns(&whole, shown.collect()), &[])) }
                    @let notes = report::notes(listing);
                    @if !notes.is_empty() { .small { (document::blocks(&notes)) } }
                }
            }
        }
    }
}

/// A branch has its repository under it, and a model goes by the name that the chart gives it, over its id.
fn with_details(listing: &Listing, mut table: Table) -> Table {
    match listing.rows.keys[..] {
        [By::Branch, By::Repo] => table.columns[1].kind = Kind::Detail,
        [By::Model] => {
            let columns = [0].into_iter().chain(0..table.columns.len());
            table = with_columns(&table, columns.collect());
            table.columns[1].kind = Kind::Detail;
            for row in &mut table.rows {
                match price::shown_name(&row.cells[0].shown(false)) {
                    Some(name) => row.cells[0] = Value::Text(name),
                    None => row.cells[1] = Value::Empty,
                }
            }
        }
        _ => {}
    }
    table
}

pub fn sessions(listing: &Listing, stories: &[SessionReport], calendar: &Calendar) -> Markup {
    let link = |(row, _)| {
        let id = listing.rows.value(row, By::Session);
        let story = stories.iter().position(|story| Some(&story.id) == id);
        let project = listing.about(row).and_then(|about| about.project.as_ref());
        Link {
            opens: story.map(|place| format!("session-{place}")),
            words: Some(Vec::from_iter(id.into_iter().chain(project).cloned()).join(" ")),
        }
    };
    let links: Vec<Link> = listing.shown().map(link).collect();
    html! {
        section.panel #sessions {
            header {
                h2 { "Sessions" }
                span.small #found role="status" {}
                input.control #search type="search" autocomplete="off" aria-label="Search the sessions"
                    placeholder="Search by title, folder, branch or id";
            }
            (table::render(&by_title(report::table(listing, calendar)), &links))
            p.quiet #none-found hidden { "No listed session has all of those words." }
            @if links.len() > stories.len() {
                p.small {
                    @if listing.rest.is_some() { "The " (exact(MOST_SESSIONS as i64)) " costliest are listed. " }
                    "The " (SESSIONS_THAT_OPEN) " costliest and the " (SESSIONS_THAT_OPEN) " latest open here. "
                    code { "xptally session ID" } " shows any other."
                }
            }
            @for (place, one) in stories.iter().enumerate() {
                dialog id={ "session-" (place) } aria-label="One session" {
                    form method="dialog" { button.button { "Close" } }
                    (story(one, calendar))
                }
            }
        }
    }
}

/// A session goes by its title, and its id joins the details.
fn by_title(mut table: Table) -> Table {
    let place = |title| {
        table
            .columns
            .iter()
            .position(|column| column.title == title)
    };
    let shown: Vec<usize> = SESSION_COLUMNS.into_iter().filter_map(place).collect();
    let (title, id) = (shown[0], 0);
    for row in table
        .rows
        .iter_mut()
        .filter(|row| row.cells[title] == Value::Empty)
    {
        row.cells[title] = Value::text("(no title)");
    }
    if let Some(total) = &mut table.total {
        total.swap(id, title);
    }
    table.columns[id].kind = Kind::Detail;
    with_columns(&table, shown)
}

/// The context's chart comes right after the sentences that say why. What was not logged is among the page's totals.
fn story(story: &SessionReport, calendar: &Calendar) -> Markup {
    let mut story = session::document(story, Unlogged::default(), calendar);
    let has_chart =
        |section: &Vec<Block>| section.iter().any(|block| matches!(block, Block::Chart(_)));
    if let Some(place @ 1..) = story.sections.iter().position(has_chart) {
        story.sections[1..=place].rotate_right(1);
    }
    document::render(&story)
}

fn with_columns(table: &Table, shown: Vec<usize>) -> Table {
    let pick = |cells: &mut Vec<Value>| {
        *cells = shown.iter().map(|&column| cells[column].clone()).collect()
    };
    let mut narrow = table.clone();
    narrow.columns = shown
        .iter()
        .map(|&column| table.columns[column].clone())
        .collect();
    narrow.bar = shown.iter().position(|&column| Some(column) == table.bar);
    narrow.rows.iter_mut().for_each(|row| pick(&mut row.cells));
    narrow
        .rest
        .iter_mut()
        .for_each(|rest| pick(&mut rest.cells));
    narrow.total.iter_mut().for_each(pick);
    narrow
}
