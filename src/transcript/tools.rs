//! Tool calls and their results.

use std::borrow::Cow;

use super::record::{Kind, Record};
use crate::json::Json;

pub enum ToolBlock<'a> {
    Call {
        id: Cow<'a, str>,
        name: Cow<'a, str>,
        input: Json<'a>,
    },
    Result {
        id: Cow<'a, str>,
        bytes: u64,
    },
}

pub fn blocks<'a>(
    record: &Record<'a>,
    kind: Kind,
) -> impl Iterator<Item = ToolBlock<'a>> + use<'a> {
    record.message.content.items().filter_map(move |block| {
        let [r#type, id, name, input, call_id, content] =
            block.fields(["type", "id", "name", "input", "tool_use_id", "content"]);
        match kind {
            Kind::Assistant if r#type.is("tool_use") => Some(ToolBlock::Call {
                id: id.text()?,
                name: name.text().unwrap_or_default(),
                input,
            }),
            Kind::User if r#type.is("tool_result") => Some(ToolBlock::Result {
                id: call_id.text()?,
                bytes: size(content),
            }),
            _ => None,
        }
    })
}

/// The bytes of a result's text. A block without text, such as an image, counts with its JSON.
fn size(content: Json) -> u64 {
    let of_block = |block: Json| {
        block
            .field("text")
            .bytes()
            .map_or(block.raw().len(), |text| text.len())
    };
    content
        .bytes()
        .map_or_else(|| content.items().map(of_block).sum(), |text| text.len()) as u64
}

/// The id of the subagent whose work this record reports.
pub fn subagent_id<'a>(record: &Record<'a>) -> Option<Cow<'a, str>> {
    record.tool_use_result.field("agentId").text()
}
