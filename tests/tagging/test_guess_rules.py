"""What the owner did always wins. These tests use only the commands and the public functions.

The music is synthetic. In `home`, every fourth file is blank.
"""

import csv
import io
import os
import shutil
from pathlib import Path

import mutagen
import pytest
from mutagen.id3 import ID3, TCON

import smlentf as package
from running import page_of, read_rows, smlentf, write_rows
from sounds import melody, write_audio

BLANK = range(0, 32, 4)
EVERY = "--write", "--min-probability", 0.3
OTHER = {"Dance": "Still", "Still": "Dance"}


def tag(home, *arguments, sources=("Music",), model="m"):
    asked = "--model", model, "--format", "csv", "--cores", 1
    done = smlentf("tag", *sources, *asked, *arguments, cwd=home)
    return list(csv.DictReader(io.StringIO(done.stdout)))


def file_of(home, number):
    (path,) = home.glob(f"Music/**/{number:02}.flac")
    return path


def held(home, numbers, field="genre"):
    return ["; ".join(mutagen.File(file_of(home, n)).get(field, [])) for n in numbers]


def retag(home, numbers, **fields):
    for number in numbers:
        (file := mutagen.File(file_of(home, number))).update(fields)
        file.save()


def answer(home, *rows, file="m.decisions.csv"):
    lines = [f"{file_of(home, number)},{tag},{word}" for number, tag, word in rows]
    (home / file).write_text("\n".join(["path,tag,answer", *lines]))


def learned(source, **settings):
    return {Path(each.path).name: each.tags for each in package.read_tracks(source, **settings)}


@pytest.fixture
def sounds_like(home):
    """The blank files, by their likelier genre. The model is sure of the first few."""
    numbers = {"Dance": [], "Still": []}
    model = package.load_model(home / "m")
    for each in package.guess(home / "Music", model=model, min_probability=0):
        if each.field == "genre":
            numbers[each.tag].append(int(Path(each.path).stem))
    assert len(numbers["Dance"]) >= 3 and numbers["Still"]
    return numbers


@pytest.fixture
def opposite(home):
    """A model that has learned each genre under the other's name."""
    rows = [
        {"path": each.path, "genre": OTHER[min(each.tags & OTHER.keys())]}
        for each in package.read_tracks(home / "Music")
        if each.tags
    ]
    package.train(write_rows(home / "opposite.csv", rows), folds=4).save(home / "opposite")
    return "opposite"


def test_a_guess_that_is_typed_over_in_other_letters_is_learned_and_outlasts_undo(home):
    tag(home, *EVERY)
    typed = held(home, [0])[0].upper()
    retag(home, [0], genre=typed)
    retag(home, [4], title="Only the title is new")
    assert typed.title() in {each.title() for each in learned(home / "Music")["00.flac"]}
    assert not tag(home, *EVERY)
    before = held(home, BLANK)
    assert "would be undone" in smlentf("undo", "--dry-run").stderr and held(home, BLANK) == before
    said = smlentf("undo").stderr
    assert "00.flac: has been saved since" in said and "run: smlentf undo 1 --force" in said
    assert held(home, BLANK) == before[:2] + [""] * 6
    smlentf("undo", 1, "--force")
    assert held(home, BLANK) == [typed] + [""] * 7


def test_an_albums_guesses_are_accepted_in_one_step(home):
    tag(home, *EVERY)
    before = held(home, BLANK)
    tag(home, "--write", "--accept", sources=["Music/00.flac", "Music/04.flac"])
    tags = learned(home / "Music")
    assert before[0] in tags["00.flac"] and before[1] in tags["04.flac"] and not tags["08.flac"]
    smlentf("undo")
    assert held(home, BLANK) == before and not learned(home / "Music")["00.flac"]


def test_an_emptied_field_is_closed_to_every_door_until_refill(home, sounds_like):
    number = sounds_like["Dance"][0]
    tag(home, "--write")
    retag(home, [number], genre=[])
    assert not tag(home, "--write")
    assert not package.guess(home / "Music", model=package.load_model(home / "m"))
    with page_of("Music", "low end.m3u", "--model", "m", cwd=home) as call:
        call("review_queue")
        card = call("review_question", track=number, tag="Dance")["question"]
        assert not card["fate"] and "Dance" not in card["guesses"]
    tag(home, "--write", "--refill")
    assert held(home, [number]) == ["Dance"]


def test_a_guess_gives_way_to_a_better_one_and_two_models_do_not_take_turns(home, opposite):
    tag(home, *EVERY)
    first, model = held(home, BLANK), package.load_model(home / opposite)
    expected = []
    for number, old in zip(BLANK, first):
        chances = {tag.name: tag.probability for tag in model.tag(file_of(home, number), top="all")}
        is_sure = bool(model.tag(file_of(home, number), top="trusted"))
        expected.append(OTHER[old] if is_sure and chances[old] < 0.2 else old)
    tag(home, *EVERY, model=opposite)
    assert held(home, BLANK) == expected != first
    assert not tag(home, *EVERY) and not tag(home, *EVERY, model=opposite)


def test_a_guess_that_stays_takes_the_librarys_spelling(home):
    tag(home, *EVERY)
    first = held(home, BLANK)
    for number in set(range(32)) - set(BLANK):
        retag(home, [number], genre=held(home, [number])[0].upper())
    tag(home, "--write", "--min-probability", 0.999)
    assert held(home, BLANK) == [each.upper() for each in first]
    assert not learned(home / "Music")["00.flac"]


def test_an_album_gets_its_owners_genre_across_its_discs(home, sounds_like):
    one, two, three, *_ = sounds_like["Dance"]
    retag(home, [1, one, two, three], album="Chansons", artist="Ann")
    retag(home, [1], genre="Chanson")
    for disc, numbers in {"CD1": [1, one], "Disc 2": [two, three]}.items():
        (folder := home / "Music/Ann" / disc).mkdir(parents=True)
        for number in numbers:
            shutil.move(file_of(home, number), folder)
    answer(home, (three, "Chanson", "no"))
    tag(home, "--write", sources=[file_of(home, two)])  # The rest of its album is not named.
    assert held(home, [one, two]) == ["", "Chanson"]
    tag(home, "--write")
    assert held(home, [one, two, three]) == ["Chanson", "Chanson", ""]
    assert "Chanson" not in learned(home / "Music")[f"{one:02}.flac"]


def test_an_album_follows_a_genre_that_is_typed_and_removed_again(home, sounds_like):
    first, *others = sounds_like["Dance"][:3]
    retag(home, [first, *others], album="One", artist="Ann")
    retag(home, others[:1], artist="Ann feat. Bob")
    for typed, expected in (([], "Dance"), ("Flok", "Flok"), ([], "Dance")):
        retag(home, [first], genre=typed)
        tag(home, *EVERY)
        assert held(home, others) == [expected] * 2


@pytest.mark.parametrize(
    ("names", "own", "is_one"),
    [
        ({"album": "Mixed", "artist": "Ann"}, [], True),
        ({"album": "Singles", "artist": "Ann"}, [], False),
        ({"album": "Mixed", "artist": "Various Artists"}, [], False),
        ({"album": "Mixed", "artist": "Ann"}, ["Polka", "Salsa"], False),
    ],
)
def test_an_album_is_judged_whole_unless_its_genres_differ(home, sounds_like, names, own, is_one):
    numbers = [*sounds_like["Dance"][:3], sounds_like["Still"][0]]
    retag(home, [*numbers, *range(1, 1 + len(own))], **names)
    for number, genre in enumerate(own, 1):
        retag(home, [number], genre=genre)
    tag(home, *EVERY)
    assert held(home, numbers) == ["Dance"] * 3 + ["Dance" if is_one else "Still"]
    assert len(set(held(home, numbers, "mood"))) > 1


def test_a_yes_replaces_a_single_genre_and_taking_it_back_restores_the_field(home):
    (old,) = held(home, [1])
    answer(home, (1, OTHER[old].lower(), "yes"), (2, "mine", "yes"))
    smlentf("train", "Music", "--model", "m", cwd=home)  # As the page does before it writes.
    tag(home, "--write")
    assert held(home, [1]) == [OTHER[old]] and not tag(home, "--write")
    answer(home, (2, "mine", "yes"))
    tag(home, "--write")
    assert held(home, [1]) == [old] and held(home, [2], "grouping") == ["mine"]
    assert "smlentf_guessed" not in mutagen.File(file_of(home, 1))


def test_answers_use_the_fields_separator_and_are_taken_back_one_by_one(home):
    retag(home, [1], mood="slow / warm / dim")
    moods = []
    for answers in (["warm,no", "drums,yes"], ["drums,yes"], []):
        answer(home, *((1, *each.split(",")) for each in answers))
        tag(home, "--write")
        moods += mutagen.File(file_of(home, 1))["mood"]
    assert moods == ["slow / dim / drums", "slow / warm / dim / drums", "slow / warm / dim"]


def test_taking_an_answer_back_keeps_a_comment_that_was_edited_since(home):
    retag(home, [1, 2], comment="8A /* Peak / Dark */ nice")
    answer(home, (1, "Peak", "no"), (2, "Peak", "no"))
    tag(home, "--write")
    retag(home, [2], comment="9A /* Dark */ nice")
    answer(home)
    tag(home, "--write")
    assert held(home, [1, 2], "comment") == ["8A /* Peak / Dark */ nice", "9A /* Dark */ nice"]


def test_a_later_edit_wins_over_an_answer(home):
    answer(home, (0, "Dance", "yes"), (4, "Polka", "no"))
    tag(home, "--write")
    retag(home, [0, 4], genre="Polka")
    assert not tag(home, "--write")
    tags = learned(home / "Music", decisions=home / "m.decisions.csv")
    assert tags["00.flac"] == tags["04.flac"] == {"Polka"}
    answer(home)
    tag(home, "--write")
    assert held(home, [0, 4]) == ["Polka"] * 2


def test_only_the_same_file_of_answers_takes_one_back(home, tmp_path, monkeypatch):
    answer(home, (1, "mine", "yes"))
    tag(home, "--write")
    shutil.copy(home / "m", home / "other")
    answer(home, (2, "Polka", "skip"), file="other.decisions.csv")
    tag(home, "--write", model="other")
    answer(home)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "a new computer"))
    tag(home, "--write")
    assert held(home, [1], "grouping") == ["mine"]


def test_a_yes_joins_a_joined_value_where_every_player_sees_it(home):
    (tags := ID3()).add(TCON(text="Polka; Salsa"))
    tags.save(path := write_audio(home / "a.mp3", melody()))
    write_rows(home / "m.decisions.csv", [{"path": path, "tag": "Dance", "answer": "yes"}])
    tag(home, "--write", sources=[path])
    assert ID3(path)["TCON"].text == ["Polka; Salsa; Dance"]


def test_model_tag_follows_the_answers(home, sounds_like):
    number = sounds_like["Dance"][0]
    answer(home, (number, "Dance", "no"), (number, "Still", "yes"))
    tags = package.load_model(home / "m").tag(file_of(home, number), top="all")
    assert tags[0][:3] == ("Still", 1, 1) and "Dance" not in [each.name for each in tags]


def test_a_table_is_the_owners_and_an_export_is_not_whatever_their_dates(home):
    tag(home, *EVERY)
    genres = {f"{n:02}.flac": own for n, own in zip(BLANK, held(home, BLANK))}
    table = write_rows(
        home / "t.csv", [{"path": f"Music/{n}", "genre": g} for n, g in genres.items()]
    )
    tracks = (f'<TRACK Genre="{g}" Location="file://{home}/Music/{n}"/>' for n, g in genres.items())
    export = home / "r.xml"
    export.write_text(f"<DJ_PLAYLISTS><COLLECTION>{''.join(tracks)}</COLLECTION></DJ_PLAYLISTS>")
    for seconds in (10**9, 4 * 10**9):
        os.utime(table, (seconds, seconds)), os.utime(export, (seconds, seconds))
        assert all(learned(table).values()) and not any(learned(export).values())


def test_the_rules_hold_in_a_table_that_is_filled_again(home, sounds_like):
    numbers = [*sounds_like["Dance"][:3], sounds_like["Still"][0]]
    rows = [{"path": f"Music/{n:02}.flac", "genre": "", "checked": ""} for n in (*numbers, 1)]
    rows[-1]["genre"] = "Dance"
    retag(home, [1], genre=[])
    answer(home, (1, "Still", "yes"))
    tag(home, *EVERY[1:], sources=[write_rows(home / "t.csv", rows)])
    rows = read_rows(filled := home / "t.tagged.csv")
    assert [row["genre"] for row in rows] == ["Dance"] * 3 + ["Still"] * 2
    rows[0]["genre"], rows[1]["genre"], rows[2]["checked"], rows[4]["genre"] = (
        "",
        "DANCE",
        "x",
        "Polka",
    )
    tag(home, *EVERY[1:], sources=[write_rows(filled, rows)])
    assert read_rows(home / "t.tagged.tagged.csv") == rows
    tags = learned(filled, decisions=home / "m.decisions.csv")
    owned = [{each.lower() for each in tags[Path(row["path"]).name]} for row in rows]
    assert owned == [set(), {"dance"}, {"dance"}, set(), {"polka"}]
