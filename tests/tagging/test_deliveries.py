"""Results in the person's own program: crates for Rekordbox, and delivery sheets."""

import json
import shutil
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import mutagen
import openpyxl
import pandas as pd
import pytest
from pyrekordbox.rbxml import RekordboxXml

import smlentf as package
from running import read_rows, smlentf
from smlentf.library.playlist import read_playlist

CRATES = {True: "Peak #1 & Café", False: "Wärm/Up <slow>"}
THERE = "C:/Users/DJ/Music"


@pytest.fixture
def booth(music, tmp_path):
    """An export from another machine, with 24 tracks in two crates and 8 in none."""
    rows, tracks, keys = read_rows(music / "tracks.csv"), [], {True: [], False: []}
    for number, row in enumerate(rows):
        name = f"{'old' if number % 4 else 'new'}/Né #{number} & co.wav"
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(music / row["path"], tmp_path / name)
        place = quoteattr(f"file://localhost/{THERE}/{quote(name, safe='/#&')}")
        cue = f'<POSITION_MARK Name="drop" Type="0" Start="{number}.5" Num="0"/>'
        genre = ("House", "Dub")["bass" in row["tags"]]
        tracks.append(
            f'<TRACK TrackID="{100 + number}" Genre="{genre}" Location={place}>{cue}</TRACK>'
        )
        keys["drums" in row["tags"]] += [f'<TRACK Key="{100 + number}"/>'] * bool(number % 4)
    lists = "".join(
        f'<NODE Type="1" Name={quoteattr(CRATES[at])}>{"".join(keys[at])}</NODE>' for at in keys
    )
    (tmp_path / "rb.xml").write_text(
        f"<DJ_PLAYLISTS><COLLECTION>{''.join(tracks)}</COLLECTION><PLAYLISTS>"
        f'<NODE Type="0" Name="ROOT">{lists}</NODE></PLAYLISTS></DJ_PLAYLISTS>',
        "utf-8",
    )
    here = "--config", f"path_prefixes={THERE}={tmp_path}"
    smlentf("train", "rb.xml", "--model", "m", "--system", "cortical", *here, cwd=tmp_path)
    truth = {f"Né #{n} & co.wav": CRATES["drums" in row["tags"]] for n, row in enumerate(rows)}
    return tmp_path, ("--model", "m", *here), truth


def crates_in(path):
    xml = RekordboxXml(path)
    return {
        node.name: [xml.get_track(TrackID=key) for key in node.get_tracks()]
        for node in xml.root_playlist_folder.get_playlists()
    }


def test_new_tracks_go_into_their_best_crates(booth):
    home, model, truth = booth
    before = (home / "rb.xml").read_bytes()
    for place in ("new.xml", "new.xml", "lists", "lists"):
        smlentf("tag", "new", *model, "--top", 1, "--playlists", place, cwd=home)
    crates = crates_in(home / "new.xml")
    sorted_into = {t.Location: name for name, tracks in crates.items() for t in tracks}
    assert sum(map(len, crates.values())) == 8
    assert set(sorted_into) == {f"{THERE}/new/{path.name}" for path in (home / "new").iterdir()}
    assert sum(truth[Path(place).name] == name for place, name in sorted_into.items()) >= 7
    files = {CRATES[True]: "Peak #1 & Café.m3u8", CRATES[False]: "Wärm - Up _slow_.m3u8"}
    for name, tracks in crates.items():
        listed, _ = read_playlist(home / "lists" / files[name], None)
        assert listed == [str(home / "new" / Path(t.Location).name) for t in tracks]
    assert (home / "rb.xml").read_bytes() == before


def test_tracks_of_the_export_keep_their_crates_and_their_cues(booth):
    home, model, truth = booth
    smlentf("tag", "rb.xml", *model, "--top", 1, "--playlists", "all.xml", cwd=home)
    pairs = [(name, track) for name, own in crates_in(home / "all.xml").items() for track in own]
    assert len(pairs) == 32
    for name, track in pairs:
        assert f"#{int(track.marks[0].Start)} " in track.Location and track.Genre
        assert "/new/" in track.Location or truth[Path(track.Location).name] == name


def test_playlists_replace_nothing_else_and_need_a_known_suffix(booth):
    home, model, _ = booth
    before = (home / "rb.xml").read_bytes()

    def refused(*arguments):
        return smlentf(*arguments, *model, cwd=home, status=1).stderr

    assert "is also an input" in refused("tag", "rb.xml", "--playlists", "rb.xml", "--force")
    assert "left alone" in refused("tag", "new", "--playlists", "rb.xml")
    assert "takes a folder" in refused("tag", "new", "--playlists", "all.m3u")
    assert "no .pls playlists" in refused("search", "House", "--in", "new", "--playlist", "p.pls")
    assert (home / "rb.xml").read_bytes() == before
    smlentf("search", "House", "--in", "new", *model, "--playlist", "peak.xml", cwd=home)
    assert len(crates_in(home / "peak.xml")["peak"]) == 8


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv"])
def test_a_sheet_has_own_tags_and_checkable_guesses(home, name):
    file = mutagen.File(home / "Music/00.flac")
    file["title"], file["genre"] = "=1+1", "Polka"
    file.save()
    for _ in range(2):
        smlentf("tag", "Music", "--model", "m", "--out", name, cwd=home)
    read = pd.read_excel if name.endswith("xlsx") else pd.read_csv
    sheet = read(
        home / name,
        keep_default_na=False,
        **{"engine": "openpyxl"} if read is pd.read_excel else {},
    ).set_index("path")
    assert len(sheet) == 32 and {"genre", "mood", "playlist", "length"} <= set(sheet)
    first, blank = sheet.loc["Music/00.flac"], sheet.loc["Music/04.flac"]
    assert first.title.lstrip("'") == "=1+1" and (first.genre, first["genre probability"]) == (
        "Polka",
        "",
    )
    printed = smlentf(
        "tag", "Music/04.flac", "--model", "m", "--top", "all", "--format", "json", cwd=home
    )
    chances = {each["tag"]: each["probability"] for each in json.loads(printed.stdout)[0]["tags"]}
    assert blank["genre probability"] == f"{blank.genre} {chances[blank.genre]:.0%}"
    assert chances[blank.genre] == max(chances["Dance"], chances["Still"])
    # Read as a source, it teaches only what the owner wrote.
    tags = {Path(each.path).name: each.tags for each in package.read_tracks(home / name)}
    assert tags["00.flac"] == {"Polka"} and not tags["04.flac"] and tags["01.flac"]
    if name.endswith("xlsx"):
        cells = [cell for row in openpyxl.load_workbook(home / name).active for cell in row]
        assert not any(cell.data_type == "f" for cell in cells)
        assert any(cell.fill.fill_type for cell in cells)


def test_a_sheet_replaces_no_other_table(home):
    (home / "mine.csv").write_text("path,genre\na.mp3,rock\n")
    smlentf("tag", "Music", "--model", "m", "--out", "edited.csv", cwd=home)
    (home / "edited.csv").write_bytes(
        (home / "edited.csv").read_bytes().replace(b"Still", b"Stiller")
    )
    for name, cause in (
        ("mine.csv", "left alone"),
        ("edited.csv", "left alone"),
        ("sheet.pdf", ".xlsx or a .csv"),
    ):
        assert (
            cause
            in smlentf("tag", "Music", "--model", "m", "--out", name, cwd=home, status=1).stderr
        )


def test_a_librarians_sheet_and_brief_on_real_music(real_data, tmp_path):
    folder = real_data / "incompetech"
    table = pd.read_csv(folder / "catalogue.csv")
    is_whole = table.path.map(lambda path: (folder / "whole" / Path(path).name).exists())
    new = pd.concat([table[is_whole], table[~is_whole][:11]])
    (tmp_path / "new").mkdir()
    for path in new.path:
        whole = folder / "whole" / Path(path).name
        (tmp_path / "new" / whole.name).symlink_to(whole if whole.exists() else folder / path)
    known = table.drop(new.index)
    known.assign(path=[folder / path for path in known.path]).to_csv(
        tmp_path / "c.csv", index=False
    )
    smlentf("train", "c.csv", "--model", "m", cwd=tmp_path)
    smlentf("tag", "new", "--model", "m", "--out", "sheet.csv", cwd=tmp_path)
    sheet = pd.read_csv(tmp_path / "sheet.csv")
    assert len(sheet) == 30 and sheet[["genre", "feel", "instruments"]].notna().mean().min() > 0.8
    brief = "dark", "--not", "percussion", "--where", "seconds=100..140", "--columns", "seconds"
    like = "--like", folder / known.path.iloc[0]
    done = smlentf(
        "search", *brief, *like, "--model", "m", "--in", "new", "--format", "json", cwd=tmp_path
    )
    lengths = [float(each["seconds"]) for each in json.loads(done.stdout)]
    assert lengths and all(99.5 < each < 140.5 for each in lengths)


def test_a_shops_genre_does_not_choose_the_crate_of_that_name(home):
    paths = sorted((home / "Music").iterdir())
    genres = {path: mutagen.File(path).get("genre") for path in paths}
    for name in ("Dance", "Still"):
        own = [str(path) for path in paths if genres[path] == [name]]
        (home / f"{name}.m3u").write_text("\n".join(own))
    smlentf(
        "train", "Dance.m3u", "Still.m3u", "--model", "crates", "--system", "cortical", cwd=home
    )
    new = mutagen.File(
        shutil.copy(next(p for p in paths if genres[p] == ["Still"]), home / "n.flac")
    )
    for genre in ("Dance", "Still"):
        new["genre"] = genre
        new.save()
        smlentf("tag", "n.flac", "--model", "crates", "--top", 1, "--playlists", genre, cwd=home)
        assert [path.name for path in (home / genre).iterdir()] == ["Still.m3u8"]
