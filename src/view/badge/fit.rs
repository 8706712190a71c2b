//! Fits the badge's parts into one line, by leaving out those that matter least.

use console::{measure_text_width, strip_ansi_codes};

use crate::view::Style;

/// Our glyphs that are one cell wide in every terminal.
const NARROW_GLYPHS: [char; 5] = ['⚔', '✦', '▰', '▱', '↻'];

/// The order in which parts give way on a narrow terminal, first to go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Typo,
    Extra,
    Percent,
    Bar,
    Reminders,
    /// The time to the reset of a limit that is less than half used.
    FarReset,
    Session,
    RareTag,
    CatchingUp,
    Model,
    Xp,
    Reset,
    Budget,
    Limit,
    Cost,
    Context,
    HalfUsedLimit,
    Warning,
    Level,
}

impl Priority {
    pub fn of(self, text: String) -> BadgePart {
        BadgePart {
            text,
            short: None,
            weight: self,
        }
    }

    fn is_rank(self) -> bool {
        matches!(self, Self::Level | Self::Bar | Self::Percent | Self::Xp)
    }
}

pub struct BadgePart {
    text: String,
    /// It takes the text's place before a budget, or anything weightier, is left out.
    short: Option<String>,
    weight: Priority,
}

impl BadgePart {
    pub fn or_short(self, short: String) -> Self {
        Self {
            short: Some(short),
            ..self
        }
    }
}

/// `is_east_asian` tells whether the terminal may draw characters of ambiguous width two cells wide.
pub fn line(mut parts: Vec<BadgePart>, style: Style, is_east_asian: bool) -> String {
    let fits = |line: &str| width(line, is_east_asian) <= style.width;
    loop {
        let line = join(&parts, style);
        if fits(&line) {
            return line;
        }
        if parts.iter().all(|part| part.weight >= Priority::Budget)
            && let Some(part) = parts.iter_mut().find(|part| part.short.is_some())
        {
            part.text = part.short.take().unwrap_or_default();
            continue;
        }
        let last_first = (0..parts.len()).rev();
        match last_first.min_by_key(|&index| parts[index].weight) {
            Some(lightest) if parts.len() > 1 => drop(parts.remove(lightest)),
            _ => {
                let widths = (1..=style.width).rev();
                let mut cuts = widths.map(|width| style.cut_end(&line, width));
                return cuts.find(|cut| fits(cut)).unwrap_or_default();
            }
        }
    }
}

/// Level, bar and XP read as one phrase, and so do a limit and its reset.
fn join(parts: &[BadgePart], style: Style) -> String {
    let mut line = String::new();
    let mut previous: Option<Priority> = None;
    for BadgePart { text, weight, .. } in parts {
        match previous.replace(*weight) {
            None => {}
            Some(_) if matches!(weight, Priority::Reset | Priority::FarReset) => line += " ",
            Some(previous) if previous.is_rank() && weight.is_rank() => line += " ",
            Some(_) => line += &style.divider(),
        }
        line += text;
    }
    line
}

/// In an East Asian terminal, any character that is not known to be narrow is taken for wide.
fn width(line: &str, is_east_asian: bool) -> usize {
    let width = measure_text_width(line);
    if !is_east_asian {
        return width;
    }
    let is_ambiguous = |character: &char| {
        !character.is_ascii()
            && !NARROW_GLYPHS.contains(character)
            && measure_text_width(character.encode_utf8(&mut [0; 4])) == 1
    };
    width + strip_ansi_codes(line).chars().filter(is_ambiguous).count()
}
