"""Whatever happens to a library, the cache changes no result and the owner loses nothing."""

import os
import shutil
import tempfile
from pathlib import Path

import mutagen
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from mutagen.id3 import TCON, TIT2

from raw_tags import owned_and_guessed
from smlentf import SmlentfError, load_model, search
from smlentf.io import decisions
from smlentf.io.index import audio_hash
from smlentf.io.tags.file import read_tags
from smlentf.library.answers import with_answers_of
from smlentf.library.library import Library
from smlentf.model.choosing import TagOptions
from smlentf.model.tagger import Tagger, settings_for
from smlentf.model.train import TrainingFiles, train
from smlentf.systems.configure import resolve
from smlentf.writing.apply import write
from smlentf.writing.files import Destinations, plan_files
from smlentf.writing.undo import Undoing
from sounds import melody, tone, write_audio

COUNT, GENRES = 10, ("Plucked", "Held")
# The first six are never touched, so that there is always enough to train on.
recordings, genres = st.integers(6, COUNT - 1), st.sampled_from(GENRES)


class History(RuleBasedStateMachine):
    """Follows each recording by its number, which is also its title."""

    def __init__(self, top, originals, environment):
        super().__init__()
        self.home, self.environment = Path(tempfile.mkdtemp(dir=top)), environment
        self.music, self.model = shutil.copytree(originals, self.home / "Music"), self.home / "m"
        environment.setenv("XDG_DATA_HOME", str(self.home))
        environment.setenv("SMLENTF_CACHE", str(self.home / "cache"))
        self.paths = {n: self.music / f"{n}.wav" for n in range(COUNT)}
        self.owned = {n: {GENRES[n % 2]} if n < 7 else set() for n in range(COUNT)}
        self.answers = {n: {} for n in range(COUNT)}
        self.ever_answered = {n: set() for n in range(COUNT)}
        self.moves = 0
        self.retrain()

    def move(self, number, folder):
        self.moves += 1
        self.paths[number] = self.paths[number].rename(folder / f"moved {self.moves}.wav")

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

    @rule(number=recordings, genre=st.sampled_from(["Polka", "Salsa"]))
    def retag(self, number, genre):
        status, file = self.paths[number].stat(), mutagen.File(self.paths[number])
        file.tags.add(TCON(text=genre))
        file.save()
        os.utime(self.paths[number], ns=(status.st_atime_ns, status.st_mtime_ns))
        self.owned[number] = {genre}

    @rule(number=recordings, genre=genres, word=st.sampled_from(["yes", "no"]))
    def answer(self, number, genre, word):
        path = str(self.paths[number])
        decisions.change(
            self.home / "m.decisions.csv", [decisions.Answer(path, audio_hash(path), genre, word)]
        )
        self.answers[number][genre] = word == "yes"
        self.ever_answered[number].add(genre)

    def library(self):
        given = resolve({"collection": self.music, "folds": 2})
        return Library.to_learn(with_answers_of(self.model, given))

    @rule()
    def retrain(self):
        train(self.library(), "cortical", TrainingFiles(self.model))

    def tagger(self):
        model = load_model(self.model)
        return Tagger.open(model, settings_for(model, {}), [self.music], 1)

    @rule(least=st.sampled_from([0, 0.6]), into=st.sampled_from([None, "comment"]))
    def write(self, least, into):
        planned, failures = (
            plan_files(self.tagger(), TagOptions(None, least), Destinations(into=into)),
            [],
        )
        list(write(planned, self.model, failures))
        assert not failures

    @precondition(lambda self: any(self.home.glob("smlentf/journal/*.jsonl")))
    @rule()
    def undo(self):
        try:
            undoing = Undoing(None, [self.home])
        except SmlentfError:
            return
        list(undoing.changes())
        assert not undoing.failures

    def results(self):
        tagger = self.tagger()
        tagged = tagger.tag(tagger.library.tracks, TagOptions("all"))
        scores = {(each.track.path, tag.name): tag.score for each in tagged for tag in each.tags}
        found = search(self.music, "Held", model=tagger.model, top=None)
        planned = plan_files(self.tagger(), TagOptions(None, 0.6), Destinations())
        return scores | {each.path: each.score for each in found}, [each.rows() for each in planned]

    @invariant()
    def an_empty_cache_gives_the_same(self):
        scores, changes = self.results()
        with self.environment.context() as patch:
            patch.setenv("SMLENTF_CACHE", tempfile.mkdtemp(dir=self.home))
            assert self.results() == (pytest.approx(scores, abs=1e-5), changes)

    @invariant()
    def only_a_persons_tags_are_learned(self):
        learned = {track.path: track.tags for track in self.library().collection.tracks}
        for number, path in self.paths.items():
            answers = self.answers[number]
            expected = {
                tag for tag in self.owned[number] | answers.keys() if answers.get(tag, True)
            }
            assert learned.get(str(path), set()) == (
                expected if path.parent == self.music else set()
            )

    @invariant()
    def what_the_owner_wrote_is_unchanged(self):
        for number, path in self.paths.items():
            found, answered = read_tags(path), self.ever_answered[number]
            own, _ = owned_and_guessed(found.fields["genre"], "genre")
            assert (
                found.title == str(number) and set(own) - answered == self.owned[number] - answered
            )


def test_any_history_of_a_library(tmp_path, monkeypatch):
    (originals := tmp_path / "originals").mkdir()
    for number in range(COUNT):
        signal = (
            tone(220 + 40 * number, 3.2, tremolo=number) if number % 2 else melody(3.2, seed=number)
        )
        file = mutagen.File(path := write_audio(originals / f"{number}.wav", np.asarray(signal)))
        file.add_tags()
        for frame in [TIT2(text=str(number)), *[TCON(text=GENRES[number % 2])] * (number < 7)]:
            file.tags.add(frame)
        file.save(padding=lambda _: 64)
        os.utime(path, (10**9, 10**9))
    search(originals, like=path)  # The kernels are loaded from the usual cache.
    run_state_machine_as_test(
        lambda: History(tmp_path, originals, monkeypatch),
        settings=settings(max_examples=5, stateful_step_count=20),
    )
