"""Whatever happens to a library, the owner loses nothing, and every door has the same plan."""

import json
import os
import shutil
import tempfile
from itertools import permutations
from pathlib import Path

import mutagen
import numpy as np
import pytest
from beets.library import Item
from beets.library import Library as BeetsLibrary
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from typer.testing import CliRunner

import smlentf
from beetsplug import smlentf as plug_in
from raw_tags import owned_and_guessed
from running import read_rows, write_rows
from smlentf.cli.app import app
from smlentf.library import decisions
from smlentf.library.index import audio_hash
from smlentf.review.applying import Applier
from smlentf.review.session import ReviewSession
from smlentf.tagfile.file import read_tags
from sounds import melody, tone, write_audio

COUNT, FIXED, GENRES, MODELS = 18, 12, ("Plucked", "Held"), ("m", "opposite")
# The first twelve are never touched, so that there is always enough to train on.
recordings, genres = st.integers(FIXED, COUNT - 1), st.sampled_from(GENRES)
models = st.sampled_from(MODELS)


def run(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)))
    assert done.exit_code == 0, (done.output, done.exception)
    return done.stdout


class History(RuleBasedStateMachine):
    """Follows each recording by its number, which is also its title."""

    def __init__(self, top, environment):
        super().__init__()
        self.home = shutil.copytree(top / "start", Path(tempfile.mkdtemp(dir=top), "home"))
        self.music, self.environment = self.home / "Music", environment
        environment.setenv("XDG_DATA_HOME", str(self.home))
        environment.setenv("SMLENTF_CACHE", str(self.home / "cache"))
        self.paths = {n: self.music / f"{n}.flac" for n in range(COUNT)}
        # What the owner last typed, unless an answer has been given since or is still unwritten.
        self.typed = {n: [GENRES[n % 2]] for n in range(FIXED + 1)}
        self.unwritten, self.answered, self.moves = set(), set(), 0
        self.sheet, self.edited_sheet = self.home / "sheet.csv", None

    def move(self, number, folder):
        self.moves += 1
        self.paths[number] = self.paths[number].rename(folder / f"moved {self.moves}.flac")

    @rule(number=recordings)
    def rename(self, number):
        self.move(number, self.paths[number].parent)

    @rule(number=recordings)
    def delete_or_restore(self, number):
        self.move(number, self.home if self.paths[number].parent == self.music else self.music)

    @rule(one=recordings, other=recordings)
    def swap(self, one, other):
        names = self.paths[one], self.paths[other]
        self.move(one, self.home)
        if one != other:
            self.paths[other] = self.paths[other].rename(names[0])
        self.paths[one] = self.paths[one].rename(names[1])

    def genre(self, number):
        return read_tags(self.paths[number]).fields["genre"]

    @rule(number=recordings, text=st.sampled_from(["Polka", "upper case", "nothing"]))
    def type_over(self, number, text):
        old = self.genre(number)
        words = {"Polka": ["Polka"], "upper case": [each.upper() for each in old.values]}.get(
            text, []
        )
        if words == old.values:
            return  # Typing the very same text cannot be seen.
        status, file = self.paths[number].stat(), mutagen.File(self.paths[number])
        file["genre"] = words
        file.save()
        os.utime(self.paths[number], ns=(status.st_atime_ns, status.st_mtime_ns))
        self.typed.pop(number, None)
        is_own = words and not set(words) & set(old.mark.tags)
        if number not in self.unwritten and (is_own or (old.mark.tags and not words)):
            self.typed[number] = words

    @rule(number=recordings, genre=genres, word=st.sampled_from(["yes", "no", "take back"]))
    def answer(self, number, genre, word):
        path, file = str(self.paths[number]), self.home / "m.decisions.csv"
        if word == "take back":
            audio = audio_hash(path)
            decisions.change(file, new_tag=lambda each: None if each.audio == audio else each.tag)
        else:
            decisions.change(file, [decisions.Answer(path, audio_hash(path), genre, word)])
            self.typed.pop(number, None)
        self.unwritten.add(number), self.answered.add(number)

    @rule()
    def retrain(self):
        run("train", self.music, "--model", self.home / "m", "--cores", 1)

    def tag(self, model, *arguments):
        asked = "--model", self.home / model, "--cores", 1, "--format", "json"
        return json.loads(run("tag", self.music, *asked, *arguments))

    @rule(model=models, least=st.sampled_from([0, 0.6]), into=st.sampled_from([None, "comment"]))
    def write(self, model, least, into):
        options = "--write", "--min-probability", least, *(("--into", into) if into else ())
        shown = self.tag(model, *options, "--dry-run")
        assert self.tag(model, *options) == shown
        if model == "m":
            self.unwritten -= {n for n, path in self.paths.items() if path.parent == self.music}

    @precondition(lambda self: any(self.home.glob("smlentf/journal/*.jsonl")))
    @rule(force=st.booleans())
    def undo(self, force):
        CliRunner().invoke(app, ["undo", "--in", str(self.home), *["--force"] * force])
        for number in self.answered:  # Its answers may be unwritten again.
            self.unwritten.add(number), self.typed.pop(number, None)

    @rule(model=models, number=recordings)
    def make_and_edit_a_sheet(self, model, number):
        line = ["tag", str(self.music), "--model", str(self.home / model), "--out", str(self.sheet)]
        done = CliRunner().invoke(app, [*line, "--cores", "1"])
        assert bool(done.exit_code) == bool(self.edited_sheet)
        rows = read_rows(self.sheet, "utf-8-sig")
        for row in rows:
            if row["title"] == str(number):
                row |= {"genre": "Salsa", "checked": "x"}
        self.edited_sheet = write_rows(self.sheet, rows).read_bytes()
        taught = [each.title for each in smlentf.read_tracks(self.sheet) if "Salsa" in each.tags]
        assert sorted(taught) == sorted(row["title"] for row in rows if row["checked"])

    @invariant()
    def nothing_that_the_owner_typed_is_lost(self):
        file = self.home / "m.decisions.csv"
        tracks = smlentf.read_tracks(self.music, **({"decisions": file} if file.exists() else {}))
        learned = {each.path: {tag.upper() for tag in each.tags} for each in tracks}
        for number, path in self.paths.items():
            assert read_tags(path).title == str(number)
            if words := self.typed.get(number):
                assert owned_and_guessed(self.genre(number), "genre")[0] == words
            elif number in self.typed:
                assert not self.genre(number).values
            if path.parent == self.music and number not in self.answered:
                assert learned[str(path)] == {each.upper() for each in self.typed.get(number, ())}
        assert not self.edited_sheet or self.sheet.read_bytes() == self.edited_sheet

    @invariant()
    def repeating_two_writes_in_turn_changes_nothing(self):
        for pair in permutations(MODELS):
            kept = self.music.rename(self.home / "kept")
            shutil.copytree(kept, self.music)
            with self.environment.context() as patch:
                data = Path(tempfile.mkdtemp(dir=self.home.parent))
                shutil.copytree(self.home / "smlentf", data / "smlentf")
                patch.setenv("XDG_DATA_HOME", str(data))
                done = [self.tag(model, "--write") for model in pair * 2]
            shutil.rmtree(self.music)
            kept.rename(self.music)
            assert done[2:] == [[], []]

    def planned_by_beets(self):
        library = BeetsLibrary(":memory:")
        for path in sorted(self.music.iterdir()):
            item, file = Item.from_path(os.fsencode(path)), mutagen.File(path)
            item.update({"mood": None, "smlentf_guessed": "".join(file.get("smlentf_guessed", ""))})
            library.add(item)
        items = {plug_in._name(item): item for item in library.items()}
        edits = plug_in._database(list(items.values())).edits(items, self.home / "m", None, 1)
        return {
            (str(items[edit.track].filepath), "; ".join(edit.fields["genre"].values))
            for edit in edits
            if "genre" in edit.fields
        }

    @invariant()
    def every_door_has_the_same_plan(self):
        rows = self.tag("m", "--write", "--dry-run")
        session = ReviewSession([self.music], self.home / "m", {}, 1)
        session.open()
        applier = Applier(session)
        changes = applier.file_changes(applier.plan("grouping")["list"])
        assert [row for each in changes for row in each.rows()] == [
            tuple(row.values()) for row in rows
        ]
        of_genres = {(row["path"], row["after"]) for row in rows if row["field"] == "genre"}
        assert self.planned_by_beets() == of_genres
        guesses = smlentf.guess(self.music, model=smlentf.load_model(self.home / "m"))
        by_python = {(each.path, each.tag) for each in guesses}
        unanswered = {str(path) for n, path in self.paths.items() if n not in self.answered}
        new = {
            (row["path"], row["after"])
            for row in rows
            if row["path"] in unanswered and row["after"].lower() != row["before"].lower()
        }
        assert new <= by_python <= of_genres

    def results(self):
        model = smlentf.load_model(self.home / "m")
        found = smlentf.search(self.music, "Held", model=model, top=None)
        planned = self.tag("m", "--write", "--dry-run", "--min-probability", 0.6)
        return {each.path: each.score for each in found}, planned

    def teardown(self):
        """Check that the cache, which has seen the whole history, changes no result."""
        scores, changes = self.results()
        self.environment.setenv("SMLENTF_CACHE", tempfile.mkdtemp(dir=self.home))
        assert self.results() == (pytest.approx(scores, abs=1e-5), changes)


def test_any_history_of_a_library(tmp_path, monkeypatch):
    (music := tmp_path / "start/Music").mkdir(parents=True)
    (tmp_path / "start/smlentf").mkdir()
    monkeypatch.chdir(tmp_path)  # beets saves backups of its database there.
    for n in range(COUNT):
        signal = tone(220 + 20 * n, 3.2, tremolo=3 + n % 5) if n % 2 else melody(3.2, seed=n)
        file = mutagen.File(path := write_audio(music / f"{n}.flac", np.asarray(signal)))
        file["title"], file["genre"] = str(n), [GENRES[n % 2]] * (n <= FIXED)
        if FIXED <= n < FIXED + 3:  # The owner has tagged one of this album's three tracks.
            file["artist"], file["album"] = "Ann", "One"
        file.save(padding=lambda _: 256)
        os.utime(path, (10**9, 10**9))
    smlentf.train(music).save(tmp_path / "start/m")
    rows = [{"path": music / f"{n}.flac", "genre": GENRES[1 - n % 2]} for n in range(FIXED)]
    smlentf.train(write_rows(tmp_path / "t.csv", rows)).save(tmp_path / "start/opposite")
    first, second = (
        smlentf.load_model(tmp_path / "start" / name).tag(path, top="trusted") for name in MODELS
    )
    assert (first[0].name, second[0].name) == ("Held", "Plucked") and first[0].probability > 0.8
    run_state_machine_as_test(
        lambda: History(tmp_path, monkeypatch),
        settings=settings(max_examples=3, stateful_step_count=20, phases=[Phase.generate]),
    )
