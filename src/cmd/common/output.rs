//! Where a command writes, and how the environment wants it to look.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::config::{Charset, Config};
use crate::os::{self, text};
use crate::transcript::json;
use crate::view::document::{Block, Document};
use crate::view::pane::PaneAnswer;
use crate::view::{Style, terminal};

const PROGRESS_DELAY: Duration = Duration::from_millis(300);
const PIPED_WIDTH: usize = 120;
/// For a slash command, which cannot ask the terminal.
const USUAL_SCREEN_HEIGHT: usize = 30;
/// The pane scrolls, and this holds a row for each day of two months.
const PANE_HEIGHT: usize = 62;

pub struct Output<'a> {
    pub writer: &'a mut dyn Write,
    pub style: Style,
    /// A person reads it as it comes, so a long table is better cut short.
    pub is_screen: bool,
    pub destination: Destination<'a>,
}

pub enum Destination<'a> {
    /// Warnings and questions go to stderr, and answers come from stdin.
    Shell,
    /// A slash command's answer, which holds its warnings and can ask nothing.
    Slash,
    /// Documents are kept for the pane, which puts a question with buttons.
    Pane(&'a mut PaneAnswer),
}

fn colour_is_allowed() -> bool {
    env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

fn columns() -> Option<usize> {
    env::var("COLUMNS")
        .ok()?
        .trim()
        .parse()
        .ok()
        .filter(|&columns| columns > 0)
}

/// For what the client shows. It reads us through a pipe, and passes the colour on.
pub fn client_paint(config: &Config) -> Style {
    Style {
        colour: colour_is_allowed(),
        ascii: config.style == Charset::Ascii,
        width: columns().unwrap_or(usize::MAX),
    }
}

/// Whether the locale is one whose terminals draw characters such as `│` two cells wide.
pub fn is_east_asian() -> bool {
    let mut settings = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .filter_map(|name| env::var(name).ok());
    settings
        .find(|locale| !locale.is_empty())
        .is_some_and(|locale| {
            matches!(
                locale.split(['_', '-', '.']).next(),
                Some("zh" | "ja" | "ko")
            )
        })
}

impl<'a> Output<'a> {
    pub fn terminal(writer: &'a mut dyn Write) -> Self {
        let colour = colour_is_allowed()
            && os::stdout_shows_colour()
            && env::var_os("TERM").is_none_or(|term| term != "dumb");
        let width = columns().or_else(|| Some(console::Term::stdout().size_checked()?.1.into()));
        Self {
            writer,
            style: Style {
                colour,
                ascii: false,
                width: width.unwrap_or(PIPED_WIDTH),
            },
            is_screen: io::stdout().is_terminal(),
            destination: Destination::Shell,
        }
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        Ok(self.writer.write_all(bytes.as_ref())?)
    }

    /// One line that may hold paths or other text from outside.
    pub fn say(&mut self, line: impl AsRef<str>) -> Result<()> {
        match (&mut self.destination, line.as_ref()) {
            (Destination::Pane(_), "") => {}
            (Destination::Pane(answer), line) => answer.document.section([Block::sentence(line)]),
            (_, line) => self.write(text::escape(line) + "\n")?,
        }
        Ok(())
    }

    /// One line beside the answer, which a pipe does not get.
    pub fn warn(&mut self, line: &str) -> Result<()> {
        let line = format!("xptally: {line}");
        match self.destination {
            Destination::Shell => warn(&(text::escape(&line) + "\n")),
            _ => self.say(line)?,
        }
        Ok(())
    }

    /// Asks whether to go on, and anything but a yes is a no.
    /// Where no answer can be read, it says how to give one, and is a no for now.
    pub fn confirm(&mut self, question: &str) -> Result<bool> {
        match &mut self.destination {
            Destination::Pane(answer) => {
                answer.is_asking = true;
                self.say(question)?;
            }
            Destination::Shell => {
                self.writer.flush()?;
                warn(&format!("{question} [y/N] "));
                let mut answer = String::new();
                if io::stdin().read_line(&mut answer).unwrap_or(0) == 0 {
                    warn("\n");
                }
                return Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"));
            }
            Destination::Slash => self.say(format!("{question} If so, repeat this with --yes."))?,
        }
        Ok(false)
    }

    /// The lines that a screen shows at once, beside the command and the next prompt.
    pub fn height(&self) -> Option<usize> {
        if let Destination::Pane(_) = self.destination {
            return Some(PANE_HEIGHT);
        }
        let size = console::Term::stdout().size_checked();
        let lines = size.map_or(USUAL_SCREEN_HEIGHT, |(height, _)| height.into());
        self.is_screen.then_some(lines.saturating_sub(2))
    }

    pub fn show(&mut self, document: Document) -> Result<()> {
        if let Destination::Pane(answer) = &mut self.destination {
            answer.document.sections.extend(document.sections);
            return Ok(());
        }
        self.write(terminal::render(document, self.style, self.height()))
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        self.write(json::write::pretty(value)?)
    }
}

/// Writes a file that only its owner can read, whatever mode one that was there had.
pub fn write_private(path: &Path, content: &str) -> Result<()> {
    let written = || -> io::Result<()> {
        let mut file = os::open_options()
            .write(true)
            .create(true)
            .truncate(true)
            .open(path)?;
        if file.metadata()?.is_file() {
            os::set_mode(path, 0o600)?;
        }
        file.write_all(content.as_bytes())
    };
    written().with_context(|| format!("cannot write {}", path.display()))
}

/// Hears how much of some work is done. A bar shows on a terminal once the work takes a while, and
/// goes when this is dropped.
pub fn progress_bar(doing: &'static str) -> impl FnMut(u64, u64) {
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("a valid template");
    let bar = ProgressBar::no_length()
        .with_style(style)
        .with_message(doing);
    move |done, all| {
        if bar.elapsed() > PROGRESS_DELAY {
            bar.set_length(all);
            bar.set_position(done);
        }
    }
}

pub fn warn(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
