"""Files as players and downloaders really write them."""

from xml.sax.saxutils import quoteattr

import mutagen
import pytest

from running import collection_of
from smlentf.library.library import Library
from smlentf.systems.configure import resolve
from sounds import melody, write_audio

GENRES = ["Pop", "R&B"] * 3


@pytest.fixture
def files(tmp_path):
    return [write_audio(tmp_path / f"{number}.flac", melody(0.1)) for number in range(6)]


def traktor(path, files, genres=GENRES, title="t", volume="Macintosh HD", encoding="utf-8"):
    entries = "".join(
        f'<ENTRY TITLE="{title}"><LOCATION VOLUME="{volume}" FILE="{file.name}" '
        f"DIR={quoteattr(f'{file.parent}/'.replace('/', '/:'))}/><INFO GENRE={quoteattr(genre)}/></ENTRY>"
        for file, genre in zip(files, genres)
    )
    path.write_text(f"<NML><COLLECTION>{entries}</COLLECTION></NML>", encoding, "surrogatepass")
    return path


def test_itunes_text_export_gives_its_genres_and_finds_a_macs_paths(files, tmp_path):
    rows = [["Name", "Genre", "Disc Number", "CD-Anzahl", "Plays", "Skips", "Location"]]
    for file, genre in zip(files, GENRES):
        rows.append(["t", genre, "1", "1", "", "1", "Macintosh HD" + str(file).replace("/", ":")])
    text = "".join("\t".join(row) + "\r" for row in rows)
    (tmp_path / "Music.txt").write_text(text, "utf-16")
    collection = collection_of(tmp_path / "Music.txt")
    assert collection.vocabulary == ["Pop", "R&B"]
    assert [track.path for track in collection.tracks] == list(map(str, files))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("odd", "kept"),
    [
        ("\x04\uffff", ""),
        ("&#x0004;", ""),
        ("&#55356;&#57269;", "🎵"),
        ("&#xD83C;", ""),
        ("\ud83c", ""),
    ],
    ids=range(5),
)
def test_an_export_with_a_bad_character_loses_only_that(files, tmp_path, odd, kept, encoding):
    export = traktor(tmp_path / "c.nml", files, title=f"a{odd}&#233;&#38;", encoding=encoding)
    collection = collection_of(export)
    assert collection.tag_counts() == {"Pop": 3, "R&B": 3}
    assert {track.title for track in collection.tracks} == {f"a{kept}é&"}


def test_a_genre_whose_letters_are_lost_is_blank(files, tmp_path):
    collection = collection_of(
        traktor(tmp_path / "c.nml", files, ["\ufffd" * 5, "Pop", "Rock"] * 2)
    )
    assert collection.vocabulary == ["Pop", "Rock"]
    assert any("read as blank" in note for note in collection.notes)


def test_a_videos_category_is_no_genre_but_may_be_a_playlist_or_an_album(files, tmp_path):
    for path, genre in zip(files, ["Music", "Gaming", "People & Blogs", "Pop", "Rock", "Pop"]):
        file = mutagen.File(path)
        file.update({"genre": genre, "album": "Music"})
        file.save()
    (tmp_path / "Gaming.m3u").write_text("0.flac\n2.flac")
    collection = collection_of([tmp_path, tmp_path / "Gaming.m3u"])
    assert collection.tag_counts() == {"Pop": 2, "Rock": 1, "Gaming": 2}
    assert {track.album for track in collection.tracks} == {"Music"}


def test_a_playlists_line_that_starts_with_a_hash_is_a_track_if_it_names_one(files, tmp_path):
    (tmp_path / "#1 Hits").mkdir()
    files[0].rename(tmp_path / "#1 Hits/b.flac")
    (tmp_path / "calm.m3u").write_text("#EXTM3U\n#EXTINF:5,t.flac\n#1 Hits/b.flac\n#2.flac\n3.flac")
    tracks = Library.open(resolve({}), [tmp_path / "calm.m3u"]).tracks
    assert [track.path for track in tracks] == [f"{tmp_path}/#1 Hits/b.flac", str(files[3])]


def test_the_hint_for_path_prefixes_names_the_folder_with_the_most_tracks(tmp_path):
    root = tmp_path.parents[-1]
    files = [root / "ProgramData/loop.wav", *(root / f"Tunes/{n}.mp3" for n in range(5))]
    notes = collection_of(traktor(tmp_path / "c.nml", files, volume="C:")).notes
    assert any("path_prefixes=C:/Tunes=" in note for note in notes)
