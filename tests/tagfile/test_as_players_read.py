"""TagLib, FFmpeg and MPD see what we write, and still see what was there."""

import os
import shutil
import subprocess
import time

import av
import pytest
import taglib

from raw_tags import (
    aiff,
    ape,
    atom,
    chunk,
    data_atom,
    edit,
    flac,
    id3,
    id3v1,
    info,
    itunes,
    mp4,
    ogg,
    put,
    quicktime_keys,
    sound,
    wav,
)
from running import command

MP3, NAMES, COMMENTS = (
    sound("mp3"),
    {"TIT2": "Song", "TPE1": "Band"},
    (b"TITLE=Song", b"ARTIST=Band"),
)
FILES = {
    "v22.mp3": id3(2, TT2="Song", TP1="Band") + MP3,
    "v23.mp3": id3(3, **NAMES, TDRC="Spring 1987") + MP3,
    "v24.mp3": id3(4, **NAMES) + MP3,
    "v1.mp3": MP3 + id3v1(),
    "ape.mp3": MP3 + ape(Title="Song", Artist="Band"),
    "a.flac": flac(*COMMENTS),
    "v1.flac": flac() + id3v1(),
    "id3.flac": id3(3, **NAMES) + flac(),
    **{f"a.{suffix}": ogg(suffix, *COMMENTS) for suffix in ("ogg", "opus", "oga")},
    "a.m4a": mp4(itunes(atom("©nam", data_atom(b"Song")), atom("©ART", data_atom(b"Band")))),
    "keys.m4a": mp4(quicktime_keys(title="Song", artist="Band")),
    "info.wav": wav(info(INAM="Song", IART="Band", ICRD="1999", ICOP="Me")),
    "id3.wav": wav(after=[chunk(b"id3 ", id3(3, **NAMES))]),
    "a.aiff": aiff(chunk(b"NAME", b"Song", ">"), chunk(b"ID3 ", id3(3, TPE1="Band"), ">")),
    "a.wv": sound("wv") + ape(Title="Song", Artist="Band"),
    "v1.wv": sound("wv") + id3v1(),
}
WITH_LISTS = {
    "v24.mp3",
    "ape.mp3",
    "a.flac",
    "v1.flac",
    "a.ogg",
    "a.opus",
    "a.oga",
    "a.m4a",
    "keys.m4a",
    "a.wv",
    "v1.wv",
}


def write(path):
    assert edit(path, genre=["pop", "rock"], mood=["calm"], grouping=["Dreamy"]) == []


def by_taglib(path):
    with taglib.File(path) as file:
        return file.tags


def by_ffmpeg(path):
    with av.open(str(path)) as file:
        both = file.metadata | file.streams.audio[0].metadata
    return {key.lower(): value for key, value in both.items()}


@pytest.mark.parametrize("name", FILES)
def test_taglib_and_ffmpeg_show_our_tags_beside_all_that_they_showed(tmp_path, name):
    path = put(tmp_path / name, FILES[name])
    before = by_taglib(path), by_ffmpeg(path)
    assert "Song" in str(before) and "Band" in str(before)
    write(path)
    shown, probed = by_taglib(path), by_ffmpeg(path)
    assert before[0].items() <= shown.items() and before[1].items() <= probed.items()
    assert shown["GENRE"] == (["pop", "rock"] if name in WITH_LISTS else ["pop; rock"])
    assert (shown["MOOD"], shown["GROUPING"]) == (["calm"], ["Dreamy"])
    if name not in ("ape.mp3", "v1.wv"):  # FFmpeg does not read these files' APE tags.
        assert probed["genre"].startswith("pop")
    if name in ("v23.mp3", "v24.mp3", "a.flac", "a.m4a"):
        assert probed["grouping"] == "Dreamy"


@pytest.fixture
def mpc(tmp_path, tmp_path_factory):
    """Start MPD on a Unix socket alone, and return a function that asks it."""
    if not (shutil.which("mpd") and shutil.which("mpc")) and not os.environ.get("CI"):
        pytest.skip("needs mpd and mpc")
    home = tmp_path_factory.mktemp("mpd")
    lines = {"music_directory": tmp_path, "db_file": home / "db", "bind_to_address": home / "s"}
    text = "".join(f'{key} "{value}"\n' for key, value in lines.items())
    output = 'zeroconf_enabled "no"\naudio_output {\ntype "null"\nname "none"\n}\n'
    put(home / "mpd.conf", (text + output).encode())
    with subprocess.Popen(["mpd", "--no-daemon", home / "mpd.conf"]) as server:
        try:
            while not (home / "s").exists() and server.poll() is None:
                time.sleep(0.05)
            yield lambda *words: set(
                command("mpc", "--host", home / "s", *words).stdout.splitlines()
            )
        finally:
            server.terminate()


def test_mpd_finds_a_track_by_either_of_its_genres_and_keeps_its_names(tmp_path, mpc):
    def named():
        mpc("--wait", "rescan")
        return mpc("find", "title", "Song"), mpc("find", "artist", "Band")

    paths = [put(tmp_path / name, data) for name, data in FILES.items()]
    titles, artists = named()
    assert len(titles & artists) >= 12 and not mpc("find", "genre", "rock")
    for path in paths:
        write(path)
    now = named()
    assert now[0] >= titles and now[1] >= artists
    with_both = mpc("find", "genre", "rock") & mpc("find", "genre", "pop")
    assert with_both >= {"v24.mp3", "a.flac", "a.ogg", "a.opus", "a.wv"}
    assert mpc("find", "grouping", "Dreamy") >= {"v23.mp3", "v24.mp3", "a.flac", "a.m4a"}
