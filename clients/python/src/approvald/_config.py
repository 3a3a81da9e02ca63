import functools
import ipaddress
import os
import re
import ssl
from pathlib import Path
from typing import Any

import httpx

from ._errors import ConfigError

DEFAULT_URL = "http://127.0.0.1:18789"
MAX_SECRET_BYTES = 64 << 10

FilePath = str | os.PathLike[str]


class Edges:
    """The addresses of approval-edge. Calls stay with one until it fails."""

    def __init__(self, url: str | None) -> None:
        self.urls = [_base_url(text) for text in (url or os.environ.get("APPROVALD_URL") or DEFAULT_URL).split(",")]
        self.current = 0

    def leave(self, failed: int) -> None:
        """Many calls may fail on one edge at once, and must all move on to the same next one."""
        self.current = (failed + 1) % len(self.urls)


def http_settings(edges: Edges, token: str | None, token_file: FilePath | None) -> dict[str, Any]:
    """Return the arguments of an httpx client. What the caller leaves out comes from the environment."""
    local = all(_is_loopback(url.host) for url in edges.urls)
    token = (_find_token(token_file, local) if token is None else token).strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise ConfigError("the token is empty or is more than one word; `approvalctl token create NAME` makes one")
    return {
        "headers": {"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
        "verify": _trust(os.environ.get("APPROVALD_CA_FILE") or None),
        # Each waiting request holds a connection, and none may queue behind another.
        "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20),
        "trust_env": False,
    }


def _base_url(text: str) -> httpx.URL:
    wrong = ConfigError(f"APPROVALD_URL must be the address of approval-edge, such as {DEFAULT_URL}")
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        raise wrong from None
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
        raise wrong
    if url.scheme == "http" and not _is_loopback(url.host) and os.environ.get("APPROVALD_ALLOW_PLAINTEXT") != "1":
        raise ConfigError(
            f"the token would travel to {url.host} in the clear; use https, or set APPROVALD_ALLOW_PLAINTEXT=1"
        )
    return url.copy_with(raw_path=url.raw_path.rstrip(b"/") + b"/")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _find_token(path: FilePath | None, local: bool) -> str:
    path = path or os.environ.get("APPROVALD_TOKEN_FILE")
    if path:
        return _read_secret(Path(path))
    if os.environ.get("APPROVALD_TOKEN"):
        return os.environ["APPROVALD_TOKEN"]
    if not local:  # This machine's own token is never sent to another.
        raise ConfigError("no token; set APPROVALD_TOKEN_FILE to a file that holds an agent token")
    states = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state")
    return _read_secret(Path(os.environ.get("APPROVALD_STATE_DIR") or states / "approvald", "tokens", "agent.token"))


def _read_secret(path: Path) -> str:
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(MAX_SECRET_BYTES + 1)
    except OSError as error:
        # The error may reach a log or a model, and the token itself is easily given in place of its file.
        named = "a file whose name looks like a token" if re.fullmatch(r"[^/\\.]{24,}", str(path)) else path
        raise ConfigError(
            f"cannot read the token in {named}: {error.strerror}; set APPROVALD_TOKEN_FILE to an agent token's file"
        ) from None
    if len(content) > MAX_SECRET_BYTES:
        raise ConfigError(f"{path} is too large; it should hold one token and nothing else")
    return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")


@functools.cache
def _trust(ca_file: str | None) -> ssl.SSLContext:
    """Loading the certificates takes far longer than a call, so clients share them."""
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise ConfigError(f"cannot load APPROVALD_CA_FILE, {ca_file}: {error}") from None
