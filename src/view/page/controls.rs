//! A row of choices. The script shows the view of their panel whose `data-view` is the chosen titles.

use maud::{Markup, html};

/// A single choice is none, so it stays out of sight.
pub fn choices<'a>(name: &str, titles: impl Iterator<Item = &'a str>, chosen: usize) -> Markup {
    let titles: Vec<&str> = titles.collect();
    html! {
        fieldset.control aria-label=(name) hidden[titles.len() < 2] {
            @for (place, title) in titles.iter().enumerate() {
                label { input type="radio" name=(name) value=(title) autocomplete="off" checked[place == chosen]; (title) }
            }
        }
    }
}
