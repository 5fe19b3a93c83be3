"""Tags written into files, and taken back. The music is synthetic."""

import csv
import io
import os
import resource
import shutil
import signal
import sys
import wave
from pathlib import Path

import mutagen
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mediafile import Image, MediaFile
from mutagen import id3

from running import TOP, collection_of, command, read_rows, smlentf
from smlentf.core.names import tidy
from smlentf.io.audio.decode import Decoder
from smlentf.io.tags import rewrite
from smlentf.io.tags.fields import FIELDS, Content, read_tags
from smlentf.io.tags.journal import Change, Journal, journals
from smlentf.tagging.undo import Undoing
from smlentf.tagging.write import write
from sounds import melody, write_audio

FORMATS = {
    **dict.fromkeys(("mp3", "flac", "m4a", "opus", "ogg", "wav", "aiff")),
    **{"wv": "wavpack", "wma": "wmav2", "alac.m4a": "alac"},
}
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def everything(path):
    """Its sound, and every tag as mutagen reads it."""
    samples = b"".join(frame.to_ndarray().tobytes() for frame in Decoder(path).frames())
    tags = mutagen.File(path).tags or {}
    return samples, {key: repr(tags[key]) for key in tags.keys()}, path.stat().st_mode  # noqa: SIM118


def guess(path, **texts):
    old, failures = read_tags(path).fields, []
    after = {name: Content([text], text) for name, text in texts.items()}
    list(
        write([Change(str(path), {name: old[name] for name in texts}, after)], Path("m"), failures)
    )
    return [cause for _, cause in failures]


def undo(number=None):
    undoing = Undoing(number)
    list(undoing.run())
    assert not undoing.failures
    return undoing


@pytest.fixture(scope="module")
def samples(once):
    def make(folder):
        for name, codec in FORMATS.items():
            rate = 48_000 if name == "opus" else 16_000
            path = write_audio(
                folder / f"a.{name}", melody(0.5, rate), rate, "stereo", codec, bit_rate=48_000
            )
            media = MediaFile(path)
            media.update({"artist": "Ünï", "bpm": 99, "year": 1999, "images": [Image(PICTURE)]})
            media.save()

    return once("samples", make)


texts = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=30).map(tidy)
awkward = st.sampled_from(
    ["Pop/Rock; R&B", "=1+1", "$(x) `y`", '"{a}"\\', "音楽 🎵", "(Live)", "80s"]
)


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=8)
@given(st.dictionaries(st.sampled_from(FIELDS), awkward | texts.map("a{}".format), min_size=1))
def test_writing_and_undoing_leaves_fields_and_audio_as_they_were(samples, tmp_path, name, written):
    path = Path(shutil.copy(samples / f"a.{name}", tmp_path))
    path.chmod(0o640)
    sound, tags, mode = before = everything(path)
    assert guess(path, **written) == []
    assert {key: each.values for key, each in read_tags(path).fields.items() if each.values} == {
        key: [text] for key, text in written.items()
    }
    now = everything(path)
    assert (now[0], now[2]) == (sound, mode) and tags.items() < now[1].items()
    assert MediaFile(path).images[0].data == PICTURE
    undo()
    assert everything(path) == before and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("version", [3, 4])
def test_id3_keeps_its_version_its_other_frames_and_its_version_1(tmp_path, version):
    path, tags = write_audio(tmp_path / "a.mp3", melody(0.5)), id3.ID3()
    frames = [
        id3.GEOB(mime="x", desc="Serato Markers2", data=b"\xff\0\xff\xe0"),
        id3.PRIV(owner="TRAKTOR4", data=b"\0\1"),
        id3.TSOP(text="Sort"),
        id3.TYER(text="1999"),
        id3.TRDA(text="May"),
        id3.TPE1(text=["A", "B/C"]),
    ]
    for frame in frames:
        tags.add(frame)
    tags.save(path, v2_version=version, v23_sep=None)
    old = b"TAG" + b"Old title".ljust(124, b"\0") + b"\xff"
    path.write_bytes(path.read_bytes() + old)
    assert guess(path, mood="été", genre="Rock") == []
    now = id3.ID3(path, translate=False, load_v1=False)
    assert now.version[1] == version and path.read_bytes().endswith(old)
    assert all(now[frame.HashKey] == frame for frame in frames) and len(now) == len(frames) + 3


def test_a_first_id3v2_tag_does_not_hide_version_1(tmp_path):
    path = write_audio(tmp_path / "a.mp3", melody(0.5))
    id3.delete(path)
    path.write_bytes(path.read_bytes() + b"TAG" + b"Old title".ljust(124, b"\0") + b"\x11")
    assert not read_tags(path).fields["genre"].is_open and guess(path, mood="sad") == []
    now = id3.ID3(path, load_v1=False)
    assert (now.version[1], now["TIT2"], now["TCON"]) == (3, "Old title", "Rock")


def test_text_that_would_come_back_as_other_text_is_not_written(samples, tmp_path):
    path = Path(shutil.copy(samples / "a.mp3", tmp_path))
    assert "as written" in guess(path, genre="17")[0]  # ID3 reads it as Rock.
    assert path.read_bytes() == (samples / "a.mp3").read_bytes()


def test_a_copy_whose_audio_has_changed_is_thrown_away(samples, tmp_path, monkeypatch):
    path, edit = Path(shutil.copy(samples / "a.wav", tmp_path)), rewrite._edit

    def damaging(media, copy, fields):
        edit(media, copy, fields)
        with copy.open("rb+") as file:
            file.seek(1000)
            file.write(b"noise")

    monkeypatch.setattr(rewrite, "_edit", damaging)
    assert "changing its audio" in guess(path, mood="sad")[0]
    assert path.read_bytes() == (samples / "a.wav").read_bytes() and list(tmp_path.iterdir()) == [
        path
    ]


def test_undo_leaves_a_field_that_has_changed_and_goes_back_run_by_run(samples, tmp_path):
    path = Path(shutil.copy(samples / "a.flac", tmp_path))
    guess(path, genre="rock", mood="sad")
    guess(path, genre="pop")
    (file := mutagen.File(path)).update({"mood": "mine"})
    file.save()
    assert (str(path), "genre") in undo(1).changed_since
    undo()
    assert read_tags(path).fields["genre"] == (["rock"], "rock")
    assert undo(1).changed_since == [(str(path), "mood")]
    assert [read_tags(path).fields[name].values for name in ("genre", "mood")] == [[], ["mine"]]


def test_a_version_1_journal_still_opens_though_a_line_is_cut():
    run = Journal(TOP / "tests/stored/journal-v1/1.jsonl").read()
    assert (run.id, run.is_undone, len(run.changes)) == (1, True, 2)
    assert run.changes[1].after == {"mood": (["été; calm"], "été; calm")}


@pytest.fixture(scope="module")
def library(once, music):
    """Every fourth file is blank. The model knows genres, moods and the playlist `bass`."""

    def make(folder):
        (folder / "Music").mkdir()
        rows, bass = read_rows(music / "tracks.csv"), []
        for n, row in enumerate(rows):
            with wave.open(str(music / row["path"])) as file:
                sound = np.frombuffer(file.readframes(-1), "<i2") / 2**15
                path = write_audio(folder / f"Music/{n:02}.flac", sound, file.getframerate())
            tags = row["tags"].split("; ")
            if n % 4:
                file = mutagen.File(path)
                file["genre"], file["mood"] = "Dance" if "drums" in tags else "Still", tags[-2:]
                file.save()
                bass += [f"Music/{path.name}"] * ("bass" in tags)
        (folder / "low end.m3u").write_text("\n".join(bass))
        smlentf("train", "Music", "low end.m3u", "--model", "m", "--config", "folds=4", cwd=folder)

    return once("tagged-files", make)


@pytest.fixture
def home(library, tmp_path):
    return shutil.copytree(library, tmp_path / "home")


def contents(home):
    return {path.name: path.read_bytes() for path in sorted((home / "Music").iterdir())}


def fields(home):
    return {path.name: read_tags(path).fields for path in sorted((home / "Music").glob("*.flac"))}


def tag(home, *arguments, **options):
    done = smlentf(
        "tag", "Music", "--model", "m", "--format", "csv", *arguments, cwd=home, **options
    )
    return list(csv.DictReader(io.StringIO(done.stdout))), done.stderr


def test_two_commands_fill_a_library_and_one_takes_it_back(home, music):
    before, old, learned = contents(home), fields(home), collection_of(home / "Music").tracks
    planned = tag(home, "--write", "--dry-run")[0]
    assert tag(home)[0]
    assert contents(home) == before and not journals()
    assert tag(home, "--write")[0] == planned
    genres = [row for row in planned if row["field"] == "genre"]
    truth = ["drums" in row["tags"] for row in read_rows(music / "tracks.csv")]
    assert len(genres) >= 3 and all(row["before"] == "" for row in planned)
    assert all(truth[int(Path(row["path"]).stem)] == (row["after"] == "Dance") for row in genres)
    assert collection_of(home / "Music").tracks == learned
    written = contents(home)
    assert not tag(home, "--write")[0] and contents(home) == written and len(journals()) == 1
    assert smlentf("undo", "--list").stdout.splitlines()[1].split()[0] == "1"
    smlentf("undo")
    assert fields(home) == old and "nothing to undo" in smlentf("undo", status=1).stderr


def test_a_guess_is_revised_but_what_a_person_has_edited_is_theirs(home):
    tag(home, "--write", "--min-probability", 0, "--field", "comment")
    first = fields(home)
    assert (
        first["01.flac"]["comment"].values == ["low end"]
        and ";" not in first["00.flac"]["genre"].guess
    )
    for name, moods in {"00.flac": ["mine", "drums"], "04.flac": []}.items():
        (file := mutagen.File(home / "Music" / name)).update({"mood": moods})
        file.save()
    tag(home, "--write", "--top", 2, "--field", "comment")
    now = fields(home)
    assert [now[name]["mood"].values for name in ("00.flac", "04.flac")] == [["mine", "drums"], []]
    assert now["08.flac"]["mood"] != first["08.flac"]["mood"]
    edited = collection_of(home / "Music").tracks[0]
    assert edited.tags == {"mine"} and edited.unknown == {"drums"} and "genre" in edited.blank


def test_a_players_export_of_a_guess_is_still_a_guess(home):
    tag(home, "--write", "--min-probability", 0)
    tracks = "".join(
        f'<TRACK Genre="{own["genre"].values[0]}" Location="file://{home}/Music/{name}"/>'
        for name, own in fields(home).items()
    )
    (home / "r.xml").write_text(f"<DJ_PLAYLISTS><COLLECTION>{tracks}</COLLECTION></DJ_PLAYLISTS>")
    assert len(collection_of(home / "r.xml").tracks) == 24


def test_links_and_files_that_cannot_be_written(home, model_file):
    music = home / "Music"
    (music / "00.flac").rename(home / "real.flac")
    (music / "00.flac").symlink_to(home / "real.flac")
    os.link(music / "04.flac", home / "other.flac")
    (music / "08.flac").chmod(0o444)
    write_audio(music / "x.mka", melody(), codec="flac")
    before = contents(home)
    _, messages = tag(home, "--write", "--top", 3, status=1)
    assert (music / "00.flac").is_symlink() and read_tags(home / "real.flac").fields["mood"].guess
    assert (
        "1 other hard link" in messages and (home / "other.flac").read_bytes() == before["04.flac"]
    )
    assert "08.flac: is read-only" in messages and "x.mka: is damaged, or in a format" in messages
    assert all(contents(home)[name] == before[name] for name in ("08.flac", "x.mka"))


KILLED = """
import os, signal, sys
from smlentf.cli.main import main
step, number = sys.argv.pop(1), int(sys.argv.pop(1))
calls = []
def watch(event, arguments):
    if event == step and ".smlentf-" in str(arguments):
        calls.append(event)
        if len(calls) == number:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
main()
"""


@pytest.mark.parametrize(
    ("step", "number"), [("shutil.copyfile", 2), ("open", 8), ("os.rename", 3)]
)
def test_a_kill_leaves_every_file_whole_and_the_run_undoable(home, step, number):
    before = {path: everything(path) for path in (home / "Music").iterdir()}
    arguments = "tag", "Music", "--model", "m", "--write", "--top", 3, "--cores", 1
    command(
        sys.executable, "-c", KILLED, step, number, *arguments, cwd=home, status=-signal.SIGKILL
    )
    now = {path: everything(path) for path in before}
    assert now != before and all(now[path][0] == before[path][0] for path in before)
    smlentf("undo")
    assert {path: everything(path) for path in (home / "Music").iterdir()} == before


@pytest.mark.parametrize("room", [200, 20_000])
def test_a_full_disk_changes_no_file(home, room):
    tag(home)  # So that the features are stored.
    before = contents(home)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    _, messages = tag(home, "--write", "--cores", 1, status=1, preexec_fn=limit)
    assert "File too large" in messages and contents(home) == before
    smlentf("undo")
    assert contents(home) == before


def test_a_slip_in_the_arguments_writes_nothing(home):
    assert "go with --write" in tag(home, "--dry-run", status=1)[1]
    assert "grouping" in tag(home, "--write", "--field", "title", status=2)[1]
    assert not journals()


def test_a_tag_that_names_its_category_goes_into_that_field(home, music):
    rows = [
        f"{music / row['path']},genre: {'Dance' if 'drums' in row['tags'] else 'Still'}; other: x{n % 2}"
        for n, row in enumerate(read_rows(music / "tracks.csv"))
    ]
    (home / "t.csv").write_text("\n".join(["path,tags", *rows]))
    smlentf("train", "t.csv", "--model", "m", "--config", "folds=2", cwd=home)
    tag(home, "--write", "--min-probability", 0)
    own = fields(home)["00.flac"]
    assert own["genre"].values == ["Dance"] and own["grouping"].guess.startswith("other: x")
