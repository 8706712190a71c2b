//! A compose file: its services, their ports, and the names of their variables.

use std::collections::HashMap;

use anyhow::{Result, anyhow, ensure};
use yaml_rust2::parser::Parser;
use yaml_rust2::{Event, ScanError, Yaml, YamlLoader};

use super::names::{Manifest, port};
use crate::context::brief::entities::EntityKind;

const DEEPEST: usize = 64;
/// The most that the loaded file may weigh, as a node counts for [`NODE_BYTES`] and its text.
const MOST_BYTES: usize = 8 << 20;
const NODE_BYTES: usize = 64;
const PORTS_SHOWN: usize = 4;

pub fn read(source: &str, manifest: &mut Manifest) -> Result<()> {
    check_size(source)?;
    let documents = YamlLoader::load_from_str(source).map_err(not_yaml)?;
    manifest.add(EntityKind::Stack, "Compose");
    let services = documents
        .iter()
        .flat_map(|document| entries(&document["services"]));
    for (name, service) in services {
        let listed = ["ports", "expose"]
            .into_iter()
            .filter_map(|key| field(service, key).as_vec());
        let ports: Vec<String> = listed
            .flatten()
            .filter_map(|entry| ports(entry, manifest))
            .take(PORTS_SHOWN)
            .collect();
        let parts: Vec<&str> = [name]
            .into_iter()
            .chain(ports.iter().map(String::as_str))
            .collect();
        manifest.entities.add(EntityKind::Service, &parts);

        let environment = field(service, "environment");
        let assignments = environment
            .as_vec()
            .into_iter()
            .flatten()
            .filter_map(Yaml::as_str);
        for variable in assignments.chain(entries(environment).into_iter().map(|(name, _)| name)) {
            manifest.variable(variable);
        }
    }
    Ok(())
}

fn not_yaml(error: ScanError) -> anyhow::Error {
    anyhow!("line {} is not valid YAML", error.marker().line())
}

/// The loader recurses, and copies a node for its anchor and for each alias, so a few lines could exhaust the stack or
/// the memory.
fn check_size(source: &str) -> Result<()> {
    struct Open {
        anchor: usize,
        bytes_before: usize,
    }
    let mut parser = Parser::new_from_str(source);
    let mut open = Vec::new();
    let mut anchored_bytes = HashMap::new();
    let (mut bytes, mut copied) = (0, 0);
    loop {
        match parser.next_token().map_err(not_yaml)?.0 {
            Event::StreamEnd => return Ok(()),
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => open.push(Open {
                anchor,
                bytes_before: bytes,
            }),
            Event::SequenceEnd | Event::MappingEnd => {
                if let Some(node) = open.pop().filter(|node| node.anchor != 0) {
                    anchored_bytes.insert(node.anchor, bytes - node.bytes_before);
                    copied += bytes - node.bytes_before;
                }
            }
            Event::Scalar(text, _, anchor, _) => {
                bytes += text.len();
                anchored_bytes.insert(anchor, text.len());
            }
            Event::Alias(anchor) => bytes += anchored_bytes.get(&anchor).unwrap_or(&0),
            _ => {}
        }
        bytes += NODE_BYTES;
        ensure!(
            open.len() <= DEEPEST,
            "it is nested over {DEEPEST} levels deep"
        );
        ensure!(
            bytes + copied <= MOST_BYTES,
            "its aliases make it too large"
        );
    }
}

/// A mapping's own entries, and then those that it merges in with `<<`.
fn entries(mapping: &Yaml) -> Vec<(&str, &Yaml)> {
    let own = mapping.as_hash().into_iter().flatten();
    let mut all: Vec<(&str, &Yaml)> = own
        .filter_map(|(key, value)| Some((key.as_str()?, value)))
        .filter(|(key, _)| *key != "<<")
        .collect();
    match &mapping["<<"] {
        Yaml::Array(merged) => all.extend(merged.iter().flat_map(entries)),
        merged @ Yaml::Hash(_) => all.extend(entries(merged)),
        _ => {}
    }
    all
}

fn field<'a>(mapping: &'a Yaml, name: &str) -> &'a Yaml {
    let found = entries(mapping).into_iter().find(|(key, _)| *key == name);
    found.map_or(&Yaml::BadValue, |(_, value)| value)
}

/// `host:container`, or one port if they are the same or only one is written out.
fn ports(entry: &Yaml, manifest: &mut Manifest) -> Option<String> {
    let scalar = |value: &Yaml| match value {
        Yaml::Integer(number) => number.to_string(),
        _ => value.as_str().unwrap_or_default().into(),
    };
    let written = match entry {
        Yaml::Hash(_) => format!(
            "{}:{}",
            scalar(&entry["published"]),
            scalar(&entry["target"])
        ),
        _ => scalar(entry),
    };
    let written = manifest.at_defaults(&written);
    let mut ports: Vec<&str> = written.split(':').filter_map(port).collect();
    ports.dedup();
    Some(ports.join(":")).filter(|ports| !ports.is_empty())
}
