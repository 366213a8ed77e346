use alcove_contract::{HostPattern, Locale, PluginId, SafePath, text};
use proptest::{prelude::*, test_runner::RngSeed};
use serde::de::DeserializeOwned;
use serde_json::json;

/// Reading from JSON must be as strict as parsing, or a receipt could smuggle a name in.
fn check<T: std::str::FromStr + DeserializeOwned>(valid: &[&str], invalid: &[&str]) {
    for (texts, expected) in [(valid, true), (invalid, false)] {
        for text in texts {
            assert_eq!(text.parse::<T>().is_ok(), expected, "{text:?}");
            assert_eq!(serde_json::from_value::<T>(json!(text)).is_ok(), expected, "{text:?}");
        }
    }
}

#[test]
fn plugin_ids() {
    check::<PluginId>(
        &["a", "163-mail", &"a".repeat(32)],
        &["", "-a", "A", "a_b", "..", "a\n", &"a".repeat(33)],
    );
    for (id, reserved) in
        [("cindy-art", true), ("filo-a", true), ("xd-a", true), ("cindy", false), ("my-xd-a", false)]
    {
        assert_eq!(id.parse::<PluginId>().unwrap().is_reserved(), reserved, "{id}");
    }
}

#[test]
fn safe_paths() {
    check::<SafePath>(
        &["a", "_a/B-1.min.js", &"a".repeat(64), &format!("{}aa", "a/".repeat(127))],
        &[
            "",
            "/a",
            "a/",
            "a//b",
            "../a",
            "a/../b",
            ".a",
            "a\\b",
            "C:a",
            "a b",
            "é",
            &"a".repeat(65),
            &format!("{}a", "a/".repeat(128)),
        ],
    );
}

#[test]
fn host_patterns() {
    check::<HostPattern>(
        &["a.com", "*.a.com", "1.a-b.com"],
        &[
            "localhost",
            "*.com",
            "*",
            "a.*.com",
            "1.2.3.4",
            "a.com:1",
            "a.com.",
            "A.com",
            "a-.com",
            "https://a.com",
        ],
    );
    let pattern = |text: &str| text.parse::<HostPattern>().unwrap();
    for (text, host, matches) in [
        ("a.com", "A.com", true),
        ("a.com", "b.a.com", false),
        ("*.a.com", "c.b.a.com", true),
        ("*.a.com", "a.com", false),
        ("*.a.com", ".a.com", false),
        ("*.a.com", "*.a.com", false),
        ("*.a.com", "nota.com", false),
        ("*.a.com", "b.a.com.other.com", false),
    ] {
        assert_eq!(pattern(text).matches(host), matches, "{text} {host}");
    }
    for (inner, outer, within) in [
        ("b.a.com", "*.a.com", true),
        ("*.b.a.com", "*.a.com", true),
        ("*.a.com", "*.a.com", true),
        ("a.com", "*.a.com", false),
        ("*.a.com", "a.com", false),
        ("*.a.com", "*.b.a.com", false),
    ] {
        assert_eq!(pattern(inner).within(&pattern(outer)), within, "{inner} {outer}");
    }
}

#[test]
fn locales() {
    for (tag, expected) in [
        ("zh_CN.UTF-8", "zh-CN"),
        ("zh-Hans", "zh-CN"),
        ("JA", "ja"),
        ("ko_KR", "ko"),
        ("kok", "en"),
        ("", "en"),
    ] {
        let locale = Locale::from_tag(tag);
        assert_eq!((locale.as_str(), json!(locale)), (expected, json!(expected)));
    }
}

#[test]
fn printable_text_keeps_only_what_shows() {
    assert_eq!(text::printable("a\u{1b}[2J\r\n\u{202e}b\u{2066}\u{9b}\tc\u{e0041}"), "a[2J\nb c");
    assert_eq!(text::printable("潮 👩\u{200d}💻"), "潮 👩\u{200d}💻");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_safe_path_stays_inside_its_folder(text in r"(a|B|_|\.|\.\.|/|\\|:|\x00| ){1,6}") {
        if text.parse::<SafePath>().is_ok() {
            prop_assert!(text.split('/').all(|segment| !segment.is_empty() && !segment.starts_with('.')));
            prop_assert!(!text.contains(['\\', ':', '\0']));
        }
    }

    #[test]
    fn hosts_match_by_whole_labels(
        pattern in r"(\*\.)?((a|b|ab)\.){1,2}a",
        wider in r"(\*\.)?((a|b|ab)\.){1,2}a",
        host in r"((a|b|ab|A)\.){0,3}a",
    ) {
        let lower = host.to_lowercase();
        let labels = Vec::from_iter(lower.split('.'));
        let expected = match &Vec::from_iter(pattern.split('.'))[..] {
            ["*", parent @ ..] => labels.len() > parent.len() && labels.ends_with(parent),
            exact => labels == exact,
        };
        let [pattern, wider] = [pattern, wider].map(|text| text.parse::<HostPattern>().unwrap());
        prop_assert_eq!(pattern.matches(&host), expected);
        prop_assert!(!(expected && pattern.within(&wider)) || wider.matches(&host));
    }
}
