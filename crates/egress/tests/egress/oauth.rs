use std::collections::HashMap;
use std::sync::Arc;

use alcove_contract::{Oauth, OauthIdentity, SecretSource};
use alcove_egress::*;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use futures_util::future::join_all;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{Semaphore, oneshot};
use url::Url;

use crate::support::*;

const API: &str = "https://api.example/";

pub fn source(change: impl FnOnce(&mut Oauth)) -> SecretSource {
    let mut oauth = Oauth {
        authorize_url: "https://auth.example/authorize?tenant=1&state=planted".parse().unwrap(),
        token_url: "https://auth.example/token".parse().unwrap(),
        client_id: Some("built-in".into()),
        client_secret: None,
        client_id_alternatives: Vec::new(),
        scopes: vec!["read".into(), "write".into()],
        scope_delimiter: ' ',
        pkce: true,
        extra_authorize_params: [("prompt".into(), "consent".into())].into(),
        redirect_port: None,
        identity: Some(OauthIdentity {
            url: "https://api.example/me".parse().unwrap(),
            label_path: "user.id".into(),
            display_template: Some("@{user.id}".into()),
            avatar_path: Some("picture".into()),
        }),
        token_broker: None,
        broker_bounce: None,
    };
    change(&mut oauth);
    SecretSource::Oauth(oauth.into())
}

/// A provider whose code is the user's name. `brief` and `revoked` get a token that is due at once, and
/// each refresh appends a `+` to both tokens.
async fn provider(refresh_gate: Arc<Semaphore>) -> World {
    World::new(move |seen| {
        let (form, bearer) = (seen.form(), seen.header("authorization"));
        let tokens = |name: &str, expires_in| {
            let issued = json!({"access_token": format!("access-{name}"), "refresh_token": format!("refresh-{name}"), "expires_in": expires_in});
            reply(200, issued.to_string())
        };
        match (seen.path.as_str(), form.get("code").or(form.get("refresh_token")).map(String::as_str)) {
            ("/token", Some(code @ "code-of-nobody")) => reply(200, json!({"error": "bad_code", "error_description": code}).to_string()),
            ("/token", Some("refresh-revoked")) => reply(400, r#"{"error": "invalid_grant"}"#),
            ("/token", Some(name @ ("brief" | "revoked"))) => tokens(name, 59),
            ("/token", Some(code)) => match code.strip_prefix("refresh-") {
                Some(name) => tokens(&format!("{name}+"), 3600).behind(&refresh_gate),
                None => tokens(code, 3600),
            },
            ("/me", _) => {
                let id = bearer.strip_prefix("Bearer access-");
                reply(200, json!({"user": {"id": id}, "picture": "https://public.test/avatar"}).to_string())
            }
            ("/avatar", _) => reply(200, "png").header("content-type", "image/png"),
            ("/picky", _) if !bearer.ends_with('+') => reply(401, "stale"),
            _ => reply(200, "hello"),
        }
    })
    .await
}

async fn set_up() -> (World, Plugin) {
    let world = provider(Arc::new(Semaphore::new(9))).await;
    let plugin = Plugin::new(&world, source(|_| ()));
    (world, plugin)
}

fn parameters(url: &Url) -> HashMap<String, String> {
    url.query_pairs().into_owned().collect()
}

/// What the listener named in `authorize` answers. `STATE` in `query` becomes the right state.
async fn visit(authorize: &Url, method: &str, query: &str, origin: &str) -> String {
    let parameters = parameters(authorize);
    let address =
        parameters["redirect_uri"].strip_prefix("http://").unwrap().strip_suffix("/callback").unwrap();
    let query = query.replace("STATE", &parameters["state"]);
    let mut stream = tokio::net::TcpStream::connect(address).await.unwrap();
    let request =
        format!("{method} /callback?{query} HTTP/1.1\r\nHost: {address}\r\nOrigin: {origin}\r\n\r\n");
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    answer
}

/// Runs a sign-in, with `browse` as the browser if one is opened.
async fn connect_with(plugin: &Plugin, browse: impl AsyncFnOnce(Url)) -> Result<Account, ConnectError> {
    let (open, opened) = oneshot::channel();
    let (rules, browser) =
        (Rules::default(), |url| async { open.send(url).map_err(|_| std::io::Error::other("closed")) });
    let connecting =
        plugin.credentials.connect(&plugin.network, KEY, ConnectOptions::default(), &rules, browser);
    let browsing = async {
        if let Ok(url) = opened.await {
            browse(url).await;
        }
    };
    tokio::join!(connecting, browsing).0
}

async fn sign_in(plugin: &Plugin, name: &str) -> Result<Account, ConnectError> {
    connect_with(plugin, async |url| {
        drop(visit(&url, "GET", &format!("state=STATE&code={name}"), "null").await)
    })
    .await
}

fn failure(outcome: Result<Account, ConnectError>) -> (ConnectFailure, String) {
    let Err(ConnectError::Failed { error, detail }) = outcome else { panic!("{outcome:?}") };
    (error, detail)
}

fn accounts(plugin: &Plugin) -> Vec<Account> {
    plugin.credentials.oauth(&plugin.network).remove(0).accounts
}

fn expired() -> Outcome {
    Err(Failure::Credential(CredentialError::Expired { key: KEY.into() }))
}

#[tokio::test]
async fn a_sign_in_proves_its_code_and_names_the_account() {
    let (world, plugin) = set_up().await;
    assert_eq!(
        plugin.get(API).await,
        Err(Failure::Credential(CredentialError::NotConnected { key: KEY.into() }))
    );
    let mut asked = HashMap::new();
    let account = connect_with(&plugin, async |url| {
        asked = parameters(&url);
        assert!(!url.as_str().contains("planted"));
        assert!(visit(&url, "GET", "state=planted&code=mallory", "null").await.starts_with("HTTP/1.1 400"));
        for (origin, allowed) in
            [("https://auth.example", true), ("http://auth.example", false), ("https://public.test", false)]
        {
            assert_eq!(
                visit(&url, "OPTIONS", "", origin).await.contains("allow-private-network: true"),
                allowed
            );
        }
        assert!(visit(&url, "GET", "state=STATE&code=ada", "null").await.starts_with("HTTP/1.1 200"));
    })
    .await
    .unwrap();

    let names = ["response_type", "client_id", "scope", "code_challenge_method", "prompt", "tenant"];
    assert_eq!(names.map(|name| &asked[name]), ["code", "built-in", "read write", "S256", "consent", "1"]);
    let form = world.server.seen_at("/token")[0].form();
    assert_eq!(
        BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&form["code_verifier"])),
        asked["code_challenge"]
    );
    assert_eq!([&form["grant_type"], &form["redirect_uri"]], ["authorization_code", &asked["redirect_uri"]]);
    assert_eq!(world.server.seen_at("/avatar")[0].header("authorization"), "-");

    let plugin = plugin.restarted(&world);
    let shown = json!({
        "id": account.id, "label": "@ada", "status": "connected", "isDefault": true,
        "createdAt": account.created_at, "avatarDataUrl": "data:image/png;base64,cG5n", "scopeStale": false,
    });
    let row = json!({"key": KEY, "clientConfigured": true, "clientCustom": false, "accounts": [shown]});
    assert_eq!(json!(plugin.credentials.oauth(&plugin.network)), json!([row]));
    assert!(plugin.credentials.index().has_account(&plugin.network, KEY));
    assert!(!plugin.saved_index.lock().contains("-ada"));
    assert_eq!(plugin.get(API).await, ok("hello"));
    assert_eq!(world.last_authorization(), "Bearer access-ada");
}

#[tokio::test]
async fn several_accounts_have_a_default_and_a_limit() {
    let (world, plugin) = set_up().await;
    let Plugin { credentials, network, .. } = &plugin;
    let (ada, bob) = (sign_in(&plugin, "ada").await.unwrap(), sign_in(&plugin, "bob").await.unwrap());
    let signing = Signing { account: Some(&bob.id), ..plugin.signing() };
    read(credentials.send(get(API), signing, &Rules::default()).await).await.unwrap();
    assert_eq!(world.last_authorization(), "Bearer access-bob");

    credentials.set_default_account(network, KEY, &bob.id).await.unwrap();
    assert_eq!(
        credentials.flag_insufficient_scopes(network, KEY, &["admin".into()]).await.unwrap_err().status(),
        400
    );
    credentials.flag_insufficient_scopes(network, KEY, &["write".into()]).await.unwrap();
    assert!(accounts(&plugin)[1].scope_stale);
    assert_eq!(sign_in(&plugin, "bob").await.unwrap(), Account { is_default: true, ..bob.clone() });

    credentials.remove_account(network, KEY, &bob.id).await.unwrap();
    let unknown = Failure::Credential(CredentialError::UnknownAccount { key: KEY.into() });
    assert_eq!(read(credentials.send(get(API), signing, &Rules::default()).await).await, Err(unknown));
    assert_eq!(accounts(&plugin), [ada]);
    let token = credentials.access_token(network, KEY, None, &Rules::default()).await.unwrap();
    assert_eq!(token.expose_to_node_binding(), "access-ada");

    for number in 2..=8 {
        sign_in(&plugin, &format!("user{number}")).await.unwrap();
    }
    assert_eq!(failure(sign_in(&plugin, "ninth").await).0, ConnectFailure::AccountLimit);
    credentials.forget_all().await.unwrap();
    assert!(plugin.keychain.names().is_empty());
}

#[tokio::test]
async fn concurrent_requests_share_one_refresh() {
    for (name, url) in [("brief", API), ("ada", "https://api.example/picky")] {
        let (world, plugin) = set_up().await;
        sign_in(&plugin, name).await.unwrap();
        assert_eq!(join_all([url; 4].map(|url| plugin.get(url))).await, [(); 4].map(|()| ok("hello")));
        assert_eq!(plugin.restarted(&world).get(url).await, ok("hello"));
        assert_eq!(world.last_authorization(), format!("Bearer access-{name}+"));
        let refreshes: Vec<_> =
            world.server.seen_at("/token").into_iter().skip(1).map(|seen| seen.body).collect();
        assert_eq!(
            refreshes,
            [format!("grant_type=refresh_token&client_id=built-in&refresh_token=refresh-{name}")]
        );
    }
}

#[tokio::test]
async fn a_refresh_outlives_the_request_that_began_it_but_not_the_account() {
    for removes_account in [false, true] {
        let gate = Arc::new(Semaphore::new(0));
        let world = provider(gate.clone()).await;
        let plugin = Plugin::new(&world, source(|_| ()));
        let account = sign_in(&plugin, "brief").await.unwrap();
        let meanwhile = async {
            world.server.until_seen("/token", 2).await;
            if removes_account {
                plugin.credentials.remove_account(&plugin.network, KEY, &account.id).await.unwrap();
            }
        };
        if removes_account {
            let (outcome, ()) = tokio::join!(plugin.get(API), async {
                meanwhile.await;
                gate.add_permits(1);
            });
            assert_eq!((outcome, plugin.keychain.names()), (ok("hello"), vec![]));
        } else {
            tokio::select! {
                outcome = plugin.get(API) => panic!("{outcome:?}"),
                () = meanwhile => gate.add_permits(1),
            }
            assert_eq!(plugin.get(API).await, ok("hello"));
            assert_eq!(world.server.seen_at("/token").len(), 2);
        }
    }
}

#[tokio::test]
async fn invalid_grant_expires_the_account_until_it_signs_in_again() {
    let world = provider(Arc::new(Semaphore::new(9))).await;
    let plugin = Plugin::new(&world, source(|oauth| oauth.identity = None));
    let account = sign_in(&plugin, "revoked").await.unwrap();
    assert_eq!(join_all([API; 2].map(|url| plugin.get(url))).await, [expired(), expired()]);
    assert_eq!(world.server.seen_at("/token").len(), 2);
    assert_eq!(accounts(&plugin.restarted(&world))[0].status, AccountStatus::Expired);
    assert!(!plugin.credentials.index().has_account(&plugin.network, KEY));

    assert_eq!(sign_in(&plugin, "ada").await.unwrap(), account);
    assert_eq!(plugin.get(API).await, ok("hello"));
}

#[tokio::test]
async fn tokens_stay_with_the_host_and_client_that_issued_them() {
    let (world, mut plugin) = set_up().await;
    sign_in(&plugin, "brief").await.unwrap();
    let requests = world.server.seen().len();
    let moved = source(|oauth| oauth.token_url = "https://cdn.example/token".parse().unwrap());
    for update in [moved.clone(), source(|oauth| oauth.client_id = Some("another".into()))] {
        plugin.network = network(update);
        assert_eq!(plugin.get(API).await, expired());
        assert_eq!(accounts(&plugin)[0].status, AccountStatus::Expired);
    }
    plugin.network = network(source(|_| ()));
    plugin.credentials.set_client(&plugin.network, KEY, " mine ", Some(CANARY)).await.unwrap();
    assert_eq!(plugin.get(API).await, expired());
    assert_eq!(world.server.seen().len(), requests);

    sign_in(&plugin, "ada").await.unwrap();
    let form = world.server.seen_at("/token")[1].form();
    assert_eq!([&form["client_id"], &form["client_secret"]], ["mine", CANARY]);
    assert!(!plugin.saved_index.lock().contains(CANARY));
    plugin.network = network(moved);
    sign_in(&plugin, "bob").await.unwrap();
    assert!(!world.server.seen_at("/token")[2].body.contains(CANARY));

    plugin.network = network(source(|_| ()));
    plugin.credentials.remove_client(&plugin.network, KEY).await.unwrap();
    assert_eq!(plugin.get(API).await, ok("hello"));
}

#[tokio::test]
async fn what_cannot_work_is_found_out_before_the_browser_opens() {
    let (world, plugin) = set_up().await;
    let no_browser = async |_| panic!("the browser was opened");
    let absent = KeychainError::NoService("no bus".into());
    plugin.keychain.fail_with(Some(absent.clone()));
    assert_eq!(connect_with(&plugin, no_browser).await, Err(ConnectError::Keychain(absent)));

    let taken = world.server.address.port();
    let cases = [
        (source(|oauth| oauth.client_id = None), ConnectFailure::NoClientConfig),
        (source(|oauth| oauth.token_broker = Some("cindy".into())), ConnectFailure::BrokerForbidden),
        (source(|oauth| oauth.redirect_port = Some(taken)), ConnectFailure::ListenFailed),
    ];
    for (source, expected) in cases {
        assert_eq!(failure(connect_with(&Plugin::new(&world, source), no_browser).await).0, expected);
    }
}

#[tokio::test]
async fn a_sign_in_that_fails_stores_nothing() {
    let (_world, plugin) = set_up().await;
    let cases = [
        ("error=access_denied", ConnectFailure::CallbackInvalid, "the provider answered access_denied"),
        ("code=", ConnectFailure::CallbackInvalid, "the provider sent no code"),
        (
            "code=code-of-nobody",
            ConnectFailure::ExchangeFailed,
            "auth.example gave no token for key (HTTP 200: bad_code: **************)",
        ),
    ];
    for (query, error, detail) in cases {
        let browse = async |url| drop(visit(&url, "GET", &format!("state=STATE&{query}"), "null").await);
        assert_eq!(failure(connect_with(&plugin, browse).await), (error, detail.into()));
    }
    let uninstall_meanwhile = async |url| {
        plugin.credentials.forget_all().await.unwrap();
        visit(&url, "GET", "state=STATE&code=ada", "null").await;
    };
    assert_eq!(failure(connect_with(&plugin, uninstall_meanwhile).await).0, ConnectFailure::Cancelled);
    assert_eq!(
        failure(connect_with(&plugin, async |_| tokio::time::pause()).await).0,
        ConnectFailure::Timeout
    );
    assert!(plugin.keychain.names().is_empty() && plugin.credentials.index().is_empty());
}

#[tokio::test]
async fn a_new_sign_in_cancels_the_old() {
    let (_world, plugin) = set_up().await;
    let old = connect_with(&plugin, async |_| drop(sign_in(&plugin, "ada").await.unwrap())).await;
    assert_eq!(failure(old).0, ConnectFailure::Cancelled);
    assert_eq!(accounts(&plugin).len(), 1);
}

/// The host runs these on any thread, with a policy that borrows.
#[tokio::test]
async fn the_futures_can_be_spawned() {
    let (_world, plugin) = set_up().await;
    let task = tokio::spawn(async move {
        let (rules, no_browser) = (Rules::default(), |_| async { Err(std::io::Error::other("none")) });
        let connected =
            plugin.credentials.connect(&plugin.network, KEY, Default::default(), &rules, no_browser).await;
        (failure(connected).0, plugin.get("https://cdn.example/").await)
    });
    assert_eq!(task.await.unwrap(), (ConnectFailure::ServiceUnavailable, ok("hello")));
}
