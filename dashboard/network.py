"""Where a server listens, and the names by which browsers may reach it."""

import ipaddress
import socket
from collections.abc import Iterable

import psutil
from tornado.netutil import bind_sockets

from pfof_engine import InputError

LOOPBACK = "127.0.0.1"
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "utun", "tun", "tailscale")


def listen(port: int, classroom: bool = False) -> list[socket.socket]:
    """Open `port`, or any free one for 0. Browsers that come early wait until the server runs."""
    try:
        return bind_sockets(port, "0.0.0.0" if classroom else LOOPBACK)
    except OSError as error:
        raise InputError(f"Cannot use port {port}: {error.strerror}. Try another --port.") from None


def own_addresses() -> dict[str, str]:
    """Return this machine's IPv4 addresses and their interfaces, the likeliest first.

    They are read from the system's tables, so that no network has to answer.
    """
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.lower().startswith(_VIRTUAL), address.is_link_local, str(address), name)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET
        if not (address := ipaddress.ip_address(entry.address)).is_loopback
    ]
    return {address: name for *_, address, name in sorted(found)}


def own_names() -> list[str]:
    name = socket.gethostname()
    short = name.partition(".")[0]
    return [name, short, f"{short}.local"]


def origins(port: int, hosts: Iterable[str] = ()) -> list[str]:
    """Return the pages that may connect: those served from this port, under one of its names."""
    return sorted({f"{host.lower()}:{port}" for host in ("localhost", LOOPBACK, *hosts)})
