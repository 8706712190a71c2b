//! The formats whose grammar is a statement a line: `go.mod`, Dockerfile, Makefile, `.env.example`, and Python's
//! `requirements.txt`.

use super::names::{Manifest, port};
use crate::context::brief::entities::EntityKind;
use crate::context::guard::shape::is_among;

/// Words that begin a line of a Makefile that is no rule, though it may have a colon.
const MAKE_DIRECTIVES: &str =
    "-include else export ifdef ifeq ifndef ifneq include sinclude unexport vpath";

/// The lines without comments, and with those that end in a backslash joined to the next.
fn statements(source: &str) -> Vec<String> {
    let mut statements = Vec::new();
    let mut statement = String::new();
    for line in source
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
    {
        match line.trim_end().strip_suffix('\\') {
            Some(start) => statement.push_str(start),
            None => statements.push(std::mem::take(&mut statement) + line),
        }
    }
    statements
}

pub fn requirements(source: &str, manifest: &mut Manifest) {
    manifest.add(EntityKind::Stack, "Python");
    for statement in statements(source) {
        manifest.requirement(&statement);
    }
}

pub fn go_module(source: &str, manifest: &mut Manifest) {
    let mut in_requirements = false;
    for line in source.lines().filter(|line| !line.contains("// indirect")) {
        let code = line.split("//").next().unwrap_or_default();
        let code = code.replace('(', " (");
        let words: Vec<&str> = code
            .split_whitespace()
            .map(|word| word.trim_matches('"'))
            .collect();
        match words[..] {
            ["module", path] => {
                manifest.package(path);
                manifest.add(EntityKind::Stack, "Go");
                manifest.add_placed(EntityKind::Command, &["go", "test", "./..."]);
            }
            ["require", "("] => in_requirements = true,
            [")"] => in_requirements = false,
            ["require", path, _] => manifest.add(EntityKind::Dependency, without_host(path)),
            [path, _] if in_requirements => {
                manifest.add(EntityKind::Dependency, without_host(path))
            }
            _ => {}
        }
    }
}

fn without_host(module: &str) -> &str {
    module.split_once('/').map_or(module, |(_, path)| path)
}

pub fn dockerfile(source: &str, manifest: &mut Manifest) {
    manifest.add(EntityKind::Stack, "Docker");
    let statements = statements(source);
    let mut statements = statements.iter();
    while let Some(statement) = statements.next() {
        let words = shlex::split(statement).unwrap_or_default();
        // The lines of a heredoc are a script or a file, and no instructions.
        let ends = words
            .iter()
            .filter_map(|word| Some(word.split_once("<<")?.1.trim_start_matches('-')));
        for end in ends.filter(|end| end.starts_with(char::is_alphabetic) && !end.contains(' ')) {
            statements.find(|line| line.trim() == end);
        }
        let Some((instruction, arguments)) = words.split_first() else {
            continue;
        };
        match (instruction.to_ascii_uppercase().as_str(), arguments) {
            ("EXPOSE", _) => {
                for argument in arguments {
                    if let Some(port) = port(&manifest.at_defaults(argument)) {
                        manifest.add_placed(EntityKind::Service, &["container", port]);
                    }
                }
            }
            // In the older form, all that follows the name is its value.
            ("ENV", [name, ..]) if !name.contains('=') => manifest.variable(name),
            ("ENV", _) => {
                for assignment in arguments.iter().filter(|argument| argument.contains('=')) {
                    manifest.variable(assignment);
                }
            }
            _ => {}
        }
    }
}

pub fn makefile(source: &str, manifest: &mut Manifest) {
    let statements = statements(source);
    let mut targets = Vec::new();
    let mut in_definition = false;
    for statement in &statements {
        let statement = statement.split('#').next().unwrap_or_default();
        match statement.split_whitespace().collect::<Vec<_>>()[..] {
            ["define", ..] | ["export" | "override", "define", ..] => in_definition = true,
            ["endef", ..] => in_definition = false,
            [first, ..] if is_among(MAKE_DIRECTIVES, first) => continue,
            _ => {}
        }
        let Some((names, rest)) = statement.split_once(':') else {
            continue;
        };
        let is_assignment = names.contains('=') || rest.trim_start_matches(':').starts_with('=');
        let is_recipe = statement.starts_with(char::is_whitespace);
        if !in_definition && !is_assignment && !is_recipe && !names.contains('$') {
            // The others are files, patterns, or special targets such as `.PHONY`.
            targets.extend(
                names
                    .split_whitespace()
                    .filter(|name| !name.contains(['.', '/', '%'])),
            );
        }
    }
    manifest.tasks(&["make"], targets);
}

pub fn env_example(source: &str, manifest: &mut Manifest) {
    // The quotation mark that will end a value of several lines.
    let mut open_quote = None;
    for line in source.lines() {
        if let Some(quote) = open_quote {
            open_quote = open_quote.filter(|_| !line.contains(quote));
            continue;
        }
        let is_comment = line.trim_start().starts_with('#');
        let assignment = line.trim_start_matches(['#', ' ', '\t']);
        let assignment = assignment.strip_prefix("export ").unwrap_or(assignment);
        let Some((name, value)) = assignment.split_once('=') else {
            continue;
        };
        // A variable that is commented out is an optional one. Mixed case is a line of base64 before its padding.
        let is_snake_case =
            !is_comment && (name.contains("__") || !name.contains(char::is_uppercase));
        if (is_snake_case || !name.contains(char::is_lowercase)) && !value.starts_with('=') {
            manifest.variable(name);
        }
        let first = value.trim_start().chars().next();
        open_quote = first.filter(|&mark| {
            !is_comment && "\"'".contains(mark) && value.matches(mark).count() == 1
        });
    }
}
