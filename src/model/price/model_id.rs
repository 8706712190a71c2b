//! Reads a model id as clouds and gateways write it.

use crate::model::reply::without_account;

const FAMILIES: [&str; 5] = ["opus", "sonnet", "haiku", "fable", "mythos"];
const MAKERS: [&str; 2] = ["claude", "anthropic"];
/// The version of a preview, which is later than any number.
const PREVIEW: [u32; 1] = [u32::MAX];

#[derive(Debug, PartialEq, Eq)]
pub struct ModelId {
    /// The family and the version, as `opus-4-5`. Another maker's id is put in lower case and loses its date.
    pub name: String,
    /// None for another maker's model.
    pub family: Option<&'static str>,
    pub version: Vec<u32>,
    /// The `eu` or `global` of a Bedrock profile.
    pub region: Option<String>,
    /// It has a gateway's `-fast`.
    pub is_fast: bool,
}

impl ModelId {
    pub fn parse(id: &str) -> Self {
        let id = without_account(id).to_ascii_lowercase();
        let region = id
            .split_once(".anthropic.")
            .and_then(|(before, _)| before.rsplit(['/', ':']).next());
        let plain = id.split('[').next().unwrap_or_default();
        let model = claude_model(plain).unwrap_or_else(|| Self {
            name: without_date(plain).replace('.', "-"),
            family: None,
            version: Vec::new(),
            region: None,
            is_fast: false,
        });
        Self {
            region: region.map(String::from),
            ..model
        }
    }

    pub fn is_preview(&self) -> bool {
        self.version == PREVIEW
    }

    /// Whether `other` is this model, perhaps behind a gateway's prefix such as `openai/`.
    pub fn names(&self, other: &Self) -> bool {
        let prefix = other.name.strip_suffix(&self.name);
        prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('/'))
    }

    /// Whether a price under this id is also one for `other`.
    pub fn covers(&self, other: &Self) -> bool {
        self.names(other)
            && (self.region.is_none() || self.region == other.region)
            && (!self.is_fast || other.is_fast)
    }

    /// From the 4-5 models on, a Bedrock profile that is tied to a region costs more.
    pub fn has_regional_price(&self) -> bool {
        self.region
            .as_ref()
            .is_some_and(|region| region != "global")
            && self.version[..] >= [4, 5][..]
    }
}

/// `Opus 4.6`, which tells nothing of whose id it was. None for another maker's model.
pub fn shown_name(model: &str) -> Option<String> {
    let name = claude_model(&model.to_ascii_lowercase())?.name;
    let (family, version) = name.split_once('-').unwrap_or((&name, ""));
    let version = version.replace('-', ".").replace("preview", "Preview");
    let name = format!("{}{} {version}", family[..1].to_uppercase(), &family[1..]);
    Some(name.trim_end().into())
}

/// Without a last `-20260616`, `@20260616` or `-2026-06-16`.
fn without_date(id: &str) -> &str {
    let undated = ["20260616", "2026-06-16"].into_iter().find_map(|form| {
        let (before, date) = id.split_at_checked(id.len().checked_sub(form.len())?)?;
        date.parse::<jiff::civil::Date>().ok()?;
        before.strip_suffix(['-', '@'])
    });
    undated.unwrap_or(id)
}

/// The version stands right after the family or right before it. Dates and other words around the
/// two mean nothing.
fn claude_model(id: &str) -> Option<ModelId> {
    let words: Vec<&str> = id.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let at = words.iter().position(|word| FAMILIES.contains(word))?;
    let (before, family, after) = (&words[..at], words[at], &words[at + 1..]);
    let number = |word: &&str| word.parse::<u32>().ok().filter(|_| word.len() <= 2);
    let mut leading: Vec<u32> = before.iter().rev().map_while(number).collect();
    leading.reverse();
    let maker = before[..at - leading.len()].last();
    // A model that was only trained on this one's answers says so.
    if maker.is_some_and(|word| !MAKERS.contains(word)) || id.contains("distill") {
        return None;
    }
    let mut version = match after.first() {
        _ if !leading.is_empty() => leading,
        Some(&"preview") => PREVIEW.into(),
        _ => after.iter().map_while(number).collect(),
    };
    if version.last() == Some(&0) {
        version.pop();
    }
    let name = match version == PREVIEW {
        true => format!("{family}-preview"),
        false => version
            .iter()
            .fold(family.to_owned(), |name, number| format!("{name}-{number}")),
    };
    Some(ModelId {
        name,
        family: FAMILIES.into_iter().find(|&known| known == family),
        version,
        region: None,
        is_fast: after.contains(&"fast"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_lose_their_decoration_and_nothing_else() {
        for (id, name) in [
            ("claude-sonnet-4-5-20250929[1m]", "sonnet-4-5"),
            ("us.anthropic.claude-sonnet-4-20250514-v1:0", "sonnet-4"),
            ("global.anthropic.claude-opus-4-6-v1", "opus-4-6"),
            ("claude-opus-4-1@20250805", "opus-4-1"),
            ("anthropic/claude-haiku-4.5", "haiku-4-5"),
            ("claude-3-5-haiku-latest", "haiku-3-5"),
            ("anthropic/claude-4.6-opus-20260205", "opus-4-6"),
            ("gemini-claude-opus-4-5-thinking", "opus-4-5"),
            ("Claude Sonnet 4.6 (Thinking)", "sonnet-4-6"),
            ("claude-mythos-preview", "mythos-preview"),
            ("claude-opus-4-0", "opus-4"),
            ("claude-opus-4-9", "opus-4-9"),
            ("other-opus-4", "other-opus-4"),
            ("other-chat-v3", "other-chat-v3"),
            ("other/chat-5.2-20260616", "other/chat-5-2"),
            ("other-chat-2026-06-16", "other-chat"),
            ("other-chat-12345678", "other-chat-12345678"),
        ] {
            assert_eq!(ModelId::parse(id).name, name);
        }
    }

    #[test]
    fn people_read_a_family_and_a_version() {
        let ids = [
            "claude-opus-4-6[1m]",
            "claude-3-5-haiku-latest",
            "claude-mythos-preview",
            "opus",
            "local-llama",
        ];
        assert_eq!(
            ids.map(|id| shown_name(id).unwrap_or_default()),
            ["Opus 4.6", "Haiku 3.5", "Mythos Preview", "Opus", ""]
        );
    }

    #[test]
    fn only_later_models_in_a_region_cost_more() {
        let ids = [
            "eu.anthropic.claude-haiku-4-5-20251001-v1:0",
            "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us-gov.anthropic.claude-opus-5",
            "global.anthropic.claude-opus-4-6-v1",
            "us.anthropic.claude-sonnet-4-20250514-v1:0",
            "anthropic.claude-opus-4-6-v1",
        ];
        assert_eq!(
            ids.map(|id| ModelId::parse(id).has_regional_price()),
            [true, true, false, false, false]
        );
    }
}
