//! The formats whose grammar is a statement a line: `go.mod`, Dockerfile, Makefile, `.env.example`, and Python's
//! `requirements.txt`.

use super::{Kind, Manifest, port};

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
    manifest.add(Kind::Stack, "Python");
    for statement in statements(source) {
        manifest.requirement(&statement);
    }
}

pub fn go_module(source: &str, manifest: &mut Manifest) {
    let mut in_requirements = false;
    for line in source.lines().filter(|line| !line.contains("// indirect")) {
        let code = line.split("//").next().unwrap_or_default();
        let words: Vec<&str> = code
            .split_whitespace()
            .map(|word| word.trim_matches('"'))
            .collect();
        match words[..] {
            ["module", path] => {
                manifest.package(path);
                manifest.add(Kind::Stack, "Go");
                manifest.add_placed(Kind::Command, &["go", "test", "./..."]);
            }
            ["require", "("] => in_requirements = true,
            [")"] => in_requirements = false,
            ["require", path, _] => manifest.add(Kind::Dependency, without_host(path)),
            [path, _] if in_requirements => manifest.add(Kind::Dependency, without_host(path)),
            _ => {}
        }
    }
}

fn without_host(module: &str) -> &str {
    module.split_once('/').map_or(module, |(_, path)| path)
}

pub fn dockerfile(source: &str, manifest: &mut Manifest) {
    manifest.add(Kind::Stack, "Docker");
    for statement in statements(source) {
        let words = shlex::split(&statement).unwrap_or_default();
        let Some((instruction, arguments)) = words.split_first() else {
            continue;
        };
        match (instruction.to_ascii_uppercase().as_str(), arguments) {
            ("EXPOSE", _) => {
                for argument in arguments {
                    if let Some(port) = port(&manifest.at_defaults(argument)) {
                        manifest.add_placed(Kind::Service, &["container", port]);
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
        match statement.split_whitespace().next() {
            Some("define") => in_definition = true,
            Some("endef") => in_definition = false,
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
        // A variable that is commented out is an optional one.
        if !is_comment || !name.contains(char::is_lowercase) {
            manifest.variable(name);
        }
        let first = value.trim_start().chars().next();
        open_quote = first.filter(|&mark| {
            !is_comment && "\"'".contains(mark) && value.matches(mark).count() == 1
        });
    }
}
