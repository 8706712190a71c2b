//! Any document as a screen of the pane: the terminal's lines, with buttons where the document has links.

mod place;

use serde::Serialize;

use super::document::{Block, Document, Link};
use super::{Style, terminal};
use place::{Choice, KEYS, Opened, SPANS, TABS};

pub use place::PanePlace;

/// Outside a terminal a button is the app's own, in another font, so it stands beside its row.
const OPEN: &str = "Open";
const OPEN_WIDTH: usize = 9;

/// What a command gave the pane to show.
#[derive(Default)]
pub struct PaneAnswer {
    pub document: Document,
    /// Its last sentence is a question, to which `--yes` is the answer.
    pub is_asking: bool,
}

#[derive(Serialize)]
pub struct Screen {
    /// What to ask for when this must be drawn again.
    place: PanePlace,
    /// The button that Enter presses.
    focus: Option<String>,
    lines: Vec<Vec<Piece>>,
    #[serde(skip)]
    is_terminal: bool,
}

/// Text with colour codes, or a button's label.
#[derive(Serialize)]
struct Piece {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    button: Option<Button>,
}

#[derive(Serialize)]
struct Button {
    key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    hotkey: Option<char>,
    /// Without a frame.
    is_plain: bool,
    is_dim: bool,
    place: PanePlace,
}

impl Piece {
    fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            button: None,
        }
    }

    fn button(label: &str, button: Button) -> Self {
        Self {
            text: label.into(),
            button: Some(button),
        }
    }
}

impl Button {
    fn new(key: &str, place: PanePlace) -> Self {
        Self {
            key: key.into(),
            hotkey: None,
            is_plain: false,
            is_dim: false,
            place: PanePlace {
                is_counted: true,
                ..place
            },
        }
    }

    fn with_hotkey(self, hotkey: char) -> Self {
        Self {
            hotkey: Some(hotkey),
            is_plain: true,
            ..self
        }
    }
}

pub fn render(answer: &PaneAnswer, place: &PanePlace, style: Style, is_terminal: bool) -> Screen {
    let here = PanePlace {
        is_confirmed: false,
        is_counted: false,
        focus: None,
        ..place.clone()
    };
    let mut screen = Screen {
        place: here.clone(),
        focus: place.focus.clone(),
        lines: Vec::new(),
        is_terminal,
    };
    screen.add_controls(style);
    for blocks in &answer.document.sections {
        screen.lines.push(vec![Piece::text("")]);
        for block in blocks {
            screen.add_block(block, terminal::label_width(blocks), style);
        }
    }
    if answer.is_asking {
        screen.add_yes_and_no();
    }
    if is_terminal {
        let hint = ["Tab moves", "Enter opens", "arrows scroll", "Esc closes"];
        let hint = style.dim(style.list(hint.map(String::from)));
        screen
            .lines
            .extend(["", &hint].map(|line| vec![Piece::text(line)]));
    }
    if place.is_confirmed {
        // What was done must not be offered again.
        (screen.place, screen.focus) = (here.back(), Some("back".into()));
    }
    screen
}

impl Screen {
    fn add_controls(&mut self, style: Style) {
        let here = self.place.clone();
        self.add_choices(&TABS, &here.tab, |place, tab| {
            (place.tab, place.trail) = (tab, Vec::new());
        });
        // It is there even with nowhere to go: a key that no button has would be typed into the prompt.
        let back = Button {
            is_dim: here.trail.is_empty(),
            ..Button::new("back", here.back()).with_hotkey('b')
        };
        self.lines[0].push(Piece::button("Back", back));
        if here.has_span() {
            self.add_choices(&SPANS, &here.span, |place, span| place.span = span);
        }
        if !here.trail.is_empty() {
            let names = here.trail.iter().map(|opened| &*opened.name);
            let trail = style.plain(&Vec::from_iter(names).join(" → "));
            self.add_text(&style.bold(style.cut_start(&trail, style.width)));
        } else if here.tab == "report" {
            self.add_choices(&KEYS, &here.by, |place, by| place.by = by);
        }
    }

    fn add_choices(
        &mut self,
        choices: &[Choice],
        chosen: &str,
        choose: fn(&mut PanePlace, String),
    ) {
        let pieces = choices.iter().flat_map(|&(hotkey, label, word)| {
            let mut place = self.place.clone();
            choose(&mut place, word.into());
            let button = Button {
                is_dim: word != chosen,
                ..Button::new(label, place).with_hotkey(hotkey)
            };
            // Dimness alone is easily missed.
            let label = if word == chosen {
                &format!("[{label}]")
            } else {
                label
            };
            [Piece::button(label, button), Piece::text("  ")]
        });
        self.lines.push(pieces.collect());
    }

    fn add_block(&mut self, block: &Block, indent: usize, style: Style) {
        match block {
            Block::Button { label, link } => {
                let button = Piece::button(&style.plain(label), self.opening(label, link));
                self.lines.push(vec![Piece::text("  "), button]);
            }
            Block::Table(table) => {
                let has_links = table.rows.iter().any(|row| !row.link.is_empty());
                let margin = if has_links && !self.is_terminal {
                    OPEN_WIDTH
                } else {
                    0
                };
                let width = style.width.saturating_sub(margin);
                for (line, link) in terminal::table::lines(table, indent, Style { width, ..style })
                {
                    match link {
                        [] => self.add_text(&line),
                        _ => self.add_row(&line, link, width),
                    }
                }
            }
            _ => self.add_text(&terminal::block(block, indent, style)),
        }
    }

    fn add_text(&mut self, text: &str) {
        // Each line is drawn by itself, so a colour that is still open at its end begins the next one again.
        let mut open_codes = String::new();
        for line in text.lines() {
            let line = format!("{open_codes}{line}");
            let since_reset = line.rsplit("\x1b[0m").next().unwrap_or_default();
            let codes = console::AnsiCodeIterator::new(since_reset).filter(|&(_, is_code)| is_code);
            open_codes = codes.map(|(code, _)| code).collect();
            self.lines.push(vec![Piece::text(line)]);
        }
    }

    fn add_row(&mut self, line: &str, link: &[String], width: usize) {
        let (line, details) = line.split_once('\n').unwrap_or((line, ""));
        let cells = console::strip_ansi_codes(line);
        let mut button = self.opening(cells.trim().split("  ").next().unwrap_or_default(), link);
        // Only a report begins with its rows. Elsewhere the focus would scroll the opening out of view.
        if self.place.tab == "report" {
            self.focus.get_or_insert_with(|| button.key.clone());
        }
        button.is_plain = self.is_terminal;
        self.lines.push(if self.is_terminal {
            // A label has no colours, so the row's bar follows it as text.
            let bar = line.rfind("  \x1b").filter(|&start| start > 0);
            let (cells, bar) = line.split_at(bar.unwrap_or(line.len()));
            let cells = console::strip_ansi_codes(cells);
            vec![Piece::button(&cells, button), Piece::text(bar)]
        } else {
            let line = console::pad_str(line, width + 1, console::Alignment::Left, None);
            vec![Piece::text(line), Piece::button(OPEN, button)]
        });
        self.add_text(details);
    }

    /// A button for the line that is added next.
    fn opening(&self, name: &str, link: &[String]) -> Button {
        let mut place = self.place.clone();
        // No other screen has this key. If the last one had it, the client would put the focus where it stood there.
        let (depth, line) = (place.trail.len(), self.lines.len());
        let key = format!("{} {} {depth} {line}", place.tab, place.by);
        place.trail.push(Opened {
            button: key.clone(),
            name: name.into(),
            link: Link::from(link),
        });
        Button::new(&key, place)
    }

    fn add_yes_and_no(&mut self) {
        let confirmed = PanePlace {
            is_confirmed: true,
            ..self.place.clone()
        };
        self.lines.push(vec![
            Piece::button("No", Button::new("no", self.place.back())),
            Piece::text("  "),
            Piece::button("Yes", Button::new("yes", confirmed)),
        ]);
        self.focus = Some("no".into());
    }
}
