"""What every request passes before the page or the API sees it."""

import base64
import hmac
from ipaddress import ip_address

from starlette.datastructures import URL, Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MEGABYTE = 2**20
UPLOAD_BYTES = 10 * MEGABYTE
_API_BYTES = MEGABYTE
_PAGE_BYTES = UPLOAD_BYTES + MEGABYTE  # Room for the form around an upload.
_OPEN_PATHS = ("/health",)


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    """In the shape that OpenAI's clients read."""
    kind = "invalid_request_error" if status < 429 else "server_error"
    return JSONResponse(
        {"error": {"message": message, "type": kind, "code": status}}, status, headers
    )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _offered_key(headers: Headers) -> bytes:
    """A bearer token, or the password that a browser asks for."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return value.strip().encode("latin-1")
    try:
        return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""


def _names_this_machine(headers: Headers) -> bool:
    try:
        return is_loopback(URL(f"//{headers.get('host', '')}").hostname or "")
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, key: str | None, host: str) -> None:
        self._app, self._key, self._is_private = app, key, is_loopback(host)

    def _refuse(self, path: str, headers: Headers) -> JSONResponse | None:
        if self._key and path not in _OPEN_PATHS:
            if not hmac.compare_digest(_offered_key(headers), self._key.encode()):
                challenge = {"WWW-Authenticate": 'Basic realm="EmpBot", charset="UTF-8"'}
                return refusal(401, "the key is missing or wrong", challenge)
        # Or any web page could reach a keyless server by pointing its own name at 127.0.0.1.
        elif self._is_private and path not in _OPEN_PATHS and not _names_this_machine(headers):
            return refusal(403, "without a key, this server answers only to localhost")
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers, path = Headers(scope=scope), scope["path"]
        room = limit = _API_BYTES if path.startswith("/v1/") else _PAGE_BYTES
        too_large = f"the request is over the limit of {limit // MEGABYTE} MB"
        if refused := self._refuse(path, headers):
            return await refused(scope, receive, send)
        if int(headers.get("content-length", 0)) > limit:
            return await refusal(413, too_large)(scope, receive, send)

        async def receive_bounded() -> Message:
            nonlocal room
            message = await receive()
            if (room := room - len(message.get("body", b""))) < 0:
                raise HTTPException(413, too_large)
            return message

        await self._app(scope, receive_bounded, send)
