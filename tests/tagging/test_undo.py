"""A file is replaced safely, and any run can be taken back."""

import errno
import json
import os
import shutil
from pathlib import Path

import mutagen
import pytest
from mutagen.id3 import ID3

from raw_tags import (
    change_of,
    chunk,
    edit,
    flac,
    frame,
    id3,
    id3v1,
    info,
    owned_and_guessed,
    put,
    sound,
    undo,
    wav,
)
from running import TOP, smlentf
from smlentf import read_tracks
from smlentf.core.errors import SmlentfError
from smlentf.tagfile.content import Mark
from smlentf.tagfile.file import read_tags
from smlentf.tagfile.formats.block import Block
from smlentf.tagfile.journal import Journal, journal_folder, journals
from smlentf.tagging.writing import rewrite
from smlentf.tagging.writing.rewrite import count_tags, write

MP3 = sound("mp3") + id3v1("Песня".encode("cp1251"))


def values(path):
    return {name: each.values for name, each in read_tags(path).fields.items() if each.values}


def retag(path, **fields):
    (file := mutagen.File(path)).update(fields)
    file.save()


def test_runs_are_undone_newest_first(tmp_path):
    path = put(tmp_path / "a.flac", before := flac(b"TITLE=Caf\xc3\xa9"))
    edit(path, genre=["rock"], mood=["sad"]), edit(path, genre=["pop"])
    written = path.read_bytes()
    ((_, why),) = undo(1).left_alone
    assert "run 2 has changed it since" in why and path.read_bytes() == written
    assert [undo().run.id, undo().run.id] == [2, 1] and path.read_bytes() == before
    with pytest.raises(SmlentfError, match="nothing to undo"):
        undo()


@pytest.mark.parametrize("force", [False, True])
def test_an_undo_is_taken_back_by_its_id(tmp_path, force):
    path = put(tmp_path / "a.flac", flac())
    edit(path, genre=["rock"])
    if force:
        retag(path, artist="Band")
    written, first = path.read_bytes(), undo(force=force)
    undone, second = path.read_bytes(), undo(first.id)
    assert undone != written == path.read_bytes() and journals()[0].read().state == ""
    third = undo(second.id)
    assert path.read_bytes() == undone and journals()[0].read().state == "yes"
    undo(third.id)
    assert undo(force=force).run.id == 1 and not values(path)


def test_a_plain_undo_goes_further_back_and_force_goes_on_with_the_same_run(tmp_path):
    paths = [put(tmp_path / f"{n}.flac", flac(seed=n)) for n in range(3)]
    for path in paths:
        edit(path, genre=["rock"])
    for path in paths[1:]:
        retag(path, artist="Band")
    assert [undo().run.id, undo().run.id] == [3, 2] and all(map(values, paths))
    assert undo(force=True).run.id == 2
    assert [bool(values(path)) for path in paths] == [True, False, True]


def test_each_undo_gives_the_bytes_from_before_its_run(tmp_path):
    path, copy, states = put(tmp_path / "a.mp3", MP3), put(tmp_path / "b.mp3", MP3), []
    for mood in (["calm"], [], ["calm"], ["sad", "calm"]):
        states.append(path.read_bytes())
        edit(path, copy, mood=mood)
    for state in reversed(states):
        undo()
        assert path.read_bytes() == copy.read_bytes() == state


def test_force_takes_out_only_what_is_still_ours_letter_for_letter(tmp_path):
    path = put(tmp_path / "a.flac", flac())
    edit(path, genre=["rock"], mood=["sad", "calm"], grouping=["a", "b"])
    retag(path, genre="Rock", mood="mine; calm", grouping="a; b")
    saved = path.read_bytes()
    assert len(undo().saved_since) == 1 and path.read_bytes() == saved
    assert len(undo(1, force=True).left_alone) == 2
    assert values(path) == {"genre": ["Rock"], "mood": ["mine"]}
    assert journals()[0].read().state == "yes"


def test_a_tag_that_we_added_goes_again_though_the_file_has_changed(tmp_path):
    for name, data, at in [
        ("a.mp3", MP3, -1),
        ("a.wav", wav(chunk(b"JUNK", b"xx"), info(INAM="Song")), 44),
    ]:
        path = put(tmp_path / name, data)
        edit(path, mood=["sad"])
        changed = bytearray(path.read_bytes())
        changed[at] = 8
        put(path, changed)
        undo(force=True)
        assert b"ID3" not in path.read_bytes() and len(path.read_bytes()) == len(data)


def test_moved_files_are_found_by_their_audio(tmp_path):
    before = [flac(seed=seed) for seed in (0, 1, 2, 2)]
    paths = [put(tmp_path / f"old/{n}.flac", data) for n, data in enumerate(before)]
    edit(put(tmp_path / "earlier.flac", flac()), genre=["pop"]), edit(*paths, genre=["rock"])
    (tmp_path / "old").rename(tmp_path / "new")
    (tmp_path / "new/1.flac").rename(tmp_path / "new/renamed.flac")
    stranger = put(paths[0], flac(b"GENRE=rock", seed=3))
    assert "smlentf undo 2 --in FOLDER" in smlentf("undo", status=1).stderr
    assert values(tmp_path / "earlier.flac") == {"genre": ["pop"]}
    assert "Undid run 2 in 4 file(s)" in smlentf("undo", "--in", tmp_path / "new").stderr
    names = "0", "renamed", "2", "3"
    assert [(tmp_path / f"new/{name}.flac").read_bytes() for name in names] == before
    assert values(stranger) == {"genre": ["rock"]}


def test_files_that_have_swapped_names_get_their_own_bytes_back(tmp_path):
    one, two = (put(tmp_path / f"{n}.flac", flac(f"TITLE={n}".encode(), seed=n)) for n in (1, 2))
    before = one.read_bytes(), two.read_bytes()
    edit(one, two, genre=["rock"])
    one.rename(tmp_path / "x"), two.rename(one), (tmp_path / "x").rename(two)
    undo()
    assert (two.read_bytes(), one.read_bytes()) == before


def test_a_version_1_journal_still_opens_though_a_line_is_cut():
    run = Journal(TOP / "tests/stored/journal-v1/1.jsonl").read()
    assert (run.id, run.is_undone, len(run.changes), run.problems) == (1, True, 2, [])
    after = run.changes["/music/b.mp3"].after["mood"]
    assert (after.values, after.mark) == (["été; calm"], Mark(("été", "calm"), "; "))


def test_a_version_2_journal_still_gives_the_same_bytes_back(tmp_path):
    stored = TOP / "tests/stored/journal-v2"
    put(journal_folder() / "1.jsonl", (stored / "1.jsonl").read_bytes())
    path = Path(shutil.copy(stored / "written.mp3", tmp_path))
    assert read_tags(path).fields["mood"].mark.tags == ("été", "calm")
    undo(folders=[tmp_path])
    assert path.read_bytes() == (stored / "original.mp3").read_bytes()


def test_the_marks_answers_and_runs_of_journal_version_2_carry_over(tmp_path):
    home = shutil.copytree(TOP / "tests/stored/v3", tmp_path / "v3")
    shutil.copytree(home / "journal", journal_folder())
    music, answers = home / "written", home / "cortical.decisions.csv"
    assert read_tags(music / "0.mp3").fields["mood"].mark == Mark(
        ("drums", "major", "minor", "bass", "distorted"), ", "
    )
    tracks = read_tracks(music, decisions=answers)
    assert [each.tags for each in tracks] == [set(), {"été"}, set()]
    before = list(map(values, sorted(music.iterdir())))
    smlentf("tag", music, "--model", home / "cortical.smlentf", "--write")
    assert list(map(values, sorted(music.iterdir()))) == before
    assert [undo(folders=[music]).run.id for _ in range(3)] == [3, 2, 1]
    for path in music.iterdir():
        assert path.read_bytes() == (home / "original" / path.name).read_bytes()


def test_a_version_1_run_is_undone_and_uncovers_what_it_hid(tmp_path):
    marks = 'SMLENTF_GUESSED\0{"genre": "rock; pop"}'
    hidden = b"id3 " + len(tag := id3(3, TCON="rock; pop", TXXX=marks)).to_bytes(4, "little") + tag
    one = put(tmp_path / "new/a.wav", wav(info(IGNR="Jazz"), after=[hidden]))
    two = put(tmp_path / "b.flac", flac(b"MOOD=AC; DC; warm"))
    lines = [
        {"format": "smlentf-journal", "version": 1, "time": "", "model": ""},
        {
            "path": str(tmp_path / "a.wav"),
            "before": {"genre": [[], ""]},
            "after": {"genre": [["rock; pop"], "rock; pop"]},
        },
        {
            "path": str(two),
            "before": {"mood": [["AC / DC"], ""]},
            "after": {"mood": [["AC; DC; warm"], ""]},
        },
    ]
    put(journal_folder() / "1.jsonl", "\n".join(map(json.dumps, lines)).encode())
    undo(folders=[tmp_path])
    assert (values(one), values(two)) == ({"genre": ["Jazz"]}, {"mood": ["AC / DC"]})
    assert b"SMLENTF" not in one.read_bytes()


@pytest.mark.parametrize("damage", [(b'"genre"', b'"gnere"'), (b'"before"', b"\0\0"), (b"}}", b"")])
def test_a_damaged_line_is_named_and_the_run_is_not_called_undone(tmp_path, damage):
    one, two = (put(tmp_path / f"{n}.flac", flac(seed=n)) for n in (1, 2))
    edit(one, two, genre=["rock"])
    journal = journal_folder() / "1.jsonl"
    header, first, second = journal.read_bytes().splitlines()
    put(journal, b"\n".join([header, first.replace(*damage), second]))
    put(journal_folder() / "2.jsonl", b"")
    assert "1.jsonl: line 2 is damaged" in smlentf("undo", status=1).stderr
    assert two.read_bytes() == flac(seed=2) and "in part" in smlentf("undo", "--list").stdout


@pytest.mark.parametrize("at", [57, 1000])
def test_a_copy_that_differs_anywhere_else_is_thrown_away(tmp_path, monkeypatch, at):
    path, write_copy = put(tmp_path / "a.wav", before := wav(info(INAM="Song"))), rewrite.write_copy

    def damaging(original, copy, blocks):
        data = bytearray(b"".join(blocks))
        data[at] ^= 1
        write_copy(original, copy, [data])

    monkeypatch.setattr(rewrite, "write_copy", damaging)
    assert "losing another tag" in edit(path, mood=["sad"])[0]
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_a_writer_that_gets_a_size_wrong_is_caught_in_a_dry_run_too(tmp_path, monkeypatch):
    path, failures = put(tmp_path / "a.wav", wav(info(INAM="Song", IART="Band"))), []
    monkeypatch.setattr(Block, "offsets", lambda _: [])
    assert not list(write([change_of(path, genre=["rock"])], "m", failures, dry_run=True))
    assert [cause for _, cause in failures] == edit(path, genre=["rock"]) != []


def test_an_edit_during_the_write_is_kept_though_size_and_time_are_the_same(tmp_path, monkeypatch):
    path, check = put(tmp_path / "a.flac", flac(b"TITLE=one")), rewrite._check_copy
    status = path.stat()

    def meanwhile(*arguments):
        check(*arguments)
        put(path, flac(b"TITLE=two"))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    monkeypatch.setattr(rewrite, "_check_copy", meanwhile)
    assert "another program" in edit(path, mood=["sad"])[0] and read_tags(path).title == "two"


def test_a_file_that_has_gone_since_the_plan_stops_no_other(tmp_path):
    paths, failures = [put(tmp_path / f"{n}.flac", flac()) for n in range(2)], []
    planned = [change_of(path, mood=["sad"]) for path in paths]
    paths[0].unlink()
    assert list(write(planned, "m", failures)) == planned[1:] and len(failures) == 1
    assert undo().run.changes.keys() == {str(paths[1])}


@pytest.mark.parametrize("keep_time", [False, True])
def test_a_file_keeps_its_mode_and_perhaps_its_time(tmp_path, keep_time):
    path = put(tmp_path / "a.mp3", MP3)
    path.chmod(0o640), os.utime(path, (10**9, 10**9))
    for step in (lambda: edit(path, mood=["sad"], keep_time=keep_time), undo):
        step()
        now = path.stat()
        assert (now.st_mode & 0o777, now.st_mtime == 10**9) == (0o640, keep_time)


def test_a_share_without_owners_modes_or_links_is_no_error(tmp_path, monkeypatch):
    def unsupported(*_, **__):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    path = put(tmp_path / "a.mp3", MP3)
    for name in ("chown", "chmod", "link"):
        monkeypatch.setattr(os, name, unsupported)
    assert edit(path, mood=["sad"]) == []
    undo()
    assert path.read_bytes() == MP3


def test_tags_added_changed_and_removed_are_counted_apart(tmp_path):
    path = put(tmp_path / "a.flac", flac(b"GROUPING=mine; old"))
    edit(path, genre=["rock"], mood=["sad"])
    change = change_of(path, no={"grouping": ["old"]}, genre=["pop"], mood=["sad", "a", "b"])
    assert count_tags(change, "auto") == {"added": 2, "changed": 1, "removed": 1}


def test_only_our_tags_leave_a_comment_that_was_edited_or_copied_into_id3v1(tmp_path):
    path = put(
        tmp_path / "a.mp3", id3(4, frame(4, "COMM", b"\0eng\0old /* Peak */")) + sound("mp3")
    )
    edit(path, comment=["classical", "study", "calmness"])
    tags = ID3(path)
    tags["COMM::eng"].text = [tags["COMM::eng"].text[0].replace("old", "NEW")]
    tags.save()
    put(path, path.read_bytes() + id3v1(comment=tags["COMM::eng"].text[0].encode()[:28]))
    undo(force=True)
    assert read_tags(path).fields["comment"].places == {
        "id3/COMM:eng": [["NEW /* Peak */"]],
        "id3v1/comment": [["NEW /* Peak */"]],
    }


def test_guesses_that_another_program_has_joined_by_slashes_are_still_ours(tmp_path):
    path = put(tmp_path / "a.mp3", id3(4, TIT2="Song") + sound("mp3"))
    edit(path, genre=["Rock", "Soul"])
    ID3(path).save(v2_version=3)
    assert owned_and_guessed(read_tags(path).fields["genre"], "genre") == ([], ["Rock", "Soul"])
    assert values(path) == {"genre": ["Rock/Soul"]} and not undo(force=True).left_alone
    assert not values(path)


def test_a_copy_that_was_never_written_to_is_not_taken_for_the_moved_file(tmp_path):
    path, _ = (put(tmp_path / folder / "a.flac", flac()) for folder in ("old", "backup"))
    edit(path, genre=["rock"])
    path.parent.rename(tmp_path / "new")
    undo(folders=[tmp_path / "backup"], failures=1), undo(folders=[tmp_path])
    assert (tmp_path / "new/a.flac").read_bytes() == flac()
