"""Queries, playlists and tags over time. The music is synthetic."""

import csv
import dataclasses
import io
import itertools
import json
import os
import shutil
import sys
import wave

import mutagen
import numpy as np
import pytest

import smlentf as package
from running import TOP, command, read_rows, smlentf
from smlentf.library.playlist import is_our_playlist
from smlentf.library.store import cached_rows, joined
from smlentf.method.annotation.passages import _COST_OF_A_CUT, passages
from smlentf.method.features.cortical import Cortical
from smlentf.tagging.search.playlists import playing_order
from sounds import melody, write_audio

WATCHED = """
import sys
from smlentf.cli.main import main
def watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith((".flac", ".npz")) and "/searches/" not in str(arguments[0]):
        print("opened", arguments[0], file=sys.stderr)
sys.addaudithook(watch)
main()
"""


def sound_of(path):
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(-1), "<i2") / 2**15


@pytest.fixture(scope="module")
def model(model_file):
    return package.load_model(model_file)


@pytest.fixture(scope="module")
def truth(music):
    return {row["path"][:-4]: row["tags"].split("; ") for row in read_rows(music / "tracks.csv")}


@pytest.fixture(scope="module")
def files(once, music):
    def make(folder):
        for row in read_rows(music / "tracks.csv"):
            (folder / row["artist"]).mkdir(exist_ok=True)
            path = folder / row["artist"] / row["path"].replace("wav", "flac")
            file = mutagen.File(write_audio(path, sound_of(music / row["path"])))
            file.update({"artist": row["artist"], "title": path.stem})
            file.save()

    return once("named-files", make)


@pytest.fixture
def folder(files, tmp_path):
    return shutil.copytree(files, tmp_path / "Music")


def test_a_second_search_opens_only_new_files_and_finds_the_same(folder, model_file):
    def search():
        asked = (
            "search",
            "drums",
            "--model",
            model_file,
            "--in",
            folder,
            "--format",
            "csv",
            "--top",
            "all",
        )
        done = command(sys.executable, "-c", WATCHED, *asked, "--cores", 1)
        opened = {
            line.rpartition("/")[2]
            for line in done.stderr.splitlines()
            if line.startswith("opened")
        }
        return {
            row["path"]: row["score"] for row in csv.DictReader(io.StringIO(done.stdout))
        }, opened

    first, opened = search()
    assert len(opened) >= 32 and search() == (first, set())
    gone = next(folder.glob("*/piece-003.flac"))
    gone.unlink()
    write_audio(folder / "new.flac", melody(seed=5))
    later, opened = search()
    assert {name for name in opened if name.endswith("flac")} == {"new.flac"} and len(opened) <= 2
    del first[str(gone)], later[str(folder / "new.flac")]
    assert later == first


def test_a_shelf_gives_each_tracks_rows_and_survives_damage(tmp_path):
    def rows(*audio):
        def compute(tracks):
            asked.extend(audio[track] for track in tracks)
            numbers = [track for track in tracks for _ in audio[track]]
            yield {
                "track": np.array(numbers),
                "value": np.array([ord(audio[n][0]) for n in numbers]),
            }

        batches = cached_rows(tmp_path / "shelf", lambda: audio, compute, lambda: [*audio, "a"])
        found = joined(list(batches))
        return found["track"].tolist(), bytes(found["value"].tolist())

    asked = []
    assert rows("bb", "", "a", "bb") == ([0, 0, 2, 3, 3], b"bbabb")
    asked.clear()
    assert rows("bb", "c", "a") == ([0, 0, 1, 2], b"bbca") and asked == ["c"]
    assert rows("d", "bb") == ([0, 1, 1], b"dbb") and asked == ["c", "d"]
    assert rows("a", "c") == ([0, 1], b"ac") and asked == ["c", "d", "c"]  # It was not in use.
    os.truncate(tmp_path / "shelf", 100)
    assert rows("c") == ([0], b"c") and asked[3:] == ["c"]


def test_not_and_min_probability(files, model, truth):
    def scores(*tags, **options):
        return {
            each.title: each.score
            for each in package.search(files, tags, model=model, top=None, **options)
        }

    drums, fast, both = scores("drums"), scores("fast"), scores("drums", without="fast")
    assert both == pytest.approx(
        {name: drums[name] * (1 - fast[name]) for name in drums if fast[name] < 0.5}
    )
    sure = scores("drums", without="fast", min_probability=0.5)
    assert sure and sure == {name: score for name, score in both.items() if score >= 0.5}
    assert all("drums" in truth[name] and "fast" not in truth[name] for name in sure)


def test_a_persons_tag_is_certain_and_a_guess_is_not(folder, model, truth, tmp_path):
    names = [name for name in truth if "drums" not in truth[name]][:3]
    given, guessed, listed = (next(folder.glob(f"*/{name}.flac")) for name in names)
    for path, marks in ((given, {}), (guessed, {"smlentf_guessed": '{"mood": "Drums"}'})):
        (file := mutagen.File(path)).update({"mood": "Drums", **marks})
        file.save()
    (tmp_path / "drums.m3u").write_text(str(listed))
    found = package.search([folder, tmp_path / "drums.m3u"], "drums", model=model, top=None)
    scores = {each.title: each.score for each in found}
    assert [scores[name] for name in names] == [1, pytest.approx(0, abs=0.4), 1]
    others = [each.path for each in package.search(folder, model=model, without="drums", top=None)]
    assert str(guessed) in others and str(given) not in others
    tracks = package.read_tracks(folder)
    assert len(tracks) == 32 and [each.path for each in tracks if each.tags] == [str(given)]


def test_it_warns_of_rare_tags_and_weak_matches(files, model_file, model):
    rarest = min(model.quality, key=lambda row: row["tracks"])["tag"]
    search = "search", "--model", model_file, "--in", files, "--top", 3
    assert f"The tag {rarest!r}" in smlentf(*search, rarest).stderr
    assert "Nothing really matches" in smlentf(*search, "high", "low", "fast", "slow").stderr
    assert "Warning" not in smlentf(*search, "drums").stderr


def test_likeness_needs_no_model_but_your_own_tags_do(files, music):
    search = "search", "--in", files, "--format", "json"
    assert (
        "piece-009"
        in json.loads(smlentf(*search, "--like", music / "piece-009.wav").stdout)[0]["path"]
    )
    assert "There is no tag" in smlentf(*search, "accordion", status=1).stderr
    assert "gone.wav: is missing" in smlentf(*search, "--like", "gone.wav", status=1).stderr


def test_a_playlist_has_limits_names_and_one_copy_of_each_recording(folder, music, model, tmp_path):
    best = package.search(folder, "drums", model=model)[0]
    write_audio(folder / "#copy.mp3", sound_of(music / f"{best.title}.wav"), bit_rate=96_000)
    inside, options = folder / "lists/drums.m3u8", {"model": model, "per_artist": 1, "top": None}
    found = package.search(folder, "drums", playlist=inside, **options)
    assert len({each.artist for each in found}) == len(found)
    assert sum(each.title in (best.title, "") for each in found) == 1
    lines = inside.read_text().splitlines()
    entries = {
        os.path.normpath(inside.parent / path): about
        for about, path in zip(lines[2::2], lines[3::2])
    }
    assert all(path.startswith("../") for path in lines[3::2]) and len(entries) == len(found)
    assert (
        entries[found[2].path]
        == f"#EXTINF:{round(found[2].seconds)},{found[2].artist} - {found[2].title}"
    )

    minutes = (sum(each.seconds for each in found[:3]) + 1) / 60
    assert (
        package.search(folder, "drums", playlist=tmp_path / "p.m3u", minutes=minutes, **options)
        == found[:3]
    )
    assert found[0].path == (tmp_path / "p.m3u").read_text().splitlines()[3]
    assert is_our_playlist(inside)
    inside.write_text("\n".join(lines[:-2]) + "\n")
    assert not is_our_playlist(inside)


def test_the_playing_order_follows_a_line():
    places = np.append(0, np.random.default_rng(0).permutation(np.arange(1, 40)))
    assert places[playing_order(places[:, None] / 10)].tolist() == list(range(40))
    assert playing_order(np.zeros((1, 2))) == [0]


def test_passages_equal_the_best_of_every_partition():
    random = np.random.default_rng(0)
    for _ in range(20):
        scores, seconds = random.normal(size=(7, 3)).cumsum(axis=0) * 0.7, random.uniform(10, 20, 7)

        def cost(starts, scores=scores, seconds=seconds):
            parts = zip(np.split(scores, starts), np.split(seconds, starts))
            return sum(
                w @ np.square(s - w @ s / w.sum()).mean(axis=1) + _COST_OF_A_CUT for s, w in parts
            )

        every = [
            list(each) for size in range(7) for each in itertools.combinations(range(1, 7), size)
        ]
        assert [cut.start for cut in passages(scores, seconds)[1:]] == min(every, key=cost)


@pytest.fixture(scope="module")
def mix(once, music, truth):
    """5 s of silence, 30 s with drums, 10 s of silence, and 30 s without."""

    def make(folder):
        names = [
            next(name for name in truth if ("drums" in truth[name]) == has) for has in (True, False)
        ]
        one, other = (np.resize(sound_of(music / f"{name}.wav"), 30 * 16_000) for name in names)
        write_audio(
            folder / "$a_b$.flac", np.concatenate([np.zeros(80_000), one, np.zeros(160_000), other])
        )

    return once("mix", make) / "$a_b$.flac"


def test_a_timeline_has_true_times_in_every_form(mix, model, model_file, tmp_path):
    asked = "tag", mix, "--model", model_file, "--timeline"
    rows = csv.DictReader(io.StringIO(smlentf(*asked, "--format", "csv", "--top", "all").stdout))
    drums = [
        [float(row[name]) for name in ("start", "end", "score")]
        for row in rows
        if row["tag"] == "drums"
    ]
    assert rows.fieldnames == ["path", "start", "end", "tag", "score"]
    np.testing.assert_allclose(
        np.mean(np.array(drums)[:, :2], axis=1)[[0, 3]], [12.5, 67.5], atol=0.3
    )
    assert [score > 0.5 for *_, score in drums] == [True, True, False, False]
    (track,) = json.loads(smlentf(*asked, "--format", "json").stdout)
    assert [[each["tag"] for each in window["tags"]] for window in track["windows"]] == [
        [tag.name for tag in each.tags] for each in model.timeline(mix)
    ]
    for _ in ("new", "again"):
        _, first, second = smlentf(*asked, "--plot", tmp_path / "p.svg").stdout.strip().splitlines()
        assert "0:05-" in first and "drums" in first and "-1:15" in second and "drums" not in second
    (tmp_path / "mine.png").write_text("a photo")
    assert "left alone" in smlentf(*asked, "--plot", tmp_path / "mine.png", status=1).stderr


def test_a_passage_is_found_inside_a_mix(mix, model_file, tmp_path):
    asked = (
        "search",
        "--not",
        "drums",
        "--passages",
        "--in",
        mix,
        "--model",
        model_file,
        "--format",
        "csv",
    )
    (best,) = csv.DictReader(io.StringIO(smlentf(*asked, "--playlist", tmp_path / "p.m3u").stdout))
    assert list(best) == ["rank", "path", "score", "start", "end"]
    assert float(best["start"]) > 34 and float(best["score"]) > 0.5
    assert "#EXTVLCOPT:stop-time=75.0" in (tmp_path / "p.m3u").read_text()


def test_a_varied_track_is_judged_by_its_passages_but_not_by_a_version_1_model(mix, model):
    def probabilities(tags):
        return np.array([tag.probability for tag in sorted(tags)])

    def shortfall(model):
        halves = [
            probabilities(each.tags) for each in model.timeline(mix, top="all", passages=True)
        ]
        whole = probabilities(model.tag(mix, top="all"))
        return np.abs(whole - np.sqrt(np.square(halves).mean(axis=0))).max()

    hears_all = model.system._replace(features=(Cortical(excerpt_seconds=None),))
    assert shortfall(dataclasses.replace(model, system=hears_all)) < 0.05
    old = package.load_model(TOP / "tests/stored/v1/cortical.smlentf")
    pooled = old.scores({name: view[None] for name, view in package.extract_features(mix).items()})
    assert sorted(tag.score for tag in old.tag(mix, top="all")) == pytest.approx(
        sorted(pooled.probability[0])
    )
