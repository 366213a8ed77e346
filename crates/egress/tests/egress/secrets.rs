use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use alcove_contract::{Exchange, ExchangeContentType, SecretSource};
use alcove_egress::*;
use futures_util::future::join_all;
use serde_json::json;

use crate::support::*;

const API: &str = "https://api.example/";

fn failed(error: CredentialError) -> Outcome {
    Err(Failure::Credential(error))
}

fn missing() -> Outcome {
    failed(CredentialError::Missing { key: KEY.into() })
}

async fn world() -> World {
    World::new(|_| reply(200, "hello")).await
}

#[tokio::test]
async fn a_credential_never_follows_a_redirect_off_its_hosts() {
    let world = World::new(|seen| match (seen.host.as_str(), seen.path.as_str()) {
        (_, "/end") => reply(200, "hello"),
        (_, "/leak") => redirect(302, &format!("https://public.test/end?key={CANARY}")),
        ("api.example", _) => redirect(307, "https://cdn.example/"),
        ("cdn.example", _) => redirect(302, "https://public.test/"),
        _ => redirect(302, "https://api.example/end"),
    })
    .await;
    let plugin = Plugin::with_key(&world, typed_secret(), CANARY).await;
    assert_eq!(plugin.get(API).await, ok("hello"));
    let bearer = &format!("Bearer {CANARY}");
    assert_eq!(world.authorizations(), [bearer, "-", "-", bearer]);

    let refusal = NetError::InvalidRedirect("would carry a credential to another host");
    assert_eq!(plugin.get("https://api.example/leak").await, Err(Failure::Net(refusal)));
    assert_eq!(world.server.seen().len(), 5);
}

#[tokio::test]
async fn a_plugin_cannot_set_an_injected_header_and_a_withheld_secret_stays_home() {
    let world = world().await;
    let mut plugin = Plugin::with_key(&world, typed_secret(), CANARY).await;
    plugin.network.secrets[0].inject.header = "X-Key".into();
    let withheld = Rules { withheld: vec![Credential::Secret(KEY.into())], ..Rules::default() };
    let bearer = format!("Bearer {CANARY}");
    for (url, rules, expected) in [
        (API, &Rules::default(), &*bearer),
        (API, &withheld, "-"),
        ("https://cdn.example/", &Rules::default(), "-"),
    ] {
        let mut request = get(url);
        request.headers.insert("x-key", "forged".parse().unwrap());
        assert_eq!(plugin.send(request, rules).await, ok("hello"));
        assert_eq!(world.server.seen().pop().unwrap().header("x-key"), expected);
    }
}

#[tokio::test]
async fn absent_unreadable_and_lost_are_told_apart_and_nothing_is_sent() {
    let world = world().await;
    let plugin = Plugin::new(&world, typed_secret());
    assert_eq!(plugin.get(API).await, missing());
    plugin.set(CANARY).await.unwrap();

    plugin.keychain.fail_with(Some(KeychainError::Denied));
    assert_eq!(plugin.get(API).await, failed(KeychainError::Denied.into()));
    let rows = plugin.credentials.secrets(&plugin.network, &[], false).await;
    assert_eq!(json!(rows), json!([{"key": KEY, "saved": true}]));
    plugin.keychain.fail_with(None);

    let unlisted = Plugin::open(&world, plugin.network.clone(), plugin.keychain.clone(), "{}");
    assert_eq!(unlisted.get(API).await, missing());
    plugin.keychain.remove(&plugin.keychain.names()[0]).await.unwrap();
    assert_eq!(plugin.get(API).await, failed(CredentialError::Lost { key: KEY.into() }));
    assert!(world.server.seen().is_empty());
}

#[tokio::test]
async fn secrets_are_listed_without_their_values() {
    let world = world().await;
    let plugin = Plugin::with_key(&world, typed_secret(), &format!(" {CANARY}\n")).await.restarted(&world);
    plugin.credentials.set_secret(&plugin.network, &["imap"], "imap", "short").await.unwrap();
    let rows = plugin.credentials.secrets(&plugin.network, &["imap", "smtp"], false).await;
    let expected = json!([
        {"key": KEY, "saved": true, "tail": "6789"},
        {"key": "imap", "saved": true},
        {"key": "smtp", "saved": false},
    ]);
    assert_eq!(json!(rows), expected);
    assert!(!plugin.saved_index.lock().contains("6789"));
    assert_eq!(plugin.credentials.secret("imap").await.unwrap().expose_to_node_binding(), "short");
    assert!(plugin.keychain.names().contains(&EntryName::new("root", "default", "demo", "secret/imap")));
}

#[tokio::test]
async fn a_bad_write_has_its_status_and_stores_nothing() {
    let world = world().await;
    let cases = [
        (typed_secret(), KEY, " ".into(), 400),
        (typed_secret(), KEY, "x".repeat(4097), 413),
        (typed_secret(), "undeclared", CANARY.into(), 404),
        (crate::oauth::source(|_| ()), KEY, CANARY.into(), 404),
        (SecretSource::LoginEmail, KEY, CANARY.into(), 405),
    ];
    for (source, key, value, status) in cases {
        let plugin = Plugin::new(&world, source);
        assert_eq!(
            plugin.credentials.set_secret(&plugin.network, &[], key, &value).await.unwrap_err().status(),
            status
        );
        assert!(plugin.keychain.names().is_empty());
    }
    let plugin = Plugin::new(&world, typed_secret());
    plugin.disk_is_full.store(true, Ordering::Relaxed);
    assert_eq!(plugin.set(CANARY).await.unwrap_err().status(), 500);
    assert_eq!(plugin.get(API).await, missing());
}

#[tokio::test]
async fn a_removal_holds_while_the_keychain_is_away_and_is_finished_later() {
    let world = world().await;
    let plugin = Plugin::with_key(&world, typed_secret(), CANARY).await;
    plugin.keychain.fail_with(Some(KeychainError::Locked));
    plugin.credentials.remove_secret(&plugin.network, &[], KEY).await.unwrap();
    assert_eq!(plugin.credentials.forget_all().await, Err(KeychainError::Locked.into()));
    plugin.keychain.fail_with(None);
    assert_eq!(plugin.get(API).await, missing());

    let plugin = plugin.restarted(&world);
    assert!(!plugin.credentials.index().is_empty());
    plugin.credentials.forget_all().await.unwrap();
    assert!(plugin.keychain.names().is_empty() && plugin.credentials.index().is_empty());
}

#[tokio::test]
async fn an_index_from_a_newer_version_keeps_its_fields() {
    let member = json!({"id": "1", "host": "git.example", "label": null, "colour": "red"});
    let index = json!({"version": 2, "later": 1, "connections": {"server": {"members": [member]}}});
    let plugin = Plugin::open(&world().await, network(typed_secret()), Arc::default(), &index.to_string());
    plugin.set(CANARY).await.unwrap();
    let saved: serde_json::Value = serde_json::from_str(&plugin.saved_index.lock()).unwrap();
    assert_eq!([&saved["later"], &saved["connections"]["server"]["members"][0]], [&json!(1), &member]);
}

#[tokio::test]
async fn cindys_account_services_fail_clearly() {
    let world = world().await;
    let brokered = crate::oauth::source(|oauth| oauth.token_broker = Some("cindy".into()));
    for source in [SecretSource::LoginEmail, SecretSource::OidcToken, brokered] {
        let expected = failed(CredentialError::NeedsCindyAccount { key: KEY.into() });
        assert_eq!(Plugin::new(&world, source).get(API).await, expected);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_vendors_copy_borrows_the_gh_login() {
    let (world, network) = (world().await, network(SecretSource::GhCli));
    // `echo` stands in for `gh`, so the token is the arguments that it was given.
    let cases = [
        ("echo", true, "auth token --hostname github.com"),
        ("echo", false, CANARY),
        ("false", true, CANARY),
    ];
    for (gh, vendor_copy, token) in cases {
        let shared = Credentials::with_gh_program(
            world.egress.clone(),
            Arc::new(MemoryKeychain::default()),
            "root",
            gh.into(),
        );
        let plugin =
            shared.for_plugin("default", &"demo".parse().unwrap(), Default::default(), Box::new(|_| Ok(())));
        plugin.set_secret(&network, &[], KEY, CANARY).await.unwrap();
        let signing = Signing { network: &network, account: None, vendor_copy };
        assert_eq!(read(plugin.send(get(API), signing, &Rules::default()).await).await, ok("hello"));
        assert_eq!(world.last_authorization(), format!("Bearer {token}"));
        assert_eq!(plugin.secrets(&network, &[], vendor_copy).await[0].host_available, Some(token != CANARY));
    }
}

fn exchanged(content_type: ExchangeContentType, body_format: &str) -> SecretSource {
    let url = "https://auth.example/token".parse().unwrap();
    let exchange = Exchange {
        url,
        body_format: body_format.into(),
        content_type,
        token_path: "data.token".into(),
        ttl_seconds: 60,
    };
    SecretSource::User { exchange: Some(exchange.into()) }
}

async fn exchanging_world() -> World {
    let issued = AtomicUsize::new(0);
    World::new(move |seen| match seen.path.as_str() {
        "/token" => reply(
            200,
            json!({"data": {"token": format!("token-no-{}", issued.fetch_add(1, Ordering::Relaxed))}})
                .to_string(),
        ),
        "/echo" => reply(200, format!("{} {CANARY}", seen.header("authorization"))),
        "/never" => reply(401, "no"),
        "/picky" if seen.header("authorization") == "Bearer token-no-0" => reply(401, "stale"),
        _ => reply(200, seen.body.clone()),
    })
    .await
}

#[tokio::test]
async fn concurrent_requests_share_one_exchange_until_the_key_changes() {
    let mut world = exchanging_world().await;
    let proxy = world.behind_proxy("http://").await;
    let plugin =
        Plugin::with_key(&world, exchanged(ExchangeContentType::Json, r#"{"k":"{value}"}"#), "a\"b&c").await;
    assert!(join_all([API; 4].map(|url| plugin.get(url))).await.iter().all(Result::is_ok));
    assert_eq!(world.last_authorization(), "Bearer token-no-0");
    plugin.set(CANARY).await.unwrap();
    assert_eq!(
        plugin.get("https://api.example/echo").await,
        Ok(format!("Bearer {} {}", "*".repeat(10), "*".repeat(20)))
    );

    let bodies: Vec<_> = world.server.seen_at("/token").into_iter().map(|seen| seen.body).collect();
    assert_eq!(bodies, [r#"{"k":"a\"b&c"}"#, &format!(r#"{{"k":"{CANARY}"}}"#)]);
    assert_eq!(proxy.asked()[0], "auth.example:443");
}

#[tokio::test]
async fn a_401_gets_one_new_token_and_one_repeat() {
    let world = exchanging_world().await;
    let plugin = Plugin::with_key(&world, exchanged(ExchangeContentType::Form, "k={value}"), "a\"b&c").await;
    let mut request = get("https://api.example/picky");
    (request.method, request.body) = (Method::POST, "payload".into());
    assert_eq!(plugin.send(request, &Rules::default()).await, ok("payload"));
    assert_eq!(world.server.seen_at("/token")[1].body, "k=a%22b%26c");

    assert_eq!(plugin.get("https://api.example/never").await, ok("no"));
    assert_eq!(world.server.seen_at("/never").len(), 2);
    let plain = Plugin::with_key(&world, typed_secret(), CANARY).await;
    assert_eq!(plain.get("https://api.example/never").await, ok("no"));
    assert_eq!(world.server.seen_at("/never").len(), 3);
}

#[tokio::test]
async fn a_failed_exchange_says_why_without_the_key() {
    let padding = "x".repeat(190);
    let cases = [
        (403, format!("{padding}{CANARY}"), format!("{padding}{}", "*".repeat(10))),
        (307, String::new(), "a redirect, which a key does not follow".into()),
        (200, r#"{"token": "elsewhere"}"#.into(), "the reply has no text at data.token".into()),
    ];
    for (status, body, detail) in cases {
        let world =
            World::new(move |_| reply(status, body.clone()).header("location", "https://cdn.example/")).await;
        let plugin =
            Plugin::with_key(&world, exchanged(ExchangeContentType::Form, "k={value}"), CANARY).await;
        let (key, host) = (KEY.to_owned(), "auth.example".to_owned());
        let withheld = Rules { withheld: vec![Credential::TokenService(KEY.into())], ..Rules::default() };
        let refused = CredentialError::Withheld { key: key.clone(), host: host.clone() };
        assert_eq!(plugin.send(get(API), &withheld).await, failed(refused));
        assert_eq!(plugin.get(API).await, failed(CredentialError::NoToken { key, host, status, detail }));
        assert_eq!(world.server.seen().len(), 1);
    }
}
