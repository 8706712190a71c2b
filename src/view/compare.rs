//! A comparison as text.

use super::number::{exact, one_decimal};
use super::{Paint, table};
use crate::audit::compare::{Comparison, Row, Verdict};
use crate::text::escape;

pub fn render(comparison: &Comparison, paint: Paint) -> String {
    let sign = |row: &Row| if row.difference > 0 { "+" } else { "" };
    let cells = |row: &Row| {
        let percent = row.percent_of_b.map_or("-".into(), |percent| {
            format!("{}{}%", sign(row), one_decimal(percent))
        });
        vec![
            paint.cut_end(&escape(&row.measure), 32),
            exact(row.a),
            exact(row.b),
            format!("{}{}", sign(row), exact(row.difference)),
            percent,
        ]
    };
    let table = table::with_heading(
        paint,
        &["", "A", "B", paint.glyph("A − B", "A - B"), "% of B"],
        comparison.rows.iter().map(cells),
        1,
    );
    let verdict = match comparison.verdict {
        Verdict::ASaves => paint.good("A saves"),
        Verdict::NoSaving => paint.bold("no saving"),
        Verdict::NotComparable => paint.alarm("not comparable"),
    };
    let reasons: String = comparison
        .reasons
        .iter()
        .map(|reason| paint.paragraph(2, &escape(reason)))
        .collect();
    format!(
        "{table}\nVerdict: {verdict}\n{reasons}\n{}",
        paint.paragraph(0, comparison.note)
    )
}
