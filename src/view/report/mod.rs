//! A report as text: a table of rows if there are any, then the totals.

use console::measure_text_width;

use super::messages::{COUNTER_LABELS, counters};
use super::number::{cost, counted, exact, one_decimal, percent, short, usd};
use super::{Paint, table};
use crate::model::totals::{TagCounts, Tokens};
use crate::report::{By, Measure, Report, Row};
use crate::text::escape;

const INDENT: usize = 13;
const SHORTEST_BAR: usize = 8;
const LONGEST_BAR: usize = 24;
const TAGS_LISTED: usize = 8;

type Number = fn(i64) -> String;

struct Column {
    title: &'static str,
    cell: fn(&Measure, Number) -> String,
    /// On a narrow terminal the highest goes first.
    spare: u8,
}

const USAGE_COLUMNS: [Column; 8] = [
    Column {
        title: "replies",
        cell: |row, number| number(row.totals.replies),
        spare: 2,
    },
    Column {
        title: COUNTER_LABELS[0],
        cell: |row, number| number(row.totals.tokens.input),
        spare: 6,
    },
    Column {
        title: COUNTER_LABELS[1],
        cell: |row, number| number(row.totals.tokens.output),
        spare: 3,
    },
    Column {
        title: COUNTER_LABELS[2],
        cell: |row, number| number(row.totals.tokens.cache_write),
        spare: 5,
    },
    Column {
        title: COUNTER_LABELS[3],
        cell: |row, number| number(row.totals.tokens.cache_read),
        spare: 4,
    },
    Column {
        title: "reminders",
        cell: |row, number| number(row.totals.reminder_count()),
        spare: 7,
    },
    Column {
        title: "cost",
        cell: |row, _| cost(&row.extras),
        spare: 1,
    },
    Column {
        title: "XP",
        cell: |row, number| number(row.totals.xp()),
        spare: 0,
    },
];

const TAG_COLUMNS: [Column; 2] = [
    Column {
        title: "mentions",
        cell: |row, number| number(row.totals.mention_count()),
        spare: 1,
    },
    Column {
        title: "reminders",
        cell: |row, number| number(row.totals.reminder_count()),
        spare: 0,
    },
];

pub fn render(report: &Report, paint: Paint) -> String {
    match report.by.filter(|_| !report.rows.is_empty()) {
        Some(by) => format!(
            "{}\n{}",
            Rows { report, by, paint }.render(),
            totals(report, paint)
        ),
        None => totals(report, paint),
    }
}

fn totals(report: &Report, paint: Paint) -> String {
    let (totals, extras, level) = (&report.totals, &report.extras, report.level);
    let line = |label: &str, items: Vec<String>| {
        if items.is_empty() {
            String::new()
        } else {
            paint.labelled(label, INDENT, items)
        }
    };
    let rank = format!("Lv {} {}", level.level, level.title());
    let mut replies = vec![
        exact(totals.replies),
        format!("{} unfinished", exact(extras.unfinished_replies)),
    ];
    replies.extend(
        (extras.web_searches > 0).then(|| format!("web searches {}", exact(extras.web_searches))),
    );
    let subagents = vec![
        format!("{} of XP", percent(extras.subagent_xp, totals.xp())),
        counted(extras.subagent_replies, "reply"),
    ];
    let mut price: Vec<String> = extras
        .cost_usd
        .iter()
        .map(|_| {
            format!(
                "{} at the list prices of {}",
                cost(extras),
                report.prices_as_of
            )
        })
        .collect();
    price.extend(
        extras
            .unpriced_models
            .iter()
            .map(|model| format!("{} is unpriced", escape(model))),
    );
    let mut unlogged: Vec<String> = counters(report.unlogged, exact)
        .filter(|_| report.unlogged != Tokens::default())
        .collect();
    unlogged.extend(
        (report.unlogged_cost_usd > 0.0).then(|| format!("{} more", usd(report.unlogged_cost_usd))),
    );
    let gaps = (report.bad_lines > 0).then(|| {
        format!(
            "{}; `xptally doctor` lists them",
            counted(report.bad_lines, "bad line")
        )
    });
    [
        line("XP", vec![paint.bold(exact(totals.xp()))]),
        line("Tokens", counters(totals.tokens, exact).collect()),
        line(
            "Cache hits",
            report
                .cache_hit_rate
                .iter()
                .map(|rate| one_decimal(rate * 100.0) + "%")
                .collect(),
        ),
        line("Replies", replies),
        line("Subagents", subagents),
        line("Cost", price),
        line("Unlogged", unlogged),
        line("Reminders", tag_counts(&totals.reminders, paint)),
        line("Mentions", tag_counts(&totals.mentions, paint)),
        line(
            "Lifetime",
            vec![
                rank,
                format!("{} XP", exact(level.xp)),
                format!("next level at {}", exact(level.next_at)),
            ],
        ),
        line("Gaps", gaps.into_iter().collect()),
    ]
    .concat()
}

pub(super) fn tag_counts(counts: &TagCounts, paint: Paint) -> Vec<String> {
    let mut sorted: Vec<_> = counts.iter().collect();
    sorted.sort_by_key(|(_, count)| -**count);
    let mut items: Vec<String> = sorted
        .iter()
        .take(TAGS_LISTED)
        .map(|(name, count)| format!("{} {}", paint.cut_end(&escape(name), 40), exact(**count)))
        .collect();
    match counts.len() {
        0 => items.push("none".into()),
        1..=TAGS_LISTED => {}
        all => items.push(format!("{} more", all - TAGS_LISTED)),
    }
    items
}

struct Rows<'a> {
    report: &'a Report,
    by: By,
    paint: Paint,
}

impl Rows<'_> {
    fn render(&self) -> String {
        let (paint, by_tag) = (self.paint, self.by == By::Reminder);
        let whole = Row {
            key: "total".into(),
            project: None,
            measure: Measure {
                totals: self.report.totals.clone(),
                extras: self.report.extras.clone(),
            },
        };
        let (mut columns, number) =
            self.fit(&whole, if by_tag { &TAG_COLUMNS } else { &USAGE_COLUMNS });
        columns.retain(|column| self.by != By::Model || column.title != "reminders");
        // The row that holds what has no key of this kind would show nothing in these columns.
        let shows = |row: &&Row| match self.by {
            By::Model => row.measure.totals.replies > 0,
            By::Reminder => row.measure.totals.replies == 0,
            _ => true,
        };
        let rows: Vec<&Row> = self.report.rows.iter().filter(shows).collect();
        let lines = self.lines(rows.iter().copied().chain([&whole]), &columns, number);
        let size = |row: &Row| {
            if by_tag {
                row.measure.totals.reminder_count()
            } else {
                row.measure.totals.xp()
            }
        };
        let largest = rows.iter().map(|row| size(row)).max().unwrap_or(0);
        let room = paint
            .width
            .saturating_sub(measure_text_width(&lines[0]) + 2)
            .min(LONGEST_BAR);
        let mut text = paint.dim(&lines[0]) + "\n";
        for (line, row) in lines[1..].iter().zip(&rows) {
            let bar = paint.bar(size(row), largest, room);
            text.extend([
                line.as_str(),
                if bar.is_empty() { "" } else { "  " },
                &bar,
                "\n",
            ]);
        }
        text + &paint.bold(&lines[lines.len() - 1]) + "\n"
    }

    /// Exact numbers if they fit, else short ones, else fewer columns. The total has the widest numbers, near enough.
    fn fit(&self, whole: &Row, all: &'static [Column]) -> (Vec<&'static Column>, Number) {
        let widest = self
            .report
            .rows
            .iter()
            .max_by_key(|row| table::width(&self.label(row)));
        let mut columns: Vec<&Column> = all.iter().collect();
        let fits = |columns: &[&Column], number: Number| {
            let lines = self.lines(widest.into_iter().chain([whole]), columns, number);
            measure_text_width(&lines[0]) + 2 + SHORTEST_BAR <= self.paint.width
        };
        if fits(&columns, exact) {
            return (columns, exact);
        }
        for spare in (1..=all.len() as u8).rev() {
            if !fits(&columns, short) {
                columns.retain(|column| column.spare < spare);
            }
        }
        (columns, short)
    }

    fn lines<'r>(
        &self,
        rows: impl Iterator<Item = &'r Row>,
        columns: &[&Column],
        number: Number,
    ) -> Vec<String> {
        let heading = [self.by.to_string()]
            .into_iter()
            .chain(columns.iter().map(|column| column.title.into()))
            .collect();
        let cells = |row: &Row| {
            [self.label(row)]
                .into_iter()
                .chain(
                    columns
                        .iter()
                        .map(|column| (column.cell)(&row.measure, number)),
                )
                .collect()
        };
        table::lines([heading].into_iter().chain(rows.map(cells)), 1)
    }

    fn label(&self, row: &Row) -> String {
        let (key, width) = (escape(&row.key), (self.paint.width / 2).clamp(10, 60));
        if self.by != By::Session {
            return self.paint.cut_start(&key, width);
        }
        // `--session` takes the start of an id.
        let id = key
            .split_once('-')
            .map(|(start, _)| start)
            .filter(|start| start.len() == 8)
            .unwrap_or(&key);
        let folder = row
            .project
            .as_ref()
            .and_then(|path| path.rsplit(['/', '\\']).next())
            .map(|folder| format!("  {}", escape(folder)));
        self.paint
            .cut_end(&format!("{id}{}", folder.unwrap_or_default()), width)
    }
}
