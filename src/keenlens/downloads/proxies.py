"""The proxy that the environment names for a URL.

aiohttp's own `trust_env` would also send passwords from `.netrc` to any host that a list names.
"""

from urllib.request import getproxies, proxy_bypass

from yarl import URL

from keenlens.downloads.outcomes import SkipError
from keenlens.downloads.urls import parse_url


class Proxies:
    def __init__(self) -> None:
        self._settings = getproxies()
        self._chosen: dict[URL, URL | None] = {}

    def choose(self, url: URL) -> URL | None:
        setting = self._settings.get(url.scheme) or self._settings.get("all")
        if not setting:
            return None
        if (origin := url.origin()) not in self._chosen:
            bypassed = proxy_bypass(f"{url.host_subcomponent}:{url.port}") or proxy_bypass(url.host or "")
            self._chosen[origin] = None if bypassed else _parse_proxy(setting, url.scheme)
        return self._chosen[origin]


def _parse_proxy(setting: str, scheme: str) -> URL:
    try:
        return parse_url(setting if "://" in setting else f"http://{setting}")
    except SkipError as error:
        raise SkipError(
            "proxy", f"the proxy setting cannot be used. Set {scheme.upper()}_PROXY to http://host:port."
        ) from error
