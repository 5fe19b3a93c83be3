"""Answer the page's requests. Each public method of `Routes` is served as POST /api/NAME."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key
from smlentf.review import browse, queue, tags
from smlentf.review.answers import checked_name
from smlentf.review.applying import Applier
from smlentf.review.media import thumbnail
from smlentf.review.session import NO_MODEL, ReviewSession
from smlentf.review.tasks import BackgroundTasks, for_the_page
from smlentf.tagging.search.playlists import Limits
from smlentf.tagging.search.search import Query

Json = dict[str, Any]
OPENING = 1  # The number of the task that opens the library.
UNLOCKED = ("reasons", "cover")  # These may decode a file, and must hold up no answer.
_FOUND, _MOST_LISTED, _MOST_NAMED = 12, 500, 20


class Asked(msgspec.Struct):
    """Holds what the page may send. Each route reads some of it."""

    tag: str = ""
    track: int | None = None
    answer: Literal["yes", "no", "skip"] = "skip"
    percentile: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None
    whole_album: bool = False
    kind: str = ""
    text: str = ""
    tracks: list[int] = []
    tags: list[str] = []
    without: list[str] = []
    where: list[str] = []
    only_new: bool = False
    count: Annotated[int, msgspec.Meta(ge=1, le=_MOST_LISTED)] | None = None
    minutes: Annotated[float, msgspec.Meta(gt=0)] | None = None
    per_artist: Annotated[int, msgspec.Meta(ge=1)] | None = None
    min_probability: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    replace: bool = False
    field: Literal["genre", "mood", "grouping", "comment"] | None = None
    number: int = 0  # Of a plan or of a run.

    @property
    def one_track(self) -> int:
        if self.track is None:
            raise SmlentfError("Name a track.")
        return self.track


class Routes:
    """Turns requests into calls on the session, and what they return into JSON."""

    def __init__(self, session: ReviewSession, tasks: BackgroundTasks) -> None:
        self._session, self._tasks, self._applier = session, tasks, Applier(session)

    def _described(self, tracks: Sequence[int]) -> list[Json]:
        snapshot = self._session.view.snapshot
        own_tags = browse.tags_of(self._session, tracks)
        return [
            {
                "track": number,
                "title": track.title or Path(track.path).stem,
                "artist": track.artist,
                "album": track.album,
                "seconds": float(snapshot.seconds[number]),
                **own_tags[number],
            }
            for number, track in zip(tracks, map(snapshot.library.tracks.__getitem__, tracks))
        ]

    def status(self, _: Asked) -> Json:
        """Say what is going on, and what state the library and the model are in."""
        session = self._session
        found = {"task": self._tasks.current(), "isOpen": session.is_open}
        found |= {"problem": self._tasks.state(OPENING).get("error", "")}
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
        return {"tags": [each._asdict() for each in tags.summaries(self._session)]}

    def tag_answers(self, asked: Asked) -> Json:
        """List the answers on a tag, the newest first."""
        view = self._session.view
        answers = list(view.answers.on(asked.tag).items())[::-1]
        shown = answers[: asked.count or _MOST_LISTED]
        described = self._described([track for track, _ in shown])
        return {
            "answers": [own | {"answer": each.answer} for own, (_, each) in zip(described, shown)],
            "total": len(answers),
            "progress": view.learner.progress(asked.tag)._asdict(),
        }

    def rename_tag(self, asked: Asked) -> Json:
        return {"files": tags.rename(self._session, asked.tag, asked.text)}

    def delete_tag(self, asked: Asked) -> Json:
        return {"files": self._session.view.answers.rename(asked.tag, None)}

    def find(self, asked: Asked) -> Json:
        """Offer tracks as examples of a tag, and list those that have been picked."""
        snapshot, answers, learner = self._session.view
        like = [Path(snapshot.library.tracks[each].path) for each in asked.tracks]
        limits = Limits(asked.count or _FOUND)
        listing = browse.browse(self._session, Query(like=like), "" if like else asked.text, limits)
        found = list(listing.scores)
        if not (like or asked.text.strip()):  # A spread says more than the first album does.
            places = np.linspace(0, len(snapshot.usable) - 1, len(found)).astype(int)
            found = [snapshot.usable[place] for place in places]
        picked = [at for at, each in answers.on(asked.tag).items() if each.answer == "yes"]
        return {
            "tracks": self._described(found),
            "total": listing.total,
            "picked": self._described(picked[-_MOST_NAMED:]),
            "pickedTracks": picked,
            "canAsk": learner.can_ask(checked_name(asked.tag)),
        }

    def _on_the_album(self, track: int, tag: str) -> list[int]:
        """Return a track and those of its album that stand as it does on a tag."""
        snapshot, answers, _ = self._session.view
        has_it = snapshot.library.certain(tag)[0]
        decided = {at for at, each in answers.on(tag).items() if each.answer != "skip"}
        others = (at for at in snapshot.album_of(track) if at != track and at not in decided)
        return [track, *(at for at in others if has_it[at] == has_it[track])]

    def _card(self, track: int, tag: str) -> Json:
        (described,) = self._described([track])
        return described | {"tag": tag, "albumTracks": len(self._on_the_album(track, tag))}

    def _last(self, tag: str = "") -> Json | None:
        """Describe the answer that Undo would take back."""
        if (last := self._session.view.answers.last(tag)) is None:
            return None
        track, answer, together = last
        (described,) = self._described([track])
        return described | {"tag": answer.tag, "answer": answer.answer, "tracks": together}

    def question(self, asked: Asked) -> Json:
        """Return the next question of Teach, or the one about `track` if that is still open."""
        learner, tag = self._session.view.learner, checked_name(asked.tag)
        found = learner.question(tag, asked.track)
        return {
            "question": found and self._card(found.track, tag) | found._asdict(),
            "progress": learner.progress(tag)._asdict(),
            "canAsk": learner.can_ask(tag),
            "last": self._last(tag),
        }

    def answer(self, asked: Asked) -> Json:
        tracks = [asked.one_track]
        if asked.whole_album:
            tracks = self._on_the_album(asked.one_track, asked.tag)
        is_new = self._session.view.answers.give(tracks, asked.tag, asked.answer, asked.percentile)
        return {"tracks": self._described(tracks), "isNew": is_new}

    def take_back(self, asked: Asked) -> Json:
        self._session.view.answers.take_back(
            asked.one_track, asked.tag, asked.answer, asked.whole_album
        )
        return {"tracks": self._described([asked.one_track])}

    def forget(self, asked: Asked) -> Json:
        self._session.view.answers.forget(asked.one_track, asked.tag)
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
        counts, wanted = Counter(each.kind for each in items), (asked.track, name_key(asked.tag))
        if asked.track in snapshot.place and asked.tag:  # Its answer may just have been taken back.
            again = [queue.ReviewItem(asked.one_track, asked.tag, "", None)]
            items += queue.still_open(again, snapshot.library)
        kind = asked.kind if counts[asked.kind] else next(filter(counts.get, queue.KINDS), "")
        named = (each for each in items if (each.track, name_key(each.tag)) == wanted)
        item = next(named, None) or next((e for e in items if kind and e.kind == kind), None)
        card = None
        if item and item.track in snapshot.place:
            start = learner.start_of(item.track, item.tag)
            card = self._card(item.track, item.tag) | item._asdict() | {"start": start}
        return {
            "question": card,
            "kind": (item and item.kind) or kind,
            "counts": counts,
            "last": self._last(),
        }

    def reasons(self, asked: Asked) -> Json:
        with self._session.lock:
            tagger = self._session.tagger()
        found = queue.reasons(tagger, asked.one_track, asked.tag, asked.kind)
        return found._asdict() | {"because": [each._asdict() for each in found.because]}

    def browse(self, asked: Asked) -> Json:
        tracks = self._session.view.snapshot.library.tracks
        like = [Path(tracks[each].path) for each in asked.tracks]
        if (least := asked.min_probability) and not (asked.tags or asked.without):
            raise SmlentfError(
                "A minimum chance applies only to tags; add one, or empty that field."
            )
        query = Query(asked.tags, asked.without, like, least, False, asked.where, asked.only_new)
        top = asked.count or (_MOST_LISTED if asked.minutes else 20)
        limits = Limits(top, asked.per_artist, asked.minutes)
        scores, total = browse.browse(self._session, query, asked.text, limits)
        described = self._described(list(scores))
        return {
            "tracks": [own | {"score": scores[own["track"]]} for own in described],
            "total": total,
        }

    def describe(self, asked: Asked) -> Json:
        return {"tracks": self._described(asked.tracks[:_MOST_LISTED])}

    def cover(self, asked: Asked) -> Json:
        """Return a cover as a data address, the only kind of picture that the page allows."""
        with self._session.lock:
            path = self._session.view.snapshot.library.tracks[asked.one_track].path
        picture = b64encode(thumbnail(path)).decode()
        return {"cover": picture and f"data:image/jpeg;base64,{picture}"}

    def save_playlist(self, asked: Asked) -> Json:
        """Save some tracks, unless that would replace a playlist and `replace` is not given."""
        path = browse.playlist_file(self._session, asked.text)
        if not asked.tracks:
            raise SmlentfError("The list is empty, so there is nothing to save.")
        if path.exists() and not asked.replace:
            return {"exists": path.name}
        browse.save_playlist(self._session, path, asked.tracks)
        return {"saved": str(path)}

    def learn(self, asked: Asked) -> Json:
        """Train the model if it is behind the answers, or in any case if it is to be replaced."""

        def run() -> Json:
            note = self._session.update_model(again=asked.replace)
            return {"note": for_the_page(note)}

        return self._tasks.start("Training the model", run)

    def plan(self, asked: Asked) -> Json:
        def run() -> Json:
            note = for_the_page(self._session.update_model())
            if self._session.applied is None:
                return {"note": note or NO_MODEL, "rows": [], "failures": []}
            return {"note": note} | self._applier.plan(asked.field)

        return self._tasks.start("Working out the changes", run)

    def apply(self, asked: Asked) -> Json:
        doing = "Writing the new table" if self._session.is_table else "Writing the tags"
        return self._tasks.start(doing, lambda: self._applier.apply(asked.number))

    def undo(self, asked: Asked) -> Json:
        return self._tasks.start("Undoing a write", lambda: self._applier.undo(asked.number))

    def writes(self, _: Asked) -> Json:
        return {"runs": self._applier.earlier_writes(), "outcome": self._applier.outcome}
