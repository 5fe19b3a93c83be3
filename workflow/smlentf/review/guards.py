"""Restrict the page to the browser that was given its address."""

import secrets

from flask import Flask, Response, abort, request

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def protect(app: Flask, token: str) -> None:
    @app.before_request
    def check() -> None:
        port = request.environ["SERVER_PORT"]
        host = request.headers.get("Host", "")
        if host not in (f"127.0.0.1:{port}", f"localhost:{port}"):
            abort(403, "This page answers only at the address that smlentf printed.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "Other sites may not use this page.")
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(403, "Open the whole address that smlentf printed. It is new at each start.")

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
