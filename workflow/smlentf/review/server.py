"""The page's routes. Each calls `review/sitting.py`, and answers in JSON."""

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
from smlentf.review.sitting import Sitting
from smlentf.review.work import Work

Json = dict[str, Any]
_OPENING, _KEPT_COPIES = 1, 8


class Asked(msgspec.Struct):
    """What the page may send. Each route reads some of it."""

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
    """Each public method is POST /api/NAME."""

    def __init__(self, sitting: Sitting, work: Work) -> None:
        self._sitting, self._work = sitting, work

    def _described(self, track: int) -> Json:
        library = self._sitting.library
        own = library.details(track)
        title = own.title or Path(library.tracks[track].path).stem
        return {
            "track": track,
            "title": title,
            "artist": own.artist,
            "album": own.album or Path(library.tracks[track].path).parent.name,
            "seconds": own.seconds,
        }

    def overview(self, _: Asked) -> Json:
        sitting, lessons = self._sitting, self._sitting.lessons
        return {
            "tracks": len(lessons.usable),
            "unusable": len(sitting.library.tracks) - len(lessons.usable),
            "tags": sitting.tags(),
            "taught": [lessons.standing(tag)._asdict() for tag in lessons.tags()],
            "isTable": sitting.is_table,
        }

    def find(self, asked: Asked) -> Json:
        lessons = self._sitting.lessons
        last = lessons.last_answers(asked.tag)
        found = lessons.find(asked.text, asked.tracks)
        return {
            "tracks": [
                self._described(each) | {"isExample": each in last and last[each].answer == "yes"}
                for each in found
            ]
        }

    def questions(self, asked: Asked) -> Json:
        lessons = self._sitting.lessons
        found = lessons.questions(asked.tag, min(asked.count, 2), asked.tracks)
        answered = [
            self._described(track) | {"percentile": each.percentile}
            for track, each in list(lessons.last_answers(asked.tag).items())[-20:]
        ]
        return {
            "standing": lessons.standing(asked.tag)._asdict(),
            "questions": [self._described(each.track) | each._asdict() for each in found],
            "answered": answered,
        }

    def answer(self, asked: Asked) -> Json:
        self._sitting.lessons.answer(asked.track, asked.tag, asked.answer, asked.percentile)
        return {}

    def take_back(self, asked: Asked) -> Json:
        self._sitting.lessons.take_back(asked.track, asked.tag)
        return {}

    def start(self, asked: Asked) -> Json:
        return {"start": self._sitting.lessons.start_of(asked.track, asked.tag)}

    def reasons(self, asked: Asked) -> Json:
        found = self._sitting.reasons(asked.track, asked.tag)
        return found._asdict() | {"because": [each._asdict() for each in found.because]}

    def browse(self, asked: Asked) -> Json:
        found, path = self._sitting.browse(
            asked.tags, asked.without, asked.tracks, asked.count or 20, asked.text
        )
        return {
            "tracks": [self._described(track) | {"score": each.score} for track, each in found],
            "saved": path and str(path),
        }

    def learn(self, _: Asked) -> Json:
        return self._work.start(
            "Training the model", lambda: {"note": self._sitting.update_model()}
        )

    def doubts(self, _: Asked) -> Json:
        def run() -> Json:
            note = self._sitting.update_model(with_suggestions=True)
            found = self._sitting.doubts() if self._sitting.model else []
            items = [
                self._described(track)
                | {"tag": each.tag, "kind": each.kind, "probability": each.probability}
                for track, each in found
            ]
            return {"note": note, "items": items}

        return self._work.start("Looking for tags to check", run)

    def plan(self, asked: Asked) -> Json:
        def run() -> Json:
            sitting = self._sitting
            note, rows, failures = sitting.update_model(), [], list[tuple[str, str]]()
            if sitting.model and sitting.is_table:
                tagged = sitting.fill_table(dry_run=True).tagged
                rows = [
                    [each.track.id, "", "", "; ".join(tag.name for tag in each.tags)]
                    for each in tagged
                    if each.tags
                ]
            elif sitting.model:
                changes, failures = sitting.plan(asked.field)
                rows = [list(row) for change in changes for row in change.rows()]
            return {"note": note, "rows": rows, "failures": failures}

        return self._work.start("Working out the changes", run)

    def apply(self, _: Asked) -> Json:
        if self._sitting.is_table:
            return self._work.start(
                "Writing the new table",
                lambda: {"saved": str(self._sitting.fill_table(dry_run=False).path)},
            )
        return self._work.start(
            "Writing the tags", lambda: dict(zip(("files", "failures"), self._sitting.apply()))
        )

    def undo(self, _: Asked) -> Json:
        return self._work.start(
            "Undoing", lambda: dict(zip(("files", "failures"), self._sitting.undo()))
        )


def _converted(path: str, track: int, folder: Path) -> Path:
    if not (copy := folder / f"{track}.flac").exists():
        for old in sorted(folder.glob("*.flac"), key=lambda each: each.stat().st_mtime)[
            :-_KEPT_COPIES
        ]:
            old.unlink(missing_ok=True)
        with atomic(copy, sync=False) as partial:
            write_flac(path, partial)
    return copy


def make_app(sitting: Sitting, token: str, scratch: Path) -> Flask:
    app, work, lock = Flask(__name__), Work(), threading.Lock()
    app.config["MAX_CONTENT_LENGTH"] = 2**20
    protect(app, token)
    routes = Routes(sitting, work)
    work.start("Listening to your music", sitting.open)

    def check_tracks(*tracks: int) -> None:
        if "result" not in work.state(_OPENING):
            abort(409, "The library is not open yet.")
        if not all(0 <= track < len(sitting.library.tracks) for track in tracks):
            abort(404, "There is no such track.")

    @app.get("/")
    def page() -> str:
        return render_template(
            "review.html",
            token=token,
            name=sitting.sources[0].name.encode(errors="replace").decode(),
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
        if not sitting.library.audio[track]:  # A playlist may name any file.
            abort(404, "That is no audio.")
        path = sitting.library.tracks[track].path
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


def serve(sitting: Sitting, port: int, open_browser: bool) -> None:
    """On loopback, until Ctrl-C. Port 0 is any that is free."""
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
        app = make_app(sitting, token, Path(scratch))
        server = make_server("127.0.0.1", port, app, threaded=True, fd=listener.fileno())
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
