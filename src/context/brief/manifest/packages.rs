//! `Cargo.toml`, `package.json` and `pyproject.toml`.

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::names::Manifest;
use crate::context::brief::entities::EntityKind;
use crate::os::text;

/// The parsers' own messages can quote the file, so only the line is passed on.
fn parse_toml(source: &str) -> Result<Value> {
    toml::from_str(source).map_err(|error| {
        let line = text::line_at(source.as_bytes(), error.span().unwrap_or_default().start);
        anyhow!("line {line} is not valid TOML")
    })
}

fn keys(table: &Value) -> impl Iterator<Item = &str> {
    table
        .as_object()
        .into_iter()
        .flat_map(|table| table.keys())
        .map(String::as_str)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn cargo(source: &str, manifest: &mut Manifest) -> Result<()> {
    let cargo = parse_toml(source)?;
    if !manifest.entities.has(EntityKind::Stack, "Rust") {
        manifest.tasks(&["cargo"], vec!["test", "build"]);
    }
    manifest.add(EntityKind::Stack, "Rust");
    if let Some(name) = cargo["package"]["name"].as_str() {
        manifest.package(name);
    }
    for binary in items(&cargo["bin"]).filter_map(|binary| binary["name"].as_str()) {
        manifest.add(EntityKind::Command, binary);
    }
    for name in keys(&cargo["workspace"]["dependencies"]).chain(keys(&cargo["dependencies"])) {
        manifest.add(EntityKind::Dependency, name);
    }
    Ok(())
}

pub fn npm(source: &str, manifest: &mut Manifest) -> Result<()> {
    let package: Value = serde_json::from_str(source)
        .map_err(|error| anyhow!("line {} is not valid JSON", error.line()))?;
    manifest.add(EntityKind::Stack, "Node.js");
    if package["devDependencies"]["typescript"].is_string() {
        manifest.add(EntityKind::Stack, "TypeScript");
    }
    if let Some(name) = package["name"].as_str() {
        manifest.package(name);
        if package["bin"].is_string() {
            manifest.add(EntityKind::Command, name);
        }
    }
    for binary in keys(&package["bin"]) {
        manifest.add(EntityKind::Command, binary);
    }
    // A package of a workspace names no manager of its own.
    let named = package["packageManager"].as_str().unwrap_or_default();
    let manager = ["pnpm", "yarn", "bun"].into_iter().find(|manager| {
        named.starts_with(manager) || manifest.entities.has(EntityKind::Stack, manager)
    });
    if let Some(manager) = manager {
        manifest.add(EntityKind::Stack, manager);
    }
    manifest.tasks(
        &[manager.unwrap_or("npm"), "run"],
        keys(&package["scripts"]).collect(),
    );
    for name in keys(&package["dependencies"]) {
        manifest.add(EntityKind::Dependency, name);
    }
    Ok(())
}

pub fn pyproject(source: &str, manifest: &mut Manifest) -> Result<()> {
    let pyproject = parse_toml(source)?;
    let (project, tools) = (&pyproject["project"], &pyproject["tool"]);
    let poetry = &tools["poetry"];
    manifest.add(EntityKind::Stack, "Python");
    if let Some(name) = project["name"].as_str().or(poetry["name"].as_str()) {
        manifest.package(name);
    }
    for script in keys(&project["scripts"]).chain(keys(&poetry["scripts"])) {
        manifest.add(EntityKind::Command, script);
    }
    for tool in keys(tools) {
        match tool {
            "pytest" | "mypy" | "ruff" | "tox" => manifest.add_placed(EntityKind::Command, &[tool]),
            "poetry" | "uv" | "pdm" => manifest.add(EntityKind::Stack, tool),
            _ => {}
        }
    }
    let requirements = items(&project["dependencies"]).filter_map(Value::as_str);
    for requirement in
        requirements.chain(keys(&poetry["dependencies"]).filter(|name| *name != "python"))
    {
        manifest.requirement(requirement);
    }
    Ok(())
}
