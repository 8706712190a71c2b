//! Takes names from the files that describe a project to its tools. No reader here passes on a variable's value,
//! but for the default of a port.

mod compose;
mod lines;
mod packages;
mod setup;

use anyhow::Result;

use super::entities::{Entities, Kind};

#[derive(Clone, Copy)]
pub enum Format {
    Cargo,
    Npm,
    Pyproject,
    SetupScript,
    SetupConfig,
    Requirements,
    Go,
    Compose,
    Dockerfile,
    Make,
    EnvExample,
}

impl Format {
    pub fn of(file_name: &str) -> Option<Self> {
        let (stem, extension) = file_name.rsplit_once('.').unwrap_or((file_name, ""));
        let first_part = file_name.split('.').next().unwrap_or_default();
        Some(match (stem, extension) {
            ("Cargo", "toml") => Self::Cargo,
            ("package", "json") => Self::Npm,
            ("pyproject", "toml") => Self::Pyproject,
            ("setup", "py") => Self::SetupScript,
            ("setup", "cfg") => Self::SetupConfig,
            ("requirements", "txt") => Self::Requirements,
            ("go", "mod") => Self::Go,
            (_, "yml" | "yaml")
                if first_part == "compose" || first_part.starts_with("docker-compose") =>
            {
                Self::Compose
            }
            ("Dockerfile" | "Containerfile", _) | (_, "Dockerfile")
                if !["md", "dockerignore"].contains(&extension) =>
            {
                Self::Dockerfile
            }
            ("Makefile" | "makefile" | "GNUmakefile", "") => Self::Make,
            (".env", "example" | "sample" | "template") => Self::EnvExample,
            _ => return None,
        })
    }

    /// Adds the names in the file at `path` of the project. A broken file adds none.
    pub fn read(self, path: &str, source: &str, entities: &mut Entities) -> Result<()> {
        let folder = path.rsplit_once('/').map(|(folder, _)| folder);
        let manifest = &mut Manifest { folder, entities };
        match self {
            Self::Cargo => packages::cargo(source, manifest)?,
            Self::Npm => packages::npm(source, manifest)?,
            Self::Pyproject => packages::pyproject(source, manifest)?,
            Self::Compose => compose::read(source, manifest)?,
            Self::SetupScript => setup::script(source, manifest),
            Self::SetupConfig => setup::config(source, manifest),
            Self::Requirements => lines::requirements(source, manifest),
            Self::Go => lines::go_module(source, manifest),
            Self::Dockerfile => lines::dockerfile(source, manifest),
            Self::Make => lines::makefile(source, manifest),
            Self::EnvExample => lines::env_example(source, manifest),
        }
        Ok(())
    }
}

/// The commands that a newcomer needs first, in that order.
const USUAL_TASKS: [&str; 7] = ["test", "build", "dev", "start", "run", "lint", "check"];
const MOST_TASKS: usize = 12;

struct Manifest<'a> {
    /// None at the project's top.
    folder: Option<&'a str>,
    entities: &'a mut Entities,
}

impl Manifest<'_> {
    fn add(&mut self, kind: Kind, name: &str) {
        self.entities.add(kind, &[name]);
    }

    /// Adds the parts, and below the top where they belong.
    fn add_placed(&mut self, kind: Kind, parts: &[&str]) {
        match self.folder {
            Some(folder) => self.entities.add(kind, &[parts, &["in", folder]].concat()),
            None => self.entities.add(kind, parts),
        }
    }

    fn package(&mut self, name: &str) {
        if self.folder.is_none() {
            self.add(Kind::Project, name);
            if self.entities.has(Kind::Project, name) {
                return;
            }
        }
        self.add_placed(Kind::Package, &[name]);
    }

    /// Adds `runner` with each task, the usual ones first. Below the top, only usual ones that the top lacks.
    fn tasks(&mut self, runner: &[&str], mut tasks: Vec<&str>) {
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
        for &task in self.entities.at_most(Kind::Command, MOST_TASKS, &tasks) {
            let command = [runner, &[task]].concat();
            if !self.entities.has(Kind::Command, &command.join(" ")) {
                self.add_placed(Kind::Command, &command);
            }
        }
    }

    /// The ports with each `${NAME:-default}` at its default. The variables' names are added.
    fn at_defaults(&mut self, ports: &str) -> String {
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
    fn variable(&mut self, assignment: &str) {
        let name = assignment.split('=').next().unwrap_or_default().trim();
        if name
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || character == '_')
        {
            self.add(Kind::Variable, name);
        }
    }

    /// Adds the package that a Python requirement names.
    fn requirement(&mut self, requirement: &str) {
        let name = requirement
            .trim()
            .split(|character| " <>=!~;[@(#".contains(character))
            .next()
            .unwrap_or_default();
        if name.starts_with(char::is_alphabetic) && !name.contains([':', '/']) {
            self.add(Kind::Dependency, name);
        }
    }
}

/// `8080`, `8080/udp` or `8000-8010`, without the protocol.
fn port(text: &str) -> Option<&str> {
    let numbers = text.split('/').next()?;
    let is_port = numbers
        .split('-')
        .all(|number| number.parse::<u16>().is_ok());
    is_port.then_some(numbers)
}
