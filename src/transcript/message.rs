//! A record's `message`. Its content is most of a transcript, so its blocks are taken apart in the
//! pass that validates them.

use std::borrow::Cow;

use super::usage::RawUsage;
use crate::model::tool::ToolResult;
use crate::transcript::json::{Json, Parser};

pub enum ToolBlock<'a> {
    Call {
        id: Json<'a>,
        name: Json<'a>,
        input: Json<'a>,
    },
    Result {
        id: Json<'a>,
        content: Json<'a>,
        failed: bool,
    },
}

#[derive(Default)]
pub struct Message<'a> {
    pub id: Json<'a>,
    pub role: Json<'a>,
    pub model: Json<'a>,
    pub content: Json<'a>,
    pub stop_reason: Json<'a>,
    pub usage: RawUsage<'a>,
    pub diagnostics: Json<'a>,
    pub tool_blocks: Vec<ToolBlock<'a>>,
    last_block_text: Json<'a>,
}

impl<'a> Message<'a> {
    /// Consumes any value, in place of what this held.
    pub(super) fn parse(&mut self, parser: &mut Parser<'a>) -> Option<()> {
        *self = Self::default();
        if parser.peek()? != b'{' {
            return parser.value().map(drop);
        }
        parser.object(|key, parser| {
            let field = match key {
                b"content" => return self.parse_content(parser),
                b"usage" => return self.usage.parse(parser),
                b"id" => &mut self.id,
                b"role" => &mut self.role,
                b"model" => &mut self.model,
                b"stop_reason" => &mut self.stop_reason,
                b"diagnostics" => &mut self.diagnostics,
                _ => return parser.value().map(drop),
            };
            parser.value().map(|value| *field = value)
        })
    }

    fn parse_content(&mut self, parser: &mut Parser<'a>) -> Option<()> {
        self.tool_blocks.clear();
        self.last_block_text = Json::default();
        self.content = parser.items(|parser| {
            let [kind, text, id, name, input, call_id, content, is_error] = parser.fields([
                "type",
                "text",
                "id",
                "name",
                "input",
                "tool_use_id",
                "content",
                "is_error",
            ])?;
            if kind.is("tool_use") {
                self.tool_blocks.push(ToolBlock::Call { id, name, input });
            } else if kind.is("tool_result") {
                let failed = is_error.is_true();
                self.tool_blocks.push(ToolBlock::Result {
                    id: call_id,
                    content,
                    failed,
                });
            }
            if text.is_string() && text.raw() != b"\"\"" {
                self.last_block_text = text;
            }
            Some(())
        })?;
        Some(())
    }

    /// The last text of the content, which is a string or a list of blocks.
    pub fn last_text(&self) -> Option<Cow<'a, str>> {
        self.content.text().or_else(|| self.last_block_text.text())
    }
}

/// Measures a result's content. An image is counted as one, and its bytes are no text.
pub fn measure_result(content: Json, failed: bool) -> ToolResult {
    let mut result = ToolResult {
        bytes: content.text_length() as i64,
        images: 0,
        failed,
    };
    for block in content.items() {
        let [kind, text] = block.fields(["type", "text"]);
        result.bytes += text.text_length() as i64;
        result.images += i64::from(kind.is("image"));
    }
    result
}
