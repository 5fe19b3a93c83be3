"""A later run does only the work that a change calls for, and gives what a first run would."""

import logging
import shutil

import mutagen
import numpy as np
import pytest

import smlentf as package
from smlentf.library import store
from smlentf.library.index import store_folder
from smlentf.tagging.model import heldout, lessons, own_tagger
from smlentf.tagging.model.choosing import TagOptions
from smlentf.tagging.model.lessons import Lesson, can_wait
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.own_tagger import TALLIES
from smlentf.tagging.model.tagger import Tagger, settings_for
from smlentf.tagging.writing import files
from smlentf.tagging.writing.destination import FileOptions
from smlentf.tagging.writing.rewrite import write

OPTIONS, WHERE = TagOptions(min_probability=0.3), FileOptions()


def put(path, **fields):
    file = mutagen.File(path)
    file.update(fields)
    file.save()


def spied(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or function(*given))
    return calls


@pytest.fixture
def albums(home):
    """The library as albums of four, of which the first four have no tags."""
    for number, path in enumerate(sorted((home / "Music").iterdir())):
        if number < 16:
            mutagen.File(path).delete()
        put(path, artist=f"Band {number // 4}", album="Record")
    return home / "Music"


def opened(music):
    model = package.load_model(music.parent / "m")
    return Tagger.open(model, settings_for(model, {}), [music], 1)


def changes(music):
    return list(files.file_changes(opened(music), OPTIONS, WHERE))


def written(music):
    count = len(list(write(files.file_changes(tagger := opened(music), OPTIONS, WHERE), "m", [])))
    files.settle(tagger, OPTIONS, WHERE, 10**6)
    return count


def test_a_write_plans_only_the_albums_that_have_changed(albums, monkeypatch, caplog):
    assert written(albums)
    put(albums / "00.flac", genre=[], mood=[])
    caplog.set_level(logging.INFO, "smlentf")
    plans, scorings = spied(monkeypatch, files, "plan"), spied(monkeypatch, Model, "predict")
    assert not changes(albums) and not changes(albums)
    assert [len(call[3]) for call in plans] == [4, 0]
    assert [len(call[1]) for call in scorings] == [1]
    assert caplog.text.count("In 1 file(s), guesses were erased") == 2


def other_sound(music):
    tags = dict(mutagen.File(music / "05.flac"))
    mutagen.File(shutil.copy(music / "30.flac", music / "05.flac")).delete()
    put(music / "05.flac", **{name: tags[name] for name in ("artist", "album")})


@pytest.mark.parametrize(
    "edit",
    [
        lambda music: put(music / "01.flac", genre="Polka"),
        lambda music: [
            put(music / f"{n}.flac", genre=["DANCE", "STILL"][n % 2]) for n in range(16, 32)
        ],
        lambda music: mutagen.File(music / "21.flac").delete(),
        other_sound,
    ],
)
def test_settled_albums_hide_no_change(albums, edit):
    written(albums)
    edit(albums)
    found = changes(albums)
    for file in store_folder("searches").glob("*.settled"):
        file.unlink()
    assert found and found == changes(albums)


def test_tagging_uses_the_scores_of_a_search_and_adds_only_new_tracks(albums, monkeypatch):
    model = package.load_model(albums.parent / "m")
    shutil.move(albums / "00.flac", albums.parent)
    package.search(albums, "Dance", model=model)
    shutil.move(albums.parent / "00.flac", albums)
    loads = spied(monkeypatch, store, "_load")
    assert package.guess(albums, model=model, top=1) == package.guess(albums, model=model, top=1)
    assert len({call[0].name for call in loads}) == 1


def library_of(*sizes):
    """Albums of ten tracks. Each size is the number of those that have one of the tags."""
    return [
        Lesson(
            f"{tag}/{album}/{n}".encode(), f"{album}", f"{tag}", ((f"tag{tag}", "genre", True),), ""
        )
        for tag, albums in enumerate(sizes)
        for album in range(albums)
        for n in range(10)
    ]


@pytest.mark.parametrize(
    ("before", "now", "asked", "waits"),
    [
        ((100, 20, 1), (109, 21, 2, 1), ("tag0",), True),
        ((100, 20, 1), (100, 20, 2), ("tag2",), False),
        ((100, 20), (110, 20), (), False),
        ((100, 20), (100, 18), (), False),
        ((100, 20), (100, 20, 2), (), False),
        ((100, 20), (100, 20, 1), ("tag2",), False),
        ((100, 20, 1), (100, 20), (), False),
        ((50, 20), (51, 20), (), False),
    ],
)
def test_a_large_librarys_tagger_outlasts_a_few_albums(before, now, asked, waits):
    assert can_wait(library_of(*before), library_of(*now), asked) == waits


def test_an_artists_clues_follow_every_edit_while_the_tagger_waits(albums, monkeypatch):
    def tagger(**how):
        starter = package.starter_model()
        library = Tagger.open(starter, settings_for(starter, {}), [albums], 1)
        return own_tagger.own_tagger(library, **how).model

    def tallies(model):
        genres = [model.vocabulary.index(tag) for tag in ("Dance", "Still")]
        counts = (each for at, each in sorted(model.state.items()) if at.startswith(TALLIES))
        return [(each[:, genres] if each.ndim == 2 else each).tolist() for each in counts]

    monkeypatch.setattr(heldout, "by_refitting", None)  # One fit measures it too.
    monkeypatch.setattr(own_tagger, "can_wait", lambda *_: True)
    fits, first = spied(monkeypatch, own_tagger, "fit_model"), tagger()
    genre = mutagen.File(albums / "17.flac")["genre"]
    put(albums / "17.flac", genre="Dance" if genre == ["Still"] else "Still")
    put(albums / "01.flac", genre="Dance")
    for number in range(28, 32):
        (albums / f"{number}.flac").unlink()
    later = tagger()
    assert len(fits) == 1 and later.cache_key == first.cache_key
    assert sorted(later.recounted) == ["band 0", "band 4", "band 7"]
    anew = tagger(explains=True)  # It would name tracks that are gone.
    assert len(fits) == 2 and not anew.recounted
    assert tallies(first) != tallies(later) == tallies(anew)


def test_new_clues_unsettle_only_their_artists_albums(albums, monkeypatch):
    written(albums)
    plans, tagger = spied(monkeypatch, files, "plan"), opened(albums)
    tagger.model.recounted = {"band 2": "other tags"}
    list(files.file_changes(tagger, OPTIONS, WHERE))
    assert [track.artist for track in plans[0][3]] == ["Band 2"] * 4


def test_a_model_that_differs_only_in_an_artists_name_has_another_key(home):
    one, other = (package.load_model(home / "m") for _ in range(2))
    other.state[f"{TALLIES[0]}/names"] = np.array(["another name"])
    assert one.cache_key != other.cache_key


def test_a_search_for_a_new_word_does_not_wait(albums, monkeypatch):
    monkeypatch.setattr(lessons, "_QUICK", 5)
    fits = spied(monkeypatch, own_tagger, "fit_model")
    package.search(albums, "Dance")
    put(albums / "01.flac", genre="Polka")
    package.search(albums, "calm")
    assert len(fits) == 1
    assert package.search(albums, "polka")[0].path.endswith("01.flac") and len(fits) == 2
