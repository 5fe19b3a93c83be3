"""Folders of tagged files, playlists and players' exports."""

import json
import os
import plistlib
import shutil
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import mutagen
import pytest
from mutagen.id3 import GRP1, ID3, TCON, TXXX

from running import collection_of, read_rows, smlentf, write_rows
from smlentf import SmlentfError, load_model
from smlentf.library.library import Library
from smlentf.systems.configure import resolve
from sounds import melody, write_audio

NAMES = ["a #1 + [b].wav", "100% é & 音.wav", "it's <x>?.wav", "plain.wav", "e.wav", "f.wav"]
GENRES = ["Drum & Bass", "Pop/Rock; R&B", "drum & bass / R&B", "", "R&B", "Pop/Rock"]
CRATE = '=Warm <up> & "go"'


def said(collection):
    return {Path(each.path).name: sorted(each.tags) for each in collection.tracks}


def read(*sources, **settings):
    return Library.open(resolve({"collection": list(sources), **settings})).training.collection


@pytest.fixture
def folder(tmp_path):
    """Six FLAC files, of which the first four have a genre and the first two a mood."""
    (tmp_path / "Music/Band").mkdir(parents=True)
    for n in range(6):
        file = mutagen.File(write_audio(tmp_path / f"Music/Band/{n}.flac", melody(0.1)))
        file.update({"artist": f"Band {n % 2}", "album": "Live", "comment": "ripped"})
        file.update(
            {"genre": [["rock", "pop"], "rock;jazz", "pop\\\\jazz", "Rock"][n]} if n < 4 else {}
        )
        file.update({"mood": ["calm", "sad"][n]} if n < 2 else {})
        file.save()
    return tmp_path / "Music"


def test_a_folder_gives_its_files_fields(folder):
    collection = collection_of(folder)
    assert said(collection) == {
        "0.flac": ["calm", "pop", "rock"],
        "1.flac": ["jazz", "rock", "sad"],
        "2.flac": ["jazz", "pop"],
        "3.flac": ["rock"],
    }
    last = collection.tracks[-1]
    assert (last.id, last.artist, last.album) == ("Music/Band/3.flac", "Band 1", "Live")
    assert "mood" in last.blank and collection.field_of("sad") == "mood"
    assert read(folder, tag_columns="Mood,comments").vocabulary == ["calm", "ripped", "sad"]
    with pytest.raises(SmlentfError, match="Did you mean 'genre'"):
        read(folder, tag_columns="gnere")


def test_an_edit_that_keeps_size_and_time_is_seen(folder):
    path = folder / "Band/0.flac"
    before = path.stat()
    assert "calm" in read(folder).vocabulary
    path.write_bytes(path.read_bytes().replace(b"calm", b"cold"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "cold" in read(folder).vocabulary


def test_id3_fields_are_read_where_other_programs_put_them(tmp_path):
    tags = ID3()
    for frame in (
        TCON(text=["(17)", "Folk, World"]),
        TXXX(desc="mood", text="sad"),
        GRP1(text="mine"),
    ):
        tags.add(frame)
    tags.save(write_audio(tmp_path / "a.mp3", melody(0.5)), v2_version=3, v23_sep=None)
    assert said(read(tmp_path)) == {"a.mp3": ["Folk, World", "Rock", "mine", "sad"]}


def test_sources_are_joined_by_file(folder, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    lines = [
        "#EXTM3U",
        "Music\\Band\\0.flac",
        f"file://{folder}/Band/4.flac",
        "http://radio.invalid/x",
    ]
    (tmp_path / "Été.m3u").write_bytes("\r\n".join(["#é", *lines]).encode("cp1252"))
    table = write_rows(
        tmp_path / "t.csv", [{"path": "link/Band/1.flac", "artist": "x", "tags": "live"}]
    )
    collection = read(folder, tmp_path / "Été.m3u", table)
    found = said(collection)
    tracks = {Path(each.path).name: each for each in collection.tracks}
    assert not collection.problems and "1 stream(s)" in str(collection.notes)
    assert found["0.flac"][-1] == "Été" and found["4.flac"] == ["Été"] and "live" in found["1.flac"]
    assert tracks["1.flac"].artist == "Band 1" and "genre" in tracks["4.flac"].blank


@pytest.mark.parametrize(("playlists", "tracks"), [(2, 6), (4, 4)])
def test_a_few_playlists_are_not_taken_to_sort_the_whole_library(
    folder, tmp_path, playlists, tracks
):
    for n in range(playlists):
        (tmp_path / f"list {n}.m3u8").write_text(f"Music/Band/{n}.flac")
    collection = read(folder, *sorted(tmp_path.glob("*.m3u8")), tag_columns="grouping")
    assert len(collection.tracks) == tracks and not collection.has_unknown


def rekordbox(folder):
    tracks = "".join(
        f'<TRACK TrackID="{n}" Artist="A{n}" Genre={quoteattr(genre)} Comments="8A{" /* dark / deep */" * (n == 3)}" '
        f"Location={quoteattr('file://localhost' + quote(f'{folder}/{name}', safe='/#+[]'))}/>"
        for n, (name, genre) in enumerate(zip(NAMES, GENRES))
    )
    return (
        f'<DJ_PLAYLISTS><COLLECTION>{tracks}<TRACK TrackID="9" Location="file://localhosttidal:tracks:1"/></COLLECTION>'
        f'<PLAYLISTS><NODE Type="0" Name="ROOT"><NODE Type="0" Name="Sets"><NODE Type="1" Name={quoteattr(CRATE)}>'
        '<TRACK Key="0"/><TRACK Key="1"/></NODE></NODE></NODE></PLAYLISTS></DJ_PLAYLISTS>'
    ).encode()


def itunes(folder):
    tracks = {
        str(n): {
            "Genre": genre,
            "Location": "file://localhost" + quote(f"{folder}/{name}"),
            "Podcast": False,
        }
        for n, (name, genre) in enumerate(zip(NAMES, GENRES))
    }
    tracks["3"]["Comments"] = "/* dark / deep */"
    tracks["9"] = {"Genre": "News", "Location": "file:///news.mp3", "Podcast": True}
    items = [{"Track ID": 0}, {"Track ID": 1}]
    playlists = [
        {"Name": name, "Playlist Items": items, **marks}
        for name, marks in [
            ("All", {"Master": True}),
            ("Music", {"Distinguished Kind": 4}),
            (CRATE, {}),
        ]
    ]
    return plistlib.dumps({"Tracks": tracks, "Playlists": playlists})


def traktor(folder):
    place = folder.replace("/", "/:")[2:] + "/:"
    tracks = "".join(
        f'<ENTRY ARTIST="A{n}"><LOCATION VOLUME="C:" DIR="/:{place}" FILE={quoteattr(name)}/>'
        f'<INFO GENRE={quoteattr(genre)} COMMENT="{"/* dark / deep */" * (n == 3)}"/></ENTRY>'
        for n, (name, genre) in enumerate(zip(NAMES, GENRES))
    )
    keys = "".join(
        f"<ENTRY><PRIMARYKEY KEY={quoteattr(f'C:/:{place}{name}')}/></ENTRY>" for name in NAMES[:2]
    )
    return (
        f'<NML><COLLECTION>{tracks}<ENTRY/></COLLECTION><PLAYLISTS><NODE TYPE="FOLDER" NAME="$ROOT"><SUBNODES>'
        f'<NODE TYPE="PLAYLIST" NAME={quoteattr(CRATE)}><PLAYLIST>{keys}</PLAYLIST></NODE></SUBNODES></NODE></PLAYLISTS></NML>'
    ).encode()


@pytest.mark.parametrize(
    ("export", "name", "there"),
    [
        (rekordbox, "r.xml", "/Users/me"),
        (itunes, "i.xml", "/C:/Music"),
        (traktor, "t.nml", "/Music"),
    ],
)
def test_an_export_from_another_machine_trains(music, tmp_path, export, name, there):
    for number, own in enumerate(NAMES):
        shutil.copy(music / f"piece-00{number}.wav", tmp_path / own)
    (tmp_path / name).write_bytes(export(there))
    prefixes = {"/Users/me": str(tmp_path), "C:\\Music": str(tmp_path)}
    assert "from another machine" in " ".join(read(tmp_path / name).notes)
    collection = read(tmp_path / name, path_prefixes=prefixes)
    assert "1 video(s), podcast(s) or stream(s)" in str(collection.notes)
    assert list(map(said(collection).get, NAMES[:4])) == [
        [CRATE, "Drum & Bass"],
        [CRATE, "Pop/Rock", "R&B"],
        ["Drum & Bass", "R&B"],
        ["dark", "deep"],
    ]
    assert len(read(tmp_path / name, tag_columns="genre").vocabulary) == 3
    config = "--config", f"path_prefixes={json.dumps(prefixes)}"
    smlentf("train", name, "--model", "m", *config, cwd=tmp_path)
    assert CRATE in load_model(tmp_path / "m").vocabulary
    done = smlentf(
        "search", CRATE, "--model", "m", "--in", name, "--format", "json", *config, cwd=tmp_path
    )
    assert sorted(each["path"] for each in json.loads(done.stdout)) == sorted(
        str(tmp_path / own) for own in NAMES
    )


NESTED = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'<!DOCTYPE NML [<!ENTITY e0 "ha">{NESTED}]><NML a="&e12;"/>', "entities"),
        ('<!DOCTYPE plist [<!ENTITY x SYSTEM "secret.txt">]><plist>&x;</plist>', "entities"),
        ('<!DOCTYPE plist SYSTEM "secret.txt"><plist>&x;</plist>', "not valid XML"),
        ("<DJ_PLAYLISTS><COLLECTION>", "not valid XML"),
        ("<rss/>", "is not a library"),
        ("<plist/>", "is not a library"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_hostile_or_other_xml_is_refused(tmp_path, text, cause, encoding):
    (tmp_path / "x.xml").write_text(text, encoding)
    with pytest.raises(SmlentfError, match=f"x.xml: .*{cause}"):
        read(tmp_path / "x.xml")


def test_a_source_that_cannot_be_read_stops_no_other(music, model_file, tmp_path):
    (tmp_path / "notes.txt").write_text("ripped in 2009")
    (tmp_path / "mine.m3u").write_text(f"{music}/piece-001.wav\n{music}/piece-002.wav")
    sources = "notes.txt", "gone.m3u", "mine.m3u", music / "piece-001.wav"
    done = smlentf(
        "tag", *sources, "--model", model_file, "--format", "json", cwd=tmp_path, status=1
    )
    assert len(json.loads(done.stdout)) == 2
    assert (
        "Error: notes.txt: has no header" in done.stderr and "gone.m3u: no such file" in done.stderr
    )


def test_the_workflow_takes_a_folder_and_playlists(music, tmp_path):
    rows = read_rows(music / "tracks.csv")
    for tag in ("drums", "fast"):
        (tmp_path / f"{tag}.m3u").write_text(
            "\n".join(f"{music}/{row['path']}" for row in rows if tag in row["tags"])
        )
    config = "--config", "folds=2", "systems=cortical", "tracks_per_job=32"
    smlentf(
        "run",
        music,
        "drums.m3u",
        "fast.m3u",
        "--out",
        "r",
        *config,
        "--",
        "r/tags.csv",
        cwd=tmp_path,
    )
    areas = {
        row["tag"]: row["roc_auc"]
        for row in read_rows(tmp_path / "r/tags.csv")
        if row["system"] == "cortical"
    }
    assert list(areas) == ["drums", "fast"] and float(areas["drums"]) > 0.8
