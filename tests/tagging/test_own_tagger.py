"""The tagger that needs no model: what it learns, how it spells, and when it says "none of these"."""

import json
import shutil
import subprocess

import mutagen
import numpy as np
import pytest
from scipy.special import expit

import smlentf as package
from page_client import planned_rows
from running import page_of, read_rows, smlentf
from smlentf.library import sample
from smlentf.library.library import Library
from smlentf.method.annotation.calibration import STARTER_ALONE, fit_weights
from smlentf.systems.configure import resolve
from sounds import write_audio


def printed(*arguments, **options):
    return json.loads(smlentf(*arguments, "--format", "json", **options).stdout)


def put(path, **fields):
    file = mutagen.File(path)
    file.update(fields)
    file.save()


def words_in(folder, field):
    return {path.name: mutagen.File(path).get(field, []) for path in sorted(folder.glob("*.flac"))}


@pytest.fixture
def blank(home):
    for path in (home / "Music").iterdir():
        mutagen.File(path).delete()
    return home / "Music"


def test_from_an_untagged_folder_to_a_taught_word_each_word_has_one_spelling(blank):
    assert "starter words are used" in smlentf("tag", blank, "--write").stderr
    guessed = [name for name, words in words_in(blank, "genre").items() if words == ["Electronic"]]
    others = [name for name in words_in(blank, "genre") if name not in guessed]
    assert len(guessed) > 5
    for name in guessed[:3]:
        put(blank / name, genre="Electronica")
    for name in others[:4]:
        put(blank / name, genre="Étude")
    assert "There is no tag" in smlentf("search", "workout", "--in", blank, status=1).stderr
    with page_of(blank, cwd=blank.parent) as call:
        for track in (1, 2, 3):
            call("answer", tag="workout", track=track, answer="yes")
        for answer in ("no", "yes", "no", "no"):
            asked = call("question", tag="workout")["question"]
            call("answer", tag="workout", answer=answer, track=asked["track"], percentile=0.9)
        on_page = sorted(map(tuple, planned_rows(call)))
    assert len(printed("search", "workout", "--new", "--in", blank)) == 20
    changes = printed("tag", blank, "--write")
    assert sorted(tuple(each.values()) for each in changes) == on_page
    genres = {word for words in words_in(blank, "genre").values() for word in words}
    assert "Electronica" in genres and not {"Electronic", "electronic", "electronica"} & genres
    assert list(words_in(blank, "grouping").values()).count(["workout"]) >= 4
    assert not printed("tag", blank, "--write")


def test_one_tagged_track_sets_the_spelling(blank):
    usual = [each for each in package.guess(blank) if each.tag == "Electronic"]
    put(usual[0].path, genre="ELECTRONICA")
    spellings = {each.tag for each in package.guess(blank) if each.tag.lower().startswith("elec")}
    assert spellings == {"ELECTRONICA"}


def test_the_tagger_is_kept_until_the_labels_change(home, monkeypatch):
    from smlentf.tagging.model import own_tagger

    fits, fit_model = [], own_tagger.fit_model
    monkeypatch.setattr(own_tagger, "fit_model", lambda *each: fits.append(1) or fit_model(*each))
    first = package.guess(home / "Music")
    assert {"Dance", "Still"} & {each.tag for each in first}
    assert package.guess(home / "Music") == first and len(fits) == 1
    smlentf("tag", home / "Music", "--write")  # Guesses are no labels.
    assert package.search(home / "Music", ["Dance", "piano"]) and len(fits) == 1
    put(home / "Music/00.flac", genre="Polka")
    assert package.search(home / "Music", "polka")[0].path.endswith("00.flac") and len(fits) == 2


def test_starter_leaves_the_learning_out(home):
    def words(*options):
        found = printed("tag", "Music", "--top", "all", *options, cwd=home)
        return {tag["tag"] for tag in found[0]["tags"]}

    assert words("--starter") == set(package.starter_model().vocabulary) < words()
    smlentf("search", "Dance", "--starter", "--in", "Music", cwd=home, status=1)
    smlentf("tag", "Music", "--starter", "--model", "m", cwd=home, status=1)


def test_a_library_past_the_limits_is_sampled(home, monkeypatch):
    monkeypatch.setattr(sample, "MOST_TRACKS", 12)
    monkeypatch.setattr(sample, "MOST_TAGS", 3)
    put(home / "Music/01.flac", mood="m" * 2000)
    library = Library.open(resolve({}), [home / "Music"])
    collection = sample.sample_to_learn(library, 1).checked_collection()
    assert len(collection.tracks) <= 12 and len(collection.vocabulary) == 3
    assert package.search(home / "Music", collection.vocabulary[0])


@pytest.fixture
def with_noise(home):
    """The library, with noise, a tone and any generated speech on an album that has a genre."""
    sounds = {
        "noise": np.random.default_rng(0).normal(0, 0.1, 160_000),
        "tone": 0.3 * np.sin(np.arange(160_000) / 4),
    }
    for name, sound in sounds.items():
        write_audio(home / f"Music/{name}.flac", sound, 16_000)
    if shutil.which("espeak-ng"):
        text = "We walked down to the harbour, and waited there until the boats came home. " * 3
        subprocess.run(["espeak-ng", "-w", home / "Music/speech.wav", text], check=True)
    for name in ("00", "01", *sounds):
        put(home / f"Music/{name}.flac", artist="A", album="B")
    return {path.name for path in (home / "Music").glob("[a-z]*")}


@pytest.mark.parametrize("options", [(), ("--starter",), ("--model", "h")])
def test_speech_and_noise_stay_blank_unless_a_choice_is_forced(home, with_noise, options):
    if "h" in options:
        smlentf("train", "Music", "--model", "h", cwd=home)
    done = smlentf("tag", "Music", "--write", *options, cwd=home)
    assert "00.flac" in done.stdout and not any(name in done.stdout for name in with_noise)
    assert "sound like speech or noise. They get no guess" in done.stderr
    forced = {e["path"][6:]: e for e in printed("tag", "Music", "--top", 1, *options, cwd=home)}
    assert all(forced[name]["tags"] and "music" in forced[name]["unsure"] for name in with_noise)
    found = printed("search", "electronic", "--in", "Music", "--top", "all", *options, cwd=home)
    assert {each["score"] for each in found if each["path"][6:] in with_noise} == {0}


def test_a_saved_model_replaces_a_starter_word_that_it_finds_unlikely(home):
    smlentf("train", "Music", "--model", "h", cwd=home)
    mutagen.File(path := home / "Music/01.flac").delete()
    smlentf("tag", path, "--write", "--only", "genre", "--top", 1)
    mark = [
        text.replace(mutagen.File(path)["genre"][0], "Country")
        for text in mutagen.File(path)["smlentf_guessed"]
    ]
    put(path, genre="Country", smlentf_guessed=mark)
    assert not printed("tag", path, "--write", "--only", "genre", "--model", "m", cwd=home)
    (change,) = printed("tag", path, "--write", "--only", "genre", "--model", "h", cwd=home)
    assert change["before"] == "Country" and change["after"] in ("Dance", "Still")


def test_real_music_of_another_genre_gets_none_of_a_models(real_data, tmp_path):
    for genre in ("classical", "rock"):
        for path in sorted((real_data / "emotify/audio" / genre).iterdir())[::6]:
            copy = shutil.copyfile(path, tmp_path / f"{genre}-{path.name}")
            file = mutagen.File(copy, easy=True)
            file["genre"] = genre
            file.save()
    rows = read_rows(real_data / "gtzan/tracks.csv")
    jazz = [real_data / "gtzan" / row["path"] for row in rows if row["genre"] == "jazz"]
    model = package.train(tmp_path)
    assert len(package.guess(jazz, model=model)) <= 1
    assert len(package.guess(jazz, model=model, top=1)) == len(jazz)
    own = [each.tag for each in package.guess([tmp_path, *jazz]) if each.field == "genre"]
    assert own.count("Jazz") >= 3


def test_labels_take_over_from_the_starter_as_they_grow():
    rng = np.random.default_rng(0)
    by_kernel, by_starter = rng.normal(size=(2, 3000))
    truth = rng.random(3000) < expit(2 * by_kernel)
    assert fit_weights(by_kernel, by_starter, truth) == pytest.approx([2, 0, 0], abs=0.2)
    few = fit_weights(by_kernel[:4], by_starter[:4], np.array([True, False, True, False]))
    assert few[1] > 0.7 > few[0]
    assert fit_weights(by_kernel[:9], by_starter[:9], np.ones(9, bool)) is STARTER_ALONE


def test_a_search_lists_only_matches(home):
    def scores(*words):
        found = printed("search", *words, "--in", "Music", "--model", "m", "--top", "all", cwd=home)
        return {each["path"][6:]: each["score"] for each in found}

    dance = scores("Dance")
    assert scores("--not", "Dance").keys() == {name for name in dance if dance[name] < 0.5}
    hour = scores("Dance", "--minutes", 60)
    assert hour and min(hour.values()) >= 0.5 > min(dance.values())
    assert len(scores("Dance", "--minutes", 60, "--min-probability", 0)) > len(hour)
    own = smlentf("search", "Dance", "--top", 5, "--in", "Music", "--model", "m", cwd=home)
    assert "--new lists the others" in own.stderr


@pytest.mark.parametrize(
    ("word", "advice"), [("dnace", "'Dance'"), ("chance music", None), ("drama", None)]
)
def test_only_a_close_word_is_suggested(home, word, advice):
    error = smlentf("search", word, "--in", "Music", "--model", "m", cwd=home, status=1).stderr
    assert f"Did you mean {advice}" in error if advice else "Did you mean" not in error


def test_a_little_tagging_does_not_silence_the_starter(blank):
    for number, path in enumerate(sorted(blank.iterdir())):
        put(path, artist=f"Band {number // 4}")

    def given(*words):
        return {each.path for each in package.guess(blank) if each.tag in words}

    electronic, calm = sorted(given("Electronic")), sorted(given("calm"))
    put(electronic[0], genre="Goa")
    put(next(path for path in sorted(blank.iterdir()) if str(path) not in calm), mood="Relaxed")
    assert given("Electronic") == set(electronic[1:]) and given("Relaxed") == set(calm) != set()
    smlentf("tag", blank, "--write")
    assert not printed("tag", calm[0], "--write")  # It keeps the spelling of the rest.


def test_a_taught_word_is_known_in_other_music_but_not_written_there(blank, tmp_path):
    with page_of(blank, cwd=tmp_path) as call:
        for track in range(16):
            answer = "yes" if track < 13 else "no"
            call("answer", tag="workout", track=track, answer=answer, percentile=0.2 + track / 20)
    (other := tmp_path / "Other").mkdir()
    for path in sorted(blank.iterdir())[20:]:
        shutil.move(path, other)
    before = printed("search", "workout", "--in", other)
    assert len(before) == 12 and "workout" not in {each.tag for each in package.guess(other)}
    ranked = printed("search", "workout", "--new", "--in", blank)
    smlentf("tag", blank, "--write")
    assert printed("search", "workout", "--new", "--in", blank) == ranked


def test_a_tag_that_nearly_every_labelled_track_has_is_not_trusted(blank):
    for number, path in enumerate(sorted(blank.iterdir())[:20]):
        put(path, grouping="workout" if number else "picnic")
    assert [each["threshold"] for each in package.train(blank).quality] == [None, None]


def test_a_playlist_of_guesses_is_not_learned_from(blank, tmp_path):
    smlentf("search", "calm", "--in", blank, "--top", 8, "--playlist", tmp_path / "calm.m3u8")
    assert "starter words are used" in smlentf("tag", blank, tmp_path / "calm.m3u8").stderr
