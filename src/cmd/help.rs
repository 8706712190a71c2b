//! The top of the help. `-h` shows the everyday verbs, and `help` and `--help` all of them. `clap` has no headings for
//! verbs, so the list is laid out here.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 6] = [
    (
        "Every day",
        &["report", "session", "advise", "limits", "budget", "page"],
    ),
    ("Share", &["card", "sync", "export", "import"]),
    ("Look closer", &["audit", "compare", "replay", "brief"]),
    ("Keep the history", &["doctor", "backfill", "forget"]),
    ("Set up", &["install", "config", "uninstall", "completions"]),
    (
        "Run by Claude Code",
        &["statusline", "hook", "pane", "read"],
    ),
];

pub fn with_grouped_verbs(command: Command, only_everyday: bool) -> Command {
    let styles = command.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, verbs) in &GROUPS[..if only_everyday { 1 } else { GROUPS.len() }] {
        let _ = writeln!(template, "\n{heading}{title}:{heading:#}");
        for verb in verbs
            .iter()
            .filter_map(|name| command.find_subcommand(name))
        {
            let (name, about) = (verb.get_name(), verb.get_about().unwrap_or_default());
            let _ = writeln!(template, "  {literal}{name:12}{literal:#} {about}");
        }
    }
    template += &match only_everyday {
        true => "\n`xptally install` sets it up, and `xptally doctor` checks that it works.\n\
            `xptally help` lists all commands, and `xptally help COMMAND` explains one."
            .into(),
        false => format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}"),
    };
    command.help_template(template)
}
