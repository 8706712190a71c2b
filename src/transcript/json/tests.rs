use proptest::prelude::*;
use serde::de::{Deserializer, IgnoredAny, Visitor};

use super::*;
use crate::properties::seeded;

fn soup(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

struct Unescaped;

impl Visitor<'_> for Unescaped {
    type Value = Vec<u8>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }
}

const GRAMMAR: &[&str] = &[
    "{", "}", "[", "]", ",", ":", "\"k\":", "\"s\"", " ", "0", "12", "-", ".", "e", "+", "true",
    "null", "{}", "[]",
];
const GOOD_TEXT: &[&str] = &[
    "a",
    "n",
    "é",
    "0123456789abc",
    "\\\\",
    "\\\\\\\\",
    "\\\"",
    "\\n",
    "\\t",
    "\\/",
    "\\b\\f\\r",
    "\\u00e9",
    "\\ud83d",
    "\\udcb2",
];
const ANY_TEXT: &[&str] = &["", "", "\\", "\"", "\\x", "\\u12", "\t", "\0", "\x7f"];

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn accepts_the_grammar_that_serde_json_accepts(text in soup(GRAMMAR, 9)) {
        prop_assert_eq!(Json::parse(text.as_bytes()).is_some(), serde_json::from_str::<IgnoredAny>(&text).is_ok());
    }

    #[test]
    fn accepts_the_strings_that_serde_json_accepts(a in soup(GOOD_TEXT, 600), b in soup(ANY_TEXT, 2), c in soup(GOOD_TEXT, 30)) {
        let text = format!(r#"["{a}{b}{c}","{a}"]"#);
        let ours = Json::parse(text.as_bytes());
        prop_assert_eq!(ours.is_some(), serde_json::from_str::<IgnoredAny>(&text).is_ok());
        for item in ours.into_iter().flat_map(Json::items) {
            let theirs = serde_json::Deserializer::from_slice(item.raw()).deserialize_bytes(Unescaped);
            prop_assert_eq!(item.bytes().map(Cow::into_owned), theirs.ok());
        }
    }

    #[test]
    fn matches_brackets_at_any_depth(objects in prop::collection::vec(any::<bool>(), 1..300), wrong in any::<prop::sample::Index>()) {
        let open: String = objects.iter().map(|&object| if object { "{\"k\":" } else { "[" }).collect();
        let mut close: Vec<u8> = objects.iter().rev().map(|&object| if object { b'}' } else { b']' }).collect();
        prop_assert!(Json::parse(&[open.as_bytes(), b"1", &close].concat()).is_some());
        close[wrong.index(objects.len())] ^= b'}' ^ b']';
        prop_assert!(Json::parse(&[open.as_bytes(), b"1", &close].concat()).is_none());
    }
}

#[test]
fn reads_fields_leniently() {
    let json = Json::parse(b"{\"a\":1,\"\\u0061\":\"C:\\\\x \xff\",\"b\":[1,\"two\"],\"c\":\"\"}")
        .unwrap();
    assert_eq!(json.field("a").text().unwrap(), "C:\\x \u{fffd}");
    assert_eq!(
        json.field("b")
            .items()
            .map(Json::number)
            .collect::<Vec<_>>(),
        [Some(1.0), None]
    );
    assert!(json.field("c").text().is_none() && json.field("b").field("x").is_null());
}

#[test]
fn walks_with_paths() {
    let mut seen = Vec::new();
    Json::parse(br#"{"a":[{},1,"x"],"b":{"c":[]},"d":"y"}"#)
        .unwrap()
        .walk(|path, node| {
            let steps = path.iter().map(|step| match step {
                PathStep::Key(key) => key.text().unwrap().into_owned(),
                PathStep::Index(index) => index.to_string(),
            });
            seen.push((
                steps.collect::<Vec<_>>().join("."),
                matches!(node, Node::Object),
            ));
        });
    let expected = [
        ("", true),
        ("a.0", true),
        ("a.2", false),
        ("b", true),
        ("d", false),
    ];
    assert_eq!(
        seen,
        expected.map(|(path, object)| (path.to_string(), object))
    );
}
