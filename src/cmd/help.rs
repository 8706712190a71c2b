//! The top of `--help`. `clap` has no headings for verbs, so the list is laid out here.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 5] = [
    (
        "Every day",
        &["card", "report", "session", "limits", "advise", "page"],
    ),
    ("Look closer", &["audit", "compare", "replay", "brief"]),
    (
        "Keep the history",
        &["doctor", "backfill", "sync", "export", "import", "forget"],
    ),
    ("Set up", &["install", "uninstall", "completions"]),
    ("Run by Claude Code", &["statusline", "hook"]),
];

pub fn with_grouped_verbs(command: Command) -> Command {
    let styles = command.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, verbs) in GROUPS {
        let _ = writeln!(template, "\n{heading}{title}:{heading:#}");
        for verb in verbs
            .iter()
            .filter_map(|name| command.find_subcommand(name))
        {
            let (name, about) = (verb.get_name(), verb.get_about().unwrap_or_default());
            let _ = writeln!(template, "  {literal}{name:12}{literal:#} {about}");
        }
    }
    let _ = write!(
        template,
        "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    command.help_template(template)
}
