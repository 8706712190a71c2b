//! Reads a model id as clouds and gateways write it.

const FAMILIES: [&str; 5] = ["opus", "sonnet", "haiku", "fable", "mythos"];
const MAKERS: [&str; 2] = ["claude", "anthropic"];

#[derive(Debug, PartialEq, Eq)]
pub struct ModelId {
    /// The family and the version, as `opus-4-5`. Another maker's id is only put in lower case.
    pub name: String,
    /// The `eu` or `global` of a Bedrock profile.
    pub region: Option<String>,
    version: Vec<u32>,
}

impl ModelId {
    pub fn parse(id: &str) -> Self {
        let id = id.to_ascii_lowercase();
        let region = id
            .split_once(".anthropic.")
            .and_then(|(before, _)| before.rsplit(['/', ':']).next());
        let plain = id.split('[').next().unwrap_or_default();
        let (name, version) =
            claude_model(plain).unwrap_or_else(|| (plain.replace('.', "-"), Vec::new()));
        Self {
            name,
            region: region.map(String::from),
            version,
        }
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
    let (name, _) = claude_model(&model.to_ascii_lowercase())?;
    let (family, version) = name.split_once('-').unwrap_or((&name, ""));
    let version = version.replace('-', ".").replace("preview", "Preview");
    let name = format!("{}{} {version}", family[..1].to_uppercase(), &family[1..]);
    Some(name.trim_end().into())
}

/// The version stands right after the family or right before it. Dates and other words around the
/// two mean nothing.
fn claude_model(id: &str) -> Option<(String, Vec<u32>)> {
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
    if after.first() == Some(&"preview") && leading.is_empty() {
        return Some((format!("{family}-preview"), vec![u32::MAX]));
    }
    let mut version = if leading.is_empty() {
        after.iter().map_while(number).collect()
    } else {
        leading
    };
    if version.last() == Some(&0) {
        version.pop();
    }
    let name = version
        .iter()
        .fold(family.to_owned(), |name, number| format!("{name}-{number}"));
    Some((name, version))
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
