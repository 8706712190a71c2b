//! A session's context by source: a chart of it reply by reply, and what each source took and cost.

use crate::analysis::money::{BySource, Source};
use crate::analysis::session::{MainThread, SessionReport};
use crate::model::calendar::Calendar;
use crate::view::document::{Block, Chart, Column, Mark, Series, Table, Text, Tone, Value};
use crate::view::number::counted;

const NEED_A_GLOSS: [Source; 3] = [Source::StartUp, Source::EarlierOutput, Source::Unexplained];

/// Nothing for fewer than two replies.
pub fn chart(main: &MainThread, calendar: &Calendar) -> Vec<Block> {
    let requests = &main.context;
    if requests.len() < 2 {
        return Vec::new();
    }
    let label = |at: jiff::Timestamp| {
        calendar
            .local_time(at.as_millisecond())
            .strftime("%m-%d %H:%M")
    };
    let series = Source::ALL.iter().map(|&source| Series {
        name: source.name().into(),
        values: requests
            .iter()
            .map(|request| request.sources[source])
            .collect(),
    });
    // A compaction is marked at the first reply after it.
    let compactions = main.compactions.iter().map(|compaction| {
        let after = requests.partition_point(|request| request.at < compaction.at);
        after.min(requests.len() - 1)
    });
    let misses = (0..requests.len()).filter(|&place| requests[place].miss.is_some());
    let chart = Chart {
        labels: requests
            .iter()
            .map(|request| label(request.at).to_string())
            .collect(),
        series: series
            .filter(|one| one.values.iter().any(|&tokens| tokens > 0.0))
            .collect(),
        marks: vec![
            Mark {
                noun: "compaction",
                symbol: '▲',
                columns: compactions.collect(),
            },
            Mark {
                noun: "cache miss",
                symbol: '!',
                columns: misses.collect(),
            },
        ],
    };
    let replies = counted(requests.len() as i64, "reply");
    let title: Text = Tone::Strong.of("Context") + format!(" of the main thread, over {replies}");
    vec![Block::Sentence(title), Block::Chart(chart)]
}

/// The tokens are those of the main thread's largest context, and the cost is the whole session's.
pub fn sources(report: &SessionReport) -> Vec<Block> {
    let (cost, total) = (report.sources, report.sources.total());
    let held: BySource = report
        .main
        .largest()
        .map(|request| request.sources)
        .unwrap_or_default();
    let mut sources: Vec<Source> = Source::ALL.into();
    sources.retain(|&source| cost[source] >= 0.005 || held[source] >= 1000.0);
    sources.sort_by(|&a, &b| {
        cost[b]
            .total_cmp(&cost[a])
            .then(held[b].total_cmp(&held[a]))
    });
    let row = |source: Source| {
        let tokens = (held[source] > 0.0).then(|| Value::Rounded(held[source] as i64));
        let mut cells = vec![Value::text(source.name()), tokens.unwrap_or_default()];
        if total > 0.0 {
            cells.extend([Value::Usd(cost[source]), Value::Share(cost[source] / total)]);
        }
        cells
    };
    let mut columns = vec![
        Column::text("source"),
        Column::number("≈ tokens at the peak"),
    ];
    if total > 0.0 {
        columns.extend([Column::number("cost"), Column::number("share").spare(1)]);
    }
    let bar = if total > 0.0 { 2 } else { 1 };
    let table = Table::new(columns, sources.iter().copied().map(row));
    sources.retain(|source| NEED_A_GLOSS.contains(source));
    let glosses = sources.into_iter().map(|source| Block::Gloss {
        word: source.name(),
        meaning: source.meaning(),
    });
    let table = Block::Table(table.titled("By source").with_bar(bar));
    [table].into_iter().chain(glosses).collect()
}
