//! A small chart of a session's context, reply by reply, with its compactions and cache misses marked.

use std::ops::Range;

use crate::session::{Request, Story};
use crate::view::Paint;
use crate::view::number::{counted, short};

const HEIGHT: usize = 4;
const AXIS: usize = 8;
const WIDEST_REPLY: usize = 3;
const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

/// Nothing for fewer than two replies.
pub fn render(story: &Story, paint: Paint) -> String {
    let requests = &story.context;
    if requests.len() < 2 {
        return String::new();
    }
    let columns = columns(requests.len(), paint.width.saturating_sub(AXIS).max(1));
    let largest = |requests: &[Request]| {
        requests
            .iter()
            .map(|request| request.tokens)
            .max()
            .unwrap_or(0)
    };
    let peak = largest(requests).max(1);
    let heights: Vec<usize> = columns
        .iter()
        .map(|range| {
            (largest(&requests[range.clone()]) as f64 / peak as f64 * (HEIGHT * 8) as f64).ceil()
                as usize
        })
        .collect();

    let replies = counted(requests.len() as i64, "reply");
    let mut text = format!(
        "{} of the main thread, over {replies}\n",
        paint.bold("Context")
    );
    for level in (0..HEIGHT).rev() {
        let cell = |height: &usize| match height.saturating_sub(level * 8).min(8) {
            0 => " ",
            eighths => paint.glyph(EIGHTHS[eighths], if eighths > 4 { "#" } else { "." }),
        };
        let label = match level {
            0 => "0".into(),
            _ if level == HEIGHT - 1 => short(peak),
            _ => String::new(),
        };
        let cells: String = heights.iter().map(cell).collect();
        let axis = paint.dim(format!("{label:>6} {}", paint.glyph("│", "|")));
        text += &format!("{axis}{}\n", paint.accent(cells.trim_end()));
    }
    text + &marks(story, &columns, paint)
}

/// The replies that each column stands for. A few replies get several columns each.
fn columns(replies: usize, room: usize) -> Vec<Range<usize>> {
    let count = if replies > room {
        room
    } else {
        replies * (room / replies).min(WIDEST_REPLY)
    };
    let range = |column: usize| {
        let start = column * replies / count;
        start..((column + 1) * replies / count).max(start + 1)
    };
    (0..count).map(range).collect()
}

/// A line for each kind of mark that there is, and what they mean.
fn marks(story: &Story, columns: &[Range<usize>], paint: Paint) -> String {
    let requests = &story.context;
    let misses = requests
        .iter()
        .enumerate()
        .filter(|(_, request)| request.miss.is_some());
    let misses: Vec<usize> = misses.map(|(place, _)| place).collect();
    // A compaction is marked at the first reply after it.
    let compactions: Vec<usize> = story
        .compactions
        .iter()
        .map(|compaction| requests.partition_point(|request| request.at < compaction.at))
        .collect();
    let (mut text, mut legend) = (String::new(), Vec::new());
    for (places, mark, noun) in [
        (compactions, paint.glyph("▲", "^"), "compaction"),
        (misses, "!", "cache miss"),
    ] {
        if places.is_empty() {
            continue;
        }
        let mut cells = vec![" "; columns.len()];
        for &place in &places {
            let column = columns.partition_point(|range| range.end <= place);
            cells[column.min(columns.len() - 1)] = mark;
        }
        text += &format!("{:AXIS$}{}\n", "", paint.notable(cells.concat().trim_end()));
        legend.push(format!(
            "{} {}",
            paint.notable(mark),
            counted(places.len() as i64, noun)
        ));
    }
    if !legend.is_empty() {
        text += &paint.labelled("", AXIS, legend);
    }
    text
}
