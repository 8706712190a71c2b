//! How the names that a manifest gives enter the briefing, whatever its format.

use crate::context::brief::entities::{Entities, EntityKind};

/// The commands that a newcomer needs first, in that order.
const USUAL_TASKS: [&str; 7] = ["test", "build", "dev", "start", "run", "lint", "check"];
const MOST_TASKS: usize = 12;

pub struct Manifest<'a> {
    /// None at the project's top.
    pub folder: Option<&'a str>,
    pub entities: &'a mut Entities,
}

impl Manifest<'_> {
    pub fn add(&mut self, kind: EntityKind, name: &str) {
        self.entities.add(kind, &[name]);
    }

    /// Adds the parts, and below the top where they belong.
    pub fn add_placed(&mut self, kind: EntityKind, parts: &[&str]) {
        match self.folder {
            Some(folder) => self.entities.add(kind, &[parts, &["in", folder]].concat()),
            None => self.entities.add(kind, parts),
        }
    }

    pub fn package(&mut self, name: &str) {
        if self.folder.is_none() {
            self.add(EntityKind::Project, name);
            if self.entities.has(EntityKind::Project, name) {
                return;
            }
        }
        self.add_placed(EntityKind::Package, &[name]);
    }

    /// Adds `runner` with each task, the usual ones first. Below the top, only usual ones that the top lacks.
    pub fn tasks(&mut self, runner: &[&str], mut tasks: Vec<&str>) {
        let rank = |task: &str| USUAL_TASKS.iter().position(|usual| *usual == task);
        // Of the others, `format` says more than `format:docs`.
        tasks.sort_by_key(|task| {
            (
                rank(task).unwrap_or(USUAL_TASKS.len()),
                task.matches([':', '-']).count(),
            )
        });
        if self.folder.is_some() {
            tasks.retain(|task| rank(task).is_some());
        }
        for &task in self
            .entities
            .at_most(EntityKind::Command, MOST_TASKS, &tasks)
        {
            let command = [runner, &[task]].concat();
            if !self.entities.has(EntityKind::Command, &command.join(" ")) {
                self.add_placed(EntityKind::Command, &command);
            }
        }
    }

    /// The ports with each `${NAME:-default}` at its default. The variables' names are added.
    pub fn at_defaults(&mut self, ports: &str) -> String {
        let mut pieces = ports.split("${");
        let mut resolved = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (inside, after) = piece.split_once('}').unwrap_or((piece, ""));
            let (name, rest) =
                inside.split_at(inside.find([':', '-', '?', '+']).unwrap_or(inside.len()));
            self.variable(name);
            resolved += rest
                .trim_start_matches(':')
                .strip_prefix('-')
                .unwrap_or_default();
            resolved += after;
        }
        resolved
    }

    /// Adds a variable's name from `NAME` or `NAME=value`.
    pub fn variable(&mut self, assignment: &str) {
        let name = assignment.split('=').next().unwrap_or_default().trim();
        if name
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || character == '_')
        {
            self.add(EntityKind::Variable, name);
        }
    }

    /// Adds the package that a Python requirement names.
    pub fn requirement(&mut self, requirement: &str) {
        let name = requirement
            .trim()
            .split(|character| " <>=!~;[@(#".contains(character))
            .next()
            .unwrap_or_default();
        if name.starts_with(char::is_alphabetic) && !name.contains([':', '/']) {
            self.add(EntityKind::Dependency, name);
        }
    }
}

/// `8080`, `8080/udp` or `8000-8010`, without the protocol.
pub fn port(text: &str) -> Option<&str> {
    let numbers = text.split('/').next()?;
    let is_port = numbers
        .split('-')
        .all(|number| number.parse::<u16>().is_ok());
    is_port.then_some(numbers)
}
