"""`tag --write` and `undo`, as a person runs them. The music is synthetic."""

import csv
import io
import os
import resource
import signal
import sys
from pathlib import Path

import mutagen
import pytest
import taglib

from raw_tags import chunk, id3, info, put, riff
from running import collection_of, command, read_rows, smlentf, write_rows
from smlentf.audio.decode import Decoder
from smlentf.tagfile.file import read_tags
from smlentf.tagfile.journal import journals
from sounds import melody, write_audio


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
    before, learned = contents(home), collection_of(home / "Music").tracks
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
    assert contents(home) == before and "nothing to undo" in smlentf("undo", status=1).stderr


def test_a_guess_stays_and_what_a_person_has_edited_is_theirs(home):
    tag(home, "--write", "--min-probability", 0, "--field", "comment")
    first = fields(home)
    assert (
        first["01.flac"]["comment"].values == ["low end"]
        and len(first["00.flac"]["genre"].values) == 1
    )
    for name, moods in {"00.flac": ["mine", "drums"], "04.flac": []}.items():
        (file := mutagen.File(home / "Music" / name)).update({"mood": moods})
        file.save()
    tag(home, "--write", "--top", 2, "--field", "comment")
    now = fields(home)
    assert [now[name]["mood"].values for name in ("00.flac", "04.flac")] == [["mine", "drums"], []]
    assert set() < set(now["08.flac"]["mood"].values) <= set(first["08.flac"]["mood"].values)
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
    assert (music / "00.flac").is_symlink() and read_tags(home / "real.flac").fields[
        "mood"
    ].mark.tags
    assert (
        "1 other hard link" in messages and (home / "other.flac").read_bytes() == before["04.flac"]
    )
    assert "08.flac: is read-only" in messages and "x.mka: is in a format" in messages
    assert all(contents(home)[name] == before[name] for name in ("08.flac", "x.mka"))


KILLED = """
import os, signal, sys
from smlentf.cli.main import main
step, number = sys.argv.pop(1), int(sys.argv.pop(1))
calls = []
def watch(event, arguments):
    if event == step and "Music/.smlentf-" in str(arguments):
        calls.append(event)
        if len(calls) == number:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
main()
"""


@pytest.mark.parametrize(
    ("step", "number"),
    [("os.chmod", 5), ("open", 7), ("open", 10), ("os.rename", 2)],
)
def test_a_kill_leaves_every_file_whole_and_the_run_undoable(home, step, number):
    def sounds():
        return [Decoder(path).digest() for path in sorted(home.glob("Music/*.flac"))]

    before, heard = contents(home), sounds()
    arguments = "tag", "Music", "--model", "m", "--write", "--top", 3, "--cores", 1
    command(
        sys.executable, "-c", KILLED, step, number, *arguments, cwd=home, status=-signal.SIGKILL
    )
    assert any(each["mood"].mark.tags for each in fields(home).values()) and sounds() == heard
    smlentf("undo")
    assert contents(home) == before


def test_after_ctrl_c_it_says_how_to_undo(home):
    before, script = contents(home), KILLED.replace("SIGKILL", "SIGINT")
    arguments = "tag", "Music", "--model", "m", "--write", "--top", 3, "--cores", 1
    done = command(sys.executable, "-c", script, "os.rename", 3, *arguments, cwd=home, status=130)
    assert "Stopped after 2 file(s). `smlentf undo`" in done.stderr
    smlentf("undo")
    assert contents(home) == before


@pytest.mark.parametrize("room", [200, 20_000])
def test_a_full_disk_changes_no_file(home, room):
    tag(home)  # So that the features are stored.
    before = contents(home)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    _, messages = tag(home, "--write", "--cores", 1, status=1, preexec_fn=limit)
    assert "File too large" in messages and contents(home) == before
    assert "nothing to undo" in smlentf("undo", status=1).stderr


def test_an_undo_that_has_no_room_does_not_count(home):
    before = contents(home)
    tag(home, "--write")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert "not undone yet" in smlentf("undo", status=1, preexec_fn=limit).stderr
    smlentf("undo")
    assert contents(home) == before


def test_only_limits_a_write_and_into_gathers_it_after_the_owners_comment(home):
    (file := mutagen.File(path := home / "Music/00.flac")).update({"comment": "my note"})
    file.save()
    os.utime(path, (10**9, 10**9))
    before, sure = contents(home), ("--write", "--min-probability", 0.4)
    rows, messages = tag(home, *sure, "--only", "genre", "--keep-time")
    assert {row["field"] for row in rows} == {"genre"} and path.stat().st_mtime == 10**9
    assert f"{len(rows)} tag(s) added, 0 changed and 0 removed" in messages
    smlentf("undo")
    learned = collection_of(home / "Music", tag_columns="genre,mood,comment").tracks
    assert {row["field"] for row in tag(home, *sure, "--into", "comment")[0]} == {"comment"}
    (comment,) = mutagen.File(path)["comment"]
    assert comment.startswith("my note; ") and {"Dance", "Still"} & set(comment.split("; "))
    assert fields(home)["01.flac"]["comment"].values in ([], ["low end"])  # It has its own genre.
    now = collection_of(home / "Music", tag_columns="genre,mood,comment").tracks
    assert [each.tags for each in now] == [each.tags for each in learned]
    assert not tag(home, *sure, "--into", "comment")[0]
    smlentf("undo")
    assert contents(home) == before


def test_tags_are_separate_values_unless_a_separator_is_asked_for(home):
    path, many = home / "Music/00.flac", ("--write", "--min-probability", 0, "--only", "mood")
    learned = collection_of(home / "Music").tracks
    tag(home, *many)
    moods = mutagen.File(path)["mood"]
    tag(home, *many, "--config", "value_separator=, ")
    assert len(moods) > 1 and mutagen.File(path)["mood"] == [", ".join(moods)]
    assert collection_of(home / "Music").tracks == learned


def test_guesses_that_an_earlier_release_joined_are_still_guesses(home):
    path, learned = home / "Music/00.flac", collection_of(home / "Music").tracks
    marks = '{"mood": "major; drums"}'
    (file := mutagen.File(path)).update({"mood": "major; drums", "smlentf_guessed": marks})
    file.save()
    assert collection_of(home / "Music").tracks == learned
    assert collection_of(home / "Music", tag_separator=",").tracks == learned
    tag(home, "--write", "--min-probability", 0)
    (joined,) = mutagen.File(path)["mood"]
    assert joined.startswith("major; drums; ")


def test_a_no_is_taken_out_of_whichever_field_holds_it(home):
    (file := mutagen.File(path := home / "Music/01.flac")).update({"grouping": "AC / DC; dance"})
    file.save()
    write_rows(home / "m.decisions.csv", [{"path": path, "tag": "Dance", "answer": "no"}])
    tag(home, "--write")
    assert mutagen.File(path)["grouping"] == ["AC / DC"]


def test_a_slip_in_the_arguments_writes_nothing(home):
    assert "work only with --write" in tag(home, "--dry-run", status=1)[1]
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
    assert own["genre"].values == ["Dance"] and own["grouping"].mark.tags[0].startswith("other: x")


def test_a_guess_of_an_earlier_release_that_hides_the_owners_tags_is_withdrawn(home, music):
    hiding = id3(3, TCON="Dance", TXXX='SMLENTF_GUESSED\0{"genre": "Dance"}')
    chunks = (music / "piece-000.wav").read_bytes()[12:], info(INAM="Song", IGNR="Baroque")
    path = put(home / "old.wav", riff(*chunks, chunk(b"id3 ", hiding)))
    smlentf("tag", path, "--model", home / "m", "--write")
    with taglib.File(path) as file:
        assert (file.tags["TITLE"], file.tags["GENRE"]) == (["Song"], ["Baroque"])
