//! The folders of `src/` form layers, as `docs/architecture.md` draws them.

use std::fs;

use crate::support::*;

const LAYERS: [&[&str]; 7] = [
    &["model", "os"],
    &["config", "transcript"],
    &["claude", "ledger"],
    &["context", "ingest", "sync"],
    &["analysis"],
    &["view"],
    &["cmd"],
];

fn layer_of(folder: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&folder))
}

#[test]
fn a_folder_imports_only_from_the_layers_before_it() {
    let src = repository("src");
    for entry in walkdir::WalkDir::new(&src).min_depth(2) {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let folder = path.strip_prefix(&src).unwrap().iter().next().unwrap();
        let folder = folder.to_str().unwrap();
        let layer = layer_of(folder).unwrap_or_else(|| panic!("{folder} is in no layer"));
        for rest in fs::read_to_string(&path).unwrap().split("crate::").skip(1) {
            let used = rest.split(|c: char| !c.is_alphabetic()).next().unwrap();
            // Unit tests share the settings of the property tests.
            let is_allowed = [folder, "properties"].contains(&used)
                || layer_of(used).is_some_and(|other| other < layer);
            assert!(is_allowed, "{path:?} imports crate::{used}");
        }
    }
}
