use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::atomic::Ordering;

use alcove_egress::*;
use ipnet::IpNet;

use crate::support::*;

const SPECIAL_RANGES: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12
    192.0.0.0/24 192.0.2.0/24 192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.168.0.0/16 192.175.48.0/24
    198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4
    ::/128 ::1/128 64:ff9b:1::/48 100::/64 100:0:0:1::/64 2001::/23 2001::/32 2001:2::/48 2001:20::/28
    2001:db8::/32 2002::/16 2620:4f:8000::/48 3fff::/20 5f00::/16 fc00::/7 fe80::/10 fec0::/10 ff00::/8";

fn spellings(address: Ipv4Addr) -> Vec<IpAddr> {
    let bits = u128::from(address.to_bits());
    let with = |prefix: &str, bits: u128| {
        Ipv6Addr::from_bits(prefix.parse::<Ipv6Addr>().unwrap().to_bits() | bits).into()
    };
    let suffixed = [
        "::ffff:0:0",
        "::",
        "::ffff:0:0:0",
        "64:ff9b::",
        "64:ff9b:1::",
        "2600::5efe:0:0",
        "2600::200:5efe:0:0",
    ];
    let tunneled = [with("2002::", bits << 80), with("2001:0:5db8:d822::", bits ^ 0xffff_ffff)];
    suffixed.iter().map(|prefix| with(prefix, bits)).chain(tunneled).chain([address.into()]).collect()
}

async fn world() -> World {
    World::new(|_| reply(200, "hello")).await
}

#[tokio::test]
async fn every_special_range_is_refused_in_every_spelling() {
    let world = world().await;
    let edges = SPECIAL_RANGES.split_whitespace().map(|range| range.parse::<IpNet>().unwrap());
    let addresses =
        edges.flat_map(|range| [range.network(), range.broadcast()]).flat_map(|address| match address {
            IpAddr::V4(address) => spellings(address),
            address => vec![address],
        });
    for address in addresses {
        world.dialer.answer("public.test", &[&address.to_string()]);
        let literal = format!("https://{}/", std::net::SocketAddr::new(address, 443));
        for url in ["https://public.test/", &literal] {
            let outcome = world.get(url).await;
            assert!(matches!(outcome, Err(Failure::Net(NetError::Blocked { .. }))), "{address}: {outcome:?}");
        }
    }
    assert_eq!(world.dialed(), [""; 0]);

    for public in [PUBLIC, "172.32.0.0", "100.128.0.0", "198.20.0.0", "2606:4700::1", "64:ff9b::808:808"] {
        world.dialer.answer("public.test", &[public]);
        assert_eq!(world.get("https://public.test/").await, ok("hello"), "{public}");
    }
}

#[tokio::test]
async fn named_and_unnamed_hosts_reach_different_addresses() {
    let world = world().await;
    let special = |host| blocked(host, Blocked::Special);
    let cases = [
        ("api.example", &["10.1.2.3"][..], true, ok("hello")),
        ("api.example", &["10.1.2.3"], false, Err(Failure::Refused("private-address"))),
        ("api.example", &["::ffff:10.1.2.3"], false, Err(Failure::Refused("private-address"))),
        ("api.example", &[PUBLIC, "fd12::1"], false, Err(Failure::Refused("private-address"))),
        ("api.example", &["198.18.0.7"], false, ok("hello")),
        ("api.example", &["127.0.0.1"], true, special("api.example")),
        ("api.example", &["169.254.169.254"], true, special("api.example")),
        ("api.example", &["100.100.100.200"], true, special("api.example")),
        ("api.example", &["fd00:ec2::254"], true, special("api.example")),
        ("api.example", &[PUBLIC, "::1"], true, special("api.example")),
        ("public.test", &["10.1.2.3"], true, blocked("public.test", Blocked::Private)),
        ("public.test", &[PUBLIC, "10.1.2.3"], true, blocked("public.test", Blocked::Private)),
        ("public.test", &["198.18.0.7"], true, blocked("public.test", Blocked::FakeIp)),
    ];
    for (host, addresses, allows_private, expected) in cases {
        world.dialer.answer(host, addresses);
        let rules = Rules { allows_private, ..Rules::default() };
        assert_eq!(
            world.send(get(&format!("https://{host}/")), &rules).await,
            expected,
            "{host} {addresses:?}"
        );
    }
    assert_eq!(world.dialed(), ["10.1.2.3:443", "198.18.0.7:443"]);
}

#[tokio::test]
async fn special_names_and_refused_hosts_are_not_even_looked_up() {
    let world = world().await;
    let cases = [
        ("LOCALHOST.", blocked("localhost.", Blocked::Special)),
        ("app.localhost", blocked("app.localhost", Blocked::Special)),
        ("localhost.localdomain", blocked("localhost.localdomain", Blocked::Special)),
        ("printer.local", blocked("printer.local", Blocked::Private)),
        ("wiki.internal", blocked("wiki.internal", Blocked::Private)),
        ("0x7f.1", blocked("127.0.0.1", Blocked::Special)),
        ("2130706433", blocked("127.0.0.1", Blocked::Special)),
        ("denied.test", Err(Failure::Refused("not-granted"))),
    ];
    for (host, expected) in cases {
        assert_eq!(world.get(&format!("https://{host}/")).await, expected);
    }
    assert!(world.dialer.looked_up.lock().is_empty() && world.dialed().is_empty());
}

#[tokio::test]
async fn a_name_that_resolves_differently_the_second_time_gains_nothing() {
    let world = world().await;
    assert_eq!(world.get("https://public.test/").await, ok("hello"));
    assert_eq!(*world.dialer.looked_up.lock(), ["public.test"]);
    world.dialer.answer("public.test", &["127.0.0.1"]);
    assert_eq!(world.get("https://public.test/").await, blocked("public.test", Blocked::Special));
    assert_eq!(world.dialed(), [format!("{PUBLIC}:443")]);
}

#[tokio::test]
async fn a_pooled_connection_serves_only_the_address_that_was_vetted() {
    let world = world().await;
    world.dialer.answer("api.example", &["10.1.2.3"]);
    let allowed = Rules { allows_private: true, ..Rules::default() };
    assert_eq!(world.send(get("https://api.example/"), &allowed).await, ok("hello"));
    world.dialer.answer("api.example", &[PUBLIC]);
    assert_eq!(world.get("https://api.example/").await, ok("hello"));
    assert_eq!(world.dialed(), ["10.1.2.3:443".into(), format!("{PUBLIC}:443")]);
}

#[tokio::test]
async fn a_call_that_ends_while_connecting_sends_nothing() {
    let (world, rules) = (world().await, Rules::default());
    let ended = rules.call_ended.clone();
    *world.dialer.on_dial.lock() = Some(Box::new(move || ended.store(true, Ordering::Relaxed)));
    assert_eq!(world.send(get("https://public.test/"), &rules).await, Err(Failure::Refused("call-not-live")));
    assert_eq!((world.dialed().len(), world.server.seen().len()), (1, 0));
}

#[tokio::test]
async fn a_call_that_ends_between_hops_lends_the_next_nothing() {
    let rules = Rules::default();
    let ended = rules.call_ended.clone();
    let world = World::new(move |_| {
        ended.store(true, Ordering::Relaxed);
        redirect(302, "/second")
    })
    .await;
    assert_eq!(world.send(get("https://public.test/"), &rules).await, Err(Failure::Refused("call-not-live")));
    assert_eq!(world.server.seen().len(), 1);
}

#[tokio::test]
async fn a_dead_address_gives_way_to_the_next() {
    let world = world().await;
    world.dialer.answer("api.example", &["2606:4700::1", PUBLIC]);
    world.dialer.unreachable.lock().push("2606:4700::1".parse().unwrap());
    assert_eq!(world.get("https://api.example/").await, ok("hello"));
}

#[tokio::test]
async fn a_tunnel_passes_the_guard_and_reaches_loopback_only_by_grant() {
    let (world, rules) = (world().await, Rules::default());
    world.dialer.route(993, world.server.address);
    assert!(world.egress.tunnel("Public.Test", 993, &rules).await.is_ok());
    let cases = [
        ("127.0.0.1", blocked("127.0.0.1", Blocked::Special)),
        ("::1", blocked("[::1]", Blocked::Special)),
        ("a.example\r\nX: y", Err(Failure::Net(NetError::InvalidUrl("has an invalid host")))),
    ];
    for (host, expected) in cases {
        assert_eq!(Err(world.egress.tunnel(host, 993, &rules).await.err().unwrap().into()), expected);
    }
    assert!(world.egress.tunnel_to_granted_loopback(993).await.is_ok());
    assert_eq!(world.dialed(), [format!("{PUBLIC}:993"), "127.0.0.1:993".into()]);
}
