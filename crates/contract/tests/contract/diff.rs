use std::collections::BTreeSet;

use alcove_contract::{Manifest, Permission, diff, permissions};
use proptest::{prelude::*, sample::subsequence, test_runner::RngSeed};
use serde_json::json;

use crate::{ABSENT, everything, only_secret, parse};

fn keys(permissions: &[Permission]) -> String {
    Vec::from_iter(permissions.iter().map(|permission| permission.key.as_str())).join(" ")
}

#[test]
fn only_growth_is_gained() {
    let old = parse(everything(), json!({}));
    let (api_key, licence, account) =
        ("network:secret:api_key", "network:secret:licence", "network:secret:account");
    let cases = json!([
        [{"name": "New", "network/secrets/0/label": "New", "skill/items/0/description": "New.", "command": "new"}, ""],
        [{"tools/1": {"name": "new", "description": "New."}, "panel/position": "tab"}, ""],
        [{"node": ABSENT, "network": ABSENT, "setup": ABSENT}, ""],
        [{"network/hosts/1": "*.port.example", "network/hosts/2": "a.port.example"}, ""],
        [{"network/secrets/0/inject/header": "x-key", "network/secrets/1/exchange/ttlSeconds": 60}, ""],
        [{"network/secrets/2/oauth/identity/url": "https://api.sea.example/me"}, ""],
        // The licence names no hosts of its own, so it would follow the plugin to the new one.
        [{"network/hosts/2": "new.example"}, "network:host:new.example network:secret:licence"],
        [{"network/secrets/0/inject/hosts": ABSENT}, api_key],
        [{"network/secrets/0/inject/header": "X-Echo"}, api_key],
        [{"network/secrets/0/exchange": everything()["network"]["secrets"][1]["exchange"]}, api_key],
        [{"network/secrets/1/exchange": ABSENT}, licence],
        [{"network/secrets/1/exchange/url": "https://swap.port.example/other"}, licence],
        [{"network/secrets/1/exchange/tokenPath": "echo"}, licence],
        [{"network/secrets/2/source": "user", "network/secrets/2/oauth": ABSENT}, account],
        [{"network/secrets/2/oauth/tokenUrl": "https://token.port.example/other"}, account],
        [{"network/secrets/2/oauth/authorizeUrl": "https://other.port.example/authorize"}, account],
        [{"network/secrets/2/oauth/authorizeUrl": "https://login.port.example/authorize?user_scope=all"}, account],
        [{"network/secrets/2/oauth/extraAuthorizeParams": {"access_type": "offline"}}, account],
        [{"network/secrets/2/oauth/identity/url": "https://other.port.example/"}, account],
        [{"network/secrets/2/oauth/clientId": "other"}, account],
        [{"network/secrets/2/oauth/clientId": ABSENT}, account],
        [{"network/secrets/2/oauth/tokenBroker": "b"}, account],
        [{"network/connections/0/inject/header": "X-Echo"}, "connections:marina"],
        [{"node/secretBindings/0/entry": "radio.js"}, "node:secret:radio:radio.js:listen,tune"],
        [{"node/secretBindings/0/oauthSecret": "account"}, "node:secret:radio:worker.cjs:listen,tune:oauth:account"],
        [{"skill/items/0/name": "other"}, "skill:other"],
    ]);
    for case in cases.as_array().unwrap() {
        assert_eq!(keys(&diff(&old, &parse(everything(), case[0].clone())).gained), case[1], "{}", case[0]);
    }
}

#[test]
fn the_local_github_login_is_more_than_a_typed_token() {
    let [typed, local] = ["user", "gh-cli"].map(|source| parse(everything(), only_secret(source)));
    assert_eq!(keys(&diff(&typed, &local).gained), "network:secret:token");
    assert_eq!(keys(&diff(&local, &typed).gained), "");
}

#[test]
fn a_changed_key_inherits_from_the_one_that_covered_it() {
    let new = parse(
        everything(),
        json!({
            "network/hosts/2": "a.port.example",
            "panel/position": "tab",
            "node/secretBindings/0/methods": ["tune"],
            "tools/0/name": "new",
            "fs": ABSENT,
        }),
    );
    let changes = diff(&parse(everything(), json!({})), &new);
    let moved = changes.carried.iter().filter(|(key, from)| from[..] != [key.as_str()]);
    assert_eq!(
        json!(Vec::from_iter(moved)),
        json!([
            ["network:host:a.port.example", ["network:host:*.port.example"]],
            ["node:secret:radio:worker.cjs:tune", ["node:secret:radio:worker.cjs:listen,tune"]],
            ["panel:tab", ["panel:left"]],
        ])
    );
    assert_eq!(keys(&changes.removed), "fs");
    // A host with a key of its own keeps its own answer, whatever the wildcard's was.
    assert_eq!(diff(&new, &new).carried["network:host:a.port.example"], ["network:host:a.port.example"]);
}

/// Each pattern with the sample hosts that it matches, so the oracle shares no code with the diff.
const PATTERNS: [(&str, &str); 6] = [
    ("a.example", "a"),
    ("x.a.example", "x.a"),
    ("y.x.a.example", "y.x.a"),
    ("*.x.a.example", "y.x.a other.x.a"),
    ("*.a.example", "x.a y.x.a other.x.a other.a"),
    ("b.example", "b"),
];

/// Shuffled lists: hosts, injection hosts, preview hosts, scopes, methods and flags.
type Access = [Vec<&'static str>; 6];

fn access() -> impl Strategy<Value = Access> {
    let some = |all: Vec<&'static str>| subsequence(all.clone(), 1..=all.len().min(4)).prop_shuffle();
    let patterns = move || some(PATTERNS.map(|(pattern, _)| pattern).to_vec());
    let words = move || some(vec!["fs", "pick", "notify"]);
    patterns()
        .prop_flat_map(move |hosts| (Just(hosts.clone()), some(hosts), patterns(), words(), words(), words()))
        .prop_map(Access::from)
}

fn manifest([hosts, inject, preview, scopes, methods, flags]: &Access) -> Manifest {
    let mut edits = json!({
        "network/hosts": ([hosts, &["*.port.example"][..]].concat()),
        "network/secrets": [everything()["network"]["secrets"][2]],
        "network/secrets/0/inject/hosts": inject,
        "network/secrets/0/oauth/scopes": scopes,
        "preview/hosts": preview,
        "node/secretBindings/0/methods": methods,
        "setup": ABSENT, "fs": ABSENT, "pick": ABSENT, "notify": ABSENT,
    });
    for flag in flags {
        edits[flag] = json!(true);
    }
    parse(everything(), edits)
}

/// Whether `new` reaches something that `old` does not.
fn widens(old: &[&str], new: &[&str]) -> bool {
    let reach = |list: &[&str]| -> BTreeSet<String> {
        let samples = |item: &&str| {
            PATTERNS.iter().find(|(pattern, _)| pattern == item).map_or(*item, |it| it.1).to_owned()
        };
        list.iter().map(samples).collect::<Vec<_>>().join(" ").split(' ').map(String::from).collect()
    };
    !reach(new).is_subset(&reach(old))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_widens_is_gained_and_nothing_else(old in access(), new in access()) {
        let after = manifest(&new);
        let hosts = new[0].iter().map(|host| (format!("network:host:{host}"), widens(&old[0], &[host])));
        let flags = new[5].iter().map(|flag| (flag.to_string(), !old[5].contains(flag)));
        let lists = [
            ("network:secret:account".into(), widens(&old[1], &new[1]) || widens(&old[3], &new[3])),
            ("preview".into(), widens(&old[2], &new[2])),
            (after.secret_bindings()[0].permission_key(), widens(&old[4], &new[4])),
        ];
        let expected: BTreeSet<_> = hosts.chain(flags).chain(lists).filter(|it| it.1).map(|it| it.0).collect();

        let changes = diff(&manifest(&old), &after);
        let gained = BTreeSet::from_iter(changes.gained.into_iter().map(|permission| permission.key));
        prop_assert_eq!(&gained, &expected);
        for permission in permissions(&after) {
            prop_assert_ne!(gained.contains(&permission.key), changes.carried.contains_key(&permission.key));
        }
    }

    #[test]
    fn reordering_and_narrowing_never_gain(old in access(), kept in prop::array::uniform6(1..=4usize)) {
        let mut new = old.clone();
        for (list, kept) in new.iter_mut().zip(kept) {
            list.reverse();
            list.truncate(kept);
        }
        // A secret can go only to declared hosts.
        let undeclared: Vec<_> = new[1].iter().filter(|host| !new[0].contains(host)).copied().collect();
        new[0].extend(undeclared);
        prop_assert_eq!(keys(&diff(&manifest(&old), &manifest(&new)).gained), "");
    }
}
