"""This machine's addresses, as others would reach it."""

import socket
from contextlib import suppress
from ipaddress import ip_address

import ifaddr

# Containers, virtual machines and VPNs: the phones in a hall are seldom on those.
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vbox", "virtualbox", "vmnet", "vmware", "hyper-v", "bridge")
_TUNNELS = ("tun", "utun", "tap", "wg", "tailscale", "zt")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def is_wildcard(host: str) -> bool:
    return host in ("0.0.0.0", "::")


def bracketed(host: str) -> str:
    """As a URL has it."""
    return f"[{host}]" if ":" in host else host


def own_addresses() -> list[str]:
    """Those beyond loopback, the likeliest first. Read anew each time, as a laptop changes networks."""
    ranked: list[tuple[int, bool, int, str]] = []
    for adapter in ifaddr.get_adapters():
        is_virtual = adapter.nice_name.lower().startswith(_VIRTUAL + _TUNNELS)
        for entry in adapter.ips:
            address = ip_address(entry.ip if isinstance(entry.ip, str) else entry.ip[0])
            if not (address.is_loopback or address.is_link_local):
                ranked.append((address.version, is_virtual, len(ranked), str(address)))
    return [address for *_, address in sorted(ranked)]


def own_names() -> set[str]:
    name = socket.gethostname().lower()
    return {name, f"{name.partition('.')[0]}.local"}
