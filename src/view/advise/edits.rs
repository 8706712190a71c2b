//! What `advise --apply` and `advise --undo` show before they ask.

use serde_json::Value;

use crate::analysis::money::advice::{AdviceItem, Change, FileKind, Setting, with_tilde};
use crate::claude::edit::{Edit, one_line};
use crate::view::document::{Block, Document, Text, Tone};

pub fn to_apply(item: &AdviceItem, setting: &Setting, span: &str) -> Document {
    let mut document = Document::default();
    let figure = item.saved().outcome("");
    let title = Tone::Strong.of(&item.title);
    document.section([
        Block::sentence(title + format!(": {span} it would have {figure}.")),
        Block::sentence(Tone::Quiet.of(format!("Assumes {}.", item.assumes))),
    ]);
    let heading = Block::sentence(format!("In {}:", with_tilde(&setting.file)));
    let lines = setting.edits.iter();
    let lines = lines.flat_map(|edit| difference(edit, &edit.before, &edit.value));
    let reach = (setting.kind == FileKind::Project).then(|| {
        let shared = match setting.file.ends_with("settings.json") {
            true => ", and may be shared with your team",
            false => "",
        };
        Block::sentence(Tone::Notable.of(format!(
            "That file holds only for this project{shared}. `--project` gives its own saving."
        )))
    });
    document.section([heading].into_iter().chain(lines).chain(reach));
    document
}

pub fn applied(id: &str) -> Document {
    let done = "Done. It holds for new sessions, and `xptally advise` will say what came of it.";
    Document::from_iter([Block::sentence(done), Block::Sentence(way_back(id))])
}

pub(super) fn way_back(id: &str) -> Text {
    Text::from("To take it back: ") + Tone::Command.of(format!("xptally advise --undo {id}"))
}

pub fn to_undo(change: &Change) -> Document {
    let heading = Block::sentence(format!("In {}:", with_tilde(change.file())));
    let lines = change.edits.iter();
    let lines = lines.flat_map(|edit| difference(edit, &edit.value, &edit.before));
    let kept = change.overwritten.iter().map(|edit| {
        let key = edit.keys.join(".");
        Block::sentence(format!(
            "You have changed {key} since, so it stays as it is."
        ))
    });
    let by_hand = "This was set by hand, so what stood there before is not known.";
    let by_hand = change.row.by_hand.then(|| Block::sentence(by_hand));
    Document::from_iter(
        [heading]
            .into_iter()
            .chain(lines)
            .chain(kept)
            .chain(by_hand),
    )
}

/// For `uninstall`. Nothing if there are none.
pub fn remaining(changes: &[Change]) -> Document {
    let applied = changes.iter().filter(|change| !change.row.by_hand);
    let lines = applied.flat_map(|change| {
        change.edits.iter().map(|edit| {
            let before = match &edit.before {
                Value::Null => "not there before".into(),
                before => format!("was {}", one_line(before)),
            };
            let (now, file) = (entry(edit, &edit.value), with_tilde(change.file()));
            Block::Paste(format!("{now} in {file} ({before})"))
        })
    });
    let mut lines = lines.peekable();
    let heading = "These settings from `xptally advise --apply` stay as they are:";
    let heading = lines.peek().map(|_| Block::sentence(heading));
    Document::from_iter(heading.into_iter().chain(lines))
}

fn difference(edit: &Edit, old: &Value, new: &Value) -> Vec<Block> {
    let lines = [('-', old), ('+', new)].into_iter();
    let lines = lines.filter(|(_, value)| !value.is_null());
    let line = |(sign, value)| Block::Paste(format!("{sign} {}", entry(edit, value)));
    lines.map(line).collect()
}

fn entry(edit: &Edit, value: &Value) -> String {
    match value {
        Value::Array(item) => format!("{}: [..., {}]", edit.keys.join("."), item[0]),
        _ => format!("{}: {}", edit.keys.join("."), one_line(value)),
    }
}
