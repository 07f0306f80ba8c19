//! Which addresses the proxy may dial, once it has resolved an allowed name.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use ipnet::{Ipv4Net, Ipv6Net};

use crate::hosts::{AllowedHost, Destination};

/// The addresses of this machine, of its networks, and of the services that a cloud offers to it.
const NOT_PUBLIC: [Ipv4Net; 11] = [
    network([0, 0, 0, 0], 8),
    network([10, 0, 0, 0], 8),
    network([100, 64, 0, 0], 10),
    network([127, 0, 0, 0], 8),
    network([168, 63, 129, 16], 32),
    network([169, 254, 0, 0], 16),
    network([172, 16, 0, 0], 12),
    network([192, 0, 0, 0], 24),
    network([192, 168, 0, 0], 16),
    network([198, 18, 0, 0], 15),
    network([224, 0, 0, 0], 3),
];
const GLOBAL_UNICAST: Ipv6Net = Ipv6Net::new_assert(Ipv6Addr::new(0x2000, 0, 0, 0, 0, 0, 0, 0), 3);
/// The last four bytes are an IPv4 address.
const NAT64: Ipv6Net = Ipv6Net::new_assert(Ipv6Addr::new(0x64, 0xff9b, 0, 0, 0, 0, 0, 0), 96);
/// Teredo and 6to4, which can lead to any IPv4 address.
const TUNNELS: [Ipv6Net; 2] = [
    Ipv6Net::new_assert(Ipv6Addr::new(0x2001, 0, 0, 0, 0, 0, 0, 0), 32),
    Ipv6Net::new_assert(Ipv6Addr::new(0x2002, 0, 0, 0, 0, 0, 0, 0), 16),
];

const fn network(octets: [u8; 4], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::from_octets(octets), prefix)
}

/// Whether an allowed name may lead to this address. Whoever controls a name could point it at the owner's own network,
/// so an address there must itself be allowed.
pub fn may_dial(address: SocketAddr, allowed: &[AllowedHost]) -> bool {
    let ip = address.ip().to_canonical();
    let is_usual_loopback = ip == Ipv4Addr::LOCALHOST || ip == Ipv6Addr::LOCALHOST;
    is_public(ip)
        || Destination::from(address).is_allowed(allowed)
        || (is_usual_loopback && allowed.iter().any(|entry| entry.has_localhost_at(address.port())))
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !NOT_PUBLIC.iter().any(|network| network.contains(&address)),
        IpAddr::V6(address) if NAT64.contains(&address) => {
            let [.., a, b, c, d] = address.octets();
            is_public(Ipv4Addr::new(a, b, c, d).into())
        }
        IpAddr::V6(address) => {
            GLOBAL_UNICAST.contains(&address)
                && !TUNNELS.iter().any(|tunnel| tunnel.contains(&address))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(typed: &[&str]) -> Vec<AllowedHost> {
        typed.iter().map(|entry| AllowedHost::try_from(entry.to_string()).unwrap()).collect()
    }

    #[test]
    fn name_leads_to_no_address_of_the_owners_networks_however_that_is_wrapped() {
        let allowed = entries(&["*.example.com", "*.localhost"]);
        let dials =
            |address: &str| may_dial(SocketAddr::new(address.parse().unwrap(), 443), &allowed);
        for address in [
            "127.0.0.1",
            "127.9.9.9",
            "0.0.0.0",
            "10.1.2.3",
            "172.31.0.1",
            "192.168.1.1",
            "169.254.0.7",
            "100.64.0.1",
            "255.255.255.255",
            "::",
            "::1",
            "::127.0.0.1",
            "::ffff:127.0.0.1",
            "::ffff:10.0.0.1",
            "64:ff9b::10.0.0.1",
            "2002:7f00:1::",
            "2001:0:1::",
            "fe80::1",
            "fd00::1",
            "ff02::1",
        ] {
            assert!(!dials(address), "{address}");
        }
        for address in
            ["192.0.2.1", "172.32.0.1", "::ffff:192.0.2.1", "64:ff9b::192.0.2.1", "2001:db8::1"]
        {
            assert!(dials(address), "{address}");
        }
    }

    #[test]
    fn private_address_is_dialled_only_at_the_port_that_the_owner_named() {
        let allowed = entries(&["10.0.0.5:5000", "localhost:5432"]);
        for address in ["10.0.0.5:5000", "[::ffff:10.0.0.5]:5000", "127.0.0.1:5432", "[::1]:5432"] {
            assert!(may_dial(address.parse().unwrap(), &allowed), "{address}");
        }
        for address in ["10.0.0.5:443", "10.0.0.6:5000", "127.0.0.1:5000", "127.0.0.2:5432"] {
            assert!(!may_dial(address.parse().unwrap(), &allowed), "{address}");
        }
    }
}
