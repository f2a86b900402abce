"""Why a request failed, and whether and when to try it again."""

import socket
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import aiohttp

from keenlens.downloads.outcomes import SkipError
from keenlens.downloads.urls import invalid_url

# The longest Retry-After, in seconds, that is waited for. A URL that asks for more is left for the next run.
LONGEST_WAIT = 60.0

_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}


def explain_status(response: aiohttp.ClientResponse) -> SkipError:
    status = f"HTTP {response.status} {response.reason or ''}".strip()
    if response.status not in _PASSING_STATUSES:
        return SkipError("http_error", status)
    wait = read_retry_after(response.headers.get("Retry-After", ""), response.headers.get("Date", ""))
    if wait > LONGEST_WAIT:
        return SkipError("busy", f"{status}: asked to wait over {LONGEST_WAIT:g} s. Run again later.")
    return SkipError("busy" if response.status == 429 else "http_error", status, retry_after=wait)


def read_retry_after(value: str, date: str) -> float:
    """Seconds to wait. A date is measured against the server's own, since its clock may differ from ours."""
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    if (until := _read_date(value)) is None:
        return 0.0
    return max(until - (_read_date(date) or time.time()), 0.0)


def _read_date(text: str) -> float | None:
    with suppress(OverflowError, ValueError):
        if parts := parsedate_tz(text):
            return mktime_tz(parts)
    return None


def explain_error(error: Exception) -> SkipError:
    """aiohttp's messages may quote a URL or a proxy with its password, so none is passed on whole."""
    match error:
        case aiohttp.ClientConnectorCertificateError():
            cause = getattr(error.certificate_error, "verify_message", "invalid")
            return SkipError(
                "tls", f"the certificate is not trusted ({cause}). Name your own authority in SSL_CERT_FILE."
            )
        case aiohttp.ClientSSLError():
            return SkipError("tls", "no secure connection could be agreed. Check the URL's scheme and port.")
        case aiohttp.ClientHttpProxyError():
            return SkipError("proxy", f"the proxy answered HTTP {error.status}. Check the proxy settings.")
        case aiohttp.ClientProxyConnectionError():
            return SkipError("proxy", "the proxy cannot be reached. Check the proxy settings.", retry_after=0)
        case aiohttp.ClientConnectorDNSError():
            return SkipError(
                "unknown_host",
                f"{error.host} was not found. Check the name and your connection.",
                retry_after=0 if error.errno == socket.EAI_AGAIN else None,
            )
        case aiohttp.ClientConnectorError():
            return SkipError("connection", f"cannot connect to {error.host}:{error.port}", retry_after=0)
        case ValueError():
            return invalid_url()
        case _:
            return SkipError("connection", "the reply was cut short or garbled", retry_after=0)
