//! What kind of place an address or a name is, after the IANA special-purpose registries.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use ipnet::IpNet;

/// Ordered from the most to the least reachable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AddressClass {
    Public,
    /// The benchmarking range, which proxies with fake-IP DNS hand out for every name.
    FakeIp,
    Private,
    Never,
}

use AddressClass::{FakeIp, Never, Private, Public};

/// The first match counts, and an address that matches nothing is never reachable.
const RANGES: &[(&str, AddressClass)] = &[
    // Cloud metadata services outside the link-local range: Alibaba, Azure, AWS, Google.
    ("100.100.100.200/32", Never),
    ("168.63.129.16/32", Never),
    ("fd00:ec2::/32", Never),
    ("fd20:ce::254/128", Never),
    ("0.0.0.0/8", Never),
    ("10.0.0.0/8", Private),
    ("100.64.0.0/10", Private), // carrier-grade NAT, and mesh VPNs
    ("127.0.0.0/8", Never),
    ("169.254.0.0/16", Never),
    ("172.16.0.0/12", Private),
    ("192.0.0.0/24", Never),    // protocol assignments
    ("192.0.2.0/24", Never),    // documentation
    ("192.31.196.0/24", Never), // AS112
    ("192.52.193.0/24", Never), // AMT
    ("192.88.99.0/24", Never),  // 6to4 relays
    ("192.168.0.0/16", Private),
    ("192.175.48.0/24", Never), // AS112
    ("198.18.0.0/15", FakeIp),
    ("198.51.100.0/24", Never), // documentation
    ("203.0.113.0/24", Never),  // documentation
    ("224.0.0.0/3", Never),     // multicast, reserved, broadcast
    ("0.0.0.0/0", Public),
    ("2001::/23", Never),         // protocol assignments: Teredo, benchmarking, ORCHID
    ("2001:db8::/32", Never),     // documentation
    ("2002::/16", Never),         // 6to4
    ("2620:4f:8000::/48", Never), // AS112
    ("3fff::/20", Never),         // documentation
    ("2000::/3", Public),
    ("fc00::/7", Private),
];

pub fn classify(address: IpAddr) -> AddressClass {
    let IpAddr::V6(v6) = address else { return look_up(address) };
    match v6.segments() {
        // Mapped and NAT64 addresses are only another spelling of the IPv4 one.
        [0, 0, 0, 0, 0, 0xffff, ..] | [0x64, 0xff9b, 0, 0, 0, 0, ..] => look_up(embedded(v6)),
        // ISATAP tunnels to the IPv4 address under any prefix.
        [.., 0 | 0x200, 0x5efe, _, _] => look_up(address).max(look_up(embedded(v6))),
        _ => look_up(address),
    }
}

fn embedded(address: Ipv6Addr) -> IpAddr {
    Ipv4Addr::from_bits(address.to_bits() as u32).into()
}

fn look_up(address: IpAddr) -> AddressClass {
    static PARSED: LazyLock<Vec<(IpNet, AddressClass)>> = LazyLock::new(|| {
        RANGES.iter().map(|(range, class)| (range.parse().expect("a valid range"), *class)).collect()
    });
    PARSED.iter().find(|(range, _)| range.contains(&address)).map_or(Never, |(_, class)| *class)
}

/// What a lower-case name gives away with no lookup.
pub fn classify_name(name: &str) -> AddressClass {
    let name = name.trim_end_matches('.');
    let under =
        |zone: &&str| name.strip_suffix(zone).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    if ["localhost", "localhost.localdomain", "metadata.google.internal"].iter().any(under) {
        Never
    } else if ["local", "internal", "home.arpa"].iter().any(under) {
        Private
    } else {
        Public
    }
}
