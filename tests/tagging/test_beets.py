"""The beets plug-in, in the real program."""

import os
import sys
import wave

import mediafile
import mutagen
import numpy as np
import pytest
from mutagen.id3 import TXXX

import smlentf as package
from running import command, read_rows, smlentf
from smlentf.tagfile.file import read_tags
from sounds import write_audio

SUFFIXES = "flac", "mp3", "m4a", "aiff"


@pytest.fixture
def beet(music, tmp_path):
    """Six tagged albums in `old`, two blank ones in `new`, and a function that runs beets."""
    for number, row in enumerate(read_rows(music / "tracks.csv")):
        with wave.open(str(music / row["path"])) as file:
            sound, rate = np.frombuffer(file.readframes(-1), "<i2") / 2**15, file.getframerate()
        album = f"new/N{number // 16}" if number % 4 == 0 else f"old/O{number // 6}"
        (tmp_path / album).mkdir(parents=True, exist_ok=True)
        suffix = SUFFIXES[number // 4 % 4] if number % 4 == 0 else "flac"
        path = write_audio(tmp_path / album / f"{number}.{suffix}", sound, rate)
        tags = mediafile.MediaFile(path)
        tags.update({"album": album[4:], "artist": album[4:], "title": f"T{number}"})
        tags.save()
        if number % 4:
            file, words = mutagen.File(path), row["tags"].split("; ")
            file["genre"], file["mood"] = "Dance" if "drums" in words else "Still", words[-2:]
            file.save()

    def run(*arguments, plugins="smlentf", status=0, more="", reply=None):
        (tmp_path / "config.yaml").write_text(
            f"directory: {tmp_path / 'library'}\nplugins: [{plugins}]\nsmlentf: {{min_probability: 0.4}}\n{more}"
        )
        environment = os.environ | {"BEETSDIR": str(tmp_path)}
        done = command(
            sys.executable,
            "-m",
            "beets",
            *arguments,
            cwd=tmp_path,
            env=environment,
            status=status,
            input=reply,
        )
        return done.stdout + done.stderr * bool(status)

    return run


def test_imported_albums_get_guesses_that_survive_and_are_not_learned(beet, tmp_path):
    beet("import", "-A", "old", plugins="")  # The library is older than the plug-in.
    assert "Learned" in beet("smlentf", "--train")
    first = package.load_model(tmp_path / "library.smlentf")
    assert len(first.vocabulary) > 4
    assert len(beet("ls", "mood::.").splitlines()) == 24
    beet("import", "-A", "new")
    shown = "ls", "-f", "$title|$genres|$mood", "album::^N"
    rows = [line.split("|") for line in beet(*shown).splitlines()]
    assert len(rows) == 8 and all(genre in ("Dance", "Still") and mood for _, genre, mood in rows)
    word = rows[0][2].split("; ")[0]
    assert rows[0][0] in beet("ls", "-f", "$title", f"mood:{word}", "smlentf_guessed:mood").split()

    beet("write")
    for path in (tmp_path / "library").glob("N*/*/*"):
        assert [mediafile.MediaFile(path).genre] == [
            g for title, g, _ in rows if title in path.name and path.stem.endswith(title)
        ]
    beet("update")
    assert [line.split("|") for line in beet(*shown).splitlines()] == rows
    assert beet("write") == "" and beet("smlentf").startswith("0 of 32")

    # Neither beets nor the command, which sees only the files, learns from the guesses.
    beet("smlentf", "--train")
    assert package.load_model(tmp_path / "library.smlentf").quality == first.quality
    assert sum(bool(each.tags) for each in package.read_tracks(tmp_path / "library")) == 24

    beet("modify", "-y", f"title::^{rows[0][0]}$", "genres=Polka")
    assert beet("smlentf", "--clear", reply="y\n").endswith("8 track(s) lost their guesses.\n")
    beet("write")
    left = [line.split("|")[1:] for line in beet(*shown).splitlines()]
    assert sorted(left) == [["", ""]] * 7 + [["Polka", ""]]
    assert beet("smlentf", "--pretend").startswith("8 of 32") and beet("smlentf").startswith(
        "8 of 32"
    )


def test_a_mood_alone_is_saved_and_taken_out_by_beet_write(beet, tmp_path):
    beet("import", "-A", "old", "new")
    beet("smlentf", "--train")
    beet("modify", "-y", "album::^N", "genres=Polka")
    beet("smlentf", "--clear", "--yes")
    beet("write")

    def moods():
        return [
            read_tags(path).fields["mood"].values for path in (tmp_path / "library").glob("N*/*/*")
        ]

    assert beet("smlentf").startswith("8 of 32") and not any(moods())
    beet("write")
    assert all(moods())
    beet("smlentf", "--clear", "--yes")
    beet("write")
    assert not any(moods())
    beet("modify", "-y", "album::^O", "mood!")


def test_too_few_tags_and_a_bad_model_give_short_errors(beet, tmp_path):
    (tmp_path / "library.smlentf").write_text("not a model")
    beet("import", "-A", "new")
    assert len(beet("ls").splitlines()) == 8
    assert "is not a model" in beet("smlentf", status=1)
    assert "Your beets library" in beet("smlentf", "--train", status=1)


def test_outside_beets_an_erased_guess_is_explained_and_can_come_back(beet, tmp_path):
    smlentf("train", tmp_path / "old", "--model", tmp_path / "m")
    beet("import", "-A", "new", plugins="")
    write = (
        "tag",
        tmp_path / "library",
        "--model",
        tmp_path / "m",
        "--write",
        "--min-probability",
        0.4,
    )

    def genres():
        return [
            mediafile.MediaFile(path).genre for path in sorted((tmp_path / "library").glob("*/*/*"))
        ]

    smlentf(*write)
    written = genres()
    beet("write", plugins="")
    assert all(written) and not any(genres())
    assert "In 8 file(s), guesses were erased" in smlentf(*write).stderr and not any(genres())
    assert "erased" not in smlentf(*write, "--refill").stderr and genres() == written
    smlentf("undo")
    assert not any(genres())


def test_beet_write_leaves_alone_the_files_that_have_no_mood_and_no_guess(beet):
    beet("import", "-A", "old", "new", plugins="")
    beet("smlentf", "--train")
    beet("write")
    assert beet("write") == ""
    beet("smlentf")
    beet("modify", "-y", "album:N0", "mood=", "smlentf_guessed=")
    beet("smlentf", "--clear", "--yes")
    beet("write")
    assert beet("write") == ""


def test_guesses_that_the_command_joined_are_still_guesses(beet, tmp_path):
    smlentf("train", tmp_path / "old", "--model", tmp_path / "m")
    joined = "--top", 4, "--config", "value_separator=, "
    smlentf("tag", tmp_path / "new", "--model", tmp_path / "m", "--write", *joined)
    beet("import", "-A", "new")
    moods = beet("ls", "-f", "$mood", "title::^T0$").strip()
    assert ", " in moods
    beet("modify", "-y", "title::^T0$", f"mood={moods}, my own")
    beet("smlentf", "--clear", "--yes")
    assert sorted(beet("ls", "-f", "$genres|$mood").splitlines()) == ["|"] * 7 + ["|my own"]


def genres(beet, query="album:N0"):
    return beet("ls", "-f", "$genres", query).splitlines()


def retag(folder, name, **fields):
    """Edit a track in another program. beets sees that only by a later second of its time."""
    (path,) = folder.glob(f"**/*{name}.*")
    (file := mediafile.MediaFile(path)).update(fields)
    file.save()
    os.utime(path, (later := path.stat().st_mtime + 5, later))


@pytest.fixture
def trained(beet, tmp_path):
    smlentf("train", tmp_path / "old", "--model", tmp_path / "library.smlentf")
    return beet


def test_genres_that_are_typed_over_or_accepted_outlast_clear(trained, tmp_path):
    beet = trained
    beet("import", "-A", "new")
    (guess,), others = set(genres(beet)), genres(beet, "album:N1")
    beet("modify", "-y", "-a", "album:N0", f"genres={guess.upper()}")
    asked = beet("smlentf", "--clear", reply="n\n")
    assert f"T16: genre {others[0]}" in asked and genres(beet, "album:N1") == others
    beet("smlentf", "--accept", "title:T16")
    beet("smlentf", "--clear", "--yes")
    assert genres(beet) == [guess.upper()] * 4
    assert genres(beet, "album:N1") == [others[0], "", "", ""]


@pytest.mark.parametrize("plugins", ["smlentf", ""])
def test_no_guess_spreads_over_the_owners_genre(trained, tmp_path, plugins):
    beet, library = trained, tmp_path / "library"
    retag(tmp_path / "new/N0", "4", genres=["Chanson"])
    beet("import", "-A", "new/N0", plugins=plugins)
    if plugins:
        beet("write")
    else:
        smlentf("tag", library, "--model", tmp_path / "library.smlentf", "--write", "--top", 3)
    retag(library, "T0", title="T0 again")
    beet("update", plugins=plugins), beet("write", plugins=plugins)
    assert genres(beet) == ["Chanson"] * 4


def test_an_update_before_any_write_keeps_the_owners_genre_and_the_marks(trained, tmp_path):
    retag(tmp_path / "new/N0", "8", genres=["Chanson"])
    trained("import", "-A", "new/N0")
    trained("update")
    assert genres(trained) == ["Chanson"] * 4
    assert len(trained("ls", "smlentf_guessed:Chanson").splitlines()) == 3


def test_an_album_that_cannot_take_one_genre_gets_none(trained, tmp_path):
    beet = trained
    retag(tmp_path / "new/N0", "4", genres=["Chanson"])
    retag(tmp_path / "new/N0", "8", genres=["Polka"])
    beet("import", "-A", "new")
    assert sorted(genres(beet)) == ["", "", "Chanson", "Polka"]
    assert len(set(genres(beet, "album:N1"))) == 1 and all(genres(beet, "album:N1"))


def test_a_reimport_gets_its_guesses_again(trained):
    trained("import", "-A", "new")
    before = genres(trained)
    trained("import", "-A", "library")
    assert genres(trained) == before and all(before)


def test_a_mood_in_a_frame_of_user_text_is_the_owners(trained, tmp_path):
    (file := mutagen.File(tmp_path / "new/N0/4.mp3")).tags.add(TXXX(desc="MOOD", text="Dreamy"))
    file.save()
    trained("import", "-A", "new")
    assert trained("ls", "-f", "$mood", "title:T4") == "Dreamy\n"
    trained("write")
    assert read_tags(next(tmp_path.glob("library/**/*T4.*"))).fields["mood"].values == ["Dreamy"]


@pytest.mark.parametrize("plugins", ["smlentf, zero", "zero, smlentf"])
def test_marks_reach_the_files_though_zero_keeps_only_other_fields(trained, tmp_path, plugins):
    zero = "zero: {keep_fields: [title, artist, album, genre, genres], update_database: yes}"
    trained("import", "-A", "new", plugins=plugins, more=zero)
    trained("write", plugins=plugins, more=zero)
    assert all(mediafile.MediaFile(path).genre for path in tmp_path.glob("library/*/*/*"))
    assert not any(each.tags for each in package.read_tracks(tmp_path / "library"))


def test_training_names_all_that_will_be_filled_in_and_keeps_a_larger_model(beet):
    beet("import", "-A", "old", plugins="")
    assert "from a probability of 0.4" in beet("smlentf", "--train")
    assert "would learn from only" in beet("smlentf", "--train", "album:O0", status=1)
