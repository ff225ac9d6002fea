"""Tells the worker's own addresses from the rest: reaching them takes the `host` right."""

import ipaddress
import socket

from jobyard.steps.errors import StepError

_LOCAL = tuple(
    ipaddress.ip_network(block)
    for block in ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "::/127", "fe80::/10", "fd00:ec2::/32")
)  # the last is where EC2 puts, on IPv6, the services that are link-local on IPv4
_WRAPPED_IPV4 = tuple(ipaddress.ip_network(block) for block in ("::ffff:0:0/96", "64:ff9b::/96"))


def is_local_address(text: str) -> bool:
    """Whether an IP address is loopback, link-local or unspecified. Raises ValueError for a name."""
    address = ipaddress.ip_address(text)
    if any(address in block for block in _WRAPPED_IPV4):
        address = ipaddress.IPv4Address(address.packed[-4:])
    return any(address in block for block in _LOCAL)


def is_local_host(host: str) -> bool:
    """Whether a host is local as written. Nothing is looked up."""
    name = host.casefold().removesuffix(".")
    if name in ("", "localhost") or name.endswith(".localhost"):
        return True
    try:
        # Resolvers also read 127.1, 0x7f000001 and 2130706433 as addresses.
        return is_local_address(name if ":" in name else socket.inet_ntoa(socket.inet_aton(name)))
    except (OSError, ValueError):
        return False


class UnknownHost(StepError):
    """A name has no address."""


def resolve(host: str, *, may_be_local: bool, saved: str = "the connection") -> list[str]:
    """A host's addresses, checked. Connect to these: a second look-up could answer otherwise."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise UnknownHost(f"The host '{host}' was not found: {error}") from None
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not may_be_local and any(map(is_local_address, addresses)):
        raise StepError(
            f"'{host}' leads to a loopback or link-local address. "
            f"To allow that, someone with the host right must save {saved}."
        )
    return addresses
