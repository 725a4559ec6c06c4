"""Whether GitHub could send webhooks to the address that an operator gives as drci's own."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Literal
from urllib.parse import urlsplit

ADDRESS = re.compile(
    r"https?://(?:[\w-]+(?:\.[\w-]+)*\.?|\[[\da-fA-F:.]+\])(?::(?P<port>\d{1,9}))?(?:/[\w.~/-]*)?",
    re.ASCII,
)
OWN_PATH = re.compile(r"/(?:webhook|setup|setup/done|sign-in/callback)$")


def mistake_in_address(url: str, github_url: str) -> Literal["url", "port", "path", "local"] | None:
    if not (found := ADDRESS.fullmatch(url)):
        return "url"
    try:
        parts = urlsplit(url)
    except ValueError:
        return "url"
    if found["port"] and not 0 < int(found["port"]) < 2**16:
        return "port"
    if OWN_PATH.search(parts.path):
        return "path"
    host, github = (parts.hostname or "").rstrip("."), urlsplit(github_url).hostname or ""
    return None if _reaches(github, host) else "local"


def _reaches(github: str, host: str) -> bool:
    """An Enterprise Server may be inside the operator's network, and a stand-in on this machine."""
    is_cloud = github == "github.com" or github.endswith(".ghe.com")
    if (ip := _ip_of(host)) is None:
        ending = host.rpartition(".")[2]
        is_private = "." not in host or ending in ("local", "internal")
        return ending != "localhost" and not ending.isdecimal() and not (is_cloud and is_private)
    if ip.is_loopback:
        own = _ip_of(github)
        return own.is_loopback if own else github == "localhost"
    return ip.is_global if is_cloud else not ip.is_unspecified


def _ip_of(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
