//! `xptally pane`: one screen of the pane, for the plugin's module.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::cli::run_words;
use super::common::failure::{AlreadyShown, describe};
use super::common::output::{Destination, Output, client_paint};
use crate::analysis::query::NoMatch;
use crate::claude::stdin;
use crate::config::Config;
use crate::config::home::Home;
use crate::view::Style;
use crate::view::document::Block;
use crate::view::pane::{self, PaneAnswer, PanePlace};

const WIDEST: usize = 120;

#[derive(Deserialize)]
struct PaneRequest {
    session: String,
    place: PanePlace,
    columns: usize,
    is_terminal: bool,
}

pub fn run(out: &mut Output) -> Result<()> {
    let request: PaneRequest =
        serde_json::from_slice(&stdin::read()?).context("stdin is no request of the pane's")?;
    // What is wrong with the file is said by the command that is shown.
    let config = Config::load(&Home::from_env()?.config).unwrap_or_default();
    let style = Style {
        width: request.columns.min(WIDEST),
        ..client_paint(&config)
    };
    let answer = answer(&request, style)?;
    let screen = pane::render(&answer, &request.place, style, request.is_terminal);
    out.write(serde_json::to_vec(&screen)?)
}

fn answer(request: &PaneRequest, style: Style) -> Result<PaneAnswer> {
    let (mut answer, mut text) = (PaneAnswer::default(), Vec::new());
    let mut out = Output {
        writer: &mut text,
        style,
        is_screen: true,
        destination: Destination::Pane(&mut answer),
    };
    let place = &request.place;
    let mut ran = run_words(place.command(&request.session), &mut out);
    let is_this_session = place.tab == "session" && place.trail.is_empty();
    if is_this_session && ran.as_ref().is_err_and(|error| error.is::<NoMatch>()) {
        out.say("This session has no reply yet.")?;
        // In an empty ledger there is none before it either, and that sentence says it all.
        ran = run_words(vec!["session".into(), "--no-sync".into()], &mut out)
            .or_else(|error| error.downcast::<NoMatch>().map(drop));
    }
    if let Some(error) = ran.err().filter(|error| !error.is::<AlreadyShown>()) {
        out.write(describe(&error))?;
    }
    let text = String::from_utf8_lossy(&text);
    answer.document.section(text.lines().map(Block::sentence));
    Ok(answer)
}
