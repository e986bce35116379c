"""Who may use the viewer. Any program on this machine can reach its port, and so can any web page."""

import secrets
from http import HTTPStatus
from urllib.parse import parse_qs, urlsplit

from websockets.datastructures import Headers
from websockets.http11 import Request, Response

REFUSAL = b"This address is wrong, or has been used. Each `alpha open` prints one that works once.\n"


class Access:
    """The token works once. It is exchanged for a cookie, so that the page can be reloaded.

    A browser sends a host's cookies to all its ports. So this one is only for a path that nobody can guess.
    """

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self._used = False
        self._root, self._cookie = f"/{secrets.token_urlsafe(12)}/", f"alpha={secrets.token_urlsafe(24)}"

    def admit(self, request: Request) -> str | Response:
        """The name of what is asked for, or else a refusal or the redirection that spends the token."""
        path, query = request.path.partition("?")[::2]
        if path == "/" and not self._used and _same(parse_qs(query).get("token", [""])[0], self.token):
            self._used = True
            cookie = f"{self._cookie}; Path={self._root}; HttpOnly; SameSite=Lax"
            return response(HTTPStatus.SEE_OTHER, b"", {"Location": self._root, "Set-Cookie": cookie})
        cookies = ";".join(request.headers.get_all("Cookie")).split(";")
        hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
        from_here = all([urlsplit(origin).netloc] == hosts for origin in origins)
        if from_here and path.startswith(self._root) and any(_same(c.strip(), self._cookie) for c in cookies):
            return path.removeprefix(self._root)
        return response(HTTPStatus.FORBIDDEN, REFUSAL, {"Content-Type": "text/plain"})


def response(status: HTTPStatus, body: bytes, headers: dict[str, str]) -> Response:
    usual = {"Content-Length": str(len(body)), "Connection": "close", "Cache-Control": "no-store"}
    # No other page may frame this one, or be told its address.
    usual |= {"Content-Security-Policy": "frame-ancestors 'none'", "Referrer-Policy": "same-origin"}
    return Response(status, status.phrase, Headers(usual | headers), body)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
