//! Takes names from the files that describe a project to its tools. No reader here passes on a variable's value,
//! but for the default of a port.

mod compose;
mod lines;
mod names;
mod packages;
mod setup;

use anyhow::Result;

use super::entities::Entities;
use names::Manifest;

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
