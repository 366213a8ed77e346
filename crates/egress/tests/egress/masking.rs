use alcove_egress::*;

use crate::exchange::gzip;
use crate::support::*;

/// The body that a plugin sees is the same however the server cuts or compresses it.
async fn check(secret: &str, sent: &str, shown: &str) {
    let padding = ".".repeat(300);
    let body = format!("{sent}{padding}{sent}{padding}{sent}");
    let world = World::new(move |seen| match seen.path[1..].parse() {
        Ok(size) => in_chunks(body.as_bytes(), size),
        Err(_) => reply(500, gzip(body.as_bytes())).header("content-encoding", "gzip"),
    })
    .await;
    let plugin = Plugin::with_key(&world, typed_secret(), secret).await;
    for path in ["1", "7", "61", "333", "449", "9999", "gzip"] {
        let expected = format!("{shown}{padding}{shown}{padding}{shown}");
        assert_eq!(plugin.get(&format!("https://api.example/{path}")).await, Ok(expected), "{path}");
    }
}

#[tokio::test]
async fn an_echoed_secret_is_masked_in_every_encoding() {
    let cases = [
        (CANARY, CANARY),
        (r#"a/b+c="d\e"#, r#"a/b+c="d\e"#),
        (r#"a/b+c="d\e"#, r#"a/b+c=\"d\\e"#),
        (r#"a/b+c="d\e"#, r#"a\/b\u002Bc\u003d\u0022d\\e"#),
        (r#"a/b+c="d\e"#, "a%2Fb%2bc%3D%22d%5Ce"),
        ("=two words%41", "%3Dtwo+words%2541"),
        ("=two words%41", "=two words%41"),
        ("ends with 100%", "ends%20with%20100%25"),
        ("pässword😀", r"p\u00e4ssword\ud83d\ude00"),
        ("pässword😀", "p%C3%A4ssword%F0%9F%98%80"),
    ];
    for (secret, echo) in cases {
        check(secret, echo, &"*".repeat(echo.len())).await;
    }
}

#[tokio::test]
async fn other_text_and_very_short_secrets_are_left_alone() {
    check(CANARY, r"sk-canary-012345678 100% \u12 %zz", r"sk-canary-012345678 100% \u12 %zz").await;
    check("true", r#"{"ok":true,"got":"Bearer true"}"#, r#"{"ok":true,"got":"***********"}"#).await;
}

#[tokio::test]
async fn headers_and_later_hops_are_masked_too() {
    let world = World::new(|seen| match seen.host.as_str() {
        "api.example" => redirect(302, "https://cdn.example/"),
        _ => reply(200, CANARY)
            .header("etag", CANARY)
            .header("content-disposition", &format!("a; filename=x{CANARY}")),
    })
    .await;
    let plugin = Plugin::with_key(&world, typed_secret(), CANARY).await;
    let rules = Rules::default();
    let response =
        plugin.credentials.send(get("https://api.example/"), plugin.signing(), &rules).await.unwrap();
    assert_eq!(response.download_name(None), "x");
    let text = response.into_text().await.unwrap();
    assert_eq!([&text.body, &text.headers["etag"]], [&"*".repeat(CANARY.len()); 2]);
}

#[test]
fn a_secret_shows_only_its_tail() {
    assert_eq!(format!("{:?}", Secret::new(CANARY)), "Secret(..)");
    assert_eq!(Secret::new("12345678901").tail(), None);
    assert_eq!(Secret::new("12345678901é").tail().unwrap(), "901é");
}
