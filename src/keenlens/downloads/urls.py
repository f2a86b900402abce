"""URLs as they are requested, and as they are written down."""

import base64
import hashlib
import re
import socket
from contextlib import suppress
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit

from yarl import URL

from keenlens.downloads.outcomes import SkipError

# The second form is a password with an unescaped / ? or #, which a port number is not.
_CREDENTIALS = re.compile(r"(?:(?<=://)|^)(?:[^/?#]*@|[^/?#@:\[]*:(?!//|\d*[/?#])[^@]*@)")
_SHOWN_OF_DATA_URL = 40


def parse_url(text: str, base: URL | None = None) -> URL:
    """Escape only what cannot be sent, as browsers do: respelling an escape would break a signed URL."""
    try:
        parts = urlsplit(urljoin(str(base), text) if base else text)
        if parts.scheme not in ("http", "https", ""):
            raise SkipError("scheme", f"{parts.scheme}: is refused. Only http and https are downloaded.")
        origin = URL(f"{parts.scheme}://{parts.netloc}")
        if not (parts.scheme and origin.host and origin.raw_host) or " " in origin.raw_host:
            raise ValueError("no host")
        with suppress(OSError):  # Spellings such as 127.1 and 0x7f000001 become the address they stand for.
            origin = origin.with_host(socket.inet_ntoa(socket.inet_aton(origin.raw_host.rstrip("."))))
        target = parts.path + (f"?{parts.query}" if parts.query else "")
        escaped = quote(target, safe="%!$&'()*+,/:;=?@[]|", errors="surrogateescape")
        return URL(f"{origin}{escaped}", encoded=True)
    except ValueError as error:
        raise invalid_url() from error


def invalid_url() -> SkipError:
    return SkipError("invalid_url", "not a valid URL. Write it as https://host/path.")


def is_data_url(text: str) -> bool:
    return text[:5].lower() == "data:"


def read_data_url(text: str) -> bytes:
    kind, _, payload = text.partition(",")
    content = unquote_to_bytes(payload)
    if not kind.lower().endswith(";base64"):
        return content
    try:
        # Padding is often left off, and more than enough does no harm.
        return base64.urlsafe_b64decode(content + b"==")
    except ValueError as error:
        raise SkipError("invalid_url", "the data URL is cut short. Export the list again.") from error


def shown_url(text: str) -> str:
    """The URL without user name and password. A data URL is shortened to its start and a hash."""
    if is_data_url(text):
        return f"{text[:_SHOWN_OF_DATA_URL]}...{hashlib.sha256(text.encode()).hexdigest()}"
    return _CREDENTIALS.sub("", text) if "@" in text else text
