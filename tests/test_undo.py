"""A file is replaced safely, and any run can be taken back."""

import errno
import itertools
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
from smlentf.core.errors import SmlentfError
from smlentf.io.tags.content import Mark
from smlentf.io.tags.file import read_tags
from smlentf.io.tags.formats.block import Block
from smlentf.io.tags.journal import Journal, journal_folder, journals
from smlentf.writing import rewrite
from smlentf.writing.apply import count_tags, preview, write

MP3 = sound("mp3") + id3v1("Песня".encode("cp1251"))


def values(path):
    return {name: each.values for name, each in read_tags(path).fields.items() if each.values}


def retag(path, **fields):
    (file := mutagen.File(path)).update(fields)
    file.save()


@pytest.mark.parametrize("order", list(itertools.permutations([1, 2, 3])))
@pytest.mark.parametrize("is_edited", [False, True])
def test_runs_can_be_undone_in_any_order(tmp_path, order, is_edited):
    before = flac(b"TITLE=Caf\xc3\xa9", has_comments=is_edited)
    path = put(tmp_path / "a.flac", before)
    edit(path, genre=["rock"], mood=["sad"]), edit(path, genre=["pop"]), edit(path, grouping=["x"])
    if is_edited:
        retag(path, artist="Band")
    for done, number in enumerate(order, 1):
        undo(number)
        left = set(order[done:])
        genre = "pop" if 2 in left else 1 in left and "rock"
        expected = {"genre": genre, "mood": 1 in left and "sad", "grouping": 3 in left and "x"}
        assert values(path) == {name: [tag] for name, tag in expected.items() if tag}
    if is_edited:
        assert dict(mutagen.File(path)) == {"title": ["Café"], "artist": ["Band"]}
    else:
        assert path.read_bytes() == before
    with pytest.raises(SmlentfError, match="nothing to undo"):
        undo()


def test_each_undo_gives_the_bytes_from_before_its_run(tmp_path):
    path, copy, states = put(tmp_path / "a.mp3", MP3), put(tmp_path / "b.mp3", MP3), []
    for mood in (["calm"], [], ["calm"], ["sad", "calm"]):
        states.append(path.read_bytes())
        edit(path, copy, mood=mood)
    for state in reversed(states):
        undo()
        assert path.read_bytes() == copy.read_bytes() == state


def test_a_field_that_a_person_has_edited_since_is_left_alone(tmp_path):
    path = put(tmp_path / "a.flac", flac())
    edit(path, genre=["rock", "pop"], mood=["sad"])
    retag(path, mood="mine", genre="Rock; Pop")
    assert undo().left_alone == [(str(path), "its mood has changed since, and is left alone")]
    assert values(path) == {"mood": ["mine"]} and journals()[0].read().is_undone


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
        undo()
        assert b"ID3" not in path.read_bytes() and len(path.read_bytes()) == len(data)


def test_moved_files_are_found_by_their_audio_and_the_run_waits_for_them(tmp_path):
    before = [flac(seed=seed) for seed in (0, 1, 2, 2)]
    paths = [put(tmp_path / f"old/{n}.flac", data) for n, data in enumerate(before)]
    edit(put(tmp_path / "earlier.flac", flac()), genre=["pop"]), edit(*paths, genre=["rock"])
    (tmp_path / "old").rename(tmp_path / "new")
    (tmp_path / "new/1.flac").rename(tmp_path / "new/renamed.flac")
    stranger = put(paths[0], flac(b"GENRE=rock", seed=3))
    for _ in range(2):
        assert "add --in" in smlentf("undo", status=1).stderr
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
    assert (after.values, after.mark) == (["été; calm"], Mark(("été", "calm"), "; ", version=1))


def test_a_version_2_journal_still_gives_the_same_bytes_back(tmp_path):
    stored = TOP / "tests/stored/journal-v2"
    put(journal_folder() / "1.jsonl", (stored / "1.jsonl").read_bytes())
    path = Path(shutil.copy(stored / "written.mp3", tmp_path))
    assert read_tags(path).fields["mood"].mark.tags == ("été", "calm")
    undo(folders=[tmp_path])
    assert path.read_bytes() == (stored / "original.mp3").read_bytes()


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
    assert not list(preview([change_of(path, genre=["rock"])], failures))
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
    assert list(write(planned, Path("m"), failures)) == planned[1:] and len(failures) == 1
    assert undo().run.changes.keys() == {str(paths[1])}


@pytest.mark.parametrize("keep_time", [False, True])
def test_a_file_keeps_its_inode_and_so_its_creation_time(tmp_path, keep_time):
    path = put(tmp_path / "a.mp3", MP3)
    path.chmod(0o640), os.utime(path, (10**9, 10**9))
    with path.open("rb") as held:  # So that no new file can be given the same inode.
        before = os.fstat(held.fileno())
        for step in (lambda: edit(path, mood=["sad"], keep_time=keep_time), undo):
            step()
            now = path.stat()
            assert (now.st_ino, now.st_mode, now.st_nlink) == (before.st_ino, before.st_mode, 1)
            assert (now.st_mtime == 10**9) == keep_time


def test_a_share_without_owners_modes_or_links_is_no_error(tmp_path, monkeypatch, caplog):
    def unsupported(*_, **__):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    path = put(tmp_path / "a.mp3", MP3)
    for name in ("chown", "chmod", "link"):
        monkeypatch.setattr(os, name, unsupported)
    assert edit(path, mood=["sad"]) == [] and "new creation time" in caplog.text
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
    undo()
    assert read_tags(path).fields["comment"].places == {
        "id3/COMM:eng": [["NEW /* Peak */"]],
        "id3v1/comment": [["NEW /* Peak */"]],
    }


def test_guesses_that_another_program_has_joined_by_slashes_are_still_ours(tmp_path):
    path = put(tmp_path / "a.mp3", id3(4, TIT2="Song") + sound("mp3"))
    edit(path, genre=["Rock", "Soul"])
    ID3(path).save(v2_version=3)
    assert owned_and_guessed(read_tags(path).fields["genre"], "genre") == ([], ["Rock", "Soul"])
    assert values(path) == {"genre": ["Rock/Soul"]} and not undo().left_alone and not values(path)


def test_a_copy_that_was_never_written_to_is_not_taken_for_the_moved_file(tmp_path):
    path, _ = (put(tmp_path / folder / "a.flac", flac()) for folder in ("old", "backup"))
    edit(path, genre=["rock"])
    path.parent.rename(tmp_path / "new")
    undo(folders=[tmp_path / "backup"], failures=1), undo(folders=[tmp_path])
    assert (tmp_path / "new/a.flac").read_bytes() == flac()
