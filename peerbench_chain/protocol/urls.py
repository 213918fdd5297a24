"""The check on every web address that an operator's settings name."""

from urllib.parse import urlsplit

from peerbench_chain.protocol.errors import InputError


def checked_url(text: str, setting: str, example: str) -> str:
    """`text` without its last slash. A refusal does not repeat it, since it may hold a password."""
    url = text.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or " " in url or "@" in parts.netloc or "?" in url or "#" in url:
        raise InputError(
            f"{setting} must be an http:// or https:// address with no password or query, such as {example}."
        )
    return url
