use std::sync::Arc;

use alcove_egress::*;
use tokio::io::AsyncReadExt;

use crate::support::*;

const SCHEMES: [&str; 2] = ["http://", "socks5://"];

async fn behind(prefix: &str) -> (World, Proxy) {
    let mut world = World::new(|_| reply(200, "hello")).await;
    let proxy = world.behind_proxy(prefix).await;
    (world, proxy)
}

fn message(outcome: Outcome) -> String {
    let Err(Failure::Net(error)) = outcome else { panic!("{outcome:?}") };
    error.to_string()
}

#[tokio::test]
async fn a_named_host_goes_by_name_and_any_other_by_its_vetted_address() {
    for scheme in SCHEMES {
        let (world, proxy) = behind(scheme).await;
        assert_eq!(world.get("https://api.example/").await, ok("hello"));
        assert!(world.dialer.looked_up.lock().is_empty());
        for address in [PUBLIC, "2606:4700::1"] {
            world.dialer.answer("public.test", &[address]);
            assert_eq!(world.get("https://public.test/").await, ok("hello"));
        }
        for (address, why) in [("10.0.0.1", Blocked::Private), ("198.18.0.9", Blocked::FakeIp)] {
            world.dialer.answer("public.test", &[address]);
            assert_eq!(world.get("https://public.test/").await, blocked("public.test", why));
        }
        assert_eq!(proxy.asked(), ["api.example:443", &format!("{PUBLIC}:443"), "[2606:4700::1]:443"]);
    }
}

#[tokio::test]
async fn a_host_in_no_proxy_goes_direct_under_the_guard() {
    let (world, proxy) = behind("http://").await;
    assert_eq!(world.get("https://git.example/").await, ok("hello"));
    world.dialer.answer("git.example", &["10.0.0.1"]);
    assert_eq!(world.get("https://git.example/").await, Err(Failure::Refused("private-address")));
    assert!(proxy.asked().is_empty());
}

#[tokio::test]
async fn the_proxy_gets_its_login_and_errors_do_not_show_it() {
    for (scheme, login, cause) in
        [("http", "Basic bWU6cEBzcw==", "HTTP 403"), ("socks5h", "me:p@ss", "SOCKS reply 2")]
    {
        let (world, proxy) = behind(&format!("{scheme}://me:p%40ss@")).await;
        assert_eq!(world.get("https://api.example/").await, ok("hello"));
        assert_eq!(proxy.asked(), [format!("api.example:443 {login}")]);
        assert_eq!(world.server.seen()[0].header("proxy-authorization"), "-");
        assert_eq!(
            message(world.get("https://blocked.example/?token=1").await),
            format!(
                "the proxy at 127.0.0.1:3128 refused to connect to blocked.example ({cause}); \
                 check HTTPS_PROXY, ALL_PROXY and NO_PROXY"
            )
        );
    }
}

#[tokio::test]
async fn a_proxy_setting_that_is_not_understood_is_not_gone_round() {
    for scheme in ["ftp://", "socks4://"] {
        let (world, _) = behind(scheme).await;
        assert!(
            message(world.get("https://api.example/").await).contains("not an http, https or socks5 URL")
        );
        assert!(world.dialed().is_empty());
    }
}

#[tokio::test]
async fn a_greeting_that_comes_with_the_proxys_answer_is_kept() {
    for scheme in SCHEMES {
        let (world, _proxy) = behind(scheme).await;
        let mut stream = world.egress.tunnel("mail.example", 993, &Rules::default()).await.unwrap();
        let mut greeting = String::new();
        stream.read_to_string(&mut greeting).await.unwrap();
        assert_eq!(greeting, GREETING);
    }
}

#[tokio::test]
async fn the_system_dialer_reaches_a_proxy_on_loopback() {
    let (mut world, proxy) = behind("http://").await;
    world.reconfigure(|config| {
        config.dialer = Arc::new(SystemDialer::default());
        config.proxy = format!("http://{}", proxy.address);
    });
    assert_eq!(world.get("https://api.example/").await, ok("hello"));
}

#[tokio::test]
async fn certificates_are_checked_against_the_ca_file_and_the_name() {
    let mut world = World::new(|_| reply(200, "hello")).await;
    assert_eq!(world.get("https://api.example/").await, ok("hello"));
    assert!(message(world.get("https://wrong.example/").await).contains("not valid for name"));

    let stranger = rcgen::generate_simple_self_signed(["stranger.example".into()]).unwrap();
    std::fs::write(&world.server.ca_file, stranger.cert.pem()).unwrap();
    world.reconfigure(|_| ());
    let untrusted = NetError::UntrustedCertificate { host: "api.example".into() };
    assert_eq!(world.get("https://api.example/").await, Err(Failure::Net(untrusted)));

    world.reconfigure(|config| config.ca_file.as_mut().unwrap().push("missing"));
    assert!(message(world.get("https://api.example/").await).contains("check SSL_CERT_FILE"));
    assert_eq!(world.server.seen().len(), 1);
}
