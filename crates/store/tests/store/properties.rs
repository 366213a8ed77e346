use alcove_store::{Sha256, VerifiedPackage, content_digest};
use proptest::collection::btree_map;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::fixtures::*;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_name_in_an_archive_is_refused_or_stays_inside(name in r"(a|B|é|\.|\.\.|/|\\|C:|\x00){1,6}") {
        let opened = VerifiedPackage::from_bytes(zip(&plugin(json!({}), &[(&name, "")])));
        if name.split(['/', '\\']).any(|segment| segment == "..") {
            prop_assert_eq!(opened.as_ref().unwrap_err().code(), "PATH_TRAVERSAL");
        }
        for path in opened.iter().flat_map(|package| package.files().keys()) {
            prop_assert!(path.split('/').all(|segment| !["", ".", ".."].contains(&segment)));
            prop_assert!(!path.contains(['\\', '\0']) && !path.starts_with("C:"));
        }
    }

    #[test]
    fn digests_are_equal_exactly_when_the_files_are(
        [a, b] in prop::array::uniform2(btree_map("[a/\0]{1,2}", "[a\0]?", 0..3)),
    ) {
        fn hashed<'a>((path, text): (&'a String, &String)) -> (&'a str, Sha256) {
            (path, Sha256::of(text.as_bytes()))
        }
        let digest = content_digest(a.iter().map(hashed));
        prop_assert_eq!(digest, content_digest(a.iter().rev().map(hashed)));
        prop_assert_eq!(digest == content_digest(b.iter().map(hashed)), a == b);
    }
}
