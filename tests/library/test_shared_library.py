"""Every command has the same idea of a library, its guesses and its answers.

These tests use only the commands and the public functions. The music is synthetic.
"""

import csv
import io
import json
import os
import shutil
import sys
import threading
import unicodedata
import zipfile
from pathlib import Path

import mutagen
import pandas as pd
import pytest

import smlentf as package
from page_client import apply, planned_rows
from running import command, jobs, page_of, read_rows, smlentf, write_rows
from sounds import melody, write_audio

BLANK = [f"{number:02}.flac" for number in range(0, 32, 4)]
EVERY = "--write", "--min-probability", 0.3


def tag(home, *arguments, sources=("Music",), model="m", **options):
    asked = "--model", model, "--format", "csv", "--cores", 1
    done = smlentf("tag", *sources, *asked, *arguments, cwd=home, **options)
    return list(csv.DictReader(io.StringIO(done.stdout)))


def train(home, *settings, sources=("Music",), model="m"):
    return smlentf(
        "train",
        *sources,
        "--model",
        model,
        "--cores",
        1,
        "--config",
        "folds=2",
        *settings,
        cwd=home,
    )


def held(home, field, names=BLANK):
    return [mutagen.File(home / "Music" / name).get(field, []) for name in names]


def retag(path, **fields):
    (file := mutagen.File(path)).update(fields)
    file.save()


def answer(home, *rows, file="m.decisions.csv"):
    return write_rows(home / file, [dict(zip(("path", "tag", "answer"), row)) for row in rows])


def export(home, genres, folder="Music"):
    tracks = (
        f'<TRACK Genre="{own}" Location="file://{home}/{folder}/{at}"/>'
        for at, own in genres.items()
    )
    (home / "r.xml").write_text(
        f"<DJ_PLAYLISTS><COLLECTION>{''.join(tracks)}</COLLECTION></DJ_PLAYLISTS>"
    )
    return home / "r.xml"


def learned(source, **settings):
    return {Path(each.path).name: each.tags for each in package.read_tracks(source, **settings)}


def scores(rows):
    return {(Path(row["path"]).name, row["tag"]): float(row["score"]) for row in rows}


def test_another_model_and_stricter_options_leave_guesses_alone(home):
    tag(home, "--write", "--top", 3)
    before = held(home, "genre"), held(home, "mood")
    rows = [
        {"path": f"Music/{n:02}.flac", "genre": "ab"[n % 2], "mood": "pqr"[n % 3]}
        for n in range(32)
    ]
    write_rows(home / "t.csv", rows)
    train(home, "tag_columns=genre,mood", sources=["t.csv"], model="other")
    tag(home, "--write", "--top", 1, model="other")
    tag(home, "--write", "--min-probability", 0.999)
    now = held(home, "genre"), held(home, "mood")
    assert any(before[1]) and all(
        new == old for o, n in zip(before, now) for old, new in zip(o, n) if old
    )


@pytest.mark.parametrize("kind", ["export", "table"])
def test_a_field_that_any_source_has_filled_gets_no_guess(home, kind):
    source = export(home, {"00.flac": "Polka"})
    if kind == "table":
        source = write_rows(home / "t.csv", [{"Path": "Music/00.flac", "Genre": "Polka"}])
    tag(home, *EVERY, sources=("Music", source))
    assert held(home, "genre")[0] == [] and held(home, "genre")[1] and held(home, "mood")[0]


def test_a_guess_is_not_learned_by_any_route(home):
    tag(home, *EVERY, "--top", 4)
    genres = {name: "; ".join(own) for name, own in zip(BLANK, held(home, "genre"))}
    assert all(genres.values()) and len(held(home, "mood")[0]) > 1
    retag(home / "Music/00.flac", mood="/".join(held(home, "mood")[0]))
    assert not any(learned(home / "Music", tag_separator=",")[name] for name in BLANK)
    (home / "Music").rename(home / "Moved")
    assert not any(learned(export(home, genres, "Moved")).values())
    (home / "Moved").rename(home / "Music")
    smlentf("undo")
    assert not any(learned(export(home, genres)).values())


def test_the_owners_tag_in_a_table_stays_theirs_when_it_is_also_guessed(home, music):
    truth = [
        "Dance" if "drums" in row["tags"] else "Still" for row in read_rows(music / "tracks.csv")
    ]
    rows = [{"path": f"Music/{n:02}.flac", "genre": own} for n, own in enumerate(truth)]
    before = learned(write_rows(home / "t.csv", rows), tag_columns="genre")
    train(home, "tag_columns=genre", sources=["t.csv"])
    assert tag(home, *EVERY)
    assert learned(write_rows(home / "t.csv", rows), tag_columns="genre") == before


def test_files_of_one_size_and_time_that_swap_names_keep_their_own_tags(home, music):
    (folder := home / "two").mkdir()
    one, two = (write_audio(folder / f"{n}.wav", melody(seed=n)) for n in range(2))
    os.utime(one, (10**9, 10**9)), os.utime(two, (10**9, 10**9))
    run = (
        "run",
        folder,
        "--out",
        home / "r",
        "--config",
        f"model={home}/m",
        "--verbose",
        "--",
        "tags",
    )
    before = scores(tag(home, "--top", "all", sources=[folder]))
    smlentf(*run)
    one.rename(home / "x"), two.rename(one), (home / "x").rename(two)
    swapped = {
        ({"0.wav": "1.wav", "1.wav": "0.wav"}[name], t): s for (name, t), s in before.items()
    }
    assert scores(tag(home, "--top", "all", sources=[folder])) == pytest.approx(swapped) != before
    assert jobs(smlentf(*run))["tag"] == 1


DENIED = """
import sys
from smlentf.cli.main import main
def deny(event, arguments):
    if event == "open" and str(arguments[0]).endswith("01.flac"):
        raise PermissionError(13, "Permission denied")
sys.addaudithook(deny)
main()
"""


def test_a_failure_to_read_is_not_remembered(home):
    (home / "all.m3u").write_text("\n".join(map(str, home.glob("Music/*"))))
    search = "search", "Dance", "--in", "all.m3u", "--model", "m", "--top", "all", "--cores", 1
    (home / "Music").rename(home / "unplugged")
    smlentf(*search, cwd=home, status=1)
    (home / "unplugged").rename(home / "Music")
    assert (
        "Permission denied"
        in command(sys.executable, "-c", DENIED, *search, cwd=home, status=1).stderr
    )
    assert smlentf(*search, cwd=home).stdout.count(".flac") == 32


def test_an_answer_goes_to_its_recording_and_never_to_its_old_name(home):
    with page_of("Music", "--model", "m", cwd=home) as call:
        call("answer", track=0, tag="mine", answer="yes")
    write_audio(home / "Music/00.flac", melody())
    assert not learned(home / "Music", decisions=home / "m.decisions.csv")["00.flac"]


def test_answers_written_by_hand_are_found_through_links_and_checked(home):
    (home / "link").symlink_to(home / "Music")
    lines = "version,path,tag,answer", "1.0,link/00.flac,Still,yes", ",Music/typo.flac,Still,yes"
    (home / "m.decisions.csv").write_text("\n".join(lines))
    done = smlentf("tag", ".", "--model", "../m", "--format", "csv", cwd=home / "Music")
    assert scores(csv.DictReader(io.StringIO(done.stdout)))["00.flac", "Still"] == 1
    assert "1 answer(s) are not used" in done.stderr and "typo.flac" in done.stderr


def test_a_copy_python_and_the_workflow_all_get_an_answer(home):
    run = (
        "run",
        home / "Music",
        "--out",
        home / "r",
        "--config",
        f"model={home}/m",
        "--verbose",
        "--",
        "tags",
    )
    smlentf(*run)
    answer(home, ("Music/00.flac", "Still", "yes"))
    assert jobs(smlentf(*run))["tag"] == 1
    shutil.copy(home / "Music/00.flac", home / "copy.flac")
    for sources in (["copy.flac"], ["copy.flac", "Music"]):
        assert scores(tag(home, sources=sources))["copy.flac", "Still"] == 1
    (found,) = package.search(home / "copy.flac", "Still", model=package.load_model(home / "m"))
    assert found.score == 1


def test_a_no_counts_in_any_field_and_every_answer_reaches_a_new_table(home):
    retag(path := home / "Music/01.flac", grouping="AC / DC; dance")
    answer(home, (path, "Dance", "no"), (path, "mine", "yes"))
    rows = [{"path": path, "tags": "dance;  Rock"}, {"path": "Music/02.flac", "tags": "Dance"}]
    tag(home, sources=[write_rows(home / "t.csv", rows)])
    new = [(row["tags"], row["guessed"]) for row in read_rows(home / "t.tagged.csv")]
    assert new == [("Rock; mine", ""), ("Dance", "")]
    tag(home, "--write")
    assert mutagen.File(path)["grouping"] == ["AC / DC / mine"]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "t.csv",
            [{"Dance": 1, "Still": 0}, {"Dance": 0, "Still": 1}],
            [{"Dance": 0, "Still": 0, "mine": 1}],
        ),
        ("t.xlsx", [{"tag": "Dance"}, {"tag": "Rock"}], [{"tag": "mine"}, {"tag": "Rock"}]),
        ("t.parquet", [{"tags": ["Dance", "Rock"]}], [{"tags": ["Rock", "mine"]}]),
    ],
)
def test_answers_reach_a_table_of_any_layout(home, name, before, after):
    answer(home, ("Music/01.flac", "Dance", "no"), ("Music/01.flac", "mine", "yes"))
    table, kind = (
        pd.DataFrame(before).assign(path="Music/01.flac"),
        name[2:].replace("xlsx", "excel"),
    )
    table.loc[1:, "path"] = "Music/02.flac" if kind == "csv" else "Music/01.flac"
    getattr(table, f"to_{kind}")(home / name, index=False)
    tag(home, sources=[name])
    new = getattr(pd, f"read_{kind}")(home / name.replace(".", ".tagged."))
    found = new[new.path == "Music/01.flac"][list(after[0])].to_dict("records")
    assert json.loads(json.dumps(found, default=list)) == after


def header_of(model):
    with zipfile.ZipFile(model) as archive:
        return json.loads(archive.read("model.json"))


def test_the_page_trains_a_model_again_in_the_same_way_after_a_move_and_a_correction(home):
    settings = "top_tags=4", "context=false", "tags_per_track=1"
    retag(home / "Music/01.flac", genre="Dnace")
    train(home, *settings)
    train(home, model="all")
    (home / "Music").rename(home / "Songs")
    retag(home / "Songs/01.flac", genre="Dance")
    for name in ("m", "all"):
        with page_of("Songs", "--model", name, cwd=home) as call:
            call("answer", track=0, tag="Dance", answer="yes")
            assert call("learn") == {"note": ""}
    shutil.copy(home / "m.decisions.csv", home / "fresh.decisions.csv")
    train(home, *settings, sources=["Songs"], model="fresh")
    by_page, by_command = (header_of(home / name) | {"training": None} for name in ("m", "fresh"))
    assert by_page == by_command and len(by_page["vocabulary"]) == 4


def test_an_answer_that_the_model_has_not_read_counts_whatever_the_files_times(home):
    with page_of("Music", "low end.m3u", "--model", "m", cwd=home) as call:
        call("answer", track=0, tag="Dance", answer="yes")
        os.utime(home / "m.decisions.csv", (10**9, 10**9))
        learning = threading.Thread(target=call, args=["learn"])
        learning.start()
        call("answer", track=4, tag="Dance", answer="no")
        learning.join()
        assert call("learn") == {"note": ""}
    shutil.copy(home / "m.decisions.csv", home / "fresh.decisions.csv")
    train(home, "folds=4", sources=["Music", "low end.m3u", "--system", "cortical"], model="fresh")
    assert header_of(home / "m")["quality"] == header_of(home / "fresh")["quality"]


def test_the_page_leaves_a_model_alone_that_would_lose_a_source(home):
    answer(home, ("Music/00.flac", "Dance", "yes"))
    before = (home / "m").read_bytes()
    with page_of("Music", "--model", "m", cwd=home) as call:
        assert "trained on other sources" in call("learn")["note"]
    assert (home / "m").read_bytes() == before


def test_a_search_refuses_a_contradiction_and_survives_a_deleted_file(home):
    (home / "all.m3u").write_text("\n".join(map(str, home.glob("Music/*"))))
    search = "search", "Dance", "--in", "all.m3u", "--model", "m", "--top", "all", "--cores", 1
    assert "lack it too" in smlentf(*search, "--not", "dance", cwd=home, status=1).stderr
    with page_of("Music", "--model", "m", cwd=home) as call:
        assert len(call("browse", tags=["Dance"], count=50)["tracks"]) > 20
    write_audio(home / "Music/05.flac", melody(seed=55))
    with page_of("Music", "--model", "m", cwd=home) as call:
        (home / "Music/05.flac").unlink()
        assert len(call("browse", tags=["Dance"], tracks=[1], count=50)["tracks"]) > 20
    assert (
        smlentf(*search, "--like", "Music/01.flac", cwd=home, status=1).stdout.count(".flac") == 30
    )


def test_two_names_of_one_file_in_two_sources_are_one_track(home):
    composed, decomposed = (home / unicodedata.normalize(form, "é.flac") for form in ("NFC", "NFD"))
    os.link(shutil.copy(home / "Music/01.flac", decomposed), composed)
    (home / "calm.m3u").write_text(composed.name)
    (track,) = package.read_tracks([decomposed, home / "calm.m3u"])
    assert "calm" in track.tags and len(track.tags) > 1


def test_a_pipe_with_the_name_of_a_track_is_named_and_stops_nothing(home):
    os.mkfifo(home / "Music/b.mp3")
    for more in ([], ["--write"]):
        asked = sys.executable, "-m", "smlentf", "tag", "Music", "--model", "m", *more
        assert "b.mp3: is not a file" in command("timeout", 60, *asked, cwd=home, status=1).stderr


def test_the_command_python_the_page_and_the_workflow_agree(home):
    for path in home.glob("Music/*"):
        if moods := mutagen.File(path).get("mood"):
            retag(path, mood="|".join(moods))
    shutil.copy(home / "Music/04.flac", home / "Music/copy.flac")
    file = answer(
        home,
        ("Music/04.flac", "club", "yes"),
        ("Music/01.flac", "Quiet", "no"),
        ("Music/08.flac", "Dance", "no"),
    )
    settings = {"tag_separator": "|", "tag_aliases": "Dance=club,Still=Quiet", "folds": 2}
    pairs = [f"{name}={value}" for name, value in settings.items()]
    (home / "m").unlink()

    # All four train the same model.
    train(home, *pairs)
    package.train(home / "Music", decisions=file, **settings).save(home / "python")
    more = f"decisions={file}", "systems=hybrid", "tracks_per_job=12", f"untagged={home}/Music"
    smlentf("run", home / "Music", "--out", home / "r", "--config", *pairs, *more, "--", "tags")
    with page_of(
        "Music", "--model", "page", "--config", *pairs, f"decisions={file}", cwd=home
    ) as call:
        planned = planned_rows(call)
        browsed = call("browse", tags=["club"], count=100)["tracks"]
    assert (
        (home / "python").read_bytes()
        == (home / "r/model.smlentf").read_bytes()
        == (home / "m").read_bytes()
    )
    assert header_of(home / "page") | {"training": 0} == header_of(home / "m") | {"training": 0}

    # They give the same tags, the same ranking and the same changes.
    printed = scores(tag(home))
    table = pd.read_parquet(home / "r/tagged.parquet").explode(["tags", "scores"])
    by_workflow = scores(
        table.rename(columns={"tags": "tag", "scores": "score"}).to_dict("records")
    )
    assert by_workflow == pytest.approx(printed, abs=1e-6)
    assert printed["04.flac", "club"] == printed["copy.flac", "club"] == 1
    assert ("08.flac", "club") not in printed and ("01.flac", "Quiet") not in printed
    search = "search", "club", "--in", "Music", "--model", "m", "--top", "all", "--format", "json"
    ranked = {
        Path(each["path"]).name: each["score"]
        for each in json.loads(smlentf(*search, cwd=home).stdout)
    }
    found = package.search(home / "Music", "club", model=package.load_model(home / "m"), top=None)
    assert {Path(each.path).name: each.score for each in found} == ranked
    assert len(browsed) > 20 and all(
        ranked[f"{each['title']}.flac"] == each["score"] for each in browsed
    )
    assert planned and planned == [list(row.values()) for row in tag(home, "--write", "--dry-run")]


def test_a_taught_tag_gets_the_grouping_of_a_table_and_is_not_lost_by_the_page(home):
    answers = ((f"Music/{n:02}.flac", "spooky", "yes" if n % 2 else "no") for n in range(12))
    train(home, f"decisions={answer(home, *answers, file='mine.csv')}", "tag_columns=genre,mood")
    write_rows(home / "t.csv", [{"path": "Music/01.flac", "genre": "Still", "mood": "slow"}])
    tag(home, "--config", f"decisions={home}/mine.csv", sources=["t.csv"])
    (row,) = read_rows(home / "t.tagged.csv")
    assert (row["genre"], row["grouping"]) == ("Still", "spooky")
    with page_of("Music", "--model", "m", cwd=home) as call:
        plan = call("plan")
        assert "other sources or answers" in plan["note"]
        call("answer", track=0, tag="Dance", answer="no")
        with pytest.raises(AssertionError, match="newer answers"):
            apply(call, plan["list"])
    assert "spooky" in header_of(home / "m")["vocabulary"]


def test_a_no_beside_one_model_is_not_undone_by_the_model_that_guessed(home):
    tag(home, *EVERY)
    (guess,), path = held(home, "genre")[0], home / "Music/00.flac"
    train(home, "tag_columns=mood", model="moods")
    answer(home, (path, guess, "no"), ("Music/04.flac", "Still", "yes"), file="moods.decisions.csv")
    tag(home, "--write", model="moods")
    tag(home, *EVERY)
    assert held(home, "genre")[0] == [] and "Still" in held(home, "genre")[1]
