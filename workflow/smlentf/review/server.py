"""Serve the page, its requests and the music, to the one browser that has its address."""

import logging
import mimetypes
import secrets
import socket
import threading
import webbrowser
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from flask import Flask, Response, abort, render_template, request, send_file
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from smlentf.core.errors import SmlentfError
from smlentf.core.files import atomic
from smlentf.review.media import browser_type, thumbnail, write_flac
from smlentf.review.routes import UNLOCKED, Asked, Json, Routes
from smlentf.review.session import ReviewSession
from smlentf.review.tasks import BackgroundTasks, notice, warnings_collected
from smlentf.tagging.writing.left_out import key_of

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_KEPT_COPIES = 8


def protect(app: Flask, token: str) -> None:
    @app.before_request
    def check() -> None:
        port = request.environ["SERVER_PORT"]
        host = request.headers.get("Host", "")
        if host not in (f"127.0.0.1:{port}", f"localhost:{port}"):
            abort(403, "This page answers only at the address that smlentf printed.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "Other sites may not use this page.")
        # One module cannot pass a query on to another, so the scripts have it in their path.
        given = request.args.get("token") or request.path.split("/")[1]
        if not secrets.compare_digest(given.encode(), token.encode()):
            abort(403, "Open the whole address that smlentf printed. It is new at each start.")

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        is_cover = request.endpoint == "cover"
        response.headers["Cache-Control"] = "private, max-age=3600" if is_cover else "no-store"
        return response


def _converted(path: str, track: str, folder: Path) -> Path:
    if not (copy := folder / f"{track}.flac").exists():
        for old in sorted(folder.glob("*.flac"), key=lambda each: each.stat().st_mtime)[
            :-_KEPT_COPIES
        ]:
            old.unlink(missing_ok=True)
        with atomic(copy, sync=False) as partial:
            write_flac(path, partial)
    return copy


def _failed(error: Exception) -> Response | tuple[Json, int]:
    """Reply with a message. A person who opens an old address gets it as plain text."""
    status, said = 400, notice(error)
    if isinstance(error, HTTPException):
        status, said = error.code or 400, notice(error.description or "")
    if said["code"] == "no_such_track":
        status = 404
    if request.path.startswith(("/api/", "/work/")):
        return {"error": said}, status
    return Response(said["message"], status, mimetype="text/plain")


def make_app(session: ReviewSession, tasks: BackgroundTasks, token: str, scratch: Path) -> Flask:
    """Return the application, and start opening the library."""
    # Windows' registry may give other types, and a browser would then refuse the scripts.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app, routes = Flask(__name__, static_url_path=f"/{token}"), Routes(session, tasks)
    app.config["MAX_CONTENT_LENGTH"] = 2**20
    protect(app, token)
    tasks.start("Listening to your music", session.open)

    def file_of(track: str) -> str:
        """Return the file of a usable track. A playlist may name any file, audio or not."""
        with session.lock:
            snapshot = session.view.snapshot
        return snapshot.library.tracks[snapshot.usable_row(track)].path

    @app.get("/")
    def page() -> str:
        name = session.sources[0].name.encode(errors="replace").decode()
        return render_template("review.html", token=token, name=name)

    @app.get("/work/<int:number>")
    def progress(number: int) -> Json:
        return tasks.state(number)

    @app.post("/api/<name>")
    def call(name: str) -> Json:
        if name not in vars(Routes) or name.startswith("_"):
            abort(404)
        asked = msgspec.convert(request.get_json(), Asked)
        with nullcontext() if name in UNLOCKED else session.lock, warnings_collected() as warnings:
            reply: Json = getattr(routes, name)(asked)
        return reply | {"warnings": warnings}

    @app.get("/cover/<track>")
    def cover(track: str) -> Response:
        picture = thumbnail(file_of(track))
        return Response(picture, 200 if picture else 204, mimetype="image/jpeg")

    @app.get("/audio/<track>")
    def audio(track: str) -> Any:
        path = file_of(track)
        if "convert" not in request.args and (kind := browser_type(path)):
            return send_file(path, kind, download_name="audio", etag=False)
        return send_file(_converted(path, key_of(track), scratch), "audio/flac")

    for kind in (HTTPException, SmlentfError, OSError, msgspec.ValidationError):
        app.register_error_handler(kind, _failed)
    return app


def serve(session: ReviewSession, port: int, open_browser: bool) -> None:
    """Serve on loopback until Ctrl-C. Port 0 is any that is free."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise SmlentfError(
            f"Port {port} cannot be used ({error.strerror}); give another, or none."
        ) from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    address = f"http://127.0.0.1:{port}/?token={token}"
    print(address, flush=True)
    with listener, TemporaryDirectory(prefix="smlentf-") as scratch:
        app = make_app(session, tasks := BackgroundTasks(), token, Path(scratch))
        server = make_server("127.0.0.1", port, app, threaded=True, fd=listener.fileno())
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
        tasks.stop()
