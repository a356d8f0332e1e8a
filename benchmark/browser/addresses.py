"""Which addresses are the public internet. The browser's guard and the containers' firewall share the answer."""

from ipaddress import IPv4Address, ip_address, ip_network

import psutil

# IANA's special-purpose ranges, multicast, and Azure's agent for its machines, which has a public-looking address.
CLOSED_IPV4 = (
    *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24"),
    *("192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24"),
    *("224.0.0.0/3", "168.63.129.16/32"),
)
_CLOSED = [ip_network(network) for network in CLOSED_IPV4]
_NAT64 = ip_network("64:ff9b::/96")


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return not any(ip in network for network in _CLOSED)
    if embedded := IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour:
        return is_public(str(embedded))
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or ip.is_site_local)


def is_this_machine(address: str) -> bool:
    """A server's own address can be public, and its services trust what comes from the machine itself."""
    own = {entry.address for entries in psutil.net_if_addrs().values() for entry in entries}
    return str(getattr(ip_address(address), "ipv4_mapped", None) or address) in own
