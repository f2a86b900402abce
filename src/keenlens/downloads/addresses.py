"""Keeping downloads to the public internet, so that a list cannot reach into the user's own network."""

import asyncio
import socket
from ipaddress import IPv6Address, ip_address, ip_network

from aiohttp.abc import AbstractResolver, ResolveResult

from keenlens.downloads.outcomes import SkipError
from keenlens.threads import start_daemon

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Reserved ranges that some Python versions call global.
_RESERVED = (ip_network("192.0.0.0/24"), ip_network("192.88.99.0/24"), ip_network("3fff::/20"))


def is_public(text: str) -> bool:
    """Whether an address is global unicast. An IPv6 address that wraps an IPv4 one is judged by that."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            address = ip_address(address.packed[-4:])
        elif address.sixtofour:
            address = address.sixtofour
        elif address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _RESERVED)


def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def require_public(address: str) -> None:
    if not is_public(address):
        raise SkipError(
            "private_address", f"{address} is not a public address. Pass --allow-private if you trust the list."
        )


class Resolver(AbstractResolver):
    """Connections go to the very addresses that were checked, so a name cannot change its answer between."""

    def __init__(self, *, allow_private: bool) -> None:
        self._allow_private = allow_private

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        # A look-up cannot be cancelled, and on the loop's own threads a stuck one would hold up the exit.
        answers = await asyncio.wrap_future(
            start_daemon(lambda: socket.getaddrinfo(host, port, family, socket.SOCK_STREAM))
        )
        found = [
            ResolveResult(
                hostname=host,
                host=str(address[0]),
                port=port,
                family=address_family,
                proto=protocol,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address_family, _, protocol, _, address in answers
        ]
        if not self._allow_private:
            for answer in found:
                require_public(answer["host"])
        return found

    async def close(self) -> None:
        """Nothing is held open between look-ups."""
