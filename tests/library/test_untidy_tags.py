"""Placeholders, aliases, playlists and synonyms, as untidy libraries have them."""

import plistlib
from urllib.parse import quote

import mutagen
import numpy as np
import pytest
import yaml
from mutagen.id3 import COMM, ID3, TCON, TIT2

from running import collection_of, smlentf
from smlentf import SmlentfError
from smlentf.core.tracks import Collection, Label, Track
from smlentf.experiment.synonyms import find_synonyms, likely_synonyms
from smlentf.library.aliases import Aliases
from smlentf.library.library import Library
from smlentf.systems.configure import resolve
from smlentf.tagfile.content import Mark
from smlentf.tagfile.words import Syntax
from sounds import write_audio

SONGS = [f"The Band/0{n} Été.mp3" for n in range(4)]


def read(*sources, **settings):
    return Library.open(
        resolve({"collection": list(map(str, sources)), **settings})
    ).training.collection


@pytest.fixture
def songs(tmp_path):
    (tmp_path / "Music/The Band").mkdir(parents=True)
    for song in SONGS:
        (tmp_path / "Music" / song).touch()
    return tmp_path / "Music"


def test_placeholders_are_blank_unless_an_alias_or_the_setting_keeps_them(tmp_path):
    rows = [
        "a,Various Artists,Hits,Rock",
        "b,V.A.,Unknown Album (3/4/2005),Pop",
        "c,X,,Rock; Other",
    ]
    rows += ["d,X,<Unknown>,Pop", "e,X,,<Unknown>"]
    (table := tmp_path / "t.csv").write_text("\n".join(["track,artist,album,tags", *rows]))
    found = read(table)
    assert found.vocabulary == ["Pop", "Rock"] and found.artists() == {"x"}
    assert [track.album for track in found.tracks] == ["Hits", "", "", ""]
    assert "placeholders are read as blank: <Unknown>, Other" in " ".join(found.notes)
    assert "Noise" in read(table, tag_aliases="other=Noise").vocabulary
    assert len(read(table, placeholders=[]).vocabulary) == 4


def test_a_zeroed_id3v1_genre_is_blues_only_where_there_is_no_newer_tag(tmp_path):
    sound = np.random.default_rng(0).normal(0, 0.1, 16_000)
    for name in ("old", "both"):
        ID3().delete(path := write_audio(tmp_path / f"{name}.mp3", sound, 16_000))
        if name == "both":
            (tags := ID3()).add(TIT2(text="Song"))
            tags.save(path)
        path.write_bytes(path.read_bytes() + b"TAG" + bytes(125))
    tracks = Library.open(resolve({"collection": str(tmp_path)})).training.tracks
    assert [track.tags for track in tracks] == [set(), {"Blues"}]


def test_aliases_take_patterns_and_an_idle_one_is_named(tmp_path):
    aliases = Aliases({"*rock*": "Rock", "*post*rock": "Post", "Prog": "Prog Rock", "5*": "best"})
    names = "Hard ROCK", "post-rock", "Prog", "Prog Rock", "rock", "5*", "50s"
    expected = ["Rock", "Post", "Prog Rock", "Prog Rock", "Rock", "best", "50s"]
    assert list(map(aliases.name, names)) == expected == list(map(aliases.name, expected))
    assert [aliases.name(tag) for tag in ("Folk/Rock", "Rock (a / b)")] == ["Folk/Rock", "Rock"]
    (table := tmp_path / "t.csv").write_text("track,tags\na,Hard Rock\nb,Jazz\nc,Jazz\nd,Rock")
    notes = read(table, tag_aliases={"*rock": "Rock", "Jaz": "Swing"}).notes
    assert "1 of the tag_aliases match no tag: Jaz. Did you mean" in " ".join(notes)


def test_shop_genres_stay_whole_in_files_and_tables(tmp_path):
    text = "Techno (Peak Time / Driving) / Minimal / Deep Tech / House"
    expected = ["Techno (Peak Time / Driving)", "Minimal / Deep Tech", "House"]
    assert Syntax("auto", Mark()).tags([text]) == expected
    assert Syntax("auto", Mark()).without(text, ["Minimal / Deep Tech"]) == f"{expected[0]} / House"
    rows = (f"{n},{tag},calm" for n, tag in enumerate([*expected, "House"]))
    (table := tmp_path / "t.csv").write_text("\n".join(["track,Genre,Mood", *rows]))
    assert set(collection_of(table).vocabulary) == {*expected, "calm"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Music/calm.m3u8", "\n".join(map(quote, SONGS))),
        ("Music/calm.m3u", "\n".join(song.upper().replace("/", "\\") for song in SONGS)),
        ("Music/lists/calm.m3u", "\n".join(SONGS)),
        ("Music/calm.pls", "[playlist]\n" + "\n".join(f"File{n}={s}" for n, s in enumerate(SONGS))),
        (
            "Music/calm.xspf",
            '<playlist xmlns="http://xspf.org/ns/0/"><trackList>'
            + "".join(f"<track><location>{quote(song)}</location></track>" for song in SONGS)
            + "</trackList></playlist>",
        ),
    ],
)
def test_playlists_as_players_write_them(songs, name, text):
    (path := songs.parent / name).parent.mkdir(exist_ok=True)
    path.write_text(text)
    assert [(t.path, t.tags) for t in read(path).tracks] == [
        (f"{songs}/{s}", {"calm"}) for s in SONGS
    ]


def test_mpds_playlists_start_in_a_folder_that_is_named_and_equal_names_keep_their_folders(songs):
    lists = [songs.parent / f".mpd/{folder}/New.m3u" for folder in ("Techno", "Jazz")]
    for path, own in zip(lists, (SONGS[:2], SONGS[2:])):
        path.parent.mkdir(parents=True)
        path.write_text("\n".join(own))
    assert "name that folder as a source" in " ".join(read(lists[0]).notes)
    found = read(songs, *lists)
    assert found.vocabulary == ["Jazz/New", "Techno/New"] and len(found.tracks) == 4


def test_a_missing_file_of_a_playlist_is_never_taken_from_another_folder(songs):
    (songs / "gone.mp3").touch()
    (path := songs / "The Band/a.m3u").write_text("gone.mp3\n00 Été.mp3")
    assert {track.path.rpartition("/")[0] for track in read(path).tracks} == {str(path.parent)}


def test_signs_and_short_words_tell_tags_apart():
    tags = "C-Pop,K-Pop,A# minor,A minor,Ab minor,<120,>120,Energy+,Energy-,-Vocals,Vocals,"
    tags += "ハード,バード,Harmonic,Harmonica,R&B,RnB,Drum & Bass,Drum'n'Bass,Klassik,Classique"
    same = [("Classique", "Klassik"), ("Drum & Bass", "Drum'n'Bass"), ("R&B", "RnB")]
    assert likely_synonyms(tags.split(",")) == same


def test_an_exports_playlists_are_chosen_and_its_streams_and_colours_passed_over(songs):
    def crate(name, *keys):
        return (
            f'<NODE Type="1" Name="{name}">'
            + "".join(f'<TRACK Key="{k}"/>' for k in keys)
            + "</NODE>"
        )

    places = [f"file://localhost{quote(str(songs / song))}" for song in SONGS]
    places += ["file://localhostspotify:track:4x", "file://localhost/v4/catalog/tracks/7/"]
    (export := songs / "r.xml").write_text(
        "<DJ_PLAYLISTS><COLLECTION>"
        + "".join(
            f'<TRACK TrackID="{n}" Location="{at}" Grouping="Pink"/>' for n, at in enumerate(places)
        )
        + '</COLLECTION><PLAYLISTS><NODE Type="0" Name="ROOT">'
        + f'<NODE Type="0" Name="Crates">{crate("Deep", 0, 4)}{crate("1990s", 1)}</NODE>'
        + f'<NODE Type="0" Name="Sets">{crate("Deep", 2)}{crate("2022-08-20", 3, 5)}</NODE>'
        + f"{crate('CUE Analysis Playlist', 0)}</NODE></PLAYLISTS></DJ_PLAYLISTS>"
    )
    found = read(export)
    assert found.vocabulary == ["1990s", "2022-08-20", "Crates/Deep", "Sets/Deep"]
    assert "1 playlist(s) look like dates" in " ".join(found.notes) and len(found.tracks) == 4
    assert read(export, playlists="crates/*").vocabulary == ["1990s", "Deep"]
    assert read(export, playlists="!20*,!Crates/D*").vocabulary == ["1990s", "Deep"]
    assert "No playlist matches Crate/*" in " ".join(read(export, playlists="Crate/*").notes)
    assert read(export, tag_columns="grouping").vocabulary == ["Pink"]


def test_a_smart_list_is_a_tag_only_if_it_is_named_in_full(songs):
    items = [{"Track ID": n} for n in range(2)]
    playlists = [
        {"Name": "Moods", "Folder": True, "Playlist Persistent ID": "A", "Playlist Items": items},
        {"Name": "calm", "Parent Persistent ID": "A", "Playlist Items": items},
        {"Name": "Top 25", "Smart Info": b"\1", "Playlist Items": items},
    ]
    tracks = {str(n): {"Location": (songs / song).as_uri()} for n, song in enumerate(SONGS)}
    (export := songs / "i.xml").write_bytes(
        plistlib.dumps({"Tracks": tracks, "Playlists": playlists})
    )
    for patterns in ("", "*", "Moods/*"):
        assert read(export, playlists=patterns).vocabulary == ["calm"]
    assert read(export, playlists="top 25").vocabulary == ["Top 25"]


@pytest.mark.parametrize(
    ("name", "start", "size", "cause"),
    [
        ("a.cue", "FILE", 9, "is a cue sheet"),
        ("mixxxdb.sqlite", "SQLite", 99, "is a player's database"),
        ("a.m3u", "", 5 * 2**30, "5120 MiB, past the limit of 256 MiB"),
        ("a.xml", "<plist>", 2**30, "past the limit of 512 MiB"),
        ("a.xml", "<osm>" + " " * 2**16, 2**28, "is not a library of Rekordbox"),
        ("a.csv", "track,tags\na,x\nb,y\nc,x\nd," + "z" * 30_000, 0, "a tag of 30,000 letters"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, name, start, size, cause):
    with (tmp_path / name).open("w") as file:
        file.write(start)
        file.truncate(size or None)  # The rest is a hole, and is no valid text.
    with pytest.raises(SmlentfError, match=cause):
        collection_of(tmp_path / name)


def test_synonyms_need_two_kinds_of_evidence_unless_they_are_spelt_alike():
    random, tracks, sound = np.random.default_rng(0), [], {}
    # Each tag has a sound, and a set of artists.
    tags = {"Rock": "ra", "Hard Rock": "rb", "Metal": "ra", "Grunge": "rc", "Soft Rock": "sa"}
    tags |= {"Classical": "cd", "Klassikal": "xe", "Jazz": "jf"}
    centres = {name: 2 * random.normal(size=12) for name in "rscxj"}
    for tag, (centre, artists) in tags.items():
        for n in range(40 if tag == "Rock" else 20):
            tracks.append(Track(f"{tag}{n}", "", (Label(tag),), f"{artists}{n % 10}"))
            sound[tracks[-1].id] = centres[centre] + random.normal(size=12)

    def listen(some):
        return list(some), {"x": np.array([sound[track.id] for track in some])}

    groups = [each.tags for each in find_synonyms(Collection("", tracks, list(tags)), listen)]
    assert sorted(map(sorted, groups)) == [
        ["Classical", "Klassikal"],
        ["Hard Rock", "Metal", "Rock"],
    ]
    assert "Rock" in [group[0] for group in groups]


def test_check_proposes_aliases_and_only_tidy_applies_them_undoably(home):
    written = {
        1: ["Dance Music"],
        2: ["dance music", "Dance", "misc"],
        4: ["Other"],
        8: ["Still / Unknown"],
    }
    for number, genres in written.items():
        file = mutagen.File(home / f"Music/{number:02}.flac")
        file["genre"] = genres
        file.save()
    before = {path: path.read_bytes() for path in home.glob("Music/*")}

    def genres():
        return {n: mutagen.File(home / f"Music/{n:02}.flac").get("genre") for n in written}

    check = "check", "Music", "--aliases", "a.yaml", "--cores", 1
    smlentf(*check, cwd=home)
    assert yaml.safe_load((home / "a.yaml").read_text()) == {
        "tag_aliases": {"Dance Music": "Dance"}
    }
    with (home / "a.yaml").open("a") as file:
        file.write("  misc: null\n")
    assert "is left alone" in smlentf(*check, cwd=home, status=1).stderr
    smlentf("train", "Music", "--model", "m", "--configfile", "a.yaml", "--cores", 1, cwd=home)
    write = "tag", "Music", "--model", "m", "--write", "--top", 3, "--only", "genre", "--cores", 1
    assert "add --tidy to replace" in smlentf(*write, cwd=home).stderr and genres() == written
    smlentf(*write, "--tidy", cwd=home)
    found = genres()
    assert found.pop(4) in (["Dance"], ["Still"]) and found == {
        1: ["Dance"],
        2: ["Dance"],
        8: ["Still"],
    }
    assert "No file is changed" in smlentf(*write, "--tidy", cwd=home).stderr
    for _ in range(2):
        smlentf("undo", cwd=home)
    assert {path: path.read_bytes() for path in before} == before


def test_tidy_changes_both_tags_of_an_mp3_as_far_as_each_can_hold_the_name(tagged_files, tmp_path):
    sound = np.random.default_rng(0).normal(0, 0.1, 64_000)
    for name, genre in (("a", "Other"), ("b", "Alternative"), ("c", "Techno")):
        (tags := ID3()).add(TCON(text=genre))
        tags.add(COMM(text={"a": "/* Techno */ Techno", "b": "Techno", "c": "Other"}[name]))
        tags.save(write_audio(tmp_path / f"{name}.mp3", sound, 16_000), v1=2, v2_version=3)
    aliases = "tag_aliases=Alternative=Rock,Techno=Dançe floor"
    write = "tag", tmp_path, "--model", tagged_files / "m", "--write", "--tidy"
    smlentf(*write, "--min-probability", 1, "--cores", 1, "--config", aliases)
    paths = sorted(tmp_path.glob("*.mp3"))
    newer = [str(ID3(path, load_v1=False).get("TCON", "")) for path in paths]
    assert newer == ["", "Rock", "Dançe floor"]
    assert [path.read_bytes()[-1] for path in paths] == [255, 17, 18]
    comments = [str(ID3(path, load_v1=False).getall("COMM")[0]) for path in paths]
    assert comments == ["/* Dançe floor */ Techno", "Techno", "Other"]
    said = smlentf(*write, "--config", "tag_aliases=Dance=Club", status=1).stderr
    assert "train it with those aliases" in said
