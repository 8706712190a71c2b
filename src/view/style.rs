//! Colour, glyphs and width. Only the terminal's own basic colours are used, so dark and light themes both work.

use std::fmt::Display;

use console::{Color, measure_text_width};

use crate::os::text::escape;

/// The glyphs that documents use, and what stands for each in plain ASCII.
const GLYPHS: [(char, &str); 8] = [
    ('≈', "~"),
    ('×', "x"),
    ('→', "->"),
    ('▲', "^"),
    ('⚔', ">"),
    ('…', "..."),
    ('−', "-"),
    ('·', "-"),
];

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub colour: bool,
    pub ascii: bool,
    pub width: usize,
}

impl Style {
    fn styled(self, style: console::Style, text: impl Display) -> String {
        style.force_styling(self.colour).apply_to(text).to_string()
    }

    pub fn bold(self, text: impl Display) -> String {
        self.styled(console::Style::new().bold(), text)
    }

    pub fn dim(self, text: impl Display) -> String {
        self.styled(console::Style::new().dim(), text)
    }

    pub fn accent(self, text: impl Display) -> String {
        self.styled(console::Style::new().cyan(), text)
    }

    pub fn good(self, text: impl Display) -> String {
        self.styled(console::Style::new().green(), text)
    }

    pub fn notable(self, text: impl Display) -> String {
        self.styled(console::Style::new().magenta(), text)
    }

    pub fn alarm(self, text: impl Display) -> String {
        self.styled(console::Style::new().red().bold(), text)
    }

    pub fn coloured(self, colour: Color, text: impl Display) -> String {
        self.styled(console::Style::new().fg(colour), text)
    }

    /// Any text, made fit to print on one line.
    pub fn plain(self, text: &str) -> String {
        let text = escape(text);
        if !self.ascii {
            return text;
        }
        let replace = |text: String, &(glyph, ascii): &(char, &str)| text.replace(glyph, ascii);
        GLYPHS.iter().fold(text, replace)
    }

    pub fn glyph(self, unicode: &'static str, ascii: &'static str) -> &'static str {
        if self.ascii { ascii } else { unicode }
    }

    pub fn emblem(self) -> &'static str {
        self.glyph("⚔", ">")
    }

    /// Between the parts of a badge or a message.
    pub fn divider(self) -> String {
        format!(" {} ", self.dim(self.glyph("│", "|")))
    }

    /// Joins the items of a list on one line.
    pub fn list(self, items: impl IntoIterator<Item = String>) -> String {
        items
            .into_iter()
            .collect::<Vec<_>>()
            .join(self.glyph(" · ", ", "))
    }

    /// A meter that is never full before the goal is reached.
    pub fn progress(self, share: f64, cells: usize, colour: fn(Self, String) -> String) -> String {
        let full = ((share * cells as f64) as usize).min(cells);
        colour(self, self.glyph("▰", "#").repeat(full))
            + &self.dim(self.glyph("▱", "-").repeat(cells - full))
    }

    /// A bar of up to `cells`, which shows something for any value above 0.
    pub fn bar(self, share: f64, cells: usize) -> String {
        let eighths = (share * cells as f64 * 8.0).ceil() as usize;
        let part = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        match (eighths, self.ascii) {
            (0, _) => String::new(),
            (_, true) => self.accent("#".repeat(eighths.div_ceil(8))),
            (_, false) => self.accent("█".repeat(eighths / 8) + part),
        }
    }

    /// Cuts off the end of a text that is too wide.
    pub fn cut_end(self, text: &str, width: usize) -> String {
        // No text is wider than its bytes, and measuring is slow.
        if text.len() <= width {
            return text.into();
        }
        let mark = Some(self.glyph("…", "~"))
            .filter(|_| width > 1)
            .unwrap_or_default();
        console::truncate_str(text, width, mark).into_owned()
    }

    /// Cuts off the start, since a path's last folders say the most.
    pub fn cut_start(self, text: &str, width: usize) -> String {
        if measure_text_width(text) <= width {
            return text.into();
        }
        self.cut_end(&text.chars().rev().collect::<String>(), width)
            .chars()
            .rev()
            .collect()
    }

    /// A label and its items, going on under the first item where they pass the width.
    pub fn labelled(
        self,
        label: &str,
        indent: usize,
        items: impl IntoIterator<Item = String>,
    ) -> String {
        let room = self.width.saturating_sub(indent).max(20);
        let mut lines: Vec<String> = Vec::new();
        for item in items {
            match lines
                .last_mut()
                .map(|line| (self.list([line.clone(), item.clone()]), line))
            {
                Some((longer, line)) if measure_text_width(&longer) <= room => *line = longer,
                _ => lines.push(item),
            }
        }
        // A date or an id stays whole.
        let options =
            textwrap::Options::new(room).word_splitter(textwrap::WordSplitter::NoHyphenation);
        let lines = lines
            .iter()
            .flat_map(|line| textwrap::wrap(line, &options))
            .collect::<Vec<_>>();
        format!(
            "{}{}\n",
            self.dim(format!("{label:indent$}")),
            lines.join(&format!("\n{:indent$}", ""))
        )
    }

    /// Prose, wrapped to the width and indented.
    pub fn paragraph(self, indent: usize, text: &str) -> String {
        let margin = " ".repeat(indent);
        textwrap::fill(
            text,
            textwrap::Options::new(self.width.clamp(30, 100))
                .initial_indent(&margin)
                .subsequent_indent(&margin)
                .break_words(false),
        ) + "\n"
    }
}
