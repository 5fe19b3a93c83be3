"""Serve the page. Each of its routes calls `review/session.py`, and replies in JSON."""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import msgspec
from flask import Flask, abort, render_template, request, send_file
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from smlentf.core.errors import SmlentfError, describe
from smlentf.io.audio.playable import PLAYABLE, write_flac
from smlentf.io.files import atomic
from smlentf.review.guards import protect
from smlentf.review.session import ReviewSession
from smlentf.review.tasks import BackgroundTask

Json = dict[str, Any]
_OPENING, _KEPT_COPIES = 1, 8


class Asked(msgspec.Struct):
    """Holds what the page may send. Each route reads some of it."""

    tag: str = ""
    track: int = -1
    answer: Literal["yes", "no", "skip"] = "skip"
    percentile: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None
    count: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 0
    tracks: list[int] = []
    text: str = ""
    tags: list[str] = []
    without: list[str] = []
    field: Literal["genre", "mood", "grouping", "comment"] = "grouping"


class Routes:
    """Serves each of its public methods as POST /api/NAME."""

    def __init__(self, session: ReviewSession, work: BackgroundTask) -> None:
        self._session, self._work = session, work

    def _described(self, track: int) -> Json:
        library = self._session.library
        own, seconds = library.tracks[track], library.examine()[track].seconds
        return {
            "track": track,
            "title": own.title or Path(own.path).stem,
            "artist": own.artist,
            "album": own.album or Path(own.path).parent.name,
            "seconds": seconds or 0,
        }

    def overview(self, _: Asked) -> Json:
        session, learner = self._session, self._session.learner
        return {
            "tracks": len(learner.usable),
            "unusable": len(session.library.tracks) - len(learner.usable),
            "tags": session.tags(),
            "taught": [learner.progress(tag)._asdict() for tag in learner.tags()],
            "isTable": session.is_table,
        }

    def find(self, asked: Asked) -> Json:
        learner = self._session.learner
        last = learner.last_answers(asked.tag)
        found = learner.find(asked.text, asked.tracks)
        return {
            "tracks": [
                self._described(each) | {"isExample": each in last and last[each].answer == "yes"}
                for each in found
            ]
        }

    def questions(self, asked: Asked) -> Json:
        learner = self._session.learner
        found = learner.questions(asked.tag, min(asked.count, 2), asked.tracks)
        answered = [
            self._described(track) | {"percentile": each.percentile}
            for track, each in list(learner.last_answers(asked.tag).items())[-20:]
        ]
        return {
            "progress": learner.progress(asked.tag)._asdict(),
            "questions": [self._described(each.track) | each._asdict() for each in found],
            "answered": answered,
            "canAsk": learner.can_ask(asked.tag),
        }

    def answer(self, asked: Asked) -> Json:
        self._session.learner.answer(asked.track, asked.tag, asked.answer, asked.percentile)
        return {}

    def take_back(self, asked: Asked) -> Json:
        self._session.learner.take_back(asked.track, asked.tag)
        return {}

    def start(self, asked: Asked) -> Json:
        return {"start": self._session.learner.start_of(asked.track, asked.tag)}

    def reasons(self, asked: Asked) -> Json:
        found = self._session.reasons(asked.track, asked.tag)
        return found._asdict() | {"because": [each._asdict() for each in found.because]}

    def browse(self, asked: Asked) -> Json:
        found, path = self._session.browse(
            asked.tags, asked.without, asked.tracks, asked.count or 20, asked.text
        )
        return {
            "tracks": [self._described(track) | {"score": each.score} for track, each in found],
            "saved": path and str(path),
        }

    def learn(self, _: Asked) -> Json:
        return self._work.start(
            "Training the model", lambda: {"note": self._session.update_model()}
        )

    def review_queue(self, _: Asked) -> Json:
        def run() -> Json:
            note = self._session.update_model(with_suggestions=True)
            found = self._session.review_queue() if self._session.applied else []
            items = [
                self._described(track)
                | {"tag": each.tag, "kind": each.kind, "probability": each.probability}
                for track, each in found
            ]
            return {"note": note, "items": items}

        return self._work.start("Looking for tags to check", run)

    def plan(self, asked: Asked) -> Json:
        def run() -> Json:
            note = self._session.update_model()
            rows, failures = self._session.plan(asked.field) if self._session.applied else ([], [])
            return {"note": note, "rows": rows, "failures": failures}

        return self._work.start("Working out the changes", run)

    def apply(self, _: Asked) -> Json:
        doing = "Writing the new table" if self._session.is_table else "Writing the tags"
        return self._work.start(doing, self._session.apply)

    def undo(self, _: Asked) -> Json:
        return self._work.start("Undoing", self._session.undo)


def _converted(path: str, track: int, folder: Path) -> Path:
    if not (copy := folder / f"{track}.flac").exists():
        for old in sorted(folder.glob("*.flac"), key=lambda each: each.stat().st_mtime)[
            :-_KEPT_COPIES
        ]:
            old.unlink(missing_ok=True)
        with atomic(copy, sync=False) as partial:
            write_flac(path, partial)
    return copy


def make_app(session: ReviewSession, token: str, scratch: Path) -> Flask:
    app, work, lock = Flask(__name__), BackgroundTask(), threading.Lock()
    app.config["MAX_CONTENT_LENGTH"] = 2**20
    protect(app, token)
    routes = Routes(session, work)
    work.start("Listening to your music", session.open)

    def check_tracks(*tracks: int) -> None:
        if "result" not in work.state(_OPENING):
            abort(409, "The library is not open yet.")
        if not all(0 <= track < len(session.library.tracks) for track in tracks):
            abort(404, "There is no such track.")

    @app.get("/")
    def page() -> str:
        return render_template(
            "review.html",
            token=token,
            name=session.sources[0].name.encode(errors="replace").decode(),
        )

    @app.get("/work/<int:number>")
    def progress(number: int) -> Json:
        return work.state(number)

    @app.post("/api/<name>")
    def call(name: str) -> Json:
        route: Callable[[Asked], Json] = (
            getattr(routes, name) if name in vars(Routes) and name[0] != "_" else abort(404)
        )
        asked = msgspec.convert(request.get_json(), Asked)
        check_tracks(
            *asked.tracks,
            *([asked.track] if name in ("answer", "take_back", "start", "reasons") else []),
        )
        if name == "reasons":  # It may decode a track, and must hold up no answer.
            return route(asked)
        with lock:
            return route(asked)

    @app.get("/audio/<int:track>")
    def audio(track: int) -> Any:
        check_tracks(track)
        if not session.library.recordings[track]:  # A playlist may name any file.
            abort(404, "That is no audio.")
        path = session.library.tracks[track].path
        if (kind := PLAYABLE.get(Path(path).suffix.lower())) and "convert" not in request.args:
            return send_file(path, kind, download_name="audio", etag=False)
        return send_file(_converted(path, track, scratch), "audio/flac")

    def failed(error: Exception) -> tuple[Json, int]:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 400
        return {"error": describe(error)}, 400

    for kind in (HTTPException, SmlentfError, OSError, msgspec.ValidationError):
        app.register_error_handler(kind, failed)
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
        app = make_app(session, token, Path(scratch))
        server = make_server("127.0.0.1", port, app, threaded=True, fd=listener.fileno())
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
