"""Half-filled tables, from reading them to filling them. The features are synthetic."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml

from running import collection_of, read_rows, smlentf, write_rows
from smlentf import SmlentfError, load_model, train
from smlentf.experiment.dataset import Dataset
from smlentf.library.aliases import Aliases
from smlentf.method.ranking import roc_auc

GENRES, FIELDS = np.array(["folk", "jazz", "rock"]), "tag_columns=genre,mood"


def labels_of(tmp_path, text, **settings):
    """Each of the first tracks' answers, by tag: y, n or ?."""
    header, *rows = text.splitlines()
    copies = [f"{copy}{row}" for copy in range(5) for row in rows]
    (tmp_path / "t.csv").write_text("\n".join([header, *copies]))
    collection = collection_of(tmp_path / "t.csv", **settings)
    data = Dataset.of(collection, *np.zeros((2, len(collection.tracks)), int))
    answers = np.where(data.labels.known, np.where(data.labels.matrix, "y", "n"), "?")
    return {id[1:]: "".join(row) for id, row in zip(data.tracks, answers)}


@pytest.mark.parametrize(
    ("text", "unknown", "no"),
    [
        (
            "track,genre,mood\na,pop,sad\nb,rock,\nc,,calm\nd,,",
            {"a": "nyny", "b": "?ny?", "c": "y??n"},
            {"a": "nyny", "b": "nnyn", "c": "ynnn"},
        ),
        (
            "track,genre,mood\na,yes,no\nb,no,no\nc,,yes\nd,,",
            {"a": "yn", "b": "nn", "c": "?y"},
            {"a": "yn", "c": "ny"},
        ),
        ("track,genre,mood\na,x,\nb,,x\nd,,", {"a": "yn", "b": "ny"}, {"a": "yn", "b": "ny"}),
        (
            "track,genre,mood,guessed\na,pop,sad,\nb,rock,calm,calm\nc,pop; rock,calm,rock\nd,pop,sad,x\ne,pop,sad,Sad",
            {"a": "nyny", "b": "?ny?", "c": "yy?n", "d": "nyny", "e": "nyny"},
            {"a": "nyny", "b": "nnyn", "c": "yynn", "d": "nyny", "e": "nyny"},
        ),
    ],
)
def test_what_blanks_and_guesses_say(tmp_path, text, unknown, no):
    assert labels_of(tmp_path, text, tag_columns="genre,mood") == unknown
    assert labels_of(tmp_path, text, tag_columns="genre,mood", blank="no") == no


def test_aliases_merge_and_drop_tags(tmp_path):
    aliases = {"Hiphop": "hip hop", "hip hop": "rap", "misc": None}
    text = "track,tags\na,hiphop; misc\nb,Hip Hop; pop\nc,misc\nd,pop"
    assert labels_of(tmp_path, text, tag_aliases=aliases) == {"a": "ny", "b": "yy", "d": "yn"}
    with pytest.raises(SmlentfError, match="circle"):
        Aliases({"a": "b", "b": "c", "c": "A"})


def test_the_block_that_check_prints_merges_the_synonyms(tmp_path):
    names = ["flute", "flute", "Flutes", "no: [x]", "no: [x]", "no: [x]s"] * 4
    table = write_rows(tmp_path / "t.csv", [{"track": n, "tags": t} for n, t in enumerate(names)])
    printed = smlentf("check", table, "--config", "systems=frequent").stdout
    block = yaml.safe_load(printed[printed.index("tag_aliases:") :].split("\n\n")[0])
    assert collection_of(table, **block).vocabulary == ["flute", "no: [x]"]


@pytest.fixture(scope="module")
def library(once):
    """Genre and "calm" can be heard, "live" goes with the artist, and "lucky" is chance."""

    def make(folder):
        random, number = np.random.default_rng(0), np.arange(300)
        genre, artist = random.integers(3, size=300), number % 30
        moods = {
            "calm": random.random(300) < 0.5,
            "live": artist % 3 == 0,
            "lucky": random.random(300) < 0.3,
        }
        sound = np.column_stack([np.eye(3)[genre], moods["calm"]]) + random.normal(0, 0.2, (300, 4))
        paths = [f"{n}.mp3" for n in number]
        pd.DataFrame(sound, paths, list("abcd")).to_csv(folder / "sound.csv", index_label="path")
        mood = ["; ".join(name for name in moods if moods[name][n]) or "plain" for n in number]
        whole = pd.DataFrame(
            {"path": paths, "artist": artist, "genre": GENRES[genre], "mood": mood}
        )
        whole.to_csv(folder / "whole.csv", index=False)
        whole.loc[180:, "mood"] = whole.loc[260:, "genre"] = whole.loc[:19, "genre"] = ""
        whole.to_csv(folder / "half.csv", index=False)
        smlentf(
            "train",
            "half.csv",
            "--model",
            "m",
            "--system",
            "precomputed",
            "--quality",
            "q.csv",
            "--config",
            FIELDS,
            "precomputed=sound.csv",
            cwd=folder,
        )
        fill(folder, "--out", "filled.csv")

    return once("library", make)


def fill(folder, *arguments, table="half.csv"):
    return smlentf(
        "tag", table, "--model", "m", *arguments, "--config", "precomputed=sound.csv", cwd=folder
    )


def trained(folder, table, **settings):
    settings = {"tag_columns": "genre,mood", "precomputed": str(folder / "sound.csv")} | settings
    return train(table, system="precomputed", **settings)


def test_quality_is_given_for_new_artists_and_known_ones(library):
    rows = {row["tag"]: row for row in read_rows(library / "q.csv")}
    found = {tag: (rows[tag]["trust"], rows[tag]["known_artist_trust"]) for tag in rows}
    assert found["rock"] == found["calm"] == ("good", "good")
    assert found["live"] == ("poor", "good") and found["lucky"] == ("poor", "poor")
    assert float(rows["calm"]["threshold_precision"]) >= 0.8


def test_each_blank_field_gets_trusted_tags_and_nothing_else_changes(library):
    whole, half, filled = (
        read_rows(library / f"{name}.csv") for name in ("whole", "half", "filled")
    )
    right = []
    for true, old, new in zip(whole, half, filled, strict=True):
        written = []
        for field in ("genre", "mood"):
            if old[field]:
                assert new[field] == old[field]
            elif new[field]:
                written += new[field].split("; ")
                right += [tag in true[field] for tag in new[field].split("; ")]
        assert sorted(written) == sorted(filter(None, new["guessed"].split("; ")))
        assert ";" not in new["genre"] and "lucky" not in written
    assert len(right) > 130 and np.mean(right) > 0.85


def test_a_field_of_one_value_gets_one_however_many_are_asked_for(library, tmp_path):
    fill(library, "--min-probability", 0, "--out", tmp_path / "all.csv")
    last = read_rows(tmp_path / "all.csv")[-1]
    assert last["genre"] in GENRES and len(last["mood"].split("; ")) == 4


def test_guesses_teach_nothing_until_their_mark_is_removed(library, tmp_path):
    model = load_model(library / "m")
    assert trained(library, library / "filled.csv").quality == model.quality
    rows = [{**row, "guessed": ""} for row in read_rows(library / "filled.csv")]
    accepted = trained(library, write_rows(library / "accepted.csv", rows))
    assert accepted.training_tags.sum() > model.training_tags.sum() + 130


def test_evaluate_reads_the_models_columns_and_scores_no_guess(library):
    def figures(table):
        config = "--config", "precomputed=sound.csv"
        return smlentf("evaluate", table, "--model", "m", "--format", "csv", *config, cwd=library)

    assert figures("filled.csv").stdout == figures("half.csv").stdout != figures("whole.csv").stdout


def test_explain_says_which_clue_counted(library, tmp_path):
    options = "--explain", "--format", "json", "--out", tmp_path / "new.csv"
    tags = [tag for track in json.loads(fill(library, *options).stdout) for tag in track["tags"]]
    assert all(sum(tag["clues"].values()) == pytest.approx(tag["probability"]) for tag in tags)
    by_artist = (
        pd.DataFrame(tag["clues"] | {"tag": tag["tag"]} for tag in tags).groupby("tag").artist
    )
    assert by_artist.mean()["live"] > 0.3 and abs(by_artist.mean()["rock"]) < 0.05


def test_clues_in_python_and_none_with_context_off(library):
    sound = np.array([1.0, 0, 0, 1])

    def live(model, **clues):
        return {tag.name: tag.probability for tag in model.tag(sound, top="all", **clues)}["live"]

    model, plain = load_model(library / "m"), trained(library, library / "half.csv", context=False)
    assert live(model, artist="3") > 0.7 > 0.2 > live(model, artist="4")
    assert live(model, artist="new") == pytest.approx(live(model))
    assert live(plain, artist="3") == pytest.approx(live(model))
    assert "calm" not in [tag.name for tag in model.tag(sound, top="all", known_tags=["Calm"])]


def test_five_examples_of_one_tag_are_enough(library):
    whole = read_rows(library / "whole.csv")
    examples = [row["path"] for row in whole if row["genre"] == "jazz"][:5]
    rows = [{"path": row["path"], "tags": "mine" * (row["path"] in examples)} for row in whole]
    model = trained(library, write_rows(library / "five.csv", rows), tag_columns=[])
    sound = pd.read_csv(library / "sound.csv", index_col="path").to_numpy()
    scores = np.array([[model.tag(each)[0].score] for each in sound])
    assert roc_auc(scores, np.array([[row["genre"] == "jazz"] for row in whole])) > 0.8


def test_the_workflow_goes_by_sound_unless_asked_and_names_who_reads_unknown_as_no(
    library, tmp_path
):
    rows = [{**row, "fold": n // 30 % 2} for n, row in enumerate(read_rows(library / "half.csv"))]
    variants = {"clued": {"system": "precomputed", "context": True}}
    settings = {"variants": variants, "systems": ["precomputed", "clued", "precomputed+sparse"]}
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(settings))
    done = smlentf(
        "run",
        write_rows(library / "folds.csv", rows),
        "--out",
        tmp_path / "r",
        "--configfile",
        tmp_path / "c.yaml",
        "--config",
        FIELDS,
        "precomputed=sound.csv",
        cwd=library,
    )
    assert "precomputed+sparse cannot learn from known labels alone" in done.stderr + done.stdout
    area = pd.read_csv(tmp_path / "r/tags.csv").set_index(["tag", "system"]).roc_auc
    assert area["live", "clued"] > 0.9 > 0.7 > area["live", "precomputed"]
    assert area["calm", "precomputed"] > 0.95  # Blanks that counted as no would pull it down.
