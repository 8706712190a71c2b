//! Joins the script's modules into the one that a page holds, so that building needs no bundler.

/// Each comes after those that it imports. They share one scope in the page, so no two may declare the same name.
const MODULES: [&str; 14] = [
    include_str!("script/dom.js"),
    include_str!("script/days.js"),
    include_str!("script/data.js"),
    include_str!("script/numbers.js"),
    include_str!("script/state.js"),
    include_str!("script/sums.js"),
    include_str!("script/chart.js"),
    include_str!("script/table.js"),
    include_str!("script/controls.js"),
    include_str!("script/totals.js"),
    include_str!("script/timeline.js"),
    include_str!("script/lists.js"),
    include_str!("script/sessions.js"),
    include_str!("script/main.js"),
];

/// Without the modules' imports, each of which takes one line.
pub fn joined() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines());
    Vec::from_iter(lines.filter(|line| !line.starts_with("import "))).join("\n")
}
