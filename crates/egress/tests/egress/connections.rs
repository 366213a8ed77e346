use alcove_egress::*;
use serde_json::json;

use crate::support::*;

/// `answer` is None where the user must not be asked.
async fn add(
    plugin: &Plugin,
    host: &str,
    token: &str,
    answer: Option<bool>,
) -> Result<ConnectionInfo, AddConnectionError> {
    let new = NewConnection { host: host.into(), token: token.into(), label: None };
    plugin.credentials.add_connection(&plugin.network, "server", new, |_| async { answer.unwrap() }).await
}

async fn set_up() -> (World, Plugin) {
    let world = World::new(|_| reply(200, "hello")).await;
    let plugin = Plugin::new(&world, typed_secret());
    (world, plugin)
}

#[tokio::test]
async fn a_token_goes_to_its_own_host_and_overrides_a_secret() {
    let (world, plugin) = set_up().await;
    add(&plugin, " Git.Example ", "git-token", Some(true)).await.unwrap();
    add(&plugin, "api.example", "api-token", Some(true)).await.unwrap();
    let plugin = plugin.restarted(&world);
    for host in ["git", "api", "other"] {
        assert_eq!(plugin.get(&format!("https://{host}.example/")).await, ok("hello"));
    }
    let revoked = Rules { withheld: vec![Credential::Connection("server".into())], ..Rules::default() };
    assert_eq!(plugin.send(get("https://git.example/"), &revoked).await, ok("hello"));
    assert_eq!(world.authorizations(), ["Token git-token", "Token api-token", "-", "-"]);
    let index = plugin.credentials.index();
    let hosts: Vec<_> = index.connection_hosts(&plugin.network).collect();
    assert_eq!(hosts, [("server", "git.example"), ("server", "api.example")]);
}

#[tokio::test]
async fn a_known_host_keeps_its_id_and_the_default_passes_on() {
    let (_world, plugin) = set_up().await;
    let Plugin { credentials, network, .. } = &plugin;
    let first = add(&plugin, "git.example", "old", Some(true)).await.unwrap();
    let second = add(&plugin, "other.example", "token", Some(true)).await.unwrap();
    assert_eq!((first.is_default, second.is_default), (true, false));
    assert_eq!(add(&plugin, "third.example", "token", None).await, Err(AddConnectionError::Limit));
    assert_eq!(add(&plugin, "git.example", CANARY, None).await.unwrap().id, first.id);

    assert_eq!(
        credentials.set_default_connection(network, "server", "nope").await.unwrap_err().status(),
        404
    );
    credentials.set_default_connection(network, "server", &second.id).await.unwrap();
    assert!(credentials.connections(network)[0].connections[1].is_default);
    credentials.remove_connection(network, "server", &second.id).await.unwrap();
    let left =
        json!({"id": first.id, "host": "git.example", "label": null, "isDefault": true, "tail": "6789"});
    let row = json!({"key": "server", "label": "Server", "maxConnections": 2, "connections": [left]});
    assert_eq!(json!(credentials.connections(network)), json!([row]));
    assert_eq!(plugin.keychain.names().len(), 1);
}

#[tokio::test]
async fn a_bad_or_unconfirmed_connection_stores_nothing() {
    use AddConnectionError::*;
    let (_world, plugin) = set_up().await;
    for host in
        ["", "*.example.com", "git.example:8443", "https://git.example", "10.0.0.1", "0x7f.1", "localhost"]
    {
        assert_eq!(add(&plugin, host, "token", None).await, Err(InvalidHost), "{host}");
    }
    assert_eq!(add(&plugin, "git.example", " ", None).await, Err(InvalidToken));
    assert_eq!(add(&plugin, "git.example", &"x".repeat(4097), None).await, Err(TokenTooLong));
    assert_eq!(add(&plugin, "git.example", "token", Some(false)).await, Err(ConfirmDenied));
    plugin.keychain.fail_with(Some(KeychainError::Locked));
    assert_eq!(add(&plugin, "git.example", "token", None).await, Err(Store(KeychainError::Locked.into())));
    plugin.keychain.fail_with(None);

    let new = NewConnection { host: "git.example".into(), token: "token".into(), label: None };
    let uninstall_meanwhile = |_| async { plugin.credentials.forget_all().await.is_ok() };
    assert_eq!(
        plugin.credentials.add_connection(&plugin.network, "server", new, uninstall_meanwhile).await,
        Err(ConfirmDenied)
    );
    assert!(plugin.keychain.names().is_empty() && plugin.credentials.index().is_empty());
}
