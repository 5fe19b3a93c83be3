"""Answer the page's requests. Each public method of `Routes` is served as POST /api/NAME.

The page names a track by the key of its recording, and the session by its row in the library.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key
from smlentf.review import browse, queue, tags
from smlentf.review.answers import checked_name
from smlentf.review.applying import Applier
from smlentf.review.changes import Shown
from smlentf.review.describing import described, names_of, with_its_plan
from smlentf.review.playlist import Playlist
from smlentf.review.session import NO_MODEL, ReviewSession
from smlentf.review.tasks import BackgroundTasks
from smlentf.tagging.search.playlists import Limits
from smlentf.tagging.search.search import Query
from smlentf.tagging.search.where import condition

Json = dict[str, Any]
OPENING = 1  # The number of the task that opens the library.
UNLOCKED = ("reasons", "writes")  # These may read for long, and must hold up no answer.
_FOUND, _MOST_LISTED, _MOST_NAMED = 12, 500, 20


class Asked(msgspec.Struct):
    """Holds what the page may send. Each route reads some of it."""

    tag: str = ""
    track: str = ""
    answer: Literal["yes", "no", "skip"] = "skip"
    percentile: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None
    kind: str = ""
    text: str = ""
    tracks: list[str] = []
    tags: list[str] = []
    without: list[str] = []
    where: list[str] = []
    only_new: bool = False
    count: Annotated[int, msgspec.Meta(ge=1)] | None = None
    minutes: Annotated[float, msgspec.Meta(gt=0)] | None = None
    per_artist: Annotated[int, msgspec.Meta(ge=1)] | None = None
    min_probability: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    replace: bool = False
    dry_run: bool = False
    field: Literal["genre", "mood", "grouping", "comment"] | None = None
    number: Annotated[int, msgspec.Meta(ge=0)] = 0  # Of a list, a run, an edit or a place.
    page: int = 1
    shown: Shown = "all"
    is_left_out: bool = True
    version: str = ""


class Routes:
    """Turns requests into calls on the session, and what they return into JSON."""

    def __init__(self, session: ReviewSession, tasks: BackgroundTasks) -> None:
        self._session, self._tasks = session, tasks
        self._applier, self._playlist = Applier(session), Playlist(session)

    def _rows(self, *keys: str) -> list[int]:
        return list(map(self._session.view.snapshot.usable_row, keys))

    def status(self, _: Asked) -> Json:
        """Say what is going on, and what state the library and the model are in."""
        session = self._session
        found = {"task": self._tasks.current(), "isOpen": session.is_open}
        found |= {"problem": self._tasks.state(OPENING).get("error")}
        if not session.is_open:
            return found
        snapshot, unusable = session.view.snapshot, session.unusable
        model = (
            "none" if session.model is None else "current" if session.is_up_to_date else "behind"
        )
        return found | {
            "tracks": len(snapshot.usable),
            "tagged": sum(bool(snapshot.library.tracks[each].tags) for each in snapshot.usable),
            "unusable": len(unusable),
            "failures": unusable[:_MOST_NAMED],
            "model": model,
            "modelTags": len(session.model.vocabulary) if session.model else 0,
            "hasStarter": session.starter is not None,
            "isListening": session.is_listening,
            "isTable": session.is_table,
            "answersFile": str(session.answers_file),
        }

    def tags(self, _: Asked) -> Json:
        """List the tags, and the renamings that can be undone, the newest first."""
        edits = [
            {"number": each.number, "tag": each.tag, "into": each.into, "time": each.time}
            for each in reversed(self._session.history.get().edits)
        ]
        return {"tags": [each._asdict() for each in tags.summaries(self._session)], "edits": edits}

    def tag_answers(self, asked: Asked) -> Json:
        """List the answers on a tag, the newest first."""
        snapshot, answers, learner = self._session.view
        given = list(answers.on(asked.tag).items())[::-1]
        return {
            "answers": [
                names_of(snapshot, row) | {"answer": each.answer}
                for row, each in given[:_MOST_LISTED]
            ],
            "total": len(given),
            "progress": learner.progress(asked.tag)._asdict(),
        }

    def rename_tag(self, asked: Asked) -> Json:
        return tags.rename(self._session, asked.tag, asked.text, asked.dry_run)._asdict()

    def delete_tag(self, asked: Asked) -> Json:
        return self._session.view.answers.rename(asked.tag, None, asked.dry_run)._asdict()

    def undo_renaming(self, asked: Asked) -> Json:
        self._session.view.answers.undo_renaming(asked.number)
        return {}

    def find(self, asked: Asked) -> Json:
        """Offer tracks as examples of a tag, and list those that have been picked."""
        snapshot, answers, learner = self._session.view
        like = [Path(snapshot.library.tracks[row].path) for row in self._rows(*asked.tracks)]
        limits = Limits(min(asked.count or _FOUND, _MOST_LISTED))
        listing = browse.browse(self._session, Query(like=like), "" if like else asked.text, limits)
        found = list(listing.scores)
        if not (like or asked.text.strip()):  # A spread says more than the first album does.
            places = np.linspace(0, len(snapshot.usable) - 1, len(found)).astype(int)
            found = [snapshot.usable[place] for place in places]
        picked = [at for at, each in answers.on(asked.tag).items() if each.answer == "yes"]
        return {
            "tracks": [names_of(snapshot, row) | {"isPicked": row in picked} for row in found],
            "total": listing.total,
            "picked": [names_of(snapshot, row) for row in picked[-_MOST_NAMED:]],
            "canAsk": learner.can_ask(checked_name(asked.tag)),
        }

    def _card(self, row: int, tag: str) -> Json:
        others = tags.open_on_the_album(self._session, row, tag)
        album = [names_of(self._session.view.snapshot, other) for other in others]
        return with_its_plan(self._session, row, tag) | {"others": album}

    def _last(self, tag: str = "") -> Json | None:
        """Describe the answer that Undo would take back."""
        if (last := self._session.view.answers.last(tag)) is None:
            return None
        row, answer, together = last
        about = with_its_plan(self._session, row, answer.tag)
        return about | {"answer": answer.answer, "tracks": together}

    def question(self, asked: Asked) -> Json:
        """Return the next question of Teach, or the one about `track` if that is still open."""
        (snapshot, _, learner), tag = self._session.view, checked_name(asked.tag)
        found = learner.question(tag, snapshot.row_of(asked.track))
        return {
            "question": found and found._asdict() | self._card(found.track, tag),
            "progress": learner.progress(tag)._asdict(),
            "canAsk": learner.can_ask(tag),
            "last": self._last(tag),
        }

    def answer(self, asked: Asked) -> Json:
        """Save an answer for `track`, and for the other `tracks` that its card has named."""
        rows, answers = self._rows(asked.track, *asked.tracks), self._session.view.answers
        is_new = answers.give(rows, asked.tag, asked.answer, asked.percentile)
        return {"isNew": is_new}

    def take_back(self, asked: Asked) -> Json:
        (row,) = self._rows(asked.track)
        self._session.view.answers.take_back(row, asked.tag, asked.answer)
        return {}

    def forget(self, asked: Asked) -> Json:
        (row,) = self._rows(asked.track)
        self._session.view.answers.forget(row, asked.tag)
        return {}

    def review_queue(self, _: Asked) -> Json:
        """List what to check. While tracks are being analysed, the model is used as it is."""
        session = self._session

        is_at_once = session.is_listening and session.applied is not None

        def run() -> Json:
            note = "" if is_at_once else session.update_model(with_suggestions=True)
            session.make_queue()
            return {"note": note or ("" if session.applied else NO_MODEL)}

        return run() if is_at_once else self._tasks.start("Looking for tags to check", run)

    def review_question(self, asked: Asked) -> Json:
        """Return the next question of Review, or the one about `track` and `tag` if it is open."""
        snapshot, _, learner = self._session.view
        items = queue.still_open(self._session.queue, snapshot.library)
        counts = {kind: sum(each.kind == kind for each in items) for kind in queue.KINDS}
        wanted = snapshot.row_of(asked.track), name_key(asked.tag)
        if wanted[0] is not None and asked.tag:  # Its answer may just have been taken back.
            again = [queue.ReviewItem(wanted[0], asked.tag, "", None)]
            items += queue.still_open(again, snapshot.library)
        kind = asked.kind if counts.get(asked.kind) else next(filter(counts.get, queue.KINDS), "")
        named = (each for each in items if (each.track, name_key(each.tag)) == wanted)
        item = next(named, None) or next((e for e in items if kind and e.kind == kind), None)
        card = None
        if item and item.track in snapshot.place:
            start = learner.start_of(item.track, item.tag)
            card = item._asdict() | self._card(item.track, item.tag) | {"start": start}
        return {
            "question": card,
            "kind": (item and item.kind) or kind,
            "counts": counts,
            "last": self._last(),
        }

    def reasons(self, asked: Asked) -> Json:
        with self._session.lock:
            tagger, (row,) = self._session.tagger(), self._rows(asked.track)
        found = queue.reasons(tagger, row, asked.tag, asked.kind)
        return found._asdict() | {"because": [each._asdict() for each in found.because]}

    def browse(self, asked: Asked) -> Json:
        """List the tracks that match, each with the facts that the query asks about."""
        library, examples = self._session.view.snapshot.library, self._rows(*asked.tracks)
        like = [Path(library.tracks[row].path) for row in examples]
        if (least := asked.min_probability) and not (asked.tags or asked.without):
            raise SmlentfError(
                "A minimum chance applies only to tags; add one, or empty that field."
            )
        query = Query(asked.tags, asked.without, like, least, False, asked.where, asked.only_new)
        top = min(asked.count or (_MOST_LISTED if asked.minutes else 20), _MOST_LISTED)
        limits = Limits(top, asked.per_artist, asked.minutes)
        scores, total = browse.with_examples(self._session, query, examples, asked.text, limits)
        rows, tracks = list(scores), described(self._session, list(scores))
        names = dict.fromkeys(condition(each).name for each in asked.where)
        facts = {name: library.fact(name, rows) for name in names if name != "seconds"}
        for at, track in enumerate(tracks):
            track["score"] = scores[rows[at]]
            track["facts"] = [(name, values[at]) for name, values in facts.items()]
        return {"tracks": tracks, "total": total}

    def describe(self, asked: Asked) -> Json:
        return {"tracks": described(self._session, self._rows(*asked.tracks[:_MOST_LISTED]))}

    def playlist(self, asked: Asked) -> Json:
        """Make the edit that `kind` names, if any, and return the playlist."""
        playlist, snapshot, said = self._playlist, self._session.view.snapshot, dict[str, Any]()
        match asked.kind:
            case "add":
                said["added"] = playlist.add(self._rows(*asked.tracks))
            case "remove":
                playlist.remove(asked.track)
            case "move":
                playlist.move(asked.track, asked.number)
            case "clear":
                playlist.clear()
            case "undo":
                playlist.undo()
            case "open":
                said["lacking"] = playlist.open(asked.text)
        draft, tracks = playlist.draft, []
        for item in draft.items:
            row = snapshot.row_of(item.track)
            names = (
                {"title": item.title, "isMissing": True} if row is None else names_of(snapshot, row)
            )
            tracks.append(names | {"track": item.track})
        return said | {"name": draft.name, "tracks": tracks, "canUndo": bool(draft.earlier)}

    def saved_playlists(self, _: Asked) -> Json:
        return {"names": self._playlist.saved_names()}

    def save_playlist(self, asked: Asked) -> Json:
        """Save the playlist, unless that would replace one and `replace` is not given."""
        path = self._playlist.file_for(asked.text)
        if path.exists() and not asked.replace:
            return {"exists": path.name}
        self._playlist.save(path)
        return {"saved": str(path)}

    def learn(self, asked: Asked) -> Json:
        """Train the model if it is behind the answers, or in any case if it is to be replaced."""
        return self._tasks.start(
            "Training the model", lambda: {"note": self._session.update_model(again=asked.replace)}
        )

    def first_changes(self, asked: Asked) -> Json:
        """Return the number of a list of the first changes, or 0 if there is no model yet."""
        return {"list": self._applier.first_page(asked.field) if self._session.applied else 0}

    def plan(self, asked: Asked) -> Json:
        def run() -> Json:
            note = self._session.update_model()
            if self._session.applied is None:
                return {"note": note or NO_MODEL, "list": 0, "failures": []}
            return {"note": note} | self._applier.plan(asked.field)

        return self._tasks.start("Working out the changes", run)

    def changes(self, asked: Asked) -> Json:
        return self._applier.page(asked.number, asked.text, asked.shown, asked.page)

    def leave_out(self, asked: Asked) -> Json:
        self._applier.leave_out(asked.number, asked.kind, asked.text, asked.is_left_out)
        return {}

    def apply(self, asked: Asked) -> Json:
        doing = "Writing the new table" if self._session.is_table else "Writing the tags"
        return self._tasks.start(doing, lambda: self._applier.apply(asked.number, asked.version))

    def plan_undo(self, asked: Asked) -> Json:
        doing = "Working out what the undo would do"
        return self._tasks.start(doing, lambda: self._applier.plan_undo(asked.number))

    def undo(self, asked: Asked) -> Json:
        return self._tasks.start("Undoing a write", lambda: self._applier.undo(asked.number))

    def writes(self, _: Asked) -> Json:
        return {"runs": self._applier.earlier_writes(), "outcome": self._applier.outcome}
