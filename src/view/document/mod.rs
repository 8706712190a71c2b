//! What a view returns: headings, sentences, facts, tables and charts, with values and no layout.
//!
//! Text goes in as it is, whoever wrote it. Each renderer escapes it for its own medium.

mod chart;
mod table;
mod text;
mod value;

pub use chart::{Chart, HeatMap, HeatMapDay, Mark, Series, Shade};
pub use table::{Column, Kind, Rest, Row, Table};
pub use text::{Text, Tone};
pub use value::Value;

/// The words of an xptally command, with each option as one word: `--name=value`. A link to the verb that is on
/// screen keeps the options there that it does not give itself.
pub type Link = Vec<String>;

#[derive(Clone, Debug, Default)]
pub struct Document {
    /// The blocks of a section belong together. No section is empty.
    pub sections: Vec<Vec<Block>>,
}

#[derive(Clone, Debug)]
pub enum Block {
    Heading(Text),
    Sentence(Text),
    /// What a word in a table means. It goes if the rows that have the word are left out.
    Gloss {
        word: &'static str,
        meaning: &'static str,
    },
    /// A label, and a few short items that say it.
    Fact {
        label: String,
        items: Vec<Text>,
    },
    /// An entry of a list: a short mark, what it says, and under it lines that are never wrapped and a remark that is.
    Item {
        mark: Text,
        text: Text,
        details: Vec<String>,
        remark: Option<Text>,
    },
    /// How far something has come, from 0 to 1.
    Meter {
        label: Text,
        share: f64,
        note: Text,
    },
    /// A command or a setting, which is never wrapped or cut.
    Paste(String),
    /// Only the pane draws it.
    Button {
        label: String,
        link: Link,
    },
    Table(Table),
    Chart(Chart),
    HeatMap(HeatMap),
}

impl Document {
    /// Adds a section. A block with nothing to show is left out, and so is a section without blocks.
    pub fn section(&mut self, blocks: impl IntoIterator<Item = Block>) {
        let shown = blocks.into_iter().filter(|block| !block.is_empty());
        let section: Vec<Block> = shown.collect();
        if !section.is_empty() {
            self.sections.push(section);
        }
    }

    /// For after a table has lost rows.
    pub fn drop_idle_glosses(&mut self) {
        let is_idle = |block: &Block| {
            let mut rows = self.tables().flat_map(|table| &table.rows);
            matches!(block, Block::Gloss { word, .. } if !rows.any(|row| row.cells.contains(&Value::text(word))))
        };
        let mut kept = Self::default();
        for section in &self.sections {
            kept.section(section.iter().filter(|block| !is_idle(block)).cloned());
        }
        *self = kept;
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let blocks = self.sections.iter().flatten();
        blocks.filter_map(|block| match block {
            Block::Table(table) => Some(table),
            _ => None,
        })
    }
}

/// A document of one section.
impl FromIterator<Block> for Document {
    fn from_iter<I: IntoIterator<Item = Block>>(blocks: I) -> Self {
        let mut document = Self::default();
        document.section(blocks);
        document
    }
}

impl Block {
    pub fn heading(text: impl Into<Text>) -> Self {
        Self::Heading(text.into())
    }

    pub fn sentence(text: impl Into<Text>) -> Self {
        Self::Sentence(text.into())
    }

    pub fn fact(label: &str, items: impl IntoIterator<Item = impl Into<Text>>) -> Self {
        Self::Fact {
            label: label.into(),
            items: items.into_iter().map(Into::into).collect(),
        }
    }

    pub fn button(label: &str, link: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Button {
            label: label.into(),
            link: link.into_iter().map(Into::into).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Fact { items, .. } => items.is_empty(),
            Self::Table(table) => table.rows.is_empty(),
            Self::Chart(chart) => chart.labels.is_empty(),
            _ => false,
        }
    }
}
