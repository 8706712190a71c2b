//! Any document as HTML.

use maud::{Markup, html};

use super::{chart, table};
use crate::os::text::escape;
use crate::view::document::{Block, Document, Text, Tone};

pub fn render(document: &Document) -> Markup {
    html! { .document { @for section in &document.sections { (blocks(section)) } } }
}

pub fn blocks(blocks: &[Block]) -> Markup {
    html! { .blocks { @for one in blocks { (block(one)) } } }
}

fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Heading(heading) => h3 { (text(heading)) },
            Block::Sentence(sentence) => p { (text(sentence)) },
            Block::Gloss { word, meaning } => p { (word) " is " (meaning) "." },
            Block::Fact { label, items: all } => dl.fact {
                dt { (escape(label)) }
                dd { (items(all)) }
            },
            Block::Meter { label, share, note } => .meter {
                p { span { (text(label)) } span { (text(note)) } }
                (table::bar(*share))
            },
            Block::Item { mark, text, .. } => p { (escape(&format!("{mark} {text}"))) },
            Block::Button { .. } => {},
            Block::Paste(line) => .paste { code { (escape(line)) } button.button.control { "Copy" } },
            Block::Table(rows) => (table::render(rows, &[])),
            Block::Chart(columns) => (chart::render(columns, None)),
            // Only the card has one, and the page shows the card as its picture.
            Block::HeatMap(_) => {},
        }
    }
}

pub fn items(items: &[Text]) -> Markup {
    html! { span.items { @for item in items { span { (text(item)) } " " } } }
}

pub fn text(text: &Text) -> Markup {
    html! {
        @for (tone, words) in &text.0 {
            @match tone {
                Tone::Plain => (escape(words)),
                Tone::Strong => strong { (escape(words)) },
                Tone::Quiet => span.quiet { (escape(words)) },
                Tone::Accent | Tone::Good => span.accent { (escape(words)) },
                Tone::Command => code { (escape(words)) },
                Tone::Notable => span.notable { (escape(words)) },
                Tone::Alarm => span.alarm { (escape(words)) },
            }
        }
    }
}
